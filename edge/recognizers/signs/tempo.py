"""Which signs are held shapes, and how long each sign takes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.features.extractor import Extractor
from edge.features.stored import Stored, require
from edge.kernels.timeline import sample
from firmware_bridge.arrays import Flags, Floats, Indices

HOLD_S, HOLD_SHARE = 0.8, 0.6
"""A shape must be held this long, or for this share of its takes' length if that is less."""
STILL_SHARE = 0.02
"""A held shape has less than this share of the liveliest sign's motion."""
LIVELY = 0.25
"""If no sign has this much motion, all are held, and what there is comes from noise scaled up to unit variance."""
TAKES_PER_SIGN = 24
WINDOW_RATIO = 1.3
MAX_LENGTH = 1500


@dataclass(frozen=True, eq=False)
class Tempo(Stored):
    """Signs with less motion than `calm` are `held`. Lengths are in frames: a moving sign's usual, a hold's least."""

    calm: float
    held: Flags
    lengths: Indices

    def check(self) -> None:
        within = ((self.lengths > 0) & (self.lengths <= MAX_LENGTH)).all()
        require(within and self.held.shape == self.lengths.shape == (len(self.lengths),), "the signs' lengths")

    @classmethod
    def measure(cls, extractor: Extractor, takes: Sequence[Floats], signs: Indices, calm: float | None = None) -> Tempo:
        """The tempo of signs 0, 1, ..., from conformed takes of each."""
        medians = []
        for sign in range(signs.max() + 1):
            own = np.flatnonzero(signs == sign)
            medians.append(
                np.median([_measure(extractor, takes[n]) for n in own[:: 1 + len(own) // TAKES_PER_SIGN]], axis=0)
            )
        motions, active, whole = np.transpose(medians)
        if calm is None:
            calm = float(STILL_SHARE * motions.max()) if motions.max() >= LIVELY else LIVELY
        holds = np.minimum(extractor.descriptor.frames_in(HOLD_S), HOLD_SHARE * whole)
        return cls(calm, motions < calm, np.where(motions < calm, holds, active).clip(2, MAX_LENGTH))

    def adapted(self, extractor: Extractor, rows: Indices, takes: Sequence[Floats], signs: Indices) -> Tempo:
        """Sign n keeps the tempo of sign `rows[n]`. Those of -1, which come last, get that of their takes."""
        held, lengths = self.held[rows], self.lengths[rows]
        if len(new := np.flatnonzero(rows[signs] < 0)):
            added = Tempo.measure(extractor, [takes[n] for n in new.tolist()], signs[new] - signs[new].min(), self.calm)
            held[rows < 0], lengths[rows < 0] = added.held, added.lengths
        return Tempo(self.calm, held, lengths)

    @cached_property
    def windows(self) -> list[int]:
        """Rising lengths, from a quick signer's shortest sign to a slow signer's longest."""
        shortest = np.where(self.held, self.lengths, 0.8 * self.lengths).min()
        longest = np.where(self.held, self.lengths, 1.4 * self.lengths).max()
        count = math.ceil(math.log(longest / shortest, WINDOW_RATIO)) + 1
        return sorted({math.ceil(length - 1e-6) for length in np.geomspace(shortest, longest, count)})


def _measure(extractor: Extractor, values: Floats) -> tuple[float, int, int]:
    """A take's motion (the RMS of its smoothed columns' variances), its active length and its whole length.

    One that varies less than twice as much as its frame-to-frame noise alone would has no motion.
    """
    rows = extractor.descriptor.describe(values)
    variances = sample(rows, np.linspace(0, len(rows) - 1, 16), 1.0).var(axis=0)
    _, start, stop = extractor(values)
    only_jitters = len(rows) > 8 and np.linalg.norm(rows.var(axis=0)) < np.linalg.norm(
        np.diff(rows, axis=0).var(axis=0)
    )
    return 0.0 if only_jitters else float(np.sqrt(np.mean(variances**2))), stop - start, len(values)
