"""Fewer dimensions, by PCA or by shrinkage LDA."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.features.stored import Stored, require
from edge.kernels.search import reduce
from firmware_bridge.arrays import Floats, Indices

NOVELTY_DIMENSIONS = 16
PART = 200


@dataclass(frozen=True, eq=False)
class Reduction(Stored):
    """basis · features - offset, then scaled to length 1 if `unit_length`."""

    basis: Floats
    offset: Floats
    unit_length: bool

    def check(self) -> None:
        require(self.basis.ndim == 2 and self.offset.shape == self.basis.shape[:1], "the reduction")

    def __call__(self, features: Floats) -> Floats:
        return reduce(self.basis, self.offset, self.unit_length, features)

    def matrix(self, features: Floats) -> Floats:
        """The same for many rows at once."""
        reduced: Floats = features @ self.basis.T - self.offset
        if self.unit_length:
            reduced /= np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-10
        return reduced


def class_means(samples: NDArray[Any], classes: Indices) -> NDArray[Any]:
    members = np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1])
    return np.array([samples[own].mean(axis=0) for own in members])


def fit_pca(features: Floats, dimensions: int) -> Reduction:
    mean = features.mean(axis=0)
    basis = _leading(features - mean, dimensions)
    return Reduction(basis, basis @ mean, unit_length=False)


def fit_lda(features: Floats, classes: Indices, decoys: Floats | None, dimensions: int, shrinkage: float) -> Reduction:
    """Whiten what varies within a sign, and keep the directions in which signs differ.

    Those alone can't tell a sign from something new, least of all in a small vocabulary. So with `decoys` a few
    more are kept, in which those differ most from every sign, and projections are scaled to length 1.
    """
    from scipy.linalg import cholesky, solve_triangular  # slow to import, and only training needs it

    mean, means = features.mean(axis=0), class_means(features, classes)
    parts = (features[n : n + PART] - means[classes[n : n + PART]] for n in range(0, len(features), PART))
    root = cholesky(shrunk_scatter(parts, shrinkage), lower=True, overwrite_a=True, check_finite=False)
    kept = _leading(solve_triangular(root, (means - mean).T, lower=True).T, min(dimensions, len(means) - 1))
    if decoys is not None:
        others = solve_triangular(root, (decoys - mean).T, lower=True).T
        kept = np.vstack([kept, _leading(others - others @ kept.T @ kept, NOVELTY_DIMENSIONS)])
    basis = solve_triangular(root, kept.T, lower=True, trans="T").T
    return Reduction(basis, basis @ mean, unit_length=decoys is not None)


def shrunk_scatter(parts: Iterable[Floats], shrinkage: float) -> Floats:
    """The lower half of the covariance of roughly centred rows, which come a part at a time to spare memory.

    `shrinkage` times its mean variance is added to the diagonal.
    """
    from scipy.linalg.blas import ssyrk  # slow to import, and only training needs it

    scatter, count = None, 0
    total: Floats = np.zeros(1, np.float32)
    for part in parts:
        scatter = ssyrk(1.0, part.T, 1.0, scatter, lower=True, overwrite_c=True)
        total, count = total + part.sum(axis=0), count + len(part)
    lower: Floats = ssyrk(-1 / count**2, np.reshape(total, (-1, 1)), 1 / count, scatter, lower=True, overwrite_c=True)
    lower[np.diag_indices_from(lower)] += shrinkage * lower.diagonal().mean() + 1e-6
    return lower


def _leading(rows: Floats, count: int) -> Floats:
    """Up to `count` orthonormal directions that hold most of these rows."""
    wide = len(rows) < rows.shape[1]
    variances, vectors = np.linalg.eigh((rows @ rows.T if wide else rows.T @ rows).astype(np.float64))
    kept = max(min(count, int((variances > 1e-6 * variances[-1]).sum())), 1)
    directions = vectors[:, : -kept - 1 : -1].T.astype(np.float32)
    directions = directions @ rows if wide else directions
    unit: Floats = directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-20)
    return unit
