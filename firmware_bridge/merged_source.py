"""Several sources as one, such as a glove on each hand."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from threading import Event

import numpy as np

from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.columns import words
from firmware_bridge.frames import Frames, concatenated
from firmware_bridge.intake import Intake
from firmware_bridge.source import Fault, Item, Source
from firmware_bridge.timing import GAP_S

POLL_S = 0.01
NEAREST_S = 0.25
"""A frame is joined by the others' nearest, which must be this near."""
CLOCK_ERROR, JUMP_S = 0.02, 0.5
"""How much slower than ours a device's clock may run; the lateness that means that it has started again."""
KEPT_BATCHES = 128


class Timeline:
    """One source's recent frames on the host's clock. A link only ever delays, so the promptest tell the truth."""

    def __init__(self, prefix: str) -> None:
        self.batches: deque[Frames] = deque(maxlen=KEPT_BATCHES)
        self._prefix, self._offset, self._arrived, self._latest = prefix, math.inf, 0.0, -math.inf
        self._own_time = math.inf

    def add(self, frames: Frames, now: float) -> bool:
        """Whether they follow on from those before. If not, only those since the break are kept."""
        breaks = np.flatnonzero(np.diff(frames.times, prepend=self._own_time) > GAP_S)
        self._own_time = frames.times[-1]
        if len(breaks):
            frames, self._offset = frames[breaks[-1] :], math.inf
            self.batches.clear()
        offset = now - frames.times[-1]
        allowed = self._offset + CLOCK_ERROR * (now - self._arrived)
        self._offset, self._arrived = offset if offset > allowed + JUMP_S else min(offset, allowed), now
        names = tuple(name if self._prefix in words(name) else f"{self._prefix}_{name}" for name in frames.channels)
        if self.batches and self.batches[-1].channels != names:
            self.batches.clear()
        self.batches.append(Frames(np.maximum(frames.times + self._offset, self._latest), frames.values, names))
        self._latest = self.batches[-1].times[-1]
        return not len(breaks)


def merge(lead: Timeline, *others: Timeline) -> Frames | None:
    """The lead's frames that every other has caught up with, which are then used up."""
    if not all(each.batches for each in (lead, *others)):
        return None
    own, rest = concatenated(lead.batches), [concatenated(each.batches) for each in others]
    due = int(np.searchsorted(own.times, min(each.times[-1] for each in rest), "right"))
    lead.batches.clear()
    lead.batches.extend([own[due:]] if due < len(own) else [])
    times, columns, near = own.times[:due], [own.values[:due]], np.ones(due, bool)
    for timeline, frames in zip(others, rest, strict=True):
        nearest = np.searchsorted((frames.times[1:] + frames.times[:-1]) / 2, times)
        near &= abs(frames.times[nearest] - times) <= NEAREST_S
        columns.append(frames.values[nearest])
        while due and len(timeline.batches) > 1 and timeline.batches[1].times[0] < times[-1]:
            timeline.batches.popleft()
    names = own.channels + tuple(name for frames in rest for name in frames.channels)
    return Frames(times[near], np.hstack(columns)[near], names) if near.any() else None


@dataclass(frozen=True)
class MergedSource:
    """Each source's channels get its prefix. Frames come at the first one's pace, and only while all give them."""

    sources: Mapping[str, Source]
    clock: Clock = SYSTEM_CLOCK

    @property
    def name(self) -> str:
        return " and ".join(source.name for source in self.sources.values())

    def read(self, stop: Event) -> Iterator[Item]:
        timelines, faults = list(map(Timeline, self.sources)), dict[Timeline, Fault]()
        shift = -self.clock.now()
        with ExitStack() as stack:
            intakes = [stack.enter_context(closing(Intake(source))) for source in self.sources.values()]
            while not (stop.is_set() or any(intake.exhausted for intake in intakes)):
                for intake, timeline in zip(intakes, timelines, strict=True):
                    while (item := intake.take(0)) is not None:
                        if isinstance(item, Frames):
                            faults.pop(timeline, None)
                            if not timeline.add(item, self.clock.now()):
                                shift += 2 * GAP_S  # so that one glove's gap is a gap in the whole
                        elif not isinstance(item, Fault):
                            yield item
                        elif faults.get(timeline) != item:  # or two lasting faults would be reported in turn, for ever
                            timeline.batches.clear()
                            faults[timeline] = item
                            yield item
                if frames := merge(*timelines):
                    yield replace(frames, times=frames.times + shift)
                self.clock.wait(POLL_S, stop)
