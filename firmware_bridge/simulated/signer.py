"""A simulated person wearing five flex sensors and an IMU.

The signs are keyframed sketches for trying the software. They are not any sign language.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firmware_bridge.arrays import Doubles
from firmware_bridge.frames import Frames

CHANNELS = ("thumb", "index", "middle", "ring", "little", "acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")

Pose = tuple[float, ...]
"""Five curls from 0 to 1, then the hand's pitch, roll and yaw in degrees."""

_FLAT, _FIST, _POINT = (0.1, 0, 0, 0, 0), (0.7, 1, 1, 1, 1), (0.8, 0, 1, 1, 1)
_THUMB, _TWO, _THREE = (0, 1, 1, 1, 1), (0.9, 0, 0, 1, 1), (0.9, 0, 0, 0, 1)
REST: Pose = (0.3, 0.35, 0.4, 0.4, 0.35, -65, 10, 0)

Sketch = tuple[float, list[Pose]]
"""Seconds, and the poses passed through. A sign with one pose is held."""

SIGNS: dict[str, Sketch] = {
    "hello": (1.1, [(*_FLAT, 70, 0, yaw) for yaw in (-25, 25, -25, 25)]),
    "yes": (1.0, [(*_FIST, pitch, 0, 0) for pitch in (45, 0, 45, 0)]),
    "no": (0.9, [(curl, curl, curl, 1, 1, 40, 0, 0) for curl in (0.1, 0.7, 0.1, 0.7)]),
    "please": (1.2, [(*_FLAT, 15 + 20 * np.sin(turn), 80, 20 * np.cos(turn)) for turn in np.arange(7) * np.pi / 2]),
    "thanks": (0.7, [(*_FLAT, 75, 120, 0), (*_FLAT, 5, 150, 0)]),
    "water": (0.9, [(*_THREE, pitch, 70, 0) for pitch in (55, 80, 55, 80)]),
    "help": (0.7, [(*_THUMB, -10, 85, 0), (*_THUMB, 45, 85, 0)]),
    "one": (1.1, [(*_POINT, 70, 0, 0)]),
    "two": (1.1, [(*_TWO, 70, 0, 0)]),
    "stop": (1.1, [(*_FLAT, 75, 0, 0)]),
}


def invented_sign(seed: int) -> Sketch:
    """A twist of the wrist, which none of the others has, in a hand shape of its own."""
    random = np.random.default_rng(seed)
    curls, pitch = [*random.integers(0, 2, 3).tolist(), 1, 0], random.uniform(0, 70)
    return 1.0, [(*curls, pitch, roll, 0) for roll in (0, 70, 0, 70)]


@dataclass(frozen=True)
class Performance:
    """Frames, and the truth about them: each sign with the seconds at which it starts and ends."""

    frames: Frames
    signs: list[tuple[str, float, float]]


class SimulatedSigner:
    """Each seed is a different person: hand size, glove fit, speed, habits of posture and sensor noise."""

    def __init__(self, seed: int, rate_hz: float = 100.0) -> None:
        self._random = random = np.random.default_rng(seed)
        self.rate_hz, self.signs = rate_hz, dict(SIGNS)
        self.hand_size = random.uniform(0.85, 1.15)
        self.speed = random.uniform(0.8, 1.25)
        self.noise = random.uniform(0.6, 1.6)
        self._straight = random.normal(300, 18, 5)
        self._habit = random.normal(0, 1, 8) * ([0.03] * 5 + [6] * 3)

    def take(self, label: str) -> Frames:
        """One sign alone, from its first pose to its last."""
        return self._sense(self._sign(label))

    def perform(self, labels: Sequence[str], rest_s: float = 0.8, hold_s: float | None = None) -> Performance:
        """Signs in a row, the hand lowered for `rest_s` after each. With 0 it moves straight to the next.

        `hold_s` replaces the usual length of held shapes.
        """
        parts, signs = [self._move([REST], max(rest_s, 0.5))], []
        for number, label in enumerate(labels, 1):
            poses = self._sign(label, hold_s)
            parts.append(self._move([parts[-1][-1], poses[0]], 0.4 / self.speed))
            start = sum(map(len, parts)) / self.rate_hz
            parts.append(poses)
            signs.append((label, start, start + len(poses) / self.rate_hz))
            if rest_s or number == len(labels):
                parts += [self._move([poses[-1], REST], 0.45 / self.speed), self._move([REST], max(rest_s, 0.5))]
        return Performance(self._sense(np.concatenate(parts)), signs)

    def idle(self, seconds: float) -> Frames:
        """At rest, while the posture wanders over minutes, a tremor comes and goes, and the flex sensors drift."""
        times = np.arange(round(seconds * self.rate_hz)) / self.rate_hz

        def wander(period_s: float, sizes: Sequence[float]) -> Doubles:
            knots = np.arange(0, seconds + period_s, period_s)
            return np.transpose([np.interp(times, knots, self._random.normal(0, size, len(knots))) for size in sizes])

        sway, posture, drift = (
            wander(2, [0.01] * 5 + [1.5] * 3),
            wander(60, [0.05] * 5 + [8] * 3),
            wander(1200, [0.06] * 5 + [0] * 3),
        )
        tremor = wander(10, [0.01] * 5 + [0.5] * 3) * np.sin(2 * np.pi * 6 * times)[:, None]
        return self._sense(REST + sway + posture + drift + tremor)

    def _sign(self, label: str, hold_s: float | None = None) -> Doubles:
        seconds, poses = self.signs[label]
        seconds = hold_s if hold_s and len(poses) == 1 else seconds
        slip = self._random.normal(0, 1, (len(poses), 8)) * ([0.03] * 5 + [4] * 3)
        return self._move(list(poses + self._habit + slip), seconds / self.speed * self._random.uniform(0.9, 1.1))

    def _move(self, poses: Sequence[Pose | Doubles], seconds: float) -> Doubles:
        """Minimum-jerk movement through the poses."""
        keys = np.array([*poses, poses[-1]], np.float64)
        leg, share = np.divmod(np.linspace(0, len(poses) - 1, round(seconds * self.rate_hz)), 1)
        eased = (share**3 * (10 - 15 * share + 6 * share**2))[:, None]
        moved: Doubles = keys[leg.astype(int)] * (1 - eased) + keys[leg.astype(int) + 1] * eased
        return moved

    def _sense(self, poses: Doubles) -> Frames:
        """Flex in ADC counts, acceleration in g and rotation in degrees a second, with tremor and noise."""
        seconds = np.arange(len(poses))[:, None] / self.rate_hz
        tremor = 0.08 * self.noise * np.sin(2 * np.pi * (9 * seconds + self._random.random(3)))
        angles = poses[:, 5:] + tremor
        pitch, roll, _ = np.radians(angles).T
        gravity = np.c_[np.sin(pitch), np.cos(pitch) * np.sin(roll), np.cos(pitch) * np.cos(roll)]
        rotation = np.gradient(angles[:, [1, 0, 2]], axis=0) * self.rate_hz
        values = np.c_[self._straight + 420 * self.hand_size * poses[:, :5], gravity, rotation]
        values += self._random.normal(0, self.noise, values.shape) * ([4] * 5 + [0.015] * 3 + [1.5] * 3)
        values[:, :5] = values[:, :5].round()
        return Frames.at_rate(values, self.rate_hz, CHANNELS)
