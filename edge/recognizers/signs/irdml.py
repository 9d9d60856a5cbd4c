"""Iterative reference driven metric learning, on plain arrays. Equation numbers are the paper's.

The metric is learned as L, so M = LᵀL stays positive semi-definite. Each equation's constant terms (a class against
itself) are left out.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.features.reduction import class_means
from edge.features.stored import Stored, require
from edge.features.table import Table
from edge.kernels.search import project
from firmware_bridge.arrays import Floats, Indices, as_finite
from firmware_bridge.errors import InputError

Matrix = NDArray[Any]
HALVINGS = 12


@dataclass(frozen=True, eq=False)
class Metric(Stored):
    """L, and one reference for each class."""

    L: Floats
    references: Floats

    def check(self) -> None:
        fits = self.L.ndim == self.references.ndim == 2 and self.L.shape[1] == self.references.shape[1]
        require(fits and self.references.size and self.L.size, "the references")

    @cached_property
    def table(self) -> Floats:
        """L·r for each reference r (14)."""
        table = np.array([project(self.L, reference) for reference in self.references])
        table.flags.writeable = False
        return table

    @cached_property
    def _searched(self) -> Table:
        return Table(self.table)

    def search(self, sample: Floats) -> tuple[int, float, float]:
        """The nearest class (15), its squared distance and the runner-up's."""
        return self._searched.nearest(project(self.L, sample))

    def distances(self, samples: Floats) -> Floats:
        """The squared distance of every sample to every reference."""
        return squared_distances(samples @ self.L.T, self.table)


def squared_distances(points: Matrix, rows: Matrix) -> Matrix:
    distances: Matrix = (points * points).sum(axis=1)[:, None] - 2 * points @ rows.T + (rows * rows).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def _norm(matrix: Matrix) -> float:
    return max(float(np.linalg.norm(matrix)), 1e-20)


@dataclass(frozen=True, eq=False)
class Objective:
    """Equation 6 for samples of classes 0, 1, ...: pull each to its reference, and keep the others `margin` further."""

    samples: Matrix
    classes: Indices
    margin: float = 1.0

    def __call__(self, L: Matrix, references: Matrix) -> float:
        own, hinges = self._hinges(squared_distances(self.samples @ L.T, references @ L.T))
        return float(own.sum(dtype=float) + hinges.sum(dtype=float))

    def metric_gradient(self, L: Matrix, references: Matrix) -> Matrix:
        """2·L·G, with G from equation 9, found without forming G."""
        points, table = self.samples @ L.T, references @ L.T
        weights = -(self._hinges(squared_distances(points, table))[1] > 0).astype(points.dtype)
        weights[np.arange(len(points)), self.classes] = 1 - weights.sum(axis=1)
        at_points = weights.sum(axis=1)[:, None] * points - weights @ table
        at_table = weights.sum(axis=0)[:, None] * table - weights.T @ points
        gradient: Matrix = 2 * (at_points.T @ self.samples + at_table.T @ references)
        return gradient

    def _hinges(self, distances: Matrix) -> tuple[Matrix, Matrix]:
        rows = np.arange(len(distances))
        own = distances[rows, self.classes]
        hinges = np.maximum(self.margin + own[:, None] - distances, 0)
        hinges[rows, self.classes] = 0
        return own, hinges


class ReferenceSweep:
    """The paper's algorithm 2: with L fixed, move one reference at a time while the others stand still."""

    def __init__(self, objective: Objective, L: Matrix, references: Matrix) -> None:
        self.objective, self.L, self.references = objective, L, references.copy()
        self._points = objective.samples @ L.T
        self._distances = squared_distances(self._points, references @ L.T)
        self._own = self._distances[np.arange(len(self._points)), objective.classes]

    def gradient(self, number: int) -> Matrix:
        """Equation 13, with its sign put right: as printed, it points downhill."""
        weights = self._terms(number, self._distances[:, number])[1]
        used = np.flatnonzero(weights)
        gradient: Matrix = self.L.T @ (2 * weights[used] @ (self.L @ self.references[number] - self._points[used]))
        return gradient

    def descend(self, number: int, step: float) -> None:
        """One step against the gradient, halved until it helps. A `step` of 1 would solve the pulling terms alone."""
        gradient, column = self.gradient(number), self._distances[:, number]
        direction = self.L @ gradient
        if (curvature := direction @ direction) < 1e-20:
            return
        loss, weights = self._terms(number, column)
        length = step * (gradient @ gradient) / (2 * curvature * weights[weights > 0].sum())
        slope = 2 * (self._points @ direction - (self.L @ self.references[number]) @ direction)
        for _ in range(HALVINGS):
            moved = column + length * slope + length**2 * curvature
            if self._terms(number, moved)[0] < loss:
                self.references[number] -= length * gradient
                self._distances[:, number] = moved
                self._own = np.where(self.objective.classes == number, moved, self._own)
                return
            length /= 2

    def _terms(self, number: int, column: Matrix) -> tuple[float, Matrix]:
        """The loss that depends on this reference, and its slope in each sample's distance to it (11, 12)."""
        mine, margin = self.objective.classes == number, self.objective.margin
        mine_lose = np.maximum(margin + column[mine, None] - self._distances[mine], 0)
        mine_lose[:, number] = 0
        others_lose = np.where(mine, 0, np.maximum(margin + self._own - column, 0))
        weights = -(others_lose > 0).astype(column.dtype)
        weights[mine] = 1 + (mine_lose > 0).sum(axis=1)
        return float(column[mine].sum() + mine_lose.sum() + others_lose.sum()), weights


