"""Hands' HOG descriptors, reduced by PCA. The iRDML paper describes hand shape so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.features.channels import Channel
from edge.features.reduction import Reduction, fit_pca
from edge.features.stored import Stored, require
from firmware_bridge.arrays import Floats, Indices

DIMENSIONS = 165
"""The paper's, from 648."""


@dataclass(frozen=True, eq=False)
class Appearance(Stored):
    """A hand that is not seen has no gradients."""

    columns: Indices
    reduction: Reduction

    def check(self) -> None:
        require(self.columns.shape == self.reduction.basis.shape[1:], "the appearance")

    @classmethod
    def fit(cls, channels: Sequence[Channel], values: Floats) -> Appearance | None:
        columns = np.flatnonzero([channel.kind == "appearance" for channel in channels])
        if len(columns) == 0:
            return None
        return cls(columns, fit_pca(np.nan_to_num(values[:: 1 + len(values) // 20_000, columns]), DIMENSIONS))

    @property
    def width(self) -> int:
        return len(self.reduction.basis)

    def describe(self, values: Floats) -> Floats:
        return self.reduction.matrix(np.nan_to_num(values[:, self.columns], posinf=0, neginf=0))
