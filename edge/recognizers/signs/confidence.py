"""The chance that the nearest sign is the one that was made."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from edge.recognizers.signs.classifier import Evidence
from edge.recognizers.signs.logistic import Logistic
from firmware_bridge.arrays import Doubles, Flags

UNKNOWN_SHARE, DECOY_SHARE = 0.1, 0.1
"""For every take of a known sign, expect this many unknown signs, and this many other movements."""
REJECTED_SHARE, MISSED_SHARE, THRESHOLDS = 0.95, 0.06, (1 / 3, 0.97)
"""The threshold lies midway between rejecting the first share of unknown signs and silencing the second of right
answers. If it can't do both, it keeps to the second."""
LENIENT = 0.4
DIRECTIONS = (-1, 1, -1)
"""Whether each part of the evidence speaks for the nearest sign or against it."""
FEWEST_COUNTED = 200
"""Fewer takes than this count for more each, or the ridge would flatten a small model's confidence."""


@dataclass(frozen=True)
class Confidence:
    """The chance that a take is of a `known` sign, times the chance that the nearest is then `right`.

    A sign is said when it reaches `threshold`.
    """

    known: Logistic
    right: Logistic
    threshold: float

    @classmethod
    def fit(cls, real: Doubles, right: Flags, unknown: Doubles, decoys: Doubles) -> Confidence:
        """From the evidence for takes that were not trained on: of known signs, of unknown ones, and of no sign."""
        groups = [each for each in ((real, 1.0), (unknown, UNKNOWN_SHARE), (decoys, DECOY_SHARE)) if len(each[0])]
        total = max(len(real), FEWEST_COUNTED)
        counts = np.concatenate([np.full(len(rows), share * total / len(rows)) for rows, share in groups])
        every = np.concatenate([rows for rows, _ in groups])
        known = Logistic.fit_monotone(every, np.arange(len(every)) < len(real), counts, DIRECTIONS)
        unset = cls(known, Logistic.fit_monotone(real, right, counts[: len(real)], DIRECTIONS), THRESHOLDS[0])
        deserved, undeserved = ([*map(unset, rows.tolist())] for rows in (real[right], unknown))
        bounds = np.quantile(undeserved or [1], REJECTED_SHARE), np.quantile(deserved or [0], MISSED_SHARE)
        least, most = np.clip(bounds, *THRESHOLDS).tolist()
        return replace(unset, threshold=min((least + most) / 2, most))

    def lenient(self) -> Confidence:
        """For one fitted to made-up days. They are more alike than real ones, so their threshold is too strict."""
        return replace(self, threshold=min(self.threshold, LENIENT))

    def __call__(self, evidence: Evidence) -> float:
        return self.known(evidence) * self.right(evidence)
