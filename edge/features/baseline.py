"""How each sensor behaved in training, and the comparison of new values with that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edge.features.channels import Channel
from edge.features.remap import Remap
from edge.features.stored import Stored, require
from edge.features.units import (
    Accelerometer,
    AngleSensor,
    Gyroscope,
    UnitEstimate,
    Window,
    fit_accelerometers,
    fit_angle_sensors,
    fit_gyroscopes,
)
from edge.kernels.health import find_outliers
from firmware_bridge.arrays import Flags, Floats, column_quantile

MIN_CONSTANT_S = 0.4
MIN_CONSTANT_FRAMES = 10
"""Fewer equal values than either of these are no evidence of a stuck sensor."""
MAX_CONSTANT_FRACTION = 0.005
"""A channel always jitters if it is constant in at most this fraction of the training's intervals of that length."""
MAX_LIMIT_FRACTION = 0.002
"""A channel clips if more than this fraction of its values equal its minimum or its maximum."""
MIN_LEVEL_MARGIN = 1.5
MAX_LEVEL_MARGIN = 3.0
"""The factor by which a level may leave its training range. It grows with the width of that range."""
PERMANENT_LEVEL_MARGIN = 20.0
MIN_FULL_RANGE_RATIO = 2.0
"""Flex levels with a narrower range come from a vocabulary that lacks an open hand or a fist."""
MAX_OFFSET_RANGE_RATIO = 10.0
"""Levels with a wider range may come near zero, and have no lower bound."""
NOISE_MARGIN = 8.0
MIN_NOISE_QUANTILE = 0.05
"""The lowest noise floors come from blocks with one step of the converter, and say little about the scale."""
POOLED_KINDS = ("flex", "position")
"""The channels of each of these kinds share one range, since a vocabulary may never bend some finger."""


class Diagnosis(NamedTuple):
    """The result of `SensorBaseline.diagnose`. The masks index the channels after the remap, and `gain` before it."""

    units: tuple[UnitEstimate, ...]
    gain: Floats | None
    """Converts each channel to its training unit. None if all are in it."""
    is_confirmed: Flags
    is_stuck: Flags
    is_mismatched: Flags
    is_normal: bool
    """Whether no channel is converted, stuck or mismatched."""


