"""Turning a device's clock, or the lack of one, into seconds."""

import math
from collections import Counter, deque
from statistics import median_low

import numpy as np

from firmware_bridge.arrays import Doubles

GAP_S = 1.0
"""A longer pause between two frames is a break: a new take in a file, a fresh start in a stream."""


def longest_step(usual_s: float) -> float:
    """A live source that goes longer without a frame has hidden too much of a sign."""
    return min(max(0.3, 5 * usual_s), GAP_S)


def climbs(column: Doubles) -> bool:
    """Whether a column could be a clock: it rises, and falls only now and then, as between takes."""
    steps = np.diff(column)
    return bool((steps > 0).sum() > 3 * (steps < 0).sum() and np.mean(steps < 0) <= 0.15)


def looks_like_clock(column: Doubles) -> bool:
    """Whether an unnamed column climbs too evenly to be a sensor, however coarsely, or from too great a number."""
    if len(column) < 5 or not np.isfinite(column).all() or not climbs(column):
        return False
    if column.min() > 1e9:  # a Unix time
        return True
    stride = 1 + len(column) // 12  # over several frames, coarse ticks and bunched arrivals even out
    return _is_even(np.diff(column)) or (stride > 2 and _is_even(column[stride:] - column[:-stride], 0.35))


def _is_even(steps: Doubles, tolerance: float = 0.25) -> bool:
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(abs(steps - usual) <= tolerance * usual) >= 0.8)


def is_counter(column: Doubles) -> bool:
    """Whether a column merely numbers the frames."""
    return len(column) > 1 and bool(np.median(np.diff(column)) == 1)


def spread_repeats(ticks: Doubles) -> Doubles:
    """Space out the frames that share one reading of a clock coarser than the frame rate."""
    firsts = np.flatnonzero(np.diff(ticks, prepend=np.nan))
    if len(firsts) in (1, len(ticks)):
        return ticks
    runs = np.diff(firsts, append=len(ticks))
    step = np.median(np.diff(ticks[firsts]) / runs[:-1])
    room = np.diff(ticks[firsts], append=np.inf) / runs
    spacing = np.repeat(np.where(room > 0, np.minimum(room, 2 * step), step), runs)
    spacing[firsts[-1] :] = step
    spread: Doubles = ticks + (np.arange(len(ticks)) - np.repeat(firsts, runs)) * max(0, np.sign(step)) * spacing
    return spread


def guess_unit(ticks: Doubles) -> float | None:
    """Seconds per tick: the one of s, ms, µs and ns that gives 2 to 2,000 frames a second, if any does."""
    if len(ticks) < 2 or is_counter(ticks):
        return None
    step = np.median(np.diff(spread_repeats(ticks)))
    return next((unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 5e-4 < step * unit <= 0.5), None)


class ArrivalTimes:
    """Even frame times for a device with no clock.

    USB and Bluetooth deliver lines in bunches, so arrival tells the rate but not each frame's time.
    """

    MEASURE_S = 0.5
    DRAIN_S = 0.1
    """After a pause, frames that were only held up arrive within this time. Those still missing then were lost."""
    MAX_RATE_HZ = 1000.0

    def __init__(self, expected_hz: float, mishaps: Counter[str]) -> None:
        self._mishaps = mishaps
        self._stalled_at: float | None = None
        self._missing_s = 0.0
        self._step = 1 / expected_hz
        self._measured: deque[float] = deque(maxlen=3)
        self._time = 0.0
        self._since = self._latest = -math.inf
        self._count = 0

    def stamp(self, count: int, now: float) -> Doubles:
        """Times for `count` frames that arrived together."""
        self._count += count
        if self._has_lost_frames(count, now):
            if self._measured:
                self._time += 2 * GAP_S
                self._mishaps["gaps"] += 1
            self._since, self._count = now, 0
        elif self._stalled_at is None and now - self._since >= self.MEASURE_S:
            step = (now - self._since) / self._count
            if step >= 1 / self.MAX_RATE_HZ:  # anything faster is a backlog being drained
                self._measured.append(step)
                self._step = median_low(self._measured)  # one pause in the sending is not a change of rate
            self._since, self._count = now, 0
        self._latest = now
        times = self._time + self._step * np.arange(1, count + 1)
        self._time = times[-1]
        return times

    def _has_lost_frames(self, count: int, now: float) -> bool:
        pause, longest = now - self._latest, longest_step(self._step)
        lost = pause > GAP_S
        if self._stalled_at is not None and now - self._stalled_at >= self.DRAIN_S:
            lost, self._stalled_at = lost or self._missing_s > longest, None
        self._missing_s = pause - count * self._step + (0 if self._stalled_at is None else self._missing_s)
        if self._stalled_at is None and self._missing_s > longest and not lost:
            self._stalled_at = now
        return lost
