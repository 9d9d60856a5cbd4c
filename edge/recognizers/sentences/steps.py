"""Frames to steps. A step is a hop's mean and how much it shook, and depends on no frame after it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.features.descriptor import BRIDGED_GAP_S, Descriptor
from edge.features.reduction import Reduction, fit_pca
from edge.features.stored import Stored, require
from edge.kernels.recurrent import affine
from edge.kernels.timeline import hold_over, pool_hops
from firmware_bridge.arrays import Floats

BEHIND, AHEAD = 1, 2
"""The steps on each side that a step is seen with."""
CONTEXT = BEHIND + 1 + AHEAD
DIMENSIONS = 112
CHANGE_GAIN, TREMOR_GAIN = 2.0, 2.0
STEPS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Stepper(Stored):
    descriptor: Descriptor
    hop: int
    reduction: Reduction | None

    def check(self) -> None:
        require(self.descriptor.scaling and 0 < self.hop <= 100, "the steps")
        require(not self.reduction or self.reduction.basis.shape[1] == 2 * len(self.descriptor.is_shape), "the steps")

    @classmethod
    def fit(cls, descriptor: Descriptor, hop: int, takes: Sequence[Floats], compact: bool) -> Stepper:
        """Steps are `compact` by PCA, or else are just the means, scaled to 0..1 as in the paper."""
        plain = cls(descriptor, hop, None)
        rows = np.concatenate([plain.steps(take) for take in takes[:: 1 + len(takes) // 500]])
        if compact:
            basis = fit_pca(rows, DIMENSIONS).basis.copy()
            basis /= np.sqrt((rows @ basis.T).std(axis=0))[:, None]  # half way to whitening
            basis /= np.sqrt((rows @ basis.T).var(axis=0).mean())
            return replace(plain, reduction=Reduction(basis, basis @ rows.mean(axis=0), unit_length=False))
        low, span = rows.min(axis=0), np.ptp(rows, axis=0)
        is_kept = (span > 0) & (np.arange(len(span)) < len(span) // 2)
        basis = np.diag(1 / np.maximum(span, 1e-6)).astype(np.float32)[is_kept]
        return replace(plain, reduction=Reduction(basis, basis @ low, unit_length=False))

    @property
    def width(self) -> int:
        return len(self.reduction.basis) if self.reduction else 2 * len(self.descriptor.is_shape)

    @property
    def memory(self) -> int:
        """The frames that one step depends on, since a hand that drops out is held over for a moment."""
        return self.hop + 1 + self.descriptor.frames_in(BRIDGED_GAP_S)

    def lost(self, recent: Floats) -> str:
        """A vital channel that the last hop of these values lacks, even when held over."""
        return self.descriptor.lost(hold_over(recent, self.memory - self.hop - 1)[-self.hop :])

    def steps_in(self, seconds: float) -> int:
        return max(round(seconds * self.descriptor.rate_hz / self.hop), 1)

    def steps(self, values: Floats, first: int = 0) -> Floats:
        """A row for each whole hop of conformed values from frame `first` on."""
        held = hold_over(values, self.memory - self.hop - 1)
        held = held[first - 1 :] if first else np.concatenate([held[:1], held])
        parts = [np.empty((0, self.width), np.float32)]
        for start in range(0, len(held) - self.hop, STEPS_AT_ONCE * self.hop):  # few enough to stay in the cache
            rows = pool_hops(
                self.descriptor.describe(held[start : start + STEPS_AT_ONCE * self.hop + 1]), self.hop, TREMOR_GAIN
            )
            parts.append(affine(self.reduction.basis, -self.reduction.offset, rows) if self.reduction else rows)
        return np.concatenate(parts)


def in_context(steps: Floats) -> Floats:
    """[step, neighbour, column], the ends being repeated."""
    around = np.arange(len(steps))[:, None] + np.arange(-BEHIND, AHEAD + 1)
    return steps.take(around, axis=0, mode="clip")


def with_changes(contexts: Floats) -> Floats:
    """Each step, then each change from one of its neighbours to the next."""
    changes = CHANGE_GAIN * np.diff(contexts, axis=1)
    return np.concatenate([contexts[:, BEHIND, None], changes], axis=1).reshape(
        len(contexts), CONTEXT * contexts.shape[2]
    )
