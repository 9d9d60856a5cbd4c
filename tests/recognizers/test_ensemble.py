import numpy as np
import pytest

import edge
from edge.recognizers.ensemble import Ensemble
from edge.recordings.takes import REST
from edge.workflows.own_models import from_nothing
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.hands import Performance
from tests.support import is_freed_at_once, said, simulated_takes


def wave(performance):
    return performance.shape("B", 0.1).shift(1, 0, 0.3).shift(-2, 0, 0.4).shift(2, 0, 0.4).shift(-1, 0, 0.3)


def held(performance):
    return performance.shape("L", 0.9)


@pytest.fixture(scope="module")
def signs():
    """One moves, and the other is a held letter."""
    form, lessons = Performance(0).form, [("hello", wave), ("ell", held)] * 3
    made = [(label, make(Performance(0, form)).frames()[16:]) for label, make in lessons]
    return from_nothing([edge.Take(frames, label) for label, frames in made], pytest.fail)


def heard(stream, frames, batch=10_000):
    spotted = [sign for n in range(0, len(frames), batch) for sign in stream.push(frames[n : n + batch])]
    return [sign.recognition.text for sign in spotted + stream.flush() if sign.recognition.text]


def test_a_stretch_is_a_sign_or_letters_and_never_both(signs, alphabet):
    frames = wave(wave(Performance(0, hold_s=0.9)).lower().spell("ALY").lower()).lower().frames()
    assert said(signs, frames) == ["hello", "ell", "hello"]
    for batch in (1, 7, 10_000):
        assert heard(Ensemble([signs, alphabet]), frames, batch) == ["hello", "ALY", "hello"]


def test_spelling_follows_a_sign_in_one_breath(signs, alphabet):
    frames = wave(Performance(0)).spell("CAT").lower().frames()
    assert heard(Ensemble([alphabet, signs]), frames) == ["hello", "CAT"]


@pytest.mark.parametrize(
    ("mode", "always", "expected"),
    [("signs", [], ["hello", "ell"]), ("letters", [], ["ALY"]), ("letters", ["hello"], ["hello", "ALY"])],
)
def test_either_kind_can_be_forced(signs, alphabet, mode, always, expected):
    ensemble = Ensemble([signs, alphabet], always)
    ensemble.mode = mode
    assert heard(ensemble, wave(Performance(0, hold_s=0.9)).lower().spell("ALY").lower().frames()) == expected


def test_two_models_of_signs_say_a_shared_sign_once(model):
    signer = SimulatedSigner(3)
    takes = [edge.Take(signer.take(label), label) for label in ("two", "yes") * 3]
    other = from_nothing([*takes, edge.Take(signer.idle(1), REST)], pytest.fail)
    frames = signer.perform(["two", "help", "yes"], hold_s=3).frames
    assert said(other, frames) == ["two", "yes"]
    assert heard(Ensemble([model, other]), frames) == ["two", "help", "yes"]


def test_a_model_without_a_clock_is_no_stranger_to_one_with(model):
    untimed = [edge.Take(edge.Frames.at_rate(each.frames.values, None), each.label) for each in simulated_takes(4, 2)]
    frames = SimulatedSigner(3).perform(["two", "help", "yes"]).frames
    frames = edge.Frames(frames.times + 1000, frames.values, [f"col{n}" for n in np.arange(1, 12)])
    assert heard(Ensemble([model, edge.train(untimed)]), frames) == ["two", "help", "yes"]


def test_a_replaced_model_is_freed_at_once(signs, alphabet):
    frames = wave(held(Performance(0))).frames()
    assert is_freed_at_once(signs, frames)
    assert is_freed_at_once(alphabet, frames)
