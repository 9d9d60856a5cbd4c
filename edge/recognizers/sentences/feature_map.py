"""SOFM/HMM: every state's density is a weighted sum of Gaussians around the units of one self-organizing map."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from edge.features.stored import Stored, require
from edge.kernels.sofm import mixture_scores, nearest_units, organize
from edge.recognizers.sentences.words import PAUSE
from firmware_bridge.arrays import Floats, Indices

NEIGHBOURS = 4
"""The units that count for a sample. The others are too far to matter."""
DRAWS_PER_UNIT = 40
EVEN_SHARE = 0.02
"""Of each state's weights, this much is spread over all units, for signers who do it differently."""
FAMILIAR_SHARE, STRANGE_GAIN = 0.999, 10.0


def fit_units(samples: Floats, side: int, random: np.random.Generator) -> Floats:
    """A square map of these samples, with a unit in each column."""
    units = np.ascontiguousarray(random.choice(samples, side * side).T)
    organize(units, side, random.choice(samples, DRAWS_PER_UNIT * side * side))
    return units


@dataclass(frozen=True, eq=False)
class FeatureMap(Stored):
    """`weights` is [unit, state]. A sample whose squared distance from every unit is beyond `reach` is no sign."""

    units: Floats
    weights: Floats
    variance: float
    reach: float

    def check(self) -> None:
        require(
            self.units.ndim == self.weights.ndim == 2 and NEIGHBOURS <= self.units.shape[1] == len(self.weights),
            "the map",
        )
        require(self.variance > 0 and self.reach > 0 and (self.weights > 0).all(), "the map")

    @classmethod
    def around(cls, units: Floats, samples: Floats, states: int) -> FeatureMap:
        """With every state alike."""
        distances = nearest_units(units, samples[:: 1 + len(samples) // 5000], 2)[1]
        variance = float(np.mean(distances[:, 1] - distances[:, 0])) + 1e-9
        even = np.full((units.shape[1], states), 1 / units.shape[1], np.float32)
        return cls(units, even, variance, 1.0).reaching(samples)

    def reaching(self, samples: Floats) -> FeatureMap:
        """With these samples familiar. A map of few has learned each by heart, so their spread is the least reach."""
        distances = nearest_units(self.units, samples[:: 1 + len(samples) // 5000], 1)[1]
        reach = max(2 * float(np.quantile(distances, FAMILIAR_SHARE)), float(samples.var(axis=0).sum()), self.variance)
        return replace(self, reach=reach)

    def reestimated(self, samples: Floats, states: Indices, move_units: bool = True) -> FeatureMap:
        """One step of EM, given each sample's state."""
        from scipy.sparse import csr_array  # slow to import, and only training needs it

        nearest, shares, _ = self._shares(samples)
        shares *= self.weights[nearest, states[:, None]]
        shares /= shares.sum(axis=1, keepdims=True)
        count, rows = len(self.weights), np.arange(len(samples)).repeat(NEIGHBOURS)
        counts = np.full(self.weights.shape, 1e-3 / count)
        np.add.at(counts, (nearest.ravel(), states[rows]), shares.ravel())
        members = csr_array((shares.ravel(), (nearest.ravel(), rows)), (count, len(samples)))
        units = (self.units + (members @ samples).T) / (1 + members.sum(axis=1)) if move_units else self.units
        weights = (1 - EVEN_SHARE) * counts / counts.sum(axis=0) + EVEN_SHARE / count
        return FeatureMap(units, weights, self.variance, self.reach)

    def best_units(self, samples: Floats) -> Indices:
        return nearest_units(self.units, samples, 1)[0][:, 0]

    def scores(self, samples: Floats) -> Floats:
        """[sample, state]: log densities, but for a constant in each row."""
        nearest, shares, distances = self._shares(samples)
        scores = mixture_scores(nearest, shares, self.weights)
        scores[:, PAUSE] += STRANGE_GAIN * np.log(np.maximum(distances / self.reach, 1))
        return scores

    def _shares(self, samples: Floats) -> tuple[Indices, Floats, Floats]:
        nearest, distances = nearest_units(self.units, samples, NEIGHBOURS)
        return nearest, np.exp((distances[:, :1] - distances) / np.float32(2 * self.variance)), distances[:, 0]
