"""The ways in which a take's steps become one vector of fixed length."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.features.stored import Stored, indexes, require
from edge.kernels import summaries
from edge.kernels.summaries import CONTEXTS, POOLS, TAPS, UNIT_STEPS
from firmware_bridge.arrays import Flags, Floats, Indices

SummaryKind = Literal["pooled", "fragments", "frames", "differences"]

# Shares of the units that read only hand shape, and only present values. The rest also read change.
SHAPE_UNITS, STATIC_UNITS = 0.12, 0.06
LAG = 3


@dataclass(frozen=True, eq=False)
class Pooling(Stored):
    """Soft fragment means, motion energy, and fixed random rectified units pooled over time."""

    windows: Floats
    taps: Indices
    weights: Floats
    ramp: Floats
    lag: int

    def check(self) -> None:
        require(
            self.windows.ndim == 2 and self.ramp.shape == self.windows.shape[1:] == (UNIT_STEPS,), "the pooling windows"
        )
        require(self.weights.shape == (len(self.taps), TAPS + 1) and 0 < self.lag <= len(self.ramp), "the units")

    @classmethod
    def draw(cls, fragments: int, units: int, live: Flags, is_shape: Flags, random: np.random.Generator) -> Pooling:
        """`live` marks the columns that vary; no unit is wasted on the others."""
        progress = (np.arange(UNIT_STEPS) + 0.5) / UNIT_STEPS
        windows = np.maximum(0, 1 - abs(fragments * progress - np.arange(fragments)[:, None] - 0.5))
        static = np.flatnonzero(live)
        shape = np.flatnonzero(live & is_shape) if (live & is_shape).any() else static
        anything = np.flatnonzero(np.tile(live, CONTEXTS))
        counts = [round(SHAPE_UNITS * units), round(STATIC_UNITS * units)]
        sources = zip((shape, static, anything), (*counts, units - sum(counts)), strict=True)
        taps = np.concatenate([random.choice(rows, (count, TAPS)) for rows, count in sources])
        weights = random.normal(size=(units, TAPS))
        weights = np.c_[weights / np.linalg.norm(weights, axis=1, keepdims=True), random.normal(0, 0.5, units)]
        ramp = np.clip(2 * progress - 0.5, 0, 1).astype(np.float32)
        return cls(windows / windows.sum(axis=1, keepdims=True), taps, weights, ramp, LAG)

    def __call__(self, steps: Floats) -> Floats:
        split = (len(self.windows) + 2) * steps.shape[1]
        out = np.empty(split + POOLS * len(self.taps), np.float32)
        summaries.pool_columns(steps, self.windows, out[:split])
        summaries.pool_units(summaries.contexts(steps, self.lag), self.taps, self.weights, self.ramp, out[split:])
        return out


@dataclass(frozen=True, eq=False)
class Summary(Stored):
    """`pooled` is ours. The others are the iRDML paper's fragment-based, frame-based and PO + TD features."""

    kind: SummaryKind
    steps: int
    fragments: int
    is_shape: Flags
    pooling: Pooling | None

    def check(self) -> None:
        require(0 < self.fragments <= self.steps <= 1024 and (self.kind == "pooled") == bool(self.pooling), "the steps")
        if pooling := self.pooling:
            reads = indexes(pooling.taps, CONTEXTS * len(self.is_shape), TAPS)
            require(reads and len(pooling.ramp) == self.steps, "the units")

    def __call__(self, steps: Floats) -> Floats:
        if self.pooling:
            return self.pooling(steps)
        if self.kind == "fragments":
            return summaries.fragments(steps, self.fragments, self.is_shape)
        return summaries.with_differences(steps) if self.kind == "differences" else steps.ravel()
