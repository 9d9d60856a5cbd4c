import threading
from dataclasses import dataclass

import pytest

import edge
from edge import Frames, Ready, Sign, Trouble
from edge.runtime.loop import Loop
from edge.runtime.steering import Steering
from edge.workflows.repertoire import Repertoire
from firmware_bridge import intake
from firmware_bridge.clock import ManualClock
from firmware_bridge.simulated.signer import SimulatedSigner
from firmware_bridge.source import HEADER_S, Fault, RecordingEnded
from tests.support import until_guessed, wait_until

WHOLE = SimulatedSigner(70).perform(["two"]).frames
FOREIGN = Frames.at_rate([[1, 2]], 100, ["p", "q"])


@dataclass
class Script:
    items: list
    name: str = "script"

    def read(self, stop):
        yield from self.items


def outline(model, *items):
    events = [event for event in edge.stream(model, Script(list(items))) if isinstance(event, Ready | Sign | Trouble)]
    return [getattr(event, "text", None) or getattr(event, "kind", "ready") for event in events]


def test_a_lasting_fault_is_reported_once_and_recovery_is_announced(model):
    away = Fault("unavailable", "no port")
    assert outline(model, away, away, WHOLE, away, WHOLE) == ["unavailable", "ready", "two"] * 2


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ([], ["two"]),
        ([RecordingEnded()], ["two"]),
        ([Fault("silent", "")], ["two", "silent"]),
        ([Fault("disconnected", "")], ["disconnected"]),
        ([Fault("overflow", "")], ["overflow"]),
    ],
)
def test_what_becomes_of_a_sign_that_is_not_yet_settled(model, ending, expected):
    assert outline(model, until_guessed(model, WHOLE), *ending) == ["ready", *expected]


def test_the_wrong_channels_are_fatal_only_at_the_start(model):
    with pytest.raises(edge.HandsayError, match="script does not fit the model: missing channels thumb"):
        outline(model, FOREIGN)
    assert outline(model, WHOLE, FOREIGN, WHOLE) == ["ready", "two", "channels", "ready", "two"]


def test_a_source_has_a_few_seconds_to_repeat_its_header(model):
    assert outline(model, FOREIGN, WHOLE) == ["ready", "two"]
    loop = Loop(Steering(Repertoire({"m": model})), "glove", clock=(clock := ManualClock()))
    assert list(loop.step(FOREIGN)) == []
    clock.seconds += HEADER_S
    with pytest.raises(edge.HandsayError, match="does not fit"):
        list(loop.step(None))


def test_a_dead_sensor_is_named_and_nothing_is_said_until_it_works(model):
    values = WHOLE.values.copy()
    values[:, 1] = float("nan")
    broken = Frames(WHOLE.times, values, WHOLE.channels)
    assert [edge.recognize(model, each[130:190]).text for each in (WHOLE, broken)] == ["two", ""]
    batches = [broken[:100], broken[100:], Frames(WHOLE.times + broken.times[-1], WHOLE.values, WHOLE.channels)]
    assert outline(model, *batches) == ["ready", "sensor", "two"]


def test_the_frame_rate_is_measured(model):
    loop = Loop(Steering(Repertoire({"m": model})), "glove", clock=(clock := ManualClock()))
    list(loop.step(WHOLE[:1]))
    clock.seconds += 2
    assert list(loop.step(WHOLE[1:61])) == [edge.Status(30)]


def test_a_backlog_is_replaced_by_a_fault():
    source = intake.Intake(Script(list(range(intake.CAPACITY + 2))))
    wait_until(lambda: source._ended)
    first, *rest = (source.take(0) for _ in range(3))
    assert (first.kind, rest, source.exhausted) == ("overflow", [intake.CAPACITY, intake.CAPACITY + 1], True)


def test_an_error_in_the_source_reaches_the_caller(model):
    with pytest.raises(edge.HandsayError, match="can't open"):
        list(edge.stream(model, "serial:nonsense://x"))


def test_closing_the_stream_ends_its_threads(model):
    before, events = threading.active_count(), edge.stream(model, "sim")
    assert next(events) == Ready("a simulated glove")
    events.close()
    assert threading.active_count() == before
