"""Endless labelled streams, made of aligned takes: as they were signed, and cut up and joined in new orders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.features.augment import Augmenter
from edge.recognizers.sentences.corpus import Corpus
from edge.recognizers.sentences.srn import INTERIOR, LEFT, RIGHT
from edge.recognizers.sentences.steps import in_context
from edge.recognizers.sentences.words import GLIDE, PAUSE, Alignment
from firmware_bridge.arrays import Floats, Indices

JOINED_SHARE, RESHUFFLED_SHARE, SIGNS_JOINED = 0.8, 0.4, 4
"""The shares of isolated signs, and of sentences, that give way to a new sentence."""
TRIMMED_SHARE, MOST_TRIMMED = 0.5, 0.35
PAUSE_SHARE, DECOY_SHARE, MIRRORED_SHARE = 0.4, 0.25, 0.3
NOISE_FRAMES = 12
GLIDE_STEPS, PAUSE_STEPS, PACE = (1, 6), (4, 20), 0.15


@dataclass(frozen=True)
class Piece:
    """Conformed values, and for each frame its state and a number for its sign, or -1."""

    values: Floats
    states: Indices
    signs: Indices

    @classmethod
    def filler(cls, values: Floats, state: int) -> Piece:
        return cls(values, np.full(len(values), state), np.full(len(values), -1))

    @classmethod
    def joined(cls, pieces: list[Piece]) -> Piece:
        values = np.concatenate([each.values for each in pieces])
        states = np.concatenate([each.states for each in pieces])
        offsets = np.cumsum([0] + [each.signs.max() + 1 for each in pieces[:-1]])
        signs = [np.where(each.signs < 0, -1, each.signs + n) for each, n in zip(pieces, offsets, strict=True)]
        return cls(values, states, np.concatenate(signs))

    def __getitem__(self, frames: slice) -> Piece:
        return Piece(self.values[frames], self.states[frames], self.signs[frames])


class Rehearsal:
    """Unless it may `augment`, it joins only isolated signs, and changes no take."""

    def __init__(self, corpus: Corpus, alignments: list[Alignment], augment: bool, random: np.random.Generator) -> None:
        self._stepper, self._augment, self._random, hop = corpus.stepper, augment, random, corpus.stepper.hop
        self._values = [each.values for each in corpus.sentences]
        wearings = len({each.wearing for each in corpus.sentences})
        self._augmenter = Augmenter(corpus.stepper.descriptor, self._values, wearings, random)
        self._takes: list[tuple[Piece, list[Piece], bool]] = []
        signs_by: dict[str, list[Piece]] = defaultdict(list)
        for sentence, alignment in zip(corpus.sentences, alignments, strict=True):
            states, signs = alignment.states.repeat(hop), alignment.signs.repeat(hop)
            take, own = Piece(sentence.values[: len(states)], states, signs), signs_by[sentence.wearing[0]]
            own += [take[hop * start : hop * stop] for start, stop in alignment.spans()]
            self._takes.append((take, own, len(sentence.transcript) == 1))
        self._scenes = self._endless()

    def stream(self, steps: int) -> tuple[Floats, Indices]:
        """At least this many steps in context, and each one's boundary class and state."""
        pieces, hop, frames = [], self._stepper.hop, 0
        while frames < steps * hop:
            pieces.append(next(self._scenes))
            frames += len(pieces[-1].values)
        whole = Piece.joined(pieces)
        rows = self._stepper.steps(whole.values)
        states, signs = (each[hop // 2 :: hop][: len(rows)] for each in (whole.states, whole.signs))
        first, last = (np.diff(signs, **{end: -1}).astype(bool) & (signs >= 0) for end in ("prepend", "append"))
        return in_context(rows), np.c_[np.select([first, last], [LEFT, RIGHT], INTERIOR), states]

    def _endless(self) -> Iterator[Piece]:
        scene = self._takes[0][0]
        while True:
            for number in self._random.permutation(len(self._takes)):
                scene = self._linked([scene[-1:], *self._scene(*self._takes[number])])[1:]
                yield scene

    def _scene(self, take: Piece, signers_signs: list[Piece], isolated: bool) -> Iterator[Piece]:
        """A take or a new sentence of its signer's, perhaps with longer rests, and perhaps a fidget after."""
        random = self._random
        if random.random() < (JOINED_SHARE if isolated else RESHUFFLED_SHARE * self._augment):
            drawn = random.integers(len(signers_signs), size=SIGNS_JOINED)
            take = self._linked([self._trimmed(signers_signs[n]) for n in drawn])
        if self._augment:
            take = self._varied(take)
        if take.states[0] == PAUSE and random.random() < PAUSE_SHARE:
            yield self._still(take.values)
        yield take
        if take.states[-1] == PAUSE and random.random() < PAUSE_SHARE:
            yield self._still(take.values[::-1])
        if random.random() < DECOY_SHARE:
            yield Piece.filler(self._augmenter.decoy(self._values)[: PAUSE_STEPS[1] * self._stepper.hop], PAUSE)

    def _linked(self, pieces: list[Piece]) -> Piece:
        linked = pieces[:1]
        for piece in pieces[1:]:
            frames = max(round(self._stepper.hop * self._random.uniform(*GLIDE_STEPS)), 2)
            glide = self._augmenter.glide(linked[-1].values, piece.values[:NOISE_FRAMES], frames)
            between = PAUSE if linked[-1].states[-1] == piece.states[0] == PAUSE else GLIDE
            linked += [Piece.filler(glide, between), piece]
        return Piece.joined(linked)

    def _trimmed(self, sign: Piece) -> Piece:
        """In a sentence a sign loses its way up from rest and back down."""
        if not self._augment or self._random.random() > TRIMMED_SHARE:
            return sign
        start, stop = (self._random.uniform(0, MOST_TRIMMED, 2) * len(sign.values)).astype(int)
        return sign[start : len(sign.values) - stop]

    def _still(self, values: Floats) -> Piece:
        frames = self._stepper.hop * int(self._random.integers(*PAUSE_STEPS))
        return Piece.filler(values[0] + self._augmenter.noise(values[:NOISE_FRAMES], frames), PAUSE)

    def _varied(self, take: Piece) -> Piece:
        random, augmenter, last = self._random, self._augmenter, len(take.values) - 1
        positions = np.linspace(0, last, max(round(len(take.values) * random.lognormal(0, PACE)), 2))
        values = augmenter.relocate(augmenter.distort(augmenter.at(take.values, positions)))
        if random.random() < MIRRORED_SHARE:
            values = augmenter.mirror(values)
        nearest = positions.round().astype(int)
        return Piece(values, take.states[nearest], take.signs[nearest])
