"""Frames: timestamped, named channels. Every sensor and every file becomes these."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from firmware_bridge.arrays import Doubles, Floats, Indices, as_floats
from firmware_bridge.errors import ChannelError, InputError

MAX_CHANNELS = 2048
NOMINAL_RATE_HZ = 50.0


@dataclass(frozen=True, eq=False)
class Frames:
    """`values[i]` was measured at `times[i]` seconds; NaN marks a value that was not.

    `timed` is false when nothing told the rate, and `times` merely counts frames at a nominal one.
    """

    times: Doubles
    values: Floats
    channels: tuple[str, ...]
    timed: bool = True

    def __post_init__(self) -> None:
        times = np.ascontiguousarray(self.times, np.float64)
        if times.ndim != 1 or not np.isfinite(times).all() or (times[1:] < times[:-1]).any():
            raise InputError("times must be one row of seconds that never goes back")
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "channels", tuple(self.channels))
        object.__setattr__(self, "values", as_floats(self.values, "values", len(times), len(self.channels)))
        check_names(self.channels)

    @classmethod
    def at_rate(cls, values: ArrayLike, rate_hz: float | None, channels: Sequence[str] | None = None) -> Frames:
        """Evenly spaced frames, one a row. The rate may be unknown and the channels unnamed."""
        if rate_hz is not None and not 0 < rate_hz < np.inf:
            raise InputError(f"a frame rate must be above zero, not {rate_hz}")
        rows = as_floats(values, "values", None, None)
        names = unnamed(rows.shape[1]) if channels is None else tuple(channels)
        return cls(np.arange(len(rows)) / (rate_hz or NOMINAL_RATE_HZ), rows, names, timed=rate_hz is not None)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> Frames:
        return Frames(self.times[rows], self.values[rows], self.channels, self.timed)

    def from_zero(self) -> Frames:
        """The same, timed from the first."""
        return Frames(self.times - self.times[0], self.values, self.channels, self.timed)

    @property
    def blank(self) -> bool:
        """Whether nothing at all was measured."""
        return not (len(self.values) and (math.isfinite(self.values.item(0)) or np.isfinite(self.values).any()))

    @property
    def rate_hz(self) -> float:
        """The usual frame rate, which a few dropped frames don't change."""
        step = float(np.median(np.diff(self.times))) if len(self) > 1 else 0.0
        return 1 / step if step else NOMINAL_RATE_HZ


def concatenated(parts: Sequence[Frames]) -> Frames:
    """Frames of the same channels that follow one another."""
    times, values = np.concatenate([each.times for each in parts]), np.concatenate([each.values for each in parts])
    return Frames(times, values, parts[0].channels, parts[0].timed)


def unnamed(count: int) -> tuple[str, ...]:
    """The names of columns that came without any."""
    return tuple(f"col{number}" for number in range(1, count + 1))


def are_unnamed(channels: tuple[str, ...]) -> bool:
    return channels == unnamed(len(channels))


def channel_key(name: str) -> str:
    """What `Flex 1`, `flex_1` and `FLEX1` have in common."""
    spaced = re.sub(r"[\s_.-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


@lru_cache(64)
def check_names(channels: tuple[str, ...]) -> None:
    if not 0 < len(channels) <= MAX_CHANNELS:
        raise InputError(f"there are {len(channels)} channels, and 1 to {MAX_CHANNELS} are supported")
    counts = Counter(map(channel_key, channels))
    if twice := [name for name in channels if counts[channel_key(name)] > 1]:
        raise InputError(f"channels share a name ({listed(twice)}); give each its own")


@lru_cache(64)
def match_channels(present: tuple[str, ...], wanted: tuple[str, ...], needed: tuple[str, ...]) -> Indices:
    """The column of each wanted channel: -1 if it is absent, which is an error for those `needed`.

    Unnamed columns, as many as are wanted, are taken in order.
    """
    nameless = are_unnamed(present)
    if nameless and len(present) == len(wanted):
        return np.arange(len(wanted))
    if nameless:
        raise ChannelError(
            f"found {len(present)} unnamed columns where {len(wanted)} channels are expected ({listed(wanted)}); "
            "add a header or name them with --columns"
        )
    columns = {channel_key(name): column for column, name in enumerate(present)}
    if missing := [name for name in needed if channel_key(name) not in columns]:
        raise ChannelError(
            f"missing channels {listed(missing)} (found {listed(present)}); correct the header or use --columns"
        )
    return np.array([columns.get(channel_key(name), -1) for name in wanted])


def listed(names: Sequence[str], most: int = 24) -> str:
    """Names for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
