"""Whether a take resembles a sign at all.

A metric keeps only what tells its signs apart, so it is blind to a finger that all of them hold the same way. With few
signs that is most of the hand. This plain, feature by feature comparison notices.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.features.reduction import class_means
from edge.features.stored import Stored, require
from edge.kernels.search import scaled_distance
from firmware_bridge.arrays import Floats, Indices

COMPARED = 256
VARIANCE_FLOOR = 0.3


@dataclass(frozen=True, eq=False)
class Likeness(Stored):
    """Each sign's mean of some evenly chosen features, and `gain`, the inverse of their spread within a sign."""

    columns: Indices
    means: Floats
    gain: Floats

    def check(self) -> None:
        require(self.means.shape[1:] == self.gain.shape == self.columns.shape == (self.gain.size,), "the likeness")

    @classmethod
    def fit(cls, features: Floats, signs: Indices) -> Likeness:
        columns = np.unique(np.linspace(0, features.shape[1] - 1, COMPARED).astype(np.int64))
        means = class_means(features[:, columns], signs)
        variances = (features[:, columns] - means[signs]).var(axis=0)
        gain = (variances + VARIANCE_FLOOR * variances.mean() + 1e-6) ** -0.5
        return cls(columns, means, gain.astype(np.float32))

    def strangeness(self, features: Floats, sign: int) -> float:
        """Under 1 for a usual take of the sign, and larger the less it is like one."""
        return scaled_distance(features, self.columns, self.means[sign], self.gain)
