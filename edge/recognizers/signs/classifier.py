"""Features to the nearest sign."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from edge.features.descriptor import Descriptor
from edge.features.extractor import Extractor
from edge.features.reduction import Reduction, class_means
from edge.features.stored import Stored, indexes, require
from edge.recognizers.signs.irdml import Metric
from edge.recognizers.signs.likeness import Likeness
from firmware_bridge.arrays import Doubles, Floats, Indices

Evidence = tuple[float, float, float]
"""Logarithms of the distance to the nearest sign, of how much further the runner-up is, and of the strangeness."""

NEAR = 0.02
"""Keeps the logarithms finite. Their arguments are of the order of 1."""
REFERENCE_WEIGHT = 3
"""When adapting, what was trained counts as this many of the wearer's takes."""
TAUGHT_SPREAD = 6.0
"""A few takes from one sitting place a sign less exactly, and the metric was not made to hold it together."""


class Match(NamedTuple):
    """The nearest `sign` to some values, whose `features` were taken from the frames `start` to `stop`.

    `discount`, from 0 to 1, multiplies the confidence. It is under 1 only if a sensor was left out.
    """

    sign: int
    evidence: Evidence
    features: Floats
    start: int
    stop: int
    discount: float = 1.0


@dataclass(frozen=True, eq=False)
class Classifier(Stored):
    """`spreads` says how far each sign's takes lie from it, 1 being usual."""

    extractor: Extractor
    reduction: Reduction | None
    metric: Metric
    likeness: Likeness
    spreads: Floats

    def check(self) -> None:
        width = self.extractor.width
        reduced, read = self.reduction.basis.shape if self.reduction else (width, width)
        require(read == width and self.metric.L.shape[1] == reduced, "the metric")
        require(self.spreads.shape == (len(self.metric.references),) and (self.spreads > 0).all(), "the spreads")
        require(
            indexes(self.likeness.columns, width) and len(self.likeness.means) == len(self.metric.table), "the signs"
        )

    def classify(self, values: Floats, excluded_column: int | None = None) -> Match:
        """Return the nearest sign to conformed `values`, whatever the flex channel `excluded_column` would have read.

        Each sign is then measured at the level of that channel which suits it best. Two signs that differ only in
        that finger tie, and the discount takes the confidence to 0.
        """
        if excluded_column is None:
            features, start, stop = self.extractor(values)
            return Match(*self.match(features), features, start, stop)
        extracted = [self.extractor(each) for each in self.extractor.descriptor.impute_channel(values, excluded_column)]
        distances = self.distances(np.array([features for features, _, _ in extracted]))
        min_distances = distances.min(axis=0)
        sign, runner_up = min_distances.argsort()[:2].tolist()
        features, start, stop = extracted[distances[:, sign].argmin()]
        evidence = self._evidence(features, sign, min_distances.item(sign), min_distances.item(runner_up))
        return Match(sign, evidence, features, start, stop, math.tanh(evidence[1]))

    def match(self, features: Floats) -> tuple[int, Evidence]:
        """The nearest sign, and the evidence for it."""
        sign, least, second = self.metric.search(self.reduction(features) if self.reduction else features)
        return sign, self._evidence(features, sign, least, second)

    def forgiving(self, sign: int, evidence: Evidence) -> Evidence:
        """As the confidence weighs it: a sign that varies more may lie further off."""
        allowance = math.log(self.spreads.item(sign))
        return evidence[0] - allowance / 2, evidence[1], evidence[2] - allowance / 4

    def evidence(self, features: Floats) -> Doubles:
        """For each row of features, forgiving."""
        return np.array([self.forgiving(*self.match(row)) for row in features])

    def evidence_if_unknown(self, features: Floats, signs: Indices) -> Doubles:
        """The same had each row's own sign never been trained. None if that would leave no runner-up.

        Hiding its reference is not enough. LDA gave the sign a direction of its own, which must go too.
        """
        references, samples = self.metric.references, self._samples(features)
        count, rows = len(references), np.arange(len(signs))
        if count < 3:
            return np.empty(0)
        if self.reduction and self.reduction.unit_length and count <= references.shape[1]:
            own = np.linalg.pinv(references - references.mean(axis=0), 1e-4).T[signs]
            own /= np.linalg.norm(own, axis=1, keepdims=True) + 1e-20
            others = (references.sum(axis=0) - references[signs]) / (count - 1)
            samples -= own * (own * (samples - others)).sum(axis=1, keepdims=True)
            samples /= np.linalg.norm(samples, axis=1, keepdims=True) + 1e-10
        distances = self.metric.distances(samples)
        distances[rows, signs] = np.inf
        nearest = zip(features, distances.argmin(axis=1), np.sort(distances, axis=1)[:, :2].tolist(), strict=True)
        return np.array([self.forgiving(sign, self._evidence(row, sign, *pair)) for row, sign, pair in nearest])

    def distances(self, features: Floats) -> Floats:
        """From each row of features to each sign."""
        return self.metric.distances(self._samples(features))

    def reading(self, descriptor: Descriptor) -> Classifier:
        return replace(self, extractor=replace(self.extractor, descriptor=descriptor))

    def adapted(self, rows: Indices, features: Floats, signs: Indices) -> Classifier:
        """Sign n is what sign `rows[n]` was, moved towards its takes; or, where that is -1, the mean of its takes."""
        shown, members, counts = np.unique(signs, return_inverse=True, return_counts=True)
        shares = np.where(rows[shown] >= 0, counts / (counts + REFERENCE_WEIGHT), 1)[:, None]

        def moved(old: Floats, takes: Floats) -> Floats:
            new = old[rows]
            if len(takes):
                new[shown] += shares * (class_means(takes, members) - new[shown])
            return new

        metric = Metric(self.metric.L, moved(self.metric.references, self._samples(features)))
        likeness = replace(self.likeness, means=moved(self.likeness.means, features[:, self.likeness.columns]))
        spreads = np.where(rows >= 0, self.spreads[rows], TAUGHT_SPREAD)
        return replace(self, metric=metric, likeness=likeness, spreads=spreads)

    def _evidence(self, features: Floats, sign: int, least: float, second: float) -> Evidence:
        nearness, strangeness = math.log(NEAR + least), self.likeness.strangeness(features, sign)
        lead = math.log(NEAR + second) - nearness
        return nearness, lead, math.log(NEAR + strangeness)

    def _samples(self, features: Floats) -> Floats:
        return self.reduction.matrix(features) if self.reduction else features