@dataclass(frozen=True, eq=False)
class SensorBaseline(Stored):
    """`ranges` has shape (4, channels): the minimum and maximum level of a take, then those of its noise floor.

    A maximum of 0 means that nothing was measured. A channel that `always_jitters` is stuck as soon as it is constant.
    One that `is_estimated` was not measured from takes, so only physical evidence can change a unit.
    """

    kinds: tuple[str, ...]
    ranges: Floats
    always_jitters: Flags
    accelerometers: tuple[Accelerometer, ...]
    gyroscopes: tuple[Gyroscope, ...]
    angle_sensors: tuple[AngleSensor, ...]
    is_estimated: bool = False

    def check(self) -> None:
        count = len(self.kinds)
        require(self.ranges.shape == (4, count) and self.always_jitters.shape == (count,), "the sensors' baseline")
        require(all(sensor.reads_within(count) for sensor in self._unit_sensors), "the sensors' units")

    @classmethod
    def fit(cls, channels: Sequence[Channel], takes: Sequence[Floats], rate_hz: float) -> SensorBaseline | None:
        """Measure conformed `takes`. Return None if every channel is a camera's or is ignored."""
        kinds = tuple(channel.kind for channel in channels)
        is_checked = np.array([channel.is_sensor for channel in channels])
        if not is_checked.any():
            return None
        windows = [Window.measure(take, rate_hz) for take in takes]
        accelerometers = fit_accelerometers(channels, windows)
        return cls(
            kinds,
            _measure_ranges(windows) * is_checked,
            _find_jittering_channels(takes, rate_hz) & is_checked,
            accelerometers,
            fit_gyroscopes(channels, windows, accelerometers),
            fit_angle_sensors(channels, windows),
        )

    def extend_ranges(self, takes: Sequence[Floats], rate_hz: float) -> SensorBaseline:
        """Return a baseline that also accepts the new postures and movements in these conformed `takes`.

        Takes on another scale, or with a stuck sensor, must not turn the checks off. So a level outside the
        permanent bounds is not added, nor a lower noise floor, and a channel that is constant throughout is ignored.
        """
        min_level, max_level, _, max_noise = _measure_ranges([Window.measure(take, rate_hz) for take in takes])
        lower_bound, upper_bound = self._bounds[0]
        is_plausible = (lower_bound <= min_level) & (max_level <= upper_bound) & (max_level > 0) & (self.ranges[1] > 0)
        ranges = self.ranges.copy()
        np.minimum(ranges[0], min_level, out=ranges[0], where=is_plausible)
        np.maximum(ranges[1], max_level, out=ranges[1], where=is_plausible)
        np.maximum(ranges[3], max_noise, out=ranges[3], where=is_plausible & (ranges[3] > 0))
        is_constant = [_find_constant_intervals(take, rate_hz) for take in takes]
        can_rest = np.any([each.any(axis=0) & ~each.all(axis=0) for each in is_constant], axis=0)
        return replace(self, ranges=ranges, always_jitters=self.always_jitters & ~can_rest)

    def reset_evidence(self, diagnosis: Diagnosis) -> Diagnosis:
        """Return `diagnosis` with its gains but no confirmations, since a source that broke off may have changed."""
        initial = self._initial_diagnosis
        units = tuple(new._replace(gain=old.gain) for new, old in zip(initial.units, diagnosis.units, strict=True))
        return initial._replace(units=units, gain=diagnosis.gain)

    def diagnose(
        self, values: Floats, rate_hz: float, source_interval_s: float, remap: Remap | None, previous: Diagnosis | None
    ) -> Diagnosis:
        """Check resampled `values` of shape (frames, channels), to which the wearer's `remap` is not yet applied.

        `previous` is the result for the preceding window of a stream. It carries the units that are established.
        """
        previous = previous or self._initial_diagnosis
        window = Window.measure(values, rate_hz, source_interval_s)
        sensors = self._unit_sensors
        units = tuple(sensor.estimate_unit(window, unit) for sensor, unit in zip(sensors, previous.units, strict=True))
        gain = self._build_gain(units)
        if gain is not None or remap:
            window = Window.measure(convert_values(values, gain, remap), rate_hz, source_interval_s)

        is_mismatched, is_confirmed = find_outliers(
            window.levels, window.noise_floors, self._bounds, previous.is_confirmed
        )
        is_unit_unknown = "unknown" in [unit.status for unit in units]
        has_run = max(window.run_lengths.tolist()) >= min(len(values), MIN_CONSTANT_FRAMES)
        if not (is_unit_unknown or has_run or np.count_nonzero(is_mismatched)):
            return Diagnosis(units, gain, is_confirmed, is_mismatched, is_mismatched, is_normal=gain is None)

        for sensor, unit in zip(sensors, units, strict=True):
            if unit.status != "assumed":  # physical evidence overrides the ranges
                columns = np.isin(remap.sources, sensor.columns) if remap else sensor.columns
                is_mismatched[columns] = unit.status == "unknown"
        # A value that is both out of range and constant is a broken wire, which takes fewer frames to be certain of.
        is_broken = is_mismatched & (window.run_lengths >= min(len(values), MIN_CONSTANT_FRAMES))
        is_stuck = self.always_jitters & (_find_constant_channels(window) | is_broken)
        is_normal = gain is None and not np.count_nonzero(is_stuck | is_mismatched)
        return Diagnosis(units, gain, is_confirmed, is_stuck, is_mismatched & ~is_stuck, is_normal)

    def _build_gain(self, units: Sequence[UnitEstimate]) -> Floats | None:
        if all(unit.gain == 1 for unit in units):
            return None
        gain = np.ones(len(self.kinds), np.float32)
        for sensor, unit in zip(self._unit_sensors, units, strict=True):
            gain[sensor.columns] = unit.gain
        return gain

    @cached_property
    def _unit_sensors(self) -> tuple[Accelerometer | Gyroscope | AngleSensor, ...]:
        return (*self.accelerometers, *self.gyroscopes, *self.angle_sensors)

    @cached_property
    def _initial_diagnosis(self) -> Diagnosis:
        none = np.zeros(len(self.kinds), bool)
        unit = UnitEstimate(1.0, "confirmed" if self.is_estimated else "assumed")
        return Diagnosis((unit,) * len(self._unit_sensors), None, none, none, none, is_normal=True)

    @cached_property
    def _bounds(self) -> Floats:
        """The `bounds` of `find_outliers`.

        Rest, a new posture or a vigorous movement can be unlike every take. So the narrow bounds apply only until a
        channel is confirmed, except to flex sensors whose full range the takes have shown.
        """
        kinds = np.array(self.kinds)
        min_level, max_level, min_noise, max_noise = self.ranges.copy()
        for kind in set(POOLED_KINDS) & set(self.kinds):
            min_level[kinds == kind] = min_level[kinds == kind].min()
            max_level[kinds == kind] = max_level[kinds == kind].max()
        range_ratio = max_level / np.maximum(min_level, 1e-6 * max_level + 1e-30)
        has_offset = (range_ratio < MAX_OFFSET_RANGE_RATIO) & (max_level > 0)
        is_pooled = np.isin(kinds, POOLED_KINDS) & (max_level > 0)
        is_offset_flex = (kinds == "flex") & has_offset
        is_full_range = is_offset_flex & (range_ratio > MIN_FULL_RANGE_RATIO)
        margin = np.cbrt(range_ratio).clip(MIN_LEVEL_MARGIN, MAX_LEVEL_MARGIN)
        lower_bound = np.minimum(min_level / margin, max_level / MAX_LEVEL_MARGIN)
        upper_bound = np.maximum(max_level * margin, min_level * MAX_LEVEL_MARGIN)
        # The level shows the unit of an offset flex sensor, whatever its filter. A quaternion has no unit.
        has_noise_bounds = self.always_jitters & ~is_offset_flex & (kinds != "quaternion") & (max_noise > 0)

        bounds = np.zeros((3, 2, len(kinds)), np.float32)
        bounds[:, 1] = np.inf
        permanent_level, initial_level, initial_noise = bounds
        np.copyto(permanent_level[0], min_level / PERMANENT_LEVEL_MARGIN, where=is_offset_flex)
        np.copyto(permanent_level[1], max_level * PERMANENT_LEVEL_MARGIN, where=is_pooled)
        np.copyto(permanent_level, [lower_bound, upper_bound], where=is_full_range)
        np.copyto(initial_level[0], lower_bound, where=is_offset_flex)
        np.copyto(initial_level[1], upper_bound, where=is_pooled | ((kinds == "other") & has_offset))
        np.copyto(initial_noise[0], min_noise / NOISE_MARGIN, where=has_noise_bounds)
        np.copyto(initial_noise[1], max_noise * NOISE_MARGIN, where=has_noise_bounds & ~is_pooled)
        return bounds


