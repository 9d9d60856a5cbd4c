"""Finding a take in live frames, with no model and no knowledge of the sensors' units.

A take leaves a rest and comes back to it. Everything is judged afresh as frames arrive, against the take's own size.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.features.channels import named_kind
from firmware_bridge.arrays import Doubles, Flags, Floats, Indices, column_quantile, column_range
from firmware_bridge.frames import Frames, concatenated

TICK_S = 0.1
LEAD_S, LONGEST_S = 0.4, 15.0
"""The rest that must come before a take, and the most that is remembered."""
NOISE, CLEAR = 3.0, 25.0
"""In a channel's quiet change from tick to tick: what is no movement, and the range that a take must show."""
ACTIVE = 0.2
"""The share of the take's greatest speed above which the hand is moving."""
ENDINGS = ((0.7, 0.4), (1.5, 0.8))
"""It is over after so many still seconds, within this share of its furthest reach from the rest."""
FIDGET = 0.4
"""A first movement that reaches less far than this share of a later one is no part of the take."""
PLATEAU_S, RAISE_S, LOWER_S = 0.5, 0.95, 1.25
"""A stillness this long is a hold. Movements up to these lengths, before and after one, only get there and back."""
CORE, ELSEWHERE = 0.8, 0.25
"""The share of the way that counts as being there; the share of a take's squared offsets that its mean must hold."""


@dataclass(frozen=True)
class Found:
    """The `sign` alone, and the `rest` before it. `scale` is the range of each `watched` channel, or more."""

    sign: Frames
    rest: Frames
    watched: Flags
    scale: Doubles


class TakeFinder:
    def __init__(self, channels: Sequence[str]) -> None:
        self.is_holding = False
        # A compass, a drifting heading or a battery would pass for movement.
        telling = np.array([named_kind(name) not in ("ignored", "heading", "appearance") for name in channels])
        self._watched = telling if telling.any() else ~telling
        self._ticks: list[Frames] = []
        self._levels: list[Doubles] = []
        self._partial: list[Frames] = []

    def push(self, frames: Frames) -> Found | None:
        """What follows a take in the same frames becomes the rest before the next."""
        found = None
        for number in range(len(frames)):
            if self._partial and frames.times[number] - self._partial[0].times[0] >= TICK_S - 1e-6:
                self._ticks.append(concatenated(self._partial))
                self._levels.append(_level(self._ticks[-1].values))
                self._partial = []
                found = self._judge() or found
            self._partial.append(frames[number : number + 1])
        return found

    def _judge(self) -> Found | None:
        times = np.array([tick.times[0] for tick in self._ticks] + [self._ticks[-1].times[-1]])
        if times[-1] - times[0] > LONGEST_S:
            self._drop(1)
            times = times[1:]
        self.is_holding = False
        if len(self._levels) < 8:
            return None
        levels = _without_drift(np.array(self._levels)[:, self._watched])
        if not (shape := _shape(levels)):
            return None
        moving, scale = shape
        bursts = _bursts(moving, times)
        first, last = bursts[0][0], bursts[-1][1]
        still_s = times[-1] - times[last]
        if times[first] - times[0] < LEAD_S:  # the hand was still settling
            if len(bursts) > 1 or still_s >= PLATEAU_S:
                self._drop(bursts[0][1])
            return None
        lead = max(int(np.searchsorted(times, times[first] - 1)), 0)
        rest = _level(levels[lead:first])
        away = _apart(levels, rest, scale).mean(axis=1)
        if len(bursts) > 1 and away[: bursts[1][0]].max() < FIDGET * away.max():
            self._drop(bursts[0][1])
            return None
        self.is_holding = still_s >= 1
        if not any(still_s >= seconds and away[-1] <= share * away.max() for seconds, share in ENDINGS):
            return None
        start, stop = _core(bursts, away, _arrived(np.nan_to_num((levels - rest) / scale)[first:last]) + first, times)
        found = Found(
            concatenated(self._ticks[start:stop]), concatenated(self._ticks[lead:first]), self._watched, scale
        )
        self._drop(last)
        self.is_holding = False
        return found if times[last] - times[first] >= 4 * TICK_S and not found.sign.blank else None

    def _drop(self, count: int) -> None:
        del self._ticks[:count], self._levels[:count]


