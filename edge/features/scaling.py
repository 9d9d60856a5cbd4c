"""Making columns of different units comparable."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from edge.features.stored import Stored, require
from edge.kernels.timeline import fill_and_scale
from firmware_bridge.arrays import Doubles, Flags, Floats

KNEE = 0.5
LEAST_SPREAD, LEAST_POSTURE_SPREAD = 0.1, 1.0
"""Shares of the standard deviation. A resting hand fills most of some takes, and its posture is no yardstick."""


@dataclass(frozen=True, eq=False)
class Scaling(Stored):
    """The arguments of `fill_and_scale`. A column that never varied has no gain."""

    reach: int
    centre: Floats
    gain: Floats
    weight: Floats
    knee: float

    def check(self) -> None:
        require(self.centre.shape == self.gain.shape == self.weight.shape and self.knee >= 0, "the scaling")

    @classmethod
    def fit(
        cls, rows: Floats, reach: int, is_shape: Flags, is_posture: Flags, min_spreads: Doubles, robust: bool
    ) -> Scaling:
        """Fit to `rows` of shape (frames, columns). No column that varies is divided by less than `min_spreads`."""
        least = np.where(is_posture, LEAST_POSTURE_SPREAD, LEAST_SPREAD)
        centre, spread = np.transpose([_centre_and_spread(*each, robust) for each in zip(rows.T, least, strict=True)])
        gain = np.divide(1, np.maximum(spread, min_spreads), out=np.zeros_like(spread), where=spread > 0)
        return cls(reach, centre, gain, _balance(is_shape, spread > 0), KNEE if robust else 0.0)

    def in_proportion(self, columns: slice) -> Scaling:
        """With these columns weighted by their spreads, or a PCA's last components would count as its first."""
        gain, weight = self.gain[columns], self.weight.copy()
        spread = np.divide(1, gain, out=np.zeros_like(gain), where=gain > 0)
        weight[columns] *= spread / (np.sqrt(np.mean(spread**2)) + 1e-12)
        return replace(self, weight=weight)

    def apply(self, rows: Floats) -> None:
        """In place."""
        fill_and_scale(rows, self.reach, self.centre, self.gain, self.weight, self.knee)


def _centre_and_spread(column: Floats, least: float, robust: bool) -> tuple[float, float]:
    """The spread is 0 for a column that never varies.

    The robust one is that of the middle two thirds, which keeps small differences between held shapes apart when
    other signs swing the same sensor widely.
    """
    seen = column[np.isfinite(column)].astype(float)
    if len(seen) == 0 or seen.std() <= 1e-5 * max(abs(seen.mean()), 1e-3):
        return 0.0, 0.0
    if not robust:
        return seen.mean(), seen.std()
    low, middle, high = np.percentile(seen, [16, 50, 84])
    return middle, max((high - low) / 2, least * seen.std())


def _balance(is_shape: Flags, varies: Flags) -> Floats:
    """Weights with a mean square of 1 by which hand shape and movement count equally, however many columns each has."""
    group = np.where(is_shape, (varies & is_shape).sum(), (varies & ~is_shape).sum())
    squares = varies / np.maximum(group, 1)
    weights: Floats = np.sqrt(squares * varies.sum() / max(squares.sum(), 1)).astype(np.float32)
    return weights
