"""Which sensors a recognizer may trust, in one take or as a stream runs, and the faults to report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edge.features.baseline import Diagnosis
from edge.features.channels import is_gyroscope
from edge.features.descriptor import Descriptor
from edge.features.units import Window
from firmware_bridge.arrays import Flags, Floats, Indices
from firmware_bridge.frames import Frames, listed
from firmware_bridge.health import StuckWatch

WINDOW_S = 1.5
"""The length of the recent frames that a stream's diagnosis is based on."""
STUCK_CHECK_INTERVAL_S = 0.5
MAX_LISTED_CHANNELS = 6
FAULT_KINDS = ("sensor", "stuck", "units")


@dataclass(frozen=True)
class SensorHealth:
    """`excluded_column` is a flex channel to leave out of the decision. Unless `is_usable`, no word may be output.

    A recognizer that can't leave a channel out also needs `is_intact`: that no channel is known to be stuck.
    `faults` maps some of `FAULT_KINDS` to a message. `conversion` describes the channels that are being converted.
    """

    is_usable: bool = True
    is_intact: bool = True
    excluded_column: int | None = None
    faults: Mapping[str, str] = field(default_factory=dict)
    conversion: str = ""

    @property
    def fault_message(self) -> str:
        return "; ".join(self.faults.values())

    def with_missing_channel(self, name: str) -> SensorHealth:
        """Return this health with a `sensor` fault for the channel `name`, unless that is empty."""
        if not name:
            return self
        message = f"{name} gives no values, so nothing is said; check that sensor's wires"
        return SensorHealth(False, False, None, {**self.faults, "sensor": message}, self.conversion)


HEALTHY = SensorHealth()


def merge_health(healths: Sequence[SensorHealth]) -> SensorHealth:
    """Return the faults and the conversion to report for several models that read one source."""
    if all(health is HEALTHY for health in healths):
        return HEALTHY
    faults = {kind: message for health in healths for kind, message in health.faults.items()}
    conversion = max(health.conversion for health in healths)
    return replace(max(healths, key=lambda health: health.is_usable), faults=faults, conversion=conversion)


def assess_take(descriptor: Descriptor, diagnosis: Diagnosis | None) -> SensorHealth:
    """Return the health of one take's sensors. A model that only reads a camera has no `diagnosis`."""
    if not diagnosis or diagnosis.is_normal:
        return HEALTHY
    return _build_health(descriptor, diagnosis, diagnosis.is_stuck, diagnosis.is_mismatched)


