"""Noticing a sensor that has stopped changing."""

import numpy as np

from firmware_bridge.arrays import Flags
from firmware_bridge.frames import Frames

SPAN_S = 2.0
NOISY_SHARE = 0.3
STUCK_S, NEVER_MOVED_S = 10.0, 60.0
"""A sensor that usually jitters is stuck after the first. A smoothed one may rest at one value for ever, so it is
suspected only if it has not changed once by the second."""


class StuckWatch:
    """Watches one set of channels. `is_noisy` marks those that are expected to jitter from the first frame.

    `has_rested` marks those that have been constant for a whole push and then changed, as one that clips does.
    """

    def __init__(self, is_noisy: Flags) -> None:
        self._change_fractions = is_noisy.astype(float)
        self._constant_s = np.zeros(len(is_noisy))
        self._has_changed = np.zeros(len(is_noisy), bool)
        self.has_rested = np.zeros(len(is_noisy), bool)
        self._last_frame: Frames | None = None

    @property
    def is_noisy(self) -> Flags:
        """For each channel, whether it jittered when it last changed."""
        return self._change_fractions > NOISY_SHARE

    def push(self, frames: Frames) -> Flags:
        """Return, for each channel, whether it is stuck after these `frames`."""
        previous, self._last_frame = self._last_frame or frames[:1], frames[-1:]
        seconds = min(max(frames.times[-1] - previous.times[0], 0), SPAN_S)
        changes = np.concatenate([previous.values, frames.values[:-1]]) != frames.values
        changed = changes.any(axis=0)
        # How often it changes is judged over the last seconds in which it did at all.
        elapsed_s = self._constant_s + seconds
        weight = np.minimum(elapsed_s / SPAN_S, 1) * changed
        self._change_fractions += weight * (
            changes.mean(axis=0) * seconds / (elapsed_s + 1e-9) - self._change_fractions
        )
        self.has_rested |= changed & (self._constant_s > 0)
        self._constant_s = np.where(changed, 0, elapsed_s)
        self._has_changed |= changed
        timeout_s = np.where(self.is_noisy, STUCK_S, np.where(self._has_changed, np.inf, NEVER_MOVED_S))
        return np.asarray(self._constant_s >= timeout_s)
