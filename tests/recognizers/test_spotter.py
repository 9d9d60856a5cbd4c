"""The live path, on simulated signers whom the model has not met."""

from dataclasses import replace

import numpy as np
import pytest

import edge
from edge import Frames
from edge.recognizers.signs import spotter
from edge.recognizers.signs.gate import Candidate
from edge.recognizers.signs.picker import Picker
from firmware_bridge.simulated.signer import CHANNELS, SIGNS, SimulatedSigner
from tests.support import said, simulated_takes, until_guessed


@pytest.mark.parametrize("rest_s", [0, 0.4, 3])
def test_moving_signs_and_held_shapes_with_and_without_rest(model, rest_s):
    labels = np.random.default_rng(1).permutation(list(SIGNS)).tolist()
    assert said(model, SimulatedSigner(60).perform(labels, rest_s).frames) == labels


def test_training_tells_held_shapes_from_moving_signs(model):
    assert np.array(model.labels)[model.gate.tempo.held].tolist() == ["one", "stop", "two"]


def test_a_sign_made_twice_is_said_twice(model):
    labels = ["yes", "yes", "two", "two"]
    assert said(model, SimulatedSigner(61).perform(labels).frames) == labels


def test_a_long_hold_is_said_once(model):
    assert said(model, SimulatedSigner(62).perform(["two"], hold_s=20).frames) == ["two"]


def test_rest_says_nothing_and_memory_stays_bounded(model):
    stream = model.stream()
    assert not any(sign.recognition.text for sign in stream.push(SimulatedSigner(63).perform([], rest_s=120).frames))
    assert len(stream._hops.recent) < 300


def test_signs_are_settled_soon_after_they_end(model):
    performance = SimulatedSigner(64).perform(list(SIGNS))
    spotted = [sign for sign in model.stream().push(performance.frames) if sign.recognition.text]
    delays = [sign.t - end for sign, (_, _, end) in zip(spotted, performance.signs, strict=True)]
    assert np.median(delays) < 0.25


@pytest.mark.parametrize("size", [1, 7, 64])
def test_batching_changes_nothing(model, size):
    frames, stream = SimulatedSigner(65, rate_hz=37).perform(["no", "one", "help"], 0).frames, model.stream()
    batched = [sign for start in range(0, len(frames), size) for sign in stream.push(frames[start : start + size])]
    assert len(batched) >= 3
    assert batched == model.stream().push(frames)


def test_a_gap_or_a_reset_drops_the_sign_under_way_but_a_flush_keeps_it(model):
    frames = SimulatedSigner(66).perform(["two"]).frames
    before, rest = until_guessed(model, frames), frames[-50:]
    assert said(model, before) == ["two"]
    for interrupt, delay in ((lambda stream: stream.reset(), 0.01), (lambda _: None, 5)):
        stream = model.stream()
        stream.push(before)
        interrupt(stream)
        assert stream.push(replace(rest, times=rest.times - rest.times[0] + before.times[-1] + delay)) == []


@pytest.mark.parametrize("label", ["hello", "please", "water"])
def test_a_third_of_a_sign_is_not_said(model, label):
    performance = SimulatedSigner(67).perform([label])
    _, start, end = performance.signs[0]
    assert said(model, performance.frames[: round(100 * (start + (end - start) / 3))]) == []


@pytest.mark.parametrize("labels", [["hello", "yes"], ["one", "two", "stop"], ["no", "thanks", "one"]])
def test_a_small_vocabulary_ignores_transitions_and_other_signs(labels):
    model, signer = edge.train(simulated_takes(signers=4, repeats=3, labels=labels)), SimulatedSigner(0)
    assert said(model, signer.perform(["water", *labels, "help", "please"]).frames) == labels


def test_an_unsure_reading_in_between_does_not_free_a_said_signs_frames():
    picker, said = Picker(1, lambda candidate: candidate.sign == 0), []
    for now, (score, sign, start) in {100: (1, 0, 0), 140: (1, 1, 100), 170: (9, 0, 60)}.items():
        picker.step(now, [(score, Candidate(sign, start, now, False, (), None))])
        said += [each.sign for each in [picker.step(now + 2, [])] if each]
    assert said == [0, 1]


def test_a_long_rest_is_weighed_seldom_and_the_next_sign_is_as_prompt(model, monkeypatch):
    signer, weighed, weigh = SimulatedSigner(8), [], spotter.Spotter._weigh
    values = np.concatenate([signer.idle(30).values, signer.perform(["two", "hello"], rest_s=3).frames.values])
    frames = Frames.at_rate(values, 100, CHANNELS)
    monkeypatch.setattr(spotter.Spotter, "_weigh", lambda self: weighed.append(1) or weigh(self))
    dozing, count = [sign for sign in model.stream().push(frames) if sign.recognition.text], len(weighed)
    monkeypatch.setattr(spotter, "DOZE_HOPS", 1)
    assert [sign.recognition.text for sign in dozing] == ["two", "hello"]
    assert [sign for sign in model.stream().push(frames) if sign.recognition.text] == dozing
    assert 2 * count < len(weighed) - count
