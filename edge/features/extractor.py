"""One take to one feature vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.features.descriptor import Descriptor
from edge.features.stored import Stored, require
from edge.features.summaries import Summary
from edge.kernels.timeline import active_span, even_steps, sample, speeds
from firmware_bridge.arrays import Floats

SPEED_LAG_S = 0.05


@dataclass(frozen=True, eq=False)
class Extractor(Stored):
    """Describes each frame, trims still ends to `margin` frames (if not None), resamples to steps, and summarizes."""

    descriptor: Descriptor
    summary: Summary
    lag: int
    margin: int | None
    path_share: float
    blur: float

    def check(self) -> None:
        require(self.descriptor.scaling, "the scaling")
        require(self.summary.is_shape.shape == self.descriptor.is_shape.shape, "the summary")
        require(self.lag > 0 and (self.margin or 0) >= 0 and 0 <= self.path_share < 1, "the resampling")

    @cached_property
    def width(self) -> int:
        return len(self.summary(np.zeros((self.summary.steps, len(self.summary.is_shape)), np.float32)))

    def __call__(self, values: Floats) -> tuple[Floats, int, int]:
        """The features of conformed values, and the start and stop of the frames that they were taken from."""
        rows = self.descriptor.describe(values)
        speed = speeds(rows, self.lag)
        start, stop = (0, len(rows)) if self.margin is None else active_span(speed, self.margin)
        positions = even_steps(speed[start:stop], self.summary.steps, self.path_share)
        return self.summary(sample(rows[start:stop], positions, self.blur)), start, stop

    def matrix(self, takes: Sequence[Floats]) -> Floats:
        """The features of many takes, one a row."""
        out = np.empty((len(takes), self.width), np.float32)
        for row, values in zip(out, takes, strict=True):
            row[:] = self(values)[0]
        return out
