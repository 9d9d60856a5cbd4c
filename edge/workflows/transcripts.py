"""Scoring sentences: their words against the transcript, and their boundaries against the true ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.recognizers.sentences.model import SentenceRecognizer
from edge.recordings.takes import Take

Pair = tuple[str, str]
"""What was signed and what was said. An insertion lacks the first, and a deletion the second."""
TOLERANCE_S = 0.07


def pair_up(signed: Sequence[str], said: Sequence[str]) -> list[Pair]:
    """With the fewest substitutions, insertions and deletions."""
    row: list[tuple[int, list[Pair]]] = [(n, [("", word) for word in said[:n]]) for n in range(len(said) + 1)]
    for sign in signed:
        above, row = row, [(row[0][0] + 1, [*row[0][1], (sign, "")])]
        for n, word in enumerate(said):
            ways = (above[n], sign, word), (above[n + 1], sign, ""), (row[n], "", word)
            (errors, pairs), first, second = min(ways, key=lambda way: way[0][0] + (way[1] != way[2]))
            row.append((errors + (first != second), [*pairs, (first, second)]))
    return row[-1][1]


@dataclass(frozen=True)
class Transcribed:
    """One test take. `segments` counts its signs with known ends, and `found` those with an open boundary near both."""

    pairs: list[Pair]
    isolated: bool | None
    segments: int
    found: int
    steps: int
    opened: int
    near_truth: int

    @classmethod
    def score(cls, model: SentenceRecognizer, take: Take, said: str) -> Transcribed:
        signed = take.label.split()
        isolated = model.recognize_isolated(take.frames) == take.label if len(signed) == 1 else None
        if take.frames.blank:
            return cls(pair_up(signed, said.split()), isolated, 0, 0, 0, 0, 0)
        scores, is_open = model.lattice(take.frames)
        step_s = model.stepper.hop / model.rate_hz
        if take.spans:
            ends = np.array(take.spans) / (take.frames.rate_hz if take.frames.timed else model.rate_hz) / step_s
        elif {*signed} <= {*model.labels} and len(scores):  # as the paper does, by constrained Viterbi
            alignment = model.words.align([model.labels.index(sign) for sign in signed], scores)[0]
            ends = np.array(alignment.spans() if alignment else [])
        else:
            ends = np.array([])
        opened = np.r_[0, np.flatnonzero(is_open[1:]) + 1, len(is_open)]  # a recording's own ends are always open
        near = abs(ends.reshape(-1, 2, 1) - opened) * step_s <= max(TOLERANCE_S, step_s / 2) + 1e-6
        counts = (
            near.any(axis=2).all(axis=1).sum(),
            len(is_open[1:]),
            len(opened) - 2,
            near.any(axis=(0, 1))[1:-1].sum(),
        )
        return cls(
            pair_up(signed, said.split()), isolated, len(near), *(int(count) * bool(len(near)) for count in counts)
        )


@dataclass(frozen=True)
class SentenceFigures:
    """For `signers` who were "seen" or "unseen" in training. Shares are percentages, and None if of nothing."""

    signers: str
    signs: int
    word_accuracy: float | None
    substitutions: int
    insertions: int
    deletions: int
    sentences_right: float | None
    isolated_right: float | None
    segment_recall: float | None
    boundary_precision: float | None
    open_boundaries: float | None

    @classmethod
    def of(cls, signers: str, takes: Sequence[Transcribed]) -> SentenceFigures:
        pairs = [pair for take in takes for pair in take.pairs]
        wrong = [pair for pair in pairs if pair[0] != pair[1]]
        signs, opened = sum(bool(signed) for signed, _ in pairs), sum(take.opened for take in takes)
        isolated = [take.isolated for take in takes if take.isolated is not None]
        return cls(
            signers=signers,
            signs=signs,
            word_accuracy=_share(signs - len(wrong), signs),
            substitutions=sum(map(all, wrong)),
            insertions=sum(not signed for signed, _ in wrong),
            deletions=sum(not said for _, said in wrong),
            sentences_right=_share(sum(all(a == b for a, b in take.pairs) for take in takes), len(takes)),
            isolated_right=_share(sum(isolated), len(isolated)),
            segment_recall=_share(sum(take.found for take in takes), sum(take.segments for take in takes)),
            boundary_precision=_share(sum(take.near_truth for take in takes), opened),
            open_boundaries=_share(opened, sum(take.steps for take in takes)),
        )


def _share(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
