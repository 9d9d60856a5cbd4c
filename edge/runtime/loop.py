"""The one loop that owns the recognition state: frames in, events out."""

import math
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress

from edge.outputs.events import MODES, Event, Guess, Notice, Ready, Sign, Status, Trouble, Unsure
from edge.recognizers.base import Spotted
from edge.runtime.messages import Correct, Say
from edge.runtime.steering import Command, Steering
from edge.runtime.utterance import Utterance
from edge.runtime.vigil import Vigil
from edge.workflows.repertoire import Repertoire
from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.errors import ChannelError, HandsayError
from firmware_bridge.frames import Frames
from firmware_bridge.intake import Intake
from firmware_bridge.source import HEADER_S, Fault, Item, Mishaps, RecordingEnded, Remark, Source

POLL_S = 0.1
STATUS_S = 1.0
WORTH_OFFERING = 0.05
"""With less confidence, it was most likely no sign at all."""
NO_SIGNS = "there are no signs to recognize yet; teach one with handsay teach NAME"
HISTORY_S, MOST_BATCHES = 4.0, 1024
"""The frames that new models are shown first, so that they see the start of a sign that has begun."""


class Loop:
    """Turns what a source gives into events. A fault that persists is reported once.

    A source that never fitted the models is an error, unless the loop is `patient`.
    """

    def __init__(
        self,
        steering: Steering,
        name: str,
        utterance: Utterance | None = None,
        clock: Clock = SYSTEM_CLOCK,
        patient: bool = False,
    ) -> None:
        self._steering, self._name, self._clock, self._patient = steering, name, clock, patient
        self._utterance = utterance or Utterance()
        self._repertoire = steering.repertoire
        self._stream = self._repertoire.stream()
        self._history: deque[Frames] = deque(maxlen=MOST_BATCHES)
        self._started = False
        self._fault: Fault | None = None
        self._misfit: ChannelError | None = None
        self._give_up_at, self._spotted_at = math.inf, 0.0
        self._guess, self._vigil = "", Vigil()
        self._count, self._counted_since = 0, clock.now()

    def run(
        self, source: Source, stop: threading.Event, beat: Callable[[], None] = lambda: None
    ) -> Generator[Event, None, None]:
        """Events until the source ends or `stop` is set. `beat` is called at each turn, frames or not."""
        self._repertoire.warm_up()
        with closing(Intake(source)) as intake:
            while not (stop.is_set() or self._steering.dismissed):
                beat()
                if intake.exhausted:
                    yield from self.finish()
                    return
                item = intake.take(POLL_S)
                try:
                    yield from self.step(item)
                except HandsayError:
                    raise
                except Exception:
                    self._repertoire.retry([*self._history, item] if isinstance(item, Frames) else self._history)
                    raise

    def step(self, item: Item | None) -> Iterator[Event]:
        """Handle one item, or the passing of time without one."""
        if self._steering.divert(item) and isinstance(item, Frames):
            self._count += len(item)
            yield from self._break_off()
        else:
            yield from self._handle(item)
        for action in self._steering.actions():
            yield self._act(action)
        if (wanted := self._steering.repertoire) is not self._repertoire and not self._stream.under_way:
            yield self._swap(wanted)
        if self._guess != (guess := self._stream.guess):
            self._guess = guess
            yield Guess(guess)
        yield from self._vigil.report_sensors(self._stream.health)
        yield from self._vigil.report("models", "" if self._repertoire.models else NO_SIGNS)
        now = self._clock.now()
        if self._misfit and now >= self._give_up_at:
            raise self._misfit
        if self._started and now - self._counted_since >= STATUS_S:
            yield Status(round(self._count / (now - self._counted_since), 1), dict(self._vigil.counts))
            self._count, self._counted_since = 0, now

    def finish(self) -> Iterator[Event]:
        if self._misfit:
            raise self._misfit
        yield from self._as_events(self._stream.flush())

    def _handle(self, item: Item | None) -> Iterator[Event]:
        match item:
            case Frames():
                yield from self._recognize(item)
            case RecordingEnded():
                yield from self._as_events(self._stream.flush())
                self._history.clear()
            case Remark(kind, message):
                yield Notice(kind, message)
            case Mishaps(counts):
                self._vigil.counts.update(counts)
            case Fault():
                yield from self._interrupt(item)

    def _recognize(self, frames: Frames) -> Iterator[Event]:
        try:
            spotted = self._stream.push(frames)
        except ChannelError as error:
            misfit = f"{self._name} {'no longer fits' if self._started else 'does not fit'} the model: {error}"
            if self._started or self._patient:  # a glove gone wrong may come right; one that never fitted is another
                yield from self._interrupt(Fault("channels", misfit))
            else:
                self._misfit = ChannelError(misfit)
                self._give_up_at = min(self._give_up_at, self._clock.now() + HEADER_S)
            return
        self._count += len(frames)
        if len(frames):
            self._history.append(frames)
        if self._fault or not self._started:
            self._started, self._fault, self._misfit = True, None, None
            self._count, self._counted_since = 0, self._clock.now()
            yield Ready(self._name)
        yield from self._as_events(spotted)

    def _interrupt(self, fault: Fault) -> Iterator[Event]:
        if fault.kind == "silent":  # some gloves send only while signing; the gate refuses half a sign
            yield from self._as_events(self._stream.flush())
        yield from self._break_off()
        if fault != self._fault:
            self._fault = fault
            self._vigil.counts[fault.kind] += 1
            yield Trouble(fault.kind, fault.message)

    def _break_off(self) -> Iterator[Event]:
        if self._history:
            self._history.clear()
            yield from self._as_events(self._stream.reset())

    def _swap(self, repertoire: Repertoire) -> Event:
        mode, self._repertoire, self._stream = self._stream.mode, repertoire, repertoire.stream()
        self._stream.mode = mode
        with suppress(ChannelError):  # the next frames report it
            for frames in self._history:
                if self._history[-1].times[-1] - frames.times[-1] < HISTORY_S:
                    self._stream.push(frames)  # what these settle has been said
        count = sum(map(len, repertoire.signs.values()))
        return Notice("models", f"Now with {count} sign{'s' * (count != 1)}.")

    def _act(self, action: Command) -> Event:
        if isinstance(action, Say):
            return self._utterance.type(action.text)
        if isinstance(action, Correct):
            return self._utterance.correct(action.text, action.wrong, self._spotted_at)
        if action in MODES:
            self._stream.mode = action
        return self._utterance.act(action)

    def _as_events(self, spotted: Iterable[Spotted]) -> Iterator[Event]:
        for sign in spotted:
            name, numbers = sign.recognition.best, (sign.recognition.confidence, sign.t, sign.start, sign.end)
            confidence, t, start, end = (round(number, 3) for number in numbers)
            others, self._spotted_at = self._repertoire.texts(sign.others), t
            if not sign.recognition.text:
                yield Unsure(
                    name, confidence, t, (self._repertoire.texts([name]) + others) * (confidence >= WORTH_OFFERING)
                )
            elif action := self._repertoire.does.get(name):
                yield self._act(action)
            else:
                yield self._utterance.add(
                    Sign(self._repertoire.says.get(name, name), confidence, t, start, end, name, others)
                )