@dataclass
class IRDML:
    """Learns a reference for each class and a metric, then names the nearest reference.

    `metric_steps=0, iterations=0` is nearest class mean, and `iterations=0` is RDML. `anchor` pulls L towards its
    start, by that many times the first loss for a change as large as L itself; the paper has none.
    """

    iterations: int = 10
    metric_steps: int = 20
    margin: float = 1.0
    tolerance: float = 1e-3
    reference_step: float = 0.5
    anchor: float = 0.0
    classes_: NDArray[Any] = field(init=False, repr=False)
    metric_: Metric = field(init=False, repr=False)

    def fit(self, samples: ArrayLike, labels: ArrayLike, start: ArrayLike | None = None) -> IRDML:
        for _ in self.iterate(samples, labels, start):
            pass
        return self

    def iterate(self, samples: ArrayLike, labels: ArrayLike, start: ArrayLike | None = None) -> Iterator[Metric]:
        """Fit by the paper's algorithm 3, yielding the class means under `start`, then RDML, then each iteration.

        `start` is the first L; by default the identity, scaled so that class means lie a few margins from samples.
        """
        samples, labels = as_finite(samples, "samples", None, None), np.asarray(labels)
        if labels.shape != (len(samples),):
            raise InputError(f"labels must have shape ({len(samples)},), one for each sample, not {labels.shape}")
        self.classes_, classes = np.unique(labels, return_inverse=True)
        objective, references = Objective(samples, classes, self.margin), class_means(samples, classes)
        if start is None:
            start = np.eye(samples.shape[1]) * np.sqrt(4 * self.margin / max(float(samples.var(axis=0).sum()), 1e-12))
        L = start = as_finite(start, "start", None, samples.shape[1])
        pull = self.anchor * objective(start, references) / float((start * start).sum()) if self.anchor else 0.0
        yield self._keep(L, references)
        if self.metric_steps:
            L = self._learn_metric(objective, L, references, start, pull)
            yield self._keep(L, references)
        for _ in range(self.iterations):
            sweep = ReferenceSweep(objective, L, references)
            for number in range(len(references)):
                sweep.descend(number, self.reference_step)
            moved = _norm(sweep.references - references) / _norm(references)
            references = sweep.references
            L = self._learn_metric(objective, L, references, start, pull)
            yield self._keep(L, references)
            if moved < self.tolerance:
                return

    def transform(self, samples: ArrayLike) -> Floats:
        """L·x for each sample."""
        projected: Floats = self._checked(samples) @ self.L_.T
        return projected

    def predict(self, samples: ArrayLike) -> NDArray[Any]:
        nearest_rows = [self.metric_.search(sample)[0] for sample in self._checked(samples)]
        return self.classes_[nearest_rows]

    @property
    def L_(self) -> Floats:
        return self.metric_.L

    @property
    def references_(self) -> Floats:
        return self.metric_.references

    @property
    def table_(self) -> Floats:
        """L·r, one row for each of `classes_`."""
        return self.metric_.table

    def _checked(self, samples: ArrayLike) -> Floats:
        if not hasattr(self, "metric_"):
            raise InputError("this estimator has learned nothing yet; call fit first")
        return as_finite(samples, "samples", None, self.L_.shape[1])

    def _keep(self, L: Matrix, references: Matrix) -> Metric:
        self.metric_ = Metric(L, references)
        return self.metric_

    def _learn_metric(self, objective: Objective, L: Matrix, references: Matrix, start: Matrix, pull: float) -> Matrix:
        """RDML, the paper's algorithm 1: gradient descent whose step grows while it helps and halves when not."""

        def loss_at(L: Matrix) -> float:
            return objective(L, references) + pull * float(((L - start) ** 2).sum())

        loss, share = loss_at(L), 0.02
        for _ in range(self.metric_steps):
            gradient = objective.metric_gradient(L, references) + 2 * pull * (L - start)
            gradient *= _norm(L) / _norm(gradient)
            for _ in range(HALVINGS):
                if (tried := loss_at(moved := L - share * gradient)) < loss:
                    break
                share /= 2
            else:
                break
            L, loss, share = moved, tried, share * 1.3
        return L
