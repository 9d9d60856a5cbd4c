"""A few cues to one calibrated probability."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul

import numpy as np

from firmware_bridge.arrays import Doubles, Flags


@dataclass(frozen=True)
class Logistic:
    weights: tuple[float, ...]
    bias: float

    @classmethod
    def fit(cls, cues: Doubles, truth: Flags, counts: Doubles, ridge: float = 1.0) -> Logistic:
        """By Newton's method, each row counting as `counts` says. The ridge keeps it sane when the cues never err."""
        centre, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-6
        design = np.c_[(cues - centre) / spread, np.ones(len(cues))]
        weights = np.zeros(design.shape[1])
        for _ in range(30):
            chance = 0.5 + 0.5 * np.tanh(design @ weights / 2)
            curvature = (design.T * counts * chance * (1 - chance)) @ design + ridge * np.eye(len(weights))
            step = np.linalg.solve(curvature, design.T @ (counts * (truth - chance)) - ridge * weights)
            weights += step / max(1, np.linalg.norm(step) / 2)
        slopes = weights[:-1] / spread
        return cls(tuple(slopes.tolist()), float(weights[-1] - slopes @ centre))

    @classmethod
    def fit_monotone(cls, cues: Doubles, truth: Flags, counts: Doubles, directions: Sequence[int]) -> Logistic:
        """A cue whose weight would go against its direction is left out. Cues that overlap can do that."""
        used = np.ones(len(directions))
        while min(leanings := np.multiply((fitted := cls.fit(cues * used, truth, counts)).weights, directions)) < 0:
            used[leanings.argmin()] = 0
        return fitted

    def log_odds(self, cues: Sequence[float]) -> float:
        return self.bias + float(sum(map(mul, self.weights, cues)))

    def __call__(self, cues: Sequence[float]) -> float:
        return 0.5 + 0.5 * math.tanh(self.log_odds(cues) / 2)