def convert_values(values: Floats, gain: Floats | None, remap: Remap | None) -> Floats:
    """Return resampled `values` in the training units, with the wearer's `remap` applied."""
    converted = values if gain is None else values * gain
    return remap(converted) if remap else converted


def _measure_ranges(windows: Sequence[Window]) -> Floats:
    levels = np.array([window.levels for window in windows])
    noise_floors = np.array([window.noise_floors for window in windows])
    min_noise = column_quantile(noise_floors.astype(float), MIN_NOISE_QUANTILE)
    ranges = [np.fmin.reduce(levels), np.fmax.reduce(levels), min_noise, np.fmax.reduce(noise_floors)]
    return np.nan_to_num(np.array(ranges, np.float32))


def _count_min_constant_frames(rate_hz: float) -> int:
    return max(round(MIN_CONSTANT_S * rate_hz), MIN_CONSTANT_FRAMES)


def _find_constant_channels(window: Window) -> Flags:
    return window.run_lengths >= max(len(window.values), _count_min_constant_frames(window.rate_hz))


def _find_constant_intervals(take: Floats, rate_hz: float) -> Flags:
    """Return, with shape (intervals, channels), whether each channel is constant in each short interval of `take`."""
    length = _count_min_constant_frames(rate_hz)
    intervals = take[: len(take) // length * length].reshape(-1, length, take.shape[1])
    return np.asarray((intervals == intervals[:, :1]).all(axis=1))


def _find_jittering_channels(takes: Sequence[Floats], rate_hz: float) -> Flags:
    """Return which channels are hardly ever constant, and never clip: one that clips may rest at its limit."""
    is_constant = np.concatenate([_find_constant_intervals(take, rate_hz) for take in takes])
    is_seldom_constant = (is_constant.sum(axis=0) <= MAX_CONSTANT_FRACTION * len(is_constant)) & (len(is_constant) > 0)

    values = np.concatenate(takes)
    limit_counts = np.maximum(*((values == extreme.reduce(values)).sum(axis=0) for extreme in (np.fmin, np.fmax)))
    is_clipping = limit_counts > max(MAX_LIMIT_FRACTION * len(values), MIN_CONSTANT_FRAMES)
    return np.asarray(is_seldom_constant & ~is_clipping)
