"""One hand to the chance of each letter."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edge.features.stored import Stored, require
from edge.recognizers.spelling.shapes import Shapes
from edge.recognizers.spelling.svm import SVM
from firmware_bridge.arrays import Doubles, Floats, Indices

NO_LETTER = "nothing"
"""The label of hands that are to be met with silence."""
STRANGENESS_POWER = 4


@dataclass(frozen=True, eq=False)
class ShapeClassifier(Stored):
    """`names` are the SVM's classes. `sharpness` turns its margins into log odds.

    A hand whose squared distance from every support vector is twice `reach` is as likely as not to be no letter.
    """

    shapes: Shapes
    names: tuple[str, ...]
    svm: SVM
    sharpness: float
    reach: float

    def check(self) -> None:
        reduction = self.shapes.reduction
        require(reduction and len(reduction.basis) == len(self.svm.support), "the support vectors")
        require(len(set(self.names)) == len(self.names) == len(self.svm.starts) - 1, "the labels")
        require(self.sharpness > 0 and self.reach > 0, "the confidence")

    @cached_property
    def letters(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != NO_LETTER)

    @cached_property
    def _letter_classes(self) -> Indices:
        return np.array([self.names.index(letter) for letter in self.letters])

    def chances(self, measured: Doubles) -> Doubles:
        """Of each letter. What they lack of 1 is the chance that it is none."""
        verdict = self.svm.verdict(self.shapes.features(measured))
        margins = verdict.margins
        margins[verdict.winner] = margins.max() + 1e-6  # when no class beats all others, the votes decide
        odds = np.exp(self.sharpness * (margins - margins.max())) + 1e-12
        familiar = 1 / (1 + (verdict.distance / (2 * self.reach)) ** STRANGENESS_POWER)
        return np.asarray(familiar * odds[self._letter_classes] / odds.sum())

    def adapted(self, kept: list[str], names: tuple[str, ...], *more: tuple[Floats, Indices]) -> ShapeClassifier:
        """Fitted again, to `names`, with more features and their classes. The support vectors of the `kept` names
        stand for all that was learned of them before.
        """
        svm = self.svm
        classes = np.array([names.index(name) if name in kept else -1 for name in self.names])[svm.classes]
        samples, of = map(np.concatenate, zip((svm.support.T[classes >= 0], classes[classes >= 0]), *more, strict=True))
        return replace(self, names=names, svm=SVM.fit(samples, of, svm.kernel, svm.cost, svm.gamma))
