"""Recorded frames, played at the speed they were made."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from threading import Event

import numpy as np

from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.frames import Frames
from firmware_bridge.source import RecordingEnded

BATCH_S = 0.02


@dataclass(frozen=True)
class ReplaySource:
    """Plays recordings in turn, `pause_s` apart."""

    name: str
    recordings: Iterable[Frames]
    clock: Clock = SYSTEM_CLOCK
    pause_s: float = 0.5

    def read(self, stop: Event) -> Iterator[Frames | RecordingEnded]:
        began, offset = self.clock.now(), 0.0
        for recording in filter(len, self.recordings):
            frames = replace(recording, times=recording.times - recording.times[0] + offset)
            done = 0
            while done < len(frames):
                due = int(np.searchsorted(frames.times, frames.times[done] + BATCH_S))
                self.clock.wait(began + frames.times[due - 1] - self.clock.now(), stop)
                if stop.is_set():
                    return
                yield frames[done:due]
                done = due
            yield RecordingEnded()
            offset = frames.times[-1] + self.pause_s
