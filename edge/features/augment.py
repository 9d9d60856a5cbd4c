"""Synthetic takes made from real ones: the same sign by another hand, and things that are no sign at all."""

from collections.abc import Sequence

import numpy as np

from edge.features.descriptor import LOST_SHARE, Descriptor
from edge.kernels.timeline import resample
from firmware_bridge.arrays import Doubles, Floats

CROP, WARP, GAIN, TILT = 0.05, 0.08, 0.07, 0.07
ZOOM, PLACE = 0.1, 0.4
OFFSET = 0.3
"""A sensor's shift from one wearing to the next, in its standard deviations, when only one wearing was recorded."""
SHIFT, SWERVE_SHARE = 2.5, 0.4
SLOW_SHARE, SLOW_HZ = 0.25, (15.0, 35.0)
STUCK_PROBABILITY = 0.05
DROPOUT_PROBABILITY = 0.05


class Augmenter:
    """Works on conformed values. The more wearings `takes` come from, the less their offsets need inventing."""

    def __init__(
        self, descriptor: Descriptor, takes: Sequence[Floats], wearings: int, random: np.random.Generator
    ) -> None:
        self.descriptor, self.wearings, self.random = descriptor, wearings, random
        self._fault_random = np.random.default_rng(0)  # its own, so that faults change no other perturbation
        self._columns = np.arange(len(descriptor.channels))
        values = np.ma.masked_invalid(np.concatenate(takes[:: 1 + len(takes) // 500]))
        self._spread = values.std(axis=0, dtype=float).filled(0)
        self._centre = values.mean(axis=0, dtype=float).filled(0)
        kinds = np.array([channel.kind for channel in descriptor.channels])
        self._flex_columns = np.flatnonzero(kinds == "flex")
        self._scalable = np.isin(kinds, ("flex", "position", "inertial", "other"))
        self._offset = OFFSET / np.sqrt(wearings) * self._spread * (kinds != "landmark")
        hands_alone = (
            descriptor.skeleton and len(descriptor.skeleton.hands) == 2 and {*kinds} <= {"landmark", "ignored"}
        )
        self._mirror = descriptor.mirror() if hands_alone else None

    def at(self, values: Floats, positions: Doubles) -> Floats:
        """The take at rising, fractional frame numbers."""
        return resample(np.arange(float(len(values))), values, self._columns, self.descriptor.periods, positions)

    def vary(self, values: Floats) -> Floats:
        """The same sign, cut and paced differently, and distorted."""
        random, last = self.random, len(values) - 1
        if random.random() < SLOW_SHARE and (stride := self.descriptor.rate_hz / random.uniform(*SLOW_HZ)) > 1:
            slow = self.at(values, np.arange(0, last + stride, stride))
            values = self.at(slow, np.arange(last + 1) / stride)
        start, stop = np.minimum(abs(random.normal(0, CROP, 2)), 0.25)
        even = np.linspace(0, 1, len(values))
        paced = even + WARP * (
            random.normal() * np.sin(np.pi * even) + random.normal(0, 0.5) * np.sin(2 * np.pi * even)
        )
        return self.distort(
            self.at(values, last * (start + (1 - start - stop) * np.maximum.accumulate(paced).clip(0, 1)))
        )

    def distort(self, values: Floats) -> Floats:
        """In place: by a hand of another size, in a glove that sits differently."""
        random = self.random
        gain = random.normal(0, GAIN, len(self._centre)) * self._scalable
        values += (gain * (values - self._centre) + random.normal(0, 1, len(gain)) * self._offset).astype(np.float32)
        if skeleton := self.descriptor.skeleton:
            x, y, z = random.normal(0, TILT, 3)
            distortion = np.diag(random.normal(1, GAIN, 3)) + np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
            present = skeleton.columns >= 0
            points = np.where(present, values[:, skeleton.columns], 0) - skeleton.centre
            moved = points @ distortion.astype(np.float32) + skeleton.centre
            values[:, skeleton.columns[present]] = moved[:, present]
        return values

    def inject_sensor_fault(self, values: Floats) -> Floats:
        """In place: sometimes make one flex sensor stick, or drop out for a while, from a random frame on.

        These are the faults that are too recent to be detected. Sticking at an arbitrary level would turn a take into
        one of another sign, and cost accuracy with healthy sensors.
        """
        random = self._fault_random
        if len(self._flex_columns) > 1 and (draw := random.random()) < STUCK_PROBABILITY + DROPOUT_PROBABILITY:
            column, start = random.choice(self._flex_columns), random.integers(len(values))
            if draw < STUCK_PROBABILITY:
                values[start:, column] = values[start, column]
            else:
                values[start : start + round(LOST_SHARE * len(values)), column] = np.nan
        return values

    def relocate(self, values: Floats) -> Floats:
        """In place: by a signer who stands elsewhere, nearer or further. It matters when no body is tracked."""
        if skeleton := self.descriptor.skeleton:
            zoom = self.random.lognormal(0, ZOOM)
            for columns, centre in zip(skeleton.columns.T, skeleton.centre, strict=True):
                if len(columns := columns[columns >= 0]):
                    shift = self.random.normal(0, PLACE * self._spread[columns].mean())
                    values[:, columns] = centre + zoom * (values[:, columns] - centre) + shift
        return values

    def mirror(self, values: Floats) -> Floats:
        """By a left-handed signer, if the values are of two tracked hands."""
        return self._mirror(values) if self._mirror else values

    def glide(self, start: Floats, end: Floats, count: int) -> Floats:
        """`count` frames from the last of one take to the first of the next, with the least jerk."""
        share = np.linspace(0, 1, count)
        path = self.at(np.stack([start[-1], end[0]]), share**3 * (10 - 15 * share + 6 * share**2))
        if self.random.random() < SWERVE_SHARE:  # what a gyroscope feels of a transition is not between its ends
            path += np.sin(np.pi * share, dtype=np.float32)[:, None] ** 2 * self.shift()
        return path + self.noise(end, count)

    def decoy(self, takes: Sequence[Floats]) -> Floats:
        """A movement or a pose that is almost surely no sign: channels from two takes, some of them shifted."""
        random = self.random
        first, second = (takes[number] for number in random.integers(len(takes), size=2))
        values = self.at(second, np.linspace(0, len(second) - 1, len(first)))[::-1]
        values = np.where(random.random(len(self._columns)) < 0.5, first, values)
        if random.random() < 0.5:
            values = values[random.integers(len(values))] + self.noise(first, len(values))
        return values + self.shift()

    def shift(self) -> Floats:
        """An offset in some channels. Its size has a long tail: few signs show little of a hand's range."""
        random, count = self.random, len(self._columns)
        size = SHIFT * random.lognormal(0, 1) * (random.random(count) < random.uniform(0.1, 0.7))
        return np.asarray(size * random.normal(0, self._spread), np.float32)

    def noise(self, values: Floats, count: int) -> Floats:
        """Frames of white noise, as strong as the take's own in its quieter moments."""
        bends = np.sort(abs(np.nan_to_num(np.diff(values, 2, axis=0))), axis=0)
        # A third of white noise's second differences are under one sigma.
        level = bends[len(bends) // 3] if len(bends) else 0
        return level * self.random.standard_normal((count, values.shape[1]), np.float32)
