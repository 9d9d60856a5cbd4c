"""Whether a window of a stream holds one whole sign."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edge.features.extractor import Extractor
from edge.features.stored import Stored, require
from edge.kernels.search import project
from edge.recognizers.signs.classifier import Classifier, Match
from edge.recognizers.signs.logistic import Logistic
from edge.recognizers.signs.tempo import Tempo
from firmware_bridge.arrays import Floats, Indices

CUES = 11


@dataclass(frozen=True)
class Candidate:
    """The sign nearest to the frames from `start` to `stop`."""

    sign: int
    start: int
    stop: int
    held: bool
    cues: tuple[float, ...]
    match: Match = field(compare=False)


@dataclass(frozen=True, eq=False)
class Gate(Stored):
    """`probe` is a linear guess at wholeness from the features; `odds` weighs it with distances and duration.

    The probe never met a sign that was taught later, so each sign has a lift that brings its takes up to `whole`.
    """

    tempo: Tempo
    probe: Floats
    odds: Logistic
    whole: float
    lifts: Floats

    def check(self) -> None:
        require(self.probe.ndim == 2 and len(self.probe) == 1 and len(self.odds.weights) == CUES, "the gate")
        require(self.lifts.shape == self.tempo.lengths.shape, "the gate's lifts")

    def adapted(
        self, extractor: Extractor, rows: Indices, takes: Sequence[Floats], features: Floats, signs: Indices
    ) -> Gate:
        """Sign n is what sign `rows[n]` was; or, where that is -1, as its takes are."""
        lifts, probed = self.lifts[rows], features @ self.probe[0]
        for sign in np.flatnonzero(rows < 0):
            lifts[sign] = max(self.whole - probed[signs == sign].mean(), 0)
        return replace(self, tempo=self.tempo.adapted(extractor, rows, takes, signs), lifts=lifts)

    def candidates(
        self, classifier: Classifier, values: Floats, now: int, excluded_column: int | None = None
    ) -> Iterator[Candidate]:
        """One for each window that ends with the last of `values`, `now` being the number of the frame after it."""
        for length in sorted({min(length, len(values)) for length in self.tempo.windows}):
            match = classifier.classify(values[-length:], excluded_column)
            sign = match.sign
            held, usual = self.tempo.held.item(sign), self.tempo.lengths.item(sign)
            if held and length < usual:
                continue
            start, stop = (0, length) if held else (match.start, match.stop)
            wholeness = project(self.probe, match.features).item() + self.lifts.item(sign)
            nearness, _, strangeness = match.evidence  # the lead would fall whenever a similar sign is taught
            shared = (wholeness, wholeness**2, nearness, strangeness)
            stretch = 0.0 if held else math.log((stop - start) / usual)
            cues = (*shared, stretch, stretch**2, held, *(held * cue for cue in shared))
            yield Candidate(sign, now - length + start, now - length + stop, held, cues, match)
