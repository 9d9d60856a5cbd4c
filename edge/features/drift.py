"""Keeping a channel that only drifts or jitters in training from being scaled up until it decides the answer."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from edge.features.channels import Channel, is_gyroscope
from firmware_bridge.arrays import Doubles, Floats, column_quantile
from firmware_bridge.frames import Frames, channel_key

TURN_INTERVAL_S = 0.3
MIN_TURN_DEGREES = 12.0
"""A heading that changes by this much within the interval is turning. Drift is several times slower."""
MIN_TURNING_TAKE_FRACTION = 0.02

MIN_DIRECTION_SPREADS = {"heading": 0.5, "angle": 0.2, "quaternion": 0.2}
"""For sines, cosines and unit vectors, so roughly in radians."""
MIN_NOISE_MULTIPLE = 5.0
"""Of the lower quartile of a column's absolute second differences. For white noise that is 4 standard deviations."""
MIN_FLEX_FRACTION = 0.2
"""Of the median standard deviation among the flex sensors."""
MIN_ACCELERATION_FRACTION = 0.05
"""Of the largest median magnitude among the accelerometer's axes, which is near gravity."""


def ignore_idle_headings(
    channels: Sequence[Channel], takes: Sequence[Frames], overridden_names: Collection[str]
) -> tuple[Channel, ...]:
    """Return `channels` with each heading that hardly any of `takes` turns made `ignored`, unless it is overridden."""
    overridden_keys = {channel_key(name) for name in overridden_names}
    result = list(channels)
    for column, channel in enumerate(channels):
        if channel.kind == "heading" and channel_key(channel.name) not in overridden_keys:
            turning_fraction = np.mean([_is_turning(take, column, channel.period) for take in takes])
            if turning_fraction < MIN_TURNING_TAKE_FRACTION:
                result[column] = replace(channel, kind="ignored", period=0.0)
    return tuple(result)


def compute_min_spreads(sources: Sequence[Channel], rows: Floats) -> Doubles:
    """Return the smallest spread by which each column of `rows` may be scaled, in that column's own unit.

    `sources` has the channel of each of the first columns. The others are a camera's, and get 0.
    """
    columns = rows[:, : len(sources)].astype(float)
    floors = np.maximum(
        [MIN_DIRECTION_SPREADS.get(channel.kind, 0.0) for channel in sources],
        MIN_NOISE_MULTIPLE * column_quantile(abs(np.diff(columns, 2, axis=0)), 0.25),
    )
    if flex := [index for index, channel in enumerate(sources) if channel.kind == "flex"]:
        deviations = np.ma.masked_invalid(columns[:, flex]).std(axis=0).filled(0)
        floors[flex] = np.maximum(floors[flex], MIN_FLEX_FRACTION * np.median(deviations))
    if axes := [index for index, each in enumerate(sources) if each.kind == "inertial" and not is_gyroscope(each.name)]:
        magnitude = column_quantile(abs(columns[:, axes]), 0.5).max()
        floors[axes] = np.maximum(floors[axes], MIN_ACCELERATION_FRACTION * magnitude)
    return np.pad(floors, (0, rows.shape[1] - len(sources)))


def _is_turning(take: Frames, column: int, period: float) -> bool:
    lag_frames = max(round(TURN_INTERVAL_S * take.rate_hz), 1)
    degrees = take.values[:, column].astype(float) * 360 / period
    degrees = degrees[np.isfinite(degrees)]
    changes = (degrees[lag_frames:] - degrees[:-lag_frames] + 180) % 360 - 180
    return bool((abs(changes) > MIN_TURN_DEGREES).any())
