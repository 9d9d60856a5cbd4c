"""The support vector machine. scikit-learn fits it, and our kernel predicts."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from edge.features.stored import Stored, require
from edge.kernels.svm import DEGREE, classify, winners
from firmware_bridge.arrays import Doubles, Floats, Indices, as_finite
from firmware_bridge.errors import InputError

KernelName = Literal["linear", "polynomial", "rbf"]
KERNELS: tuple[KernelName, ...] = get_args(KernelName)
MOST_STEPS = 200_000
"""For each pair of classes. A linear kernel at a high cost may otherwise never settle."""


class Verdict(NamedTuple):
    """The class with the most votes; each class's worst decision value; the squared distance to the support."""

    winner: int
    margins: Doubles
    distance: float


@dataclass(frozen=True, eq=False)
class SVM(Stored):
    """One against one. `support` has a vector in each column, and class i's are `starts[i]` to `starts[i + 1]`.

    The kernels are x·y, (gamma x·y + 1)³ and exp(-gamma |x - y|²).
    """

    kernel: KernelName
    cost: float
    gamma: float
    support: Floats
    weights: Floats
    starts: Indices
    biases: Floats

    def check(self) -> None:
        classes, count = len(self.starts) - 1, self.support.shape[-1]
        rising = self.starts.ndim == 1 and classes > 1 and (np.diff(self.starts) > 0).all()
        require(rising and self.starts[0] == 0 and self.starts[-1] == count, "the classes")
        require(self.support.ndim == 2 and self.weights.shape == (classes - 1, count), "the support vectors")
        require(self.biases.shape == (classes * (classes - 1) // 2,), "the biases")

    @classmethod
    def fit(
        cls, samples: ArrayLike, classes: ArrayLike, kernel: KernelName = "rbf", cost: float = 1.0, gamma: float = 1.0
    ) -> SVM:
        """`classes` numbers each row of `samples` from 0, leaving no number out."""
        from sklearn.exceptions import ConvergenceWarning  # slow to import, and only training needs it
        from sklearn.svm import SVC

        rows, numbers = as_finite(samples, "samples", None, None), np.asarray(classes)
        found = np.unique(numbers).tolist()
        if numbers.shape != (len(rows),) or len(found) < 2 or found != list(range(len(found))):
            raise InputError("classes must give each sample a number from 0, with two or more and none left out")
        if kernel not in KERNELS or not (cost > 0 and gamma > 0):
            raise InputError(f"the kernel must be one of {', '.join(KERNELS)}, and cost and gamma above zero")
        name = kernel.removesuffix("nomial")
        warnings.filterwarnings("ignore", "Solver terminated early", ConvergenceWarning)
        fitted = SVC(C=cost, kernel=name, degree=DEGREE, gamma=gamma, coef0=1, max_iter=MOST_STEPS).fit(rows, numbers)
        sign = -1 if len(found) == 2 else 1  # scikit-learn turns LIBSVM's sign round for two classes
        starts = np.r_[0, fitted.n_support_.cumsum()]
        return cls(
            kernel, cost, gamma, fitted.support_vectors_.T, sign * fitted.dual_coef_, starts, sign * fitted.intercept_
        )

    @property
    def classes(self) -> Indices:
        """Of each support vector."""
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))

    def verdict(self, sample: Floats) -> Verdict:
        return Verdict(*classify(*self._arguments, sample))

    def predict(self, samples: ArrayLike) -> Indices:
        try:
            if (rows := np.ascontiguousarray(samples, np.float32)).ndim == 2 and len(rows):
                return winners(*self._arguments, rows)
        except (TypeError, ValueError):
            pass
        raise InputError(f"samples must have shape (any, {len(self.support)}), and hold numbers, all of them finite")

    @cached_property
    def _arguments(self) -> tuple[Floats, int, float, Floats, Indices, Floats]:
        """Copies, since Numba is slower to pass read-only arrays."""
        kind, gamma = KERNELS.index(self.kernel), float(self.gamma)
        return self.support.copy(), kind, gamma, self.weights.copy(), self.starts.copy(), self.biases.copy()