class SensorMonitor:
    """Keeps `health` and the unit conversion `gain` up to date for one stream.

    A sensor is left unused sooner than it is reported, because a glove that lies on a table can look faulty. A constant
    channel is reported once `StuckWatch` agrees, and an unknown unit of rotation once the hand moves.
    """

    def __init__(self, descriptor: Descriptor) -> None:
        self._descriptor, channels = descriptor, descriptor.channels
        self._is_sensor = np.array([channel.is_sensor for channel in channels])
        self._is_inertial = np.array([channel.kind == "inertial" for channel in channels])
        self._is_rotation = np.array(
            [bool(each.period) or (each.kind == "inertial" and is_gyroscope(each.name)) for each in channels]
        )
        self._reported_stuck = self._reported_mismatched = np.zeros_like(self._is_sensor)
        self._watch = StuckWatch(descriptor.baseline.always_jitters if descriptor.baseline else self._reported_stuck)
        self._watched_frame_count = self._unwatched_frame_count = 0
        self._diagnosis: Diagnosis | None = None
        self.health = HEALTHY

    @property
    def gain(self) -> Floats | None:
        return self._diagnosis.gain if self._diagnosis else None

    def reset_evidence(self) -> None:
        """Require the units to be confirmed again, after a break in the frames."""
        if self._descriptor.baseline and self._diagnosis:
            self._diagnosis = self._descriptor.baseline.reset_evidence(self._diagnosis)

    def update(self, values: Floats, new_frame_count: int, source_interval_s: float) -> None:
        """Check the latest resampled `values`, of which the last `new_frame_count` frames are new."""
        descriptor, baseline = self._descriptor, self._descriptor.baseline
        if not baseline:
            return
        self._unwatched_frame_count += new_frame_count
        if self._unwatched_frame_count >= descriptor.frames_in(STUCK_CHECK_INTERVAL_S):
            self._watch_frames(descriptor.convert(values[-self._unwatched_frame_count :], None))
        values = values[-descriptor.frames_in(WINDOW_S) :]
        diagnosis = baseline.diagnose(values, descriptor.rate_hz, source_interval_s, descriptor.remap, self._diagnosis)
        self._diagnosis = diagnosis
        if diagnosis.is_normal and not self._reported_stuck.any():
            self.health = HEALTHY
            return
        if baseline.is_estimated:  # a flex sensor may clip, but an IMU that stops jittering is stuck
            diagnosis = diagnosis._replace(is_stuck=self._reported_stuck & self._watch.is_noisy & self._is_inertial)
        if "units" not in self.health.faults or not diagnosis.is_mismatched.any():  # else its message stays the same
            self._reported_mismatched = diagnosis.is_mismatched & self._is_mismatch_certain(diagnosis, values)
        self.health = _build_health(descriptor, diagnosis, self._reported_stuck, self._reported_mismatched)
        if self.health.is_intact and not self._watch.has_rested[self._reported_stuck].any():
            self.health = replace(self.health, excluded_column=_find_single_finger(descriptor, self._reported_stuck))

    def _is_mismatch_certain(self, diagnosis: Diagnosis, values: Floats) -> bool:
        if (diagnosis.is_mismatched & ~self._is_rotation).any():
            return True
        columns = np.flatnonzero(self._is_sensor)
        return bool(diagnosis.is_mismatched.any()) and Window.measure(values, self._descriptor.rate_hz).has_motion(
            columns
        )

    def _watch_frames(self, values: Floats) -> None:
        times = (self._watched_frame_count + np.arange(len(values))) / self._descriptor.rate_hz
        self._watched_frame_count, self._unwatched_frame_count = self._watched_frame_count + len(values), 0
        self._reported_stuck = self._watch.push(Frames(times, values, self._descriptor.names)) & self._is_sensor


def _build_health(
    descriptor: Descriptor, diagnosis: Diagnosis, reported_stuck: Flags, reported_mismatched: Flags
) -> SensorHealth:
    """The masks choose the channels to name. One that is only in `reported_stuck` may be resting at its limit."""
    has_stuck_channel, is_in_scale = bool(diagnosis.is_stuck.any()), not diagnosis.is_mismatched.any()
    excluded_column = _find_single_finger(descriptor, diagnosis.is_stuck)
    sources = descriptor.remap.sources if descriptor.remap else np.arange(len(descriptor.channels))
    faults, conversion = {}, ""
    if reported_stuck.any():
        faults["stuck"] = f"no change in {_list_names(descriptor, sources[reported_stuck])}; check the wires"
    if reported_mismatched.any():
        faults["units"] = (
            f"the values of {_list_names(descriptor, sources[reported_mismatched])} are not on the scale that the "
            "model was trained on, so nothing is said; send them in the training unit, or train a model on this glove"
        )
    if diagnosis.gain is not None:
        products = [
            f"{_list_names(descriptor, np.flatnonzero(diagnosis.gain == gain))} by {gain:.4g}"
            for gain in np.unique(diagnosis.gain[diagnosis.gain != 1])
        ]
        conversion = f"Converting to the model's units: multiplying {', and '.join(products)}."
    is_usable = is_in_scale and (excluded_column is not None or not has_stuck_channel)
    return SensorHealth(is_usable, is_in_scale and not has_stuck_channel, excluded_column, faults, conversion)


def _find_single_finger(descriptor: Descriptor, mask: Flags) -> int | None:
    """Return the column of the only channel in `mask`, if there is exactly one and it is a flex sensor."""
    columns = np.flatnonzero(mask).tolist()
    return columns[0] if len(columns) == 1 and descriptor.channels[columns[0]].kind == "flex" else None


def _list_names(descriptor: Descriptor, columns: Indices) -> str:
    return listed([descriptor.names[column] for column in sorted(columns.tolist())], MAX_LISTED_CHANNELS)
