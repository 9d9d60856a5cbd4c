"""Endless frames, onto a model's own clock and in hops of a fixed number."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.features.descriptor import Descriptor
from edge.features.health import WINDOW_S, SensorMonitor
from edge.kernels.timeline import SAME_TIME, resample, ticks
from firmware_bridge.arrays import Doubles, Floats, Indices
from firmware_bridge.frames import Frames
from firmware_bridge.timing import GAP_S


class _Run(NamedTuple):
    """Frames with no gap, timed as the model counts time."""

    times: Doubles
    values: Floats
    channels: tuple[str, ...]

    def leads_to(self, time: float, channels: tuple[str, ...]) -> bool:
        return 0 <= time - self.times.item(-1) <= GAP_S and channels == self.channels


class Hops:
    """`now` counts the conformed frames since the last break, and `recent` holds the last `memory` of them.

    `monitor` checks the sensors at each hop. Its unit conversion applies to all of `recent`, and outlives a break.
    """

    def __init__(self, descriptor: Descriptor, hop: int, memory: int) -> None:
        self._descriptor, self._hop, self._memory = descriptor, hop, memory
        self._seen = 0
        self._buffer_frames = max(memory, descriptor.frames_in(WINDOW_S))
        self.monitor = SensorMonitor(descriptor)
        self.reset()

    def reset(self) -> None:
        self._resampled = np.empty((0, len(self._descriptor.channels)), np.float32)
        self.monitor.reset_evidence()
        self.now = 0
        self._last: _Run | None = None
        self._origin = 0.0

    @property
    def recent(self) -> Floats:
        return self._descriptor.convert(self._resampled[-self._memory :], self.monitor.gain)

    def time_of(self, frame: int) -> float:
        return self._origin + frame / self._descriptor.rate_hz

    def push(self, frames: Frames) -> Iterator[bool]:
        """Yields true as each hop is completed, and false where the frames broke off, before starting afresh."""
        columns, times = self._descriptor.columns_in(frames), frames.times
        if not (frames.timed and self._descriptor.timed):
            times = ticks(0.0, self._descriptor.rate_hz, self._seen, self._seen + len(frames))
        self._seen += len(frames)
        edges = [0, *np.flatnonzero(times[1:] - times[:-1] > GAP_S) + 1, len(frames)]
        for start, stop in pairwise(edges if len(frames) else ()):
            if self._last and not self._last.leads_to(times.item(start), frames.channels):
                yield False
                self.reset()
            yield from self._advance(_Run(times[start:stop], frames.values[start:stop], frames.channels), columns)

    def _advance(self, run: _Run, columns: Indices) -> Iterator[bool]:
        times, values, channels = run
        if self._last:
            times, values = np.concatenate([self._last.times, times]), np.concatenate([self._last.values, values])
        else:
            self._origin = times.item(0)
        self._last = _Run(times[-1:].copy(), values[-1:].copy(), channels)
        available = self._descriptor.ticks_within(times.item(-1) - self._origin)
        while self.now < available:
            stop = min(available, self.now - self.now % self._hop + self._hop)
            at = ticks(self._origin, self._descriptor.rate_hz, self.now, stop)
            first = max(int(np.searchsorted(times, at[0], "right")) - 1, 0)
            fresh = resample(times[first:], values[first:], columns, self._descriptor.periods, at)
            self._resampled, self.now = np.concatenate([self._resampled, fresh])[-self._buffer_frames :], stop
            if stop % self._hop == 0:
                after = min(int(times.searchsorted(at[-1] - SAME_TIME)), len(times) - 1)
                self.monitor.update(self._resampled, self._hop, times.item(after) - times.item(max(after - 1, 0)))
                yield True
