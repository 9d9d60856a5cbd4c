"""Estimating the unit of an accelerometer, a gyroscope or an angle sensor from physical constraints.

Gravity has one magnitude, a gyroscope must agree with the tilt of gravity, and an angle in radians stays within 2π.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from edge.features.channels import Channel, is_gyroscope
from edge.features.reach import families
from edge.features.stored import Stored, indexes, require
from edge.kernels.health import compute_geometric_mean_norm, measure_channels, measure_rotation
from firmware_bridge.arrays import Floats, Indices, column_quantile

NOISE_LAG_S = 0.04
"""Several frames at most rates, so that noise floors are comparable between sources."""
NOISE_BLOCK_LAGS = 5
TILT_BLOCK_S = 0.1
MIN_MOTION_NOISE_RATIO = 10.0
"""The range of white noise is about 4 times its noise floor."""

GRAVITY_MAGNITUDES = (1.0, 9.80665, 1000.0)
"""In g, m/s² and mg."""
GRAVITY_TOLERANCE = 1.6
MAX_GRAVITY_RATIO = 3.0
"""No sign keeps the mean acceleration this many times above or below gravity."""
MAX_GRAVITY_QUARTILE_RATIO = 1.25
"""An accelerometer includes gravity if both quartiles of its norm are within this factor of the median."""

DEGREES_PER_RADIAN = 180 / math.pi
MAX_ROTATION_RATIO = math.sqrt(DEGREES_PER_RADIAN)
"""Halfway between the two units, on a logarithmic scale."""
ROTATION_TOLERANCE = 4.0
MIN_TILT_RADIANS = 0.3
MAX_GYROSCOPE_NOISE_RATIO = 12.0
MAX_SUPPORTING_NOISE_RATIO = 0.25
"""Movement raises the noise floor, so less is required of one that is too low than of one that is too high."""

MAX_RADIANS = 1.05 * math.tau
MAX_DEGREES = 1.05 * 360
MIN_TILTED_TAKE_FRACTION = 0.98


class Window(NamedTuple):
    """Values of shape (frames, channels) at `rate_hz`, and the rows of `measure_channels` for them."""

    values: Floats
    rate_hz: float
    levels: Floats
    noise_floors: Floats
    run_lengths: Floats

    @classmethod
    def measure(cls, values: Floats, rate_hz: float, source_interval_s: float = 0.0) -> Window:
        """`source_interval_s` is the time between the frames that `values` were interpolated from."""
        lag_frames = max(round(max(NOISE_LAG_S, source_interval_s) * rate_hz), 1)
        statistics = measure_channels(values, lag_frames, NOISE_BLOCK_LAGS * lag_frames)
        return cls(values, rate_hz, statistics[0], statistics[1], statistics[2])

    def has_motion(self, columns: Indices) -> bool:
        """Return whether any of `columns` varies by more than its noise explains."""
        values = self.values[:, columns]
        value_ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
        return bool((value_ranges > MIN_MOTION_NOISE_RATIO * np.nan_to_num(self.noise_floors[columns])).any())


class UnitEstimate(NamedTuple):
    """`gain` converts values to the training unit. With the status `unknown`, no gain can be trusted."""

    gain: float = 1.0
    status: Literal["assumed", "confirmed", "unknown"] = "assumed"


@dataclass(frozen=True, eq=False)
class Accelerometer(Stored):
    """The norm of the three `axes` was `gravity` in training. All of `columns` are taken to share their unit."""

    columns: Indices
    axes: Indices
    gravity: float

    def check(self) -> None:
        require(self.axes.shape == (3,) and self.gravity > 0, "the accelerometer")

    def reads_within(self, count: int) -> bool:
        return indexes(self.columns, count) and indexes(self.axes, count)

    def estimate_unit(self, window: Window, previous: UnitEstimate) -> UnitEstimate:
        magnitude = compute_geometric_mean_norm(window.values, self.axes)
        if not magnitude > 0:
            return previous
        if _is_within(previous.gain * magnitude / self.gravity, MAX_GRAVITY_RATIO):
            return UnitEstimate(previous.gain, "confirmed")
        if _is_within(magnitude / self.gravity, GRAVITY_TOLERANCE):
            return UnitEstimate(1.0, "confirmed")
        training_unit, source_unit = find_gravity_unit(self.gravity), find_gravity_unit(magnitude)
        if training_unit and source_unit:
            return UnitEstimate(training_unit / source_unit, "confirmed")
        return UnitEstimate(previous.gain, "unknown")


@dataclass(frozen=True, eq=False)
class Gyroscope(Stored):
    """In training, `axes` read `units_per_radian` for each radian a second that `accelerometer` tilted.

    `noise_floor` is the median among takes. All of `columns` are taken to share the unit of `axes`.
    """

    columns: Indices
    axes: Indices
    accelerometer: Indices
    units_per_radian: float
    noise_floor: float

    def check(self) -> None:
        has_statistics = self.units_per_radian > 0 and self.noise_floor > 0
        require(self.accelerometer.shape == (3,) and self.axes.size and has_statistics, "the gyroscope")

    def reads_within(self, count: int) -> bool:
        return all(indexes(columns, count) for columns in (self.columns, self.axes, self.accelerometer))

    def estimate_unit(self, window: Window, previous: UnitEstimate) -> UnitEstimate:
        """A tilt decides the unit. Before the first tilt, the noise floor can only make it unknown."""
        gain = previous.gain
        rotation_ratio = _measure_units_per_radian(window, self.accelerometer, self.axes) / self.units_per_radian
        if _is_within(gain * rotation_ratio, MAX_ROTATION_RATIO):
            return UnitEstimate(gain, "confirmed")
        noise_ratio = gain * _compute_noise_floor(window, self.axes) / self.noise_floor
        # A turn about the vertical tilts nothing, and a push tilts gravity without a turn. So the noise must agree.
        is_too_high = gain * rotation_ratio > 1 and noise_ratio > MAX_GYROSCOPE_NOISE_RATIO
        is_too_low = gain * rotation_ratio < 1 and noise_ratio < MAX_SUPPORTING_NOISE_RATIO
        if is_too_high or (is_too_low and window.has_motion(self.axes)):
            matching_gains = [
                each for each in self._list_gains() if _is_within(each * rotation_ratio, ROTATION_TOLERANCE)
            ]
            return UnitEstimate(matching_gains[0], "confirmed") if matching_gains else UnitEstimate(gain, "unknown")
        if previous.status == "confirmed" or math.isnan(noise_ratio):
            return previous
        return UnitEstimate(gain, "assumed" if _is_within(noise_ratio, MAX_GYROSCOPE_NOISE_RATIO) else "unknown")

    def _list_gains(self) -> tuple[float, ...]:
        """Return the gains from rad/s and °/s to the training unit, or only 1 if that is raw counts."""
        if self.units_per_radian < MAX_ROTATION_RATIO:
            return 1.0, 1 / DEGREES_PER_RADIAN
        return (1.0, DEGREES_PER_RADIAN) if self.units_per_radian < DEGREES_PER_RADIAN * MAX_ROTATION_RATIO else (1.0,)


@dataclass(frozen=True, eq=False)
class AngleSensor(Stored):
    """`columns` had the full turn `period` in training. `axes` are those that can't accumulate past one turn.

    `is_always_tilted` means that in training they were seldom all as small as angles in radians are.
    """

    columns: Indices
    axes: Indices
    period: float
    is_always_tilted: bool

    def check(self) -> None:
        require(self.axes.size and self.period > 0, "the angles")

    def reads_within(self, count: int) -> bool:
        return indexes(self.columns, count) and indexes(self.axes, count)

    def estimate_unit(self, window: Window, previous: UnitEstimate) -> UnitEstimate:
        """Only degrees can be recognized: small angles may be radians, or the degrees of a level hand."""
        level = float(np.fmax.reduce(window.levels[self.axes]))
        if level > 1.05 * self.period:  # one corrupt value can lift the mean this far, but not the median
            level = float(column_quantile(abs(window.values[:, self.axes]).astype(float), 0.5).max())
        if level > MAX_RADIANS:
            is_degrees = level <= MAX_DEGREES and self.period <= 360
            return UnitEstimate(self.period / 360, "confirmed") if is_degrees else previous
        if previous.status == "confirmed":
            return previous
        is_ambiguous = level > 1.05 * self.period or (self.is_always_tilted and level > 0)
        return UnitEstimate(1.0, "unknown" if is_ambiguous else "assumed")


def fit_accelerometers(channels: Sequence[Channel], windows: Sequence[Window]) -> tuple[Accelerometer, ...]:
    """Return one for each side that has three axes whose norm is gravity."""
    accelerometers = []
    for side in sorted({channel.side for channel in channels}):
        groups = group_inertial_columns(channels, side, gyroscopes=False)
        for axes in (group for group in groups if len(group) == 3):
            norms = np.concatenate([np.linalg.norm(window.values[:, axes], axis=1) for window in windows])
            if not np.isfinite(norms).any():
                continue
            low, gravity, high = np.percentile(norms[np.isfinite(norms)], [25, 50, 75]).tolist()
            if gravity / MAX_GRAVITY_QUARTILE_RATIO < low and high < gravity * MAX_GRAVITY_QUARTILE_RATIO:
                accelerometers.append(Accelerometer(np.concatenate(groups), axes, gravity))
                break
    return tuple(accelerometers)


def fit_gyroscopes(
    channels: Sequence[Channel], windows: Sequence[Window], accelerometers: Sequence[Accelerometer]
) -> tuple[Gyroscope, ...]:
    """Return one for each of `accelerometers` whose side has a gyroscope, if the hand ever tilts in `windows`."""
    gyroscopes = []
    for accelerometer in accelerometers:
        groups = group_inertial_columns(channels, channels[accelerometer.axes[0]].side, gyroscopes=True)
        for axes in groups[:1]:
            units = _compute_median([_measure_units_per_radian(each, accelerometer.axes, axes) for each in windows])
            noise_floor = _compute_median([_compute_noise_floor(window, axes) for window in windows])
            if units and noise_floor:
                gyroscopes.append(Gyroscope(np.concatenate(groups), axes, accelerometer.axes, units, noise_floor))
    return tuple(gyroscopes)


def fit_angle_sensors(channels: Sequence[Channel], windows: Sequence[Window]) -> tuple[AngleSensor, ...]:
    """Return one for each period that angles have."""
    sensors = []
    for period in sorted({channel.period for channel in channels if channel.period}):
        columns = np.flatnonzero([channel.period == period for channel in channels])
        axes = columns[[channels[column].kind != "heading" for column in columns.tolist()]]
        if len(axes):
            tilted_count = sum(bool((window.levels[axes] > MAX_RADIANS).any()) for window in windows)
            is_always_tilted = len(axes) > 1 and tilted_count > MIN_TILTED_TAKE_FRACTION * len(windows)
            sensors.append(AngleSensor(columns, axes, period, is_always_tilted))
    return tuple(sensors)


def group_inertial_columns(channels: Sequence[Channel], side: str, gyroscopes: bool) -> list[Indices]:
    """Return the columns of each accelerometer, or of each gyroscope, of one `side`, in the order of `channels`."""
    groups: dict[int, list[int]] = {}
    for column, family in enumerate(families([channel.name for channel in channels]).tolist()):
        channel = channels[column]
        if channel.kind == "inertial" and channel.side == side and is_gyroscope(channel.name) == gyroscopes:
            groups.setdefault(family, []).append(column)
    return [np.array(group) for group in groups.values()]


def _measure_units_per_radian(window: Window, accelerometer: Indices, gyroscope: Indices) -> float:
    """Return what the gyroscope reads for a tilt of one radian a second, or NaN if the hand hardly tilts."""
    tilt, speed_sum = measure_rotation(
        window.values, accelerometer, gyroscope, math.ceil(TILT_BLOCK_S * window.rate_hz)
    )
    return speed_sum / window.rate_hz / tilt if tilt > MIN_TILT_RADIANS else math.nan


def _compute_noise_floor(window: Window, columns: Indices) -> float:
    """Return the median of `columns`, or NaN: a sign may move one axis all the time, and one may be quiet by chance."""
    noise_floors = sorted(each for each in window.noise_floors[columns].tolist() if each > 0)
    return noise_floors[(len(noise_floors) - 1) // 2] if noise_floors else math.nan


def find_gravity_unit(magnitude: float) -> float | None:
    """Return the one of `GRAVITY_MAGNITUDES` that `magnitude` is near, if any."""
    return next((unit for unit in GRAVITY_MAGNITUDES if _is_within(magnitude / unit, GRAVITY_TOLERANCE)), None)


def _compute_median(numbers: Sequence[float]) -> float:
    """Return the median of the positive `numbers`, or 0 if there are none."""
    return float(np.median([number for number in numbers if number > 0] or [0]))


def _is_within(ratio: float, factor: float) -> bool:
    """Return whether `ratio` is between 1 / `factor` and `factor`. NaN is not."""
    return 1 / factor < ratio < factor
