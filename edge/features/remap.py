"""One wearer's channels, made to read as those that a model was trained on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.features.stored import Stored, indexes, require
from firmware_bridge.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Remap(Stored):
    """Channel n becomes `gain[n]` times channel `sources[n]`, plus `offset[n]`. It can calibrate, and it can mirror."""

    sources: Indices
    gain: Floats
    offset: Floats

    def check(self) -> None:
        fits = self.sources.shape == self.gain.shape == self.offset.shape
        require(fits and indexes(self.sources, self.gain.size), "the calibration")

    def __call__(self, values: Floats) -> Floats:
        return np.take(values, self.sources, axis=-1) * self.gain + self.offset

    def then(self, later: Remap) -> Remap:
        return Remap(self.sources[later.sources], self.gain[later.sources] * later.gain, later(self.offset))
