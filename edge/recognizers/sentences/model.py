"""The recognizer of signs made one after another, with no pause."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from edge.features.descriptor import Descriptor
from edge.features.health import assess_take
from edge.features.stored import require
from edge.kernels.lattice import Graph
from edge.recognizers.base import NOTHING, DescribedModel, Recognition, Spotted, all_in, joined
from edge.recognizers.sentences.bigram import Bigram
from edge.recognizers.sentences.corpus import Corpus
from edge.recognizers.sentences.decoder import Decoder, build_graph
from edge.recognizers.sentences.recipe import SentenceRecipe
from edge.recognizers.sentences.scorer import Scorer, boundary_chances
from edge.recognizers.sentences.steps import Stepper, in_context
from edge.recognizers.sentences.training import fit_scorer
from edge.recognizers.sentences.transcriber import Transcriber, judge
from edge.recognizers.sentences.words import Words
from edge.recordings.takes import Note, Take, warn
from firmware_bridge.arrays import Flags, Floats
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames
from firmware_bridge.timing import GAP_S

REST_S, PATIENCE_S = 0.3, 3.0


@dataclass(frozen=True, eq=False)
class SentenceRecognizer(DescribedModel):
    """A boundary is open where its chance reaches `opens_at`."""

    task: ClassVar[str] = "sentences"

    labels: tuple[str, ...]
    stepper: Stepper
    scorer: Scorer
    words: Words
    bigram: Bigram
    opens_at: float
    bigram_weight: float
    sign_cost: float
    beam: float
    provenance: dict[str, Any]

    def check(self) -> None:
        super().check()
        require(len(self.labels) == len(self.words.lengths) == len(self.bigram.alone) - 1, "the labels")
        require(
            self.scorer.reads(self.stepper.width) and len(self.scorer.priors) == len(self.words.moves), "the scorer"
        )
        require(self.beam > 0 and self.bigram_weight >= 0 and 0 <= self.opens_at <= 1, "the search")

    @classmethod
    def fit(cls, takes: Sequence[Take], recipe: SentenceRecipe, note: Note = warn) -> SentenceRecognizer:
        """Learn from takes that share their channels. Each label is one sign, or a transcript of several."""
        corpus = Corpus.prepare(takes, recipe, note)
        transcripts = [each.transcript for each in corpus.sentences if len(each.transcript) > 1]
        bigram = Bigram.fit([*transcripts, *corpus.phrases(recipe.phrases, note)], len(corpus.labels))
        words, scorer, opens_at = fit_scorer(corpus, recipe)
        training = {
            "takes": len(corpus.sentences),
            "sentences": len(transcripts),
            "signers": len({each.wearing[0] for each in corpus.sentences}),
            "steps_a_second": round(corpus.stepper.descriptor.rate_hz / corpus.stepper.hop, 1),
            "states": len(words.moves),
        }
        provenance = {"recipe": msgspec.to_builtins(recipe), "training": training}
        search = opens_at, recipe.bigram_weight, recipe.sign_cost, recipe.beam
        return cls(corpus.labels, corpus.stepper, scorer, words, bigram, *search, provenance).fit_baseline(takes)

    @property
    def descriptor(self) -> Descriptor:
        return self.stepper.descriptor

    @cached_property
    def graph(self) -> Graph:
        return build_graph(self.words, self.bigram, self.bigram_weight, self.sign_cost)

    def decoder(self) -> Decoder:
        return Decoder(
            self.graph,
            self.beam - float(self.graph.alone.min()),
            self.stepper.steps_in(REST_S),
            self.stepper.steps_in(PATIENCE_S),
        )

    def lattice(self, take: Frames) -> tuple[Floats, Flags]:
        """Each step's score for each state, and whether the boundary before it is open."""
        return self._compute_lattice(self.descriptor.conform(take))

    def _compute_lattice(self, values: Floats) -> tuple[Floats, Flags]:
        contexts = in_context(self.stepper.steps(values))
        scores, edges = self.scorer.score(contexts, self.scorer.start())
        return scores, boundary_chances(edges) >= self.opens_at

    def recognize(self, take: Frames) -> Recognition:
        """The signs in a recording, joined by spaces. The confidence is the least among those said."""
        if take.blank:
            return NOTHING
        descriptor = self.descriptor
        has_gap = np.diff(take.times).max(initial=0) > GAP_S
        if has_gap or not np.isfinite(take.values[:, descriptor.columns_in(take)[descriptor.vital]]).all():
            return all_in(self.stream(), take)  # a stream knows where to break off
        values, diagnosis = descriptor.conform_and_diagnose(take)
        decoder = self.decoder()
        words = decoder.advance(*self._compute_lattice(values)) + decoder.finish()
        recognition = joined([Spotted(judge(self.labels, word), 0, 0, 0) for word in words])
        health = assess_take(descriptor, diagnosis)
        return recognition if health.is_intact else Recognition("", recognition.best, 0.0, health.fault_message)

    def recognize_isolated(self, take: Frames) -> str:
        """The likeliest sign, for a take that is known to hold exactly one."""
        if take.blank or not len(scores := self.lattice(take)[0]):
            return ""
        fits = [self.words.align([word], scores)[1] for word in range(len(self.labels))]
        return self.labels[int(np.argmax(fits))] if max(fits) > -np.inf else ""

    def stream(self) -> Transcriber:
        return Transcriber(self)

    def warm_up(self) -> None:
        stream = self.stream()
        stream.push(Frames.at_rate(np.zeros((8 * self.stepper.hop, len(self.channels))), None))
        stream.flush()

    def with_descriptor(self, descriptor: Descriptor) -> SentenceRecognizer:
        return replace(self, stepper=replace(self.stepper, descriptor=descriptor))

    def adapt(self, takes: Sequence[Take], without: Collection[str] = ()) -> SentenceRecognizer:
        raise InputError("a model of sentences learns only by training; train it again with the takes that you want")
