"""Fitting a model to one hand in one glove, from a few signs that it knows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.features.channels import Channel
from edge.features.reduction import class_means
from edge.features.remap import Remap
from edge.features.stored import Stored, indexes, require
from firmware_bridge.arrays import Doubles, Floats, Indices

FEWEST_SIGNS = 3
"""From fewer, a wearer's way of making those signs would be taken for the fit of the glove."""
FEWEST_SIGNERS = 3
STIFFNESS = np.diag([0.7, 0.5])
"""How many signs' worth of belief there is that a channel needs no gain, and no offset."""
GAINS = (0.25, 4.0)
TELLING = 0.15
"""A channel is calibrated if the signs' means hold this share of its variance. A gyroscope's don't."""


@dataclass(frozen=True, eq=False)
class Postures(Stored):
    """The usual hand: for each trained sign in `labels`, the mean of some channels, less `centre`, over `spread`."""

    labels: tuple[str, ...]
    columns: Indices
    means: Floats
    centre: Floats
    spread: Floats

    def check(self) -> None:
        fits = self.means.shape == (len(self.labels), self.columns.size) and (self.spread > 0).all()
        require(fits and self.columns.shape == self.centre.shape == self.spread.shape, "the postures")

    def reads_within(self, count: int) -> bool:
        return indexes(self.columns, count)

    @classmethod
    def fit(
        cls, channels: Sequence[Channel], labels: tuple[str, ...], takes: Sequence[Floats], signs: Indices
    ) -> Postures | None:
        """None if no channel has a level that depends on the hand and the glove."""
        columns = np.flatnonzero([channel.kind in ("flex", "position", "inertial", "other") for channel in channels])
        if not len(columns):
            return None
        each = np.ma.masked_invalid(_means(takes, columns))
        means = class_means(each.filled(each.mean(axis=0).filled(0)), signs)
        sample = np.concatenate([take[:, columns] for take in takes[:: 1 + len(takes) // 1000]])
        variances = np.ma.masked_invalid(sample).var(axis=0, dtype=float).filled(np.inf)
        if not (telling := means.var(axis=0) > TELLING * variances).any():
            return None
        centre, spread = means[:, telling].mean(axis=0), means[:, telling].std(axis=0)
        return cls(labels, columns[telling], (means[:, telling] - centre) / spread, centre, spread)

    def remap(self, takes: Sequence[Floats], labels: Sequence[str]) -> Remap:
        """The gain and offset for each channel that bring these takes of trained signs nearest to the usual hand."""
        signs, members = np.unique([self.labels.index(label) for label in labels], return_inverse=True)
        shown = class_means((_means(takes, self.columns) - self.centre) / self.spread, members)
        width = takes[0].shape[1]
        gain, offset = np.ones(width, np.float32), np.zeros(width, np.float32)
        for number, column in enumerate(self.columns):
            own, usual = shown[:, number], self.means[signs, number]
            own, usual = own[np.isfinite(own)], usual[np.isfinite(own)]
            design = np.c_[own, np.ones(len(own))]
            slope, shift = np.linalg.solve(design.T @ design + STIFFNESS, design.T @ (usual - own))
            gain[column] = np.clip(1 + slope, *GAINS)
            offset[column] = shift * self.spread[number] + (1 - gain[column]) * self.centre[number]
        return Remap(np.arange(width), gain, offset)

    def most_telling(self, allowed: Sequence[str], count: int) -> list[str]:
        """The signs that pin the gains and offsets down best, each adding most to those before it."""
        designs = {
            label: np.stack([row, np.ones_like(row)], axis=1)
            for label, row in zip(self.labels, self.means.clip(-1.5, 1.5), strict=True)
            if label in allowed
        }
        gains = {label: design[:, :, None] * design[:, None, :] for label, design in designs.items()}
        known, chosen = STIFFNESS, list[str]()
        while gains and len(chosen) < count:
            chosen.append(max(gains, key=lambda label: np.linalg.slogdet(known + gains[label])[1].sum()))
            known = known + gains.pop(chosen[-1])
        return chosen


def _means(takes: Sequence[Floats], columns: Indices) -> Doubles:
    """NaN where a take has no value."""
    sums = np.array([np.nansum(take[:, columns], axis=0, dtype=float) for take in takes])
    counts = np.array([np.isfinite(take[:, columns]).sum(axis=0) for take in takes])
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
