"""Learning when a sign is whole, from takes spliced into streams."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from edge.features.extractor import Extractor
from edge.features.reduction import PART, shrunk_scatter
from edge.features.splice import splice
from edge.recognizers.signs.gate import CUES, Gate
from edge.recognizers.signs.logistic import Logistic
from edge.recognizers.signs.tempo import Tempo
from edge.recognizers.signs.training import Lesson, Trial
from firmware_bridge.arrays import Flags, Floats, Indices

SIGNS_PER_STREAM = (150, 1200)
PROBE_WINDOWS, ODDS_HOPS = 10_000, 4000
PROBE_SHRINKAGE = 0.1
WHOLE, PARTIAL = 0.75, 0.55
"""Windows that overlap a sign by more than the first are examples of one, and by less than the second, of none."""


@dataclass(frozen=True)
class Rehearsal:
    """A spliced stream, and each sign's start and stop in it."""

    values: Floats
    starts: Indices
    stops: Indices
    held: Flags

    def overlap(self, start: int, stop: int) -> tuple[float, bool]:
        """How well these frames match a sign, from 0 to 1, and whether it is a held one.

        A moving sign must be matched end to end. For a held one it is enough to lie within it.
        """
        shared = np.minimum(self.stops, stop) - np.maximum(self.starts, start)
        union = np.maximum(self.stops, stop) - np.minimum(self.starts, start)
        overlaps = np.where(self.held, np.maximum(shared / (stop - start), 0) ** 2, shared / union)
        return float(overlaps.max()), bool(self.held[overlaps.argmax()])


def fit_gate(lesson: Lesson, trial: Trial) -> Gate:
    """The probe learns from takes that the trial's classifier has seen, and the odds from takes that neither has."""
    classifier, random = trial.classifier, lesson.augmenter.random
    tempo = Tempo.measure(lesson.extractor, lesson.values, lesson.signs)
    seen = _rehearse(lesson, tempo, ~lesson.held_out)
    unseen = _rehearse(lesson, tempo, lesson.held_out if lesson.held_out.any() else ~lesson.held_out)
    probe = _fit_probe(lesson.extractor, tempo, seen, random)
    whole, lifts = float(np.median(lesson.features[0] @ probe[0])), np.zeros(len(lesson.labels), np.float32)
    gate = Gate(tempo, probe, Logistic((0.0,) * CUES, 0.0), whole, lifts)
    cues, truth = [], []
    for now in random.integers(tempo.windows[0], len(unseen.values), ODDS_HOPS).tolist():
        for candidate in gate.candidates(classifier, unseen.values[:now], now):
            overlap, held = unseen.overlap(candidate.start, candidate.stop)
            if not PARTIAL < overlap < WHOLE:
                cues.append(candidate.cues)
                truth.append(overlap >= WHOLE and held == candidate.held)
    return replace(gate, odds=Logistic.fit(np.array(cues, float), np.array(truth), np.ones(len(cues))))


def _rehearse(lesson: Lesson, tempo: Tempo, chosen: Flags) -> Rehearsal:
    """The chosen takes in random order, and variations on them if they are few."""
    augmenter, count = lesson.augmenter, int(chosen.sum())
    order = np.resize(np.flatnonzero(chosen)[augmenter.random.permutation(count)], np.clip(count, *SIGNS_PER_STREAM))
    takes = [lesson.values[number] for number in order]
    takes[count:] = map(augmenter.vary, takes[count:])
    spliced, held = splice(takes, augmenter), tempo.held[lesson.signs[order]]
    moving = np.array([lesson.extractor(take)[1:] for take in takes]) + np.array(spliced.starts)[:, None]
    starts, stops = np.where(held[:, None], spliced.stays, moving).T
    return Rehearsal(spliced.values, starts, stops, held)


def _fit_probe(extractor: Extractor, tempo: Tempo, rehearsal: Rehearsal, random: np.random.Generator) -> Floats:
    """Ridge regression. The windows' features would fill a small board, so they are summed a part at a time."""
    from scipy.linalg import cho_factor, cho_solve  # slow to import, and only training needs it

    sums, targets = np.zeros((2, extractor.width)), list[float]()

    def parts() -> Iterator[Floats]:
        centre = None
        for lengths in np.split(random.choice(tempo.windows, PROBE_WINDOWS), PROBE_WINDOWS // PART):
            rows, wholeness = zip(*(_window(extractor, rehearsal, n, random) for n in lengths.tolist()), strict=True)
            centre = np.mean(rows, axis=0) if centre is None else centre
            features = np.array(rows) - centre
            sums[:] += np.array([wholeness, np.ones(PART)], np.float32) @ features
            targets.extend(wholeness)
            yield features

    factor = cho_factor(shrunk_scatter(parts(), PROBE_SHRINKAGE), lower=True, overwrite_a=True, check_finite=False)
    covariance = (sums[0] - np.mean(targets) * sums[1]) / PROBE_WINDOWS
    probe: Floats = cho_solve(factor, covariance.astype(np.float32), check_finite=False)
    return probe[None]


def _window(
    extractor: Extractor, rehearsal: Rehearsal, length: int, random: np.random.Generator
) -> tuple[Floats, float]:
    """The features of a window anywhere in the stream, and how whole a sign it holds."""
    first = int(random.integers(max(len(rehearsal.values) - length, 1)))
    features, start, stop = extractor(rehearsal.values[first : first + length])
    overlap, held = rehearsal.overlap(first + start, first + stop)
    if held:
        overlap = rehearsal.overlap(first, first + length)[0]
    return features, min(max((overlap - 0.4) / 0.5, 0), 1)
