"""Phrases, actions and the swapping of models, through the loop."""

import pytest

from edge.outputs.events import Action, Sign
from edge.runtime.loop import Loop
from edge.runtime.steering import Steering
from edge.runtime.utterance import PAUSE_S, Utterance
from edge.workflows.repertoire import Repertoire
from firmware_bridge.simulated.signer import SimulatedSigner

SAYS = {"hello": "Доброе утро", "yes": "yes please"}
DOES = {"one": "speak", "two": "undo", "stop": "clear", "help": "mute"}


def run(model, signs, preview):
    spoken = []
    loop = Loop(Steering(Repertoire({"m": model}, SAYS, DOES)), "glove", Utterance(spoken.append, preview))
    return spoken, list(loop.step(SimulatedSigner(70).perform(signs.split(), 0.3).frames))


@pytest.mark.parametrize(
    ("signs", "preview", "expected"),
    [
        ("hello no", False, ["Доброе утро", "no"]),
        ("hello no two one", False, ["Доброе утро", "no", "Доброе утро"]),
        ("help no help yes", False, ["yes please"]),
        ("hello no", True, []),
        ("hello no two yes one", True, ["Доброе утро yes please"]),
        ("hello stop no one one", True, ["no", "no"]),
        ("two no help one help one", True, ["no"]),
    ],
)
def test_what_is_spoken(model, signs, preview, expected):
    assert run(model, signs, preview)[0] == expected


def test_events_tell_the_name_the_phrase_and_what_is_held(model):
    first, _, action = (each for each in run(model, "yes no two", True)[1] if isinstance(each, Sign | Action))
    assert (first.name, first.text, action) == ("yes", "yes please", Action("undo", "yes please", False))


def test_old_words_are_not_spoken_again():
    utterance = Utterance()
    for text, time in (("a", 1), ("b", 2 + PAUSE_S), ("c", 3 + PAUSE_S)):
        utterance.add(Sign(text, 1, time, 0, 0))
    assert utterance.text == "b c"


def test_models_swapped_at_any_moment_lose_and_double_no_sign(model):
    frames = SimulatedSigner(70).perform(["hello", "two", "thanks"], 0.3, hold_s=2).frames
    for moment in range(50, len(frames), 70):
        steering = Steering(Repertoire({"m": model}))
        loop, events = Loop(steering, "glove"), []
        for start in range(0, len(frames), 10):
            if start == moment:
                steering.repertoire = Repertoire({"m": model.adapt([], ["yes"])})
            events += loop.step(frames[start : start + 10])
        assert [each.text for each in events if isinstance(each, Sign)] == ["hello", "two", "thanks"], moment
        assert any("9 signs" in getattr(each, "message", "") for each in events)


def test_a_correction_replaces_the_word_that_was_meant_and_typing_keeps_held_words():
    said = []
    utterance = Utterance(said.append, preview=True)
    for text in ("no", "help", "no", "two"):
        transcript = utterance.add(Sign(text, 1, 0, 0, 0)).transcript
    assert transcript == "no help no two"
    assert utterance.correct("yes", "no", 0).text == "no help yes two"
    assert utterance.correct("water", "", 0).text == "no help yes two water"
    utterance.type("Wait")
    utterance.act("speak")
    assert said == ["Wait", "no help yes two water"]


def test_only_what_is_on_show_is_said_again():
    said = []
    (utterance := Utterance(said.append)).type("my address")
    utterance.add(Sign("water", 1, 0, 0, 0))
    utterance.act("undo")
    utterance.act("speak")
    assert said == ["my address", "water"]
    utterance.add(Sign("help", 1, 1, 0, 0))
    assert utterance.correct("two", "", 60).text == "two"
    assert utterance.add(Sign("please", 1, 62, 0, 0)).transcript == "two please"
