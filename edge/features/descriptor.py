"""Frames from any source to rows of comparable numbers, at one rate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edge.features.appearance import Appearance
from edge.features.baseline import Diagnosis, SensorBaseline, convert_values
from edge.features.channels import Channel, infer_channels
from edge.features.drift import compute_min_spreads, ignore_idle_headings
from edge.features.mirror import Across, mirror_of
from edge.features.reference import Reference
from edge.features.remap import Remap
from edge.features.scaling import Scaling
from edge.features.sensors import Sensors
from edge.features.skeleton import Joints, Skeleton
from edge.features.stored import Stored, indexes, require
from edge.kernels.timeline import first_lost, resample, ticks
from firmware_bridge.arrays import Flags, Floats, Indices
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, match_channels

MAX_RATE_HZ = 100.0
MAX_RECORDING_S = 6 * 3600
BRIDGED_GAP_S = 0.25
LOST_SHARE = 0.4
TAKES_TO_MEASURE = 1500
IMPUTED_SPREADS = (-1.5, -0.75, 0.0, 0.75, 1.5)
"""The levels that are tried for an excluded flex sensor, in spreads from its centre."""


@dataclass(frozen=True, eq=False)
class Descriptor(Stored):
    """`conform` puts frames in these channels and this rate; `describe` turns them into standardized rows.

    `timed` is false for a model trained without a clock or a stated rate. It takes frames one for one.
    `vital` sensors worked throughout training, so the model has no idea what to make of a take without one.
    `remap` fits conformed values to one wearer. `baseline` detects sensors that are stuck or in another unit.
    """

    channels: tuple[Channel, ...]
    rate_hz: float
    timed: bool
    vital: Indices
    sensors: Sensors
    skeleton: Skeleton | None
    scaling: Scaling | None
    appearance: Appearance | None = None
    reference: Reference | None = None
    remap: Remap | None = None
    baseline: SensorBaseline | None = None

    def check(self) -> None:
        count = len(self.channels)
        require(0 < self.rate_hz <= MAX_RATE_HZ, "the frame rate")
        require(self.sensors.reads_within(count) and indexes(self.vital, count), "the sensors")
        require(not self.skeleton or indexes(self.skeleton.columns, count, 3, lowest=-1), "the landmarks")
        require(not self.appearance or indexes(self.appearance.columns, count), "the appearance")
        require(not self.reference or self.reference.reads_within(count), "the reference tracker")
        require(not self.remap or len(self.remap.gain) == count, "the calibration")
        require(not self.baseline or len(self.baseline.kinds) == count, "the sensors' baseline")
        require(not self.scaling or self.scaling.gain.shape == self.is_shape.shape, "the scaling")

    @classmethod
    def fit(
        cls,
        takes: Sequence[Frames],
        meanings: Mapping[str, str],
        joints: Joints,
        either_hand: bool,
        robust: bool,
        each_frame: bool = False,
    ) -> Descriptor:
        """Learn the meaning, rate and scale of takes that share their channels.

        With `each_frame`, no row depends on another frame. A drifting heading then tells nothing, and is left out.
        """
        takes = takes[:: 1 + len(takes) // TAKES_TO_MEASURE]
        values = np.concatenate([take.values for take in takes])
        channels = ignore_idle_headings(infer_channels(takes[0].channels, values, meanings), takes, meanings)
        if each_frame:
            channels = tuple(replace(each, kind="ignored") if each.kind == "heading" else each for each in channels)
        sensors, appearance = Sensors.fit(channels), Appearance.fit(channels, values)
        skeleton = Skeleton.fit(channels, values, joints, either_hand and not each_frame, not appearance)
        skeleton = skeleton and replace(skeleton, each_frame=each_frame)
        rates = [take.rate_hz for take in takes if take.timed]
        rate_hz = min(round(float(np.median(rates or [takes[0].rate_hz])), 3), MAX_RATE_HZ)
        raw = cls(
            channels,
            rate_hz,
            bool(rates),
            _vital(channels, takes),
            sensors,
            skeleton,
            None,
            appearance,
            Reference.fit(channels),
        )
        rows = np.concatenate([raw.describe(raw.conform(take)) for take in takes])
        if not (np.fmax.reduce(rows) > np.fmin.reduce(rows)).any():
            raise InputError("no channel varies in these takes; check the sensors and the columns")
        is_posture = np.zeros_like(raw.is_shape)
        postures = sensors.made_from(channels, "flex", "position", "angle")
        is_posture[: len(postures)] = postures
        max_gap_frames = 0 if each_frame else round(BRIDGED_GAP_S * rate_hz)
        min_spreads = compute_min_spreads([channels[column] for column in sensors.sources], rows)
        scaling = Scaling.fit(rows, max_gap_frames, raw.is_shape, is_posture, min_spreads, robust)
        return replace(raw, scaling=scaling.in_proportion(raw._components) if appearance else scaling)

    def fit_baseline(self, takes: Sequence[Frames]) -> Descriptor:
        """Return this descriptor with a `baseline` of how the sensors behave in `takes`."""
        values = [self._resample_take(take) for take in takes[:: 1 + len(takes) // TAKES_TO_MEASURE]]
        return replace(self, baseline=SensorBaseline.fit(self.channels, values, self.rate_hz))

    def extend_baseline(self, takes: Sequence[Floats]) -> Descriptor:
        """Return this descriptor with a `baseline` that also accepts these conformed `takes`."""
        return (
            replace(self, baseline=self.baseline.extend_ranges(takes, self.rate_hz))
            if self.baseline and takes
            else self
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @cached_property
    def periods(self) -> Floats:
        return np.array([channel.period for channel in self.channels], np.float32)

    @cached_property
    def is_shape(self) -> Flags:
        """For each described column, whether it tells a hand's shape and not its path."""
        components = np.ones(self.appearance.width if self.appearance else 0, bool)
        flags = np.concatenate([self.sensors.made_from(self.channels, "flex"), components])
        return np.concatenate([flags, self.skeleton.is_shape]) if self.skeleton else flags

    @cached_property
    def _components(self) -> slice:
        """The appearance's columns, between the sensors' and the skeleton's."""
        first = len(self.sensors.made_from(self.channels))
        return slice(first, first + (self.appearance.width if self.appearance else 0))

    @property
    def varies(self) -> Flags:
        """For each described column, whether it ever varied in training."""
        return self.scaling.gain > 0 if self.scaling else np.ones_like(self.is_shape)

    @cached_property
    def _needed(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels if channel.kind != "ignored")

    def frames_in(self, seconds: float) -> int:
        return max(round(seconds * self.rate_hz), 1)

    def ticks_within(self, seconds: float) -> int:
        """How many of our frames fall in a span, counting both its ends and allowing for rounding."""
        return int(seconds * self.rate_hz + 1.001)

    def columns_in(self, frames: Frames) -> Indices:
        """Where each of our channels is in these frames. Raises ChannelError if one that is needed isn't."""
        return match_channels(frames.channels, self.names, self._needed)

    def conform(self, frames: Frames) -> Floats:
        """The values of at least one frame, in our channel order and units, and resampled to our rate."""
        return self.conform_and_diagnose(frames)[0]

    def conform_and_diagnose(self, frames: Frames) -> tuple[Floats, Diagnosis | None]:
        """Return the conformed values of one take, and their diagnosis if there is a `baseline`."""
        values = self._resample_take(frames)
        if not self.baseline:
            return self.convert(values, None), None
        source_interval_s = len(values) / len(frames) / self.rate_hz
        diagnosis = self.baseline.diagnose(values, self.rate_hz, source_interval_s, self.remap, None)
        return self.convert(values, diagnosis.gain), diagnosis

    def convert(self, values: Floats, gain: Floats | None) -> Floats:
        """Return resampled `values` as conformed ones: multiplied by the unit conversion `gain`, then remapped."""
        return convert_values(values, gain, self.remap)

    def _resample_take(self, frames: Frames) -> Floats:
        times = frames.times if frames.timed and self.timed else ticks(0.0, self.rate_hz, 0, len(frames))
        seconds = times.item(-1) - times.item(0)
        if seconds > MAX_RECORDING_S:
            raise InputError(f"a recording lasts over {MAX_RECORDING_S // 3600} hours; check its clock, or split it")
        at = ticks(times.item(0), self.rate_hz, 0, self.ticks_within(seconds))
        return resample(times, frames.values, self.columns_in(frames), self.periods, at)

    def remapped(self, remap: Remap) -> Descriptor:
        return replace(self, remap=self.remap.then(remap) if self.remap else remap)

    def mirror(self, across: Across = "y") -> Remap:
        """From conformed values to those of the other hand. A picture's HOG can't be mirrored, so then none is."""
        if self.appearance:
            return mirror_of([Channel(str(number), "ignored") for number in range(len(self.channels))])
        return mirror_of(self.channels, self.skeleton.centre.item(0) if self.skeleton else 0.0, across)

    def lost(self, values: Floats) -> str:
        """The name of a vital channel that is missing from much of these conformed values, if any is."""
        column = first_lost(values, self.vital, LOST_SHARE) if len(self.vital) else -1
        return self.names[column] if column >= 0 else ""

    def impute_channel(self, values: Floats, column: int) -> Iterator[Floats]:
        """Yield copies of conformed `values` in which the flex channel `column` is held at each plausible level."""
        assert self.scaling
        index = self.sensors.plain.tolist().index(column)
        gain = self.scaling.gain.item(index)
        for spread_count in IMPUTED_SPREADS:
            imputed = values.copy()
            imputed[:, column] = self.scaling.centre.item(index) + (spread_count / gain if gain else 0)
            yield imputed

    def describe(self, values: Floats) -> Floats:
        """Conformed values to rows. With a scaling they are finite, each column near zero and of unit spread."""
        rows = np.empty((len(values), len(self.is_shape)), np.float32)
        self.sensors.describe(
            self.reference.apply(values, self.periods) if self.reference else values, self.periods, rows
        )
        if self.appearance:
            rows[:, self._components] = self.appearance.describe(values)
        if self.skeleton:
            self.skeleton.describe(values, rows)
        if self.scaling:
            self.scaling.apply(rows)
        return rows


def _vital(channels: Sequence[Channel], takes: Sequence[Frames]) -> Indices:
    """What a camera measures is never vital, since a hand may be out of sight."""
    is_sensor = np.array([channel.is_sensor for channel in channels])
    lost = np.mean([np.mean(~np.isfinite(take.values), axis=0) > LOST_SHARE for take in takes], axis=0)
    return np.flatnonzero(is_sensor & (lost < 0.05))
