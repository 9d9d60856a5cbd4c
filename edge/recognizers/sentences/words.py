"""The words' left-to-right HMMs, and the alignment of a transcript with its steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.features.stored import Stored, require
from edge.kernels.alignment import align
from edge.kernels.lattice import NEXT, SKIP, STAY
from firmware_bridge.arrays import Flags, Floats, Indices

GLIDE, PAUSE, SHARED = 0, 1, 2
"""The first states, which every word shares: the movement between signs, and rest or fidgeting."""
STATES_PER_STEP, STATES = 0.6, (2, 14)
USUAL_MOVES = (0.45, 0.45, 0.1)
INNER_PAUSE = -6.0
"""The score of a pause between two signs of a transcript, which would otherwise swallow their hard parts."""


@dataclass(frozen=True)
class Alignment:
    """For each step, its state, and the place in the transcript of its sign or -1."""

    states: Indices
    signs: Indices

    def spans(self) -> list[tuple[int, int]]:
        """The steps at which each sign starts and stops."""
        edges = np.flatnonzero(np.diff(self.signs, prepend=-1, append=-1))
        return [
            (start, stop)
            for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
            if self.signs[start] >= 0
        ]


@dataclass(frozen=True, eq=False)
class Words(Stored):
    """Word w has `lengths[w]` states. `moves` is each state's log chance to stay, go to the next, or skip one."""

    lengths: Indices
    moves: Floats

    def check(self) -> None:
        require(self.lengths.ndim == 1 and len(self.lengths) and (self.lengths > 0).all(), "the words")
        require(self.moves.shape == (SHARED + self.lengths.sum(), 3), "the transitions")

    @classmethod
    def lasting(cls, steps: Sequence[float]) -> Words:
        """Untrained models for words of these usual lengths."""
        lengths = np.rint(STATES_PER_STEP * np.array(steps)).clip(*STATES).astype(int)
        return cls(lengths, np.log(np.tile(USUAL_MOVES, (SHARED + lengths.sum(), 1))))

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum([SHARED, *self.lengths])

    def reestimated(self, alignments: Sequence[Alignment]) -> Words:
        counts = 4 * np.tile(USUAL_MOVES, (len(self.moves), 1))
        for each in alignments:
            within = (each.signs[1:] == each.signs[:-1]) & (
                (each.signs[1:] >= 0) | (each.states[1:] == each.states[:-1])
            )
            np.add.at(counts, (each.states[:-1], np.where(within, np.diff(each.states).clip(STAY, SKIP), NEXT)), 1)
        return Words(self.lengths, np.log(counts / counts.sum(axis=1, keepdims=True)))

    def spread(self, transcript: Sequence[int], spans: Sequence[tuple[int, int]], states: Indices) -> Alignment:
        """Each sign's states spread evenly over its span. The steps outside keep theirs."""
        states, signs = states.copy(), np.full(len(states), -1)
        for place, (word, (start, stop)) in enumerate(zip(transcript, spans, strict=True)):
            states[start:stop] = self.starts[word] + (np.arange(stop - start) + 0.5) * self.lengths[word] // (
                stop - start
            )
            signs[start:stop] = place
        return Alignment(states, signs)

    def align(self, transcript: Sequence[int], scores: Floats) -> tuple[Alignment | None, float]:
        """Constrained Viterbi, and its score. Any sign may have a glide, a pause and another glide before and after."""
        chain, signs = [PAUSE, GLIDE], [-1, -1]
        for place, word in enumerate(transcript):
            chain += [*range(self.starts[word], self.starts[word + 1]), GLIDE, PAUSE, GLIDE]
            signs += [place] * self.lengths[word] + [-1] * 3
        states, places = np.array(chain[:-1]), np.array(signs[:-1])
        own, fillers = self.moves[states].astype(float), np.cumsum(places < 0)
        moves = np.full((len(states), 5), -np.inf)
        moves[:, STAY] = own[:, STAY]
        for k in range(1, min(moves.shape[1], len(states))):
            over_fillers: Flags = fillers[k - 1 : -1] - fillers[:-k] == k - 1
            moves[k:, k] = np.where(over_fillers, own[:-k, NEXT], -np.inf)
        moves[2:, 2] = np.where((places[2:] == places[:-2]) & (places[2:] >= 0), own[:-2, SKIP], moves[2:, 2])
        moves[np.flatnonzero(states == PAUSE)[1:-1], 1:] += INNER_PAUSE
        first = np.where(np.arange(len(states)) < 3, 0, -np.inf)
        path, score = align(scores, states, moves, first, first[::-1].copy())
        return Alignment(states[path], places[path]) if score > -np.inf else None, score