def _level(values: Floats | Doubles) -> Doubles:
    """Each column's median, or NaN if most of it is missing."""
    return np.where(np.isfinite(values).mean(axis=0) >= 0.5, column_quantile(values.astype(float), 0.5), np.nan)


def _apart(one: Doubles, other: Doubles, scale: Doubles, noise: Doubles | float = 0) -> Doubles:
    """In each channel's scale. A hand that is seen and one that isn't are a whole scale apart."""
    seen_once = np.isnan(one) != np.isnan(other)
    return np.where(seen_once, 1, np.nan_to_num(np.maximum(abs(one - other) - noise, 0) / scale))


def _without_drift(levels: Doubles) -> Doubles:
    """Less the usual change of each channel that nearly always changes one way."""
    changes = np.diff(levels, axis=0)
    one_way = column_quantile(changes, 0.25) * column_quantile(changes, 0.75) > 0
    return np.asarray(levels - np.arange(len(levels))[:, None] * column_quantile(changes, 0.5) * one_way)


def _shape(levels: Doubles) -> tuple[Flags, Doubles] | None:
    """Whether the hand moves at each tick, and each channel's scale. None if nothing stands clear of the noise."""
    changes = abs(np.diff(levels, axis=0))
    finest = np.where(changes > 0, changes, np.inf).min(axis=0)  # a coarse sensor at rest doesn't change at all
    quiet = np.maximum(2 * column_quantile(changes, 0.25), np.minimum(finest, column_range(levels)) / 4) + 1e-12
    appears = np.isnan(levels).any(axis=0) & ~np.isnan(levels).all(axis=0)
    if not (appears.any() or (column_range(levels) > CLEAR * quiet).any()):
        return None
    scale = np.maximum(column_range(levels), CLEAR * quiet)
    speeds = np.sqrt(np.mean(_apart(levels[2:], levels[:-2], scale, NOISE * quiet) ** 2, axis=1))
    if not speeds.any():
        return None
    return np.pad(speeds > ACTIVE * min(speeds.max(), 0.5), 1, "edge"), scale


def _bursts(moving: Flags, times: Doubles) -> list[tuple[int, int]]:
    """The first tick of each movement, and the tick after it. They are parted by plateaus."""
    ticks: Indices = np.flatnonzero(moving)
    parts = np.split(ticks, np.flatnonzero(times[ticks[1:]] - times[ticks[:-1] + 1] >= PLATEAU_S - 1e-6) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts]


def _arrived(offsets: Doubles) -> Indices:
    """The ticks at which the hand has come most of the way from its rest to its usual posture in the take.

    Measured along that way, a gyroscope's swing doesn't count. A sign that only circles the rest is kept whole.
    """
    usual = offsets[len(offsets) // 4 : len(offsets) - len(offsets) // 4].mean(axis=0)
    is_elsewhere = usual @ usual > ELSEWHERE * np.median((offsets**2).sum(axis=1))
    return np.flatnonzero(offsets @ usual >= CORE * (usual @ usual)) if is_elsewhere else np.arange(len(offsets))


def _core(bursts: list[tuple[int, int]], away: Doubles, arrived: Indices, times: Doubles) -> tuple[int, int]:
    start, stop = (int(tick) for tick in arrived[[0, -1]] + ((1, 0) if len(arrived) > 5 else (0, 1)))
    seconds = [times[end] - times[begin] for begin, end in bursts]
    raised, lowered = (len(bursts) > 1 and seconds[n] <= most for n, most in ((0, RAISE_S), (-1, LOWER_S)))
    raised = (
        raised and away[bursts[0][1]] >= 1.5 * FIDGET * away[: bursts[0][1]].max()
    )  # or it went there and back: the sign
    if raised and lowered and len(bursts) == 2:
        return bursts[0][1], bursts[1][0]
    return bursts[1][0] - 1 if raised else start, bursts[-2][1] + 1 if lowered else stop
