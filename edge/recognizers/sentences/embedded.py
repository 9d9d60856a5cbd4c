"""Embedded training: word models from transcripts alone, by aligning and re-estimating in turn."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from edge.features.reduction import Reduction, class_means, fit_lda
from edge.recognizers.sentences.corpus import Corpus, Sentence
from edge.recognizers.sentences.feature_map import FeatureMap, fit_units
from edge.recognizers.sentences.recipe import SentenceRecipe
from edge.recognizers.sentences.scorer import map_samples
from edge.recognizers.sentences.steps import with_changes
from edge.recognizers.sentences.words import GLIDE, PAUSE, Alignment, Words
from firmware_bridge.arrays import Floats, Indices

ROUNDS, RESIZE_AFTER = 8, 3
GLIDE_COST, REST_GAIN = 0.5, 1.0
"""Left alone, the glide and the words' ends would learn to stand for rest."""
DIMENSIONS, SHRINKAGE = 32, 0.05


class Embedded:
    """The words, and each sentence's alignment with them. It starts with each transcript spread evenly."""

    words: Words
    alignments: list[Alignment]

    def __init__(self, corpus: Corpus) -> None:
        self.sentences = corpus.sentences
        spans = list(map(_even_spans, self.sentences))
        self._resize(len(corpus.labels), spans, [np.where(each.resting, PAUSE, GLIDE) for each in self.sentences])

    @property
    def states(self) -> Indices:
        return np.concatenate([each.states for each in self.alignments])

    def realign(self, all_scores: Iterable[Floats]) -> None:
        """A sentence too brief for its words' states keeps the alignment that it had."""
        for number, (sentence, scores) in enumerate(zip(self.sentences, all_scores, strict=True)):
            scores[:, GLIDE] -= GLIDE_COST
            scores[sentence.resting, PAUSE] = scores[sentence.resting].max(axis=1) + REST_GAIN
            self.alignments[number] = self.words.align(sentence.transcript, scores)[0] or self.alignments[number]
        self.words = self.words.reestimated(self.alignments)

    def fit_map(self, recipe: SentenceRecipe, random: np.random.Generator) -> tuple[Reduction | None, FeatureMap]:
        contexts = np.concatenate([each.contexts for each in self.sentences])
        projection = self._discriminate(with_changes(contexts)) if recipe.discriminative else None
        samples = map_samples(projection, contexts)
        units = fit_units(samples, recipe.side, random)
        feature_map = FeatureMap.around(units, samples, len(self.words.moves))
        for turn in range(1 if projection else ROUNDS):
            if turn == RESIZE_AFTER:
                self._fit_lengths()
                feature_map = FeatureMap.around(feature_map.units, samples, len(self.words.moves))
            feature_map = feature_map.reestimated(samples, self.states)
            self.realign(map(feature_map.scores, self._parted(samples)))
        return projection, feature_map.reestimated(samples, self.states)

    def _discriminate(self, features: Floats) -> Reduction:
        """LDA between the states, each of which is meanwhile one round Gaussian in it."""
        for turn in range(ROUNDS):
            if turn == RESIZE_AFTER:
                self._fit_lengths()
            present, classes = np.unique(self.states, return_inverse=True)
            projection = fit_lda(features, classes, None, DIMENSIONS, SHRINKAGE)
            means = np.zeros((len(self.words.moves), len(projection.basis)), np.float32)
            means[present] = projection.matrix(class_means(features, classes))
            sizes = (means**2).sum(axis=1) / 2
            self.realign(each @ means.T - sizes for each in self._parted(projection.matrix(features)))
        return projection

    def _parted(self, rows: Floats) -> list[Floats]:
        """All the steps' rows, by sentence."""
        return np.split(rows, np.cumsum([len(each.contexts) for each in self.sentences])[:-1])

    def _fit_lengths(self) -> None:
        states = [each.states for each in self.alignments]
        self._resize(len(self.words.lengths), [each.spans() for each in self.alignments], states)

    def _resize(self, count: int, spans: Sequence[list[tuple[int, int]]], fillers: Sequence[Indices]) -> None:
        """Give each word states for its usual length."""
        steps = defaultdict(list)
        for sentence, own in zip(self.sentences, spans, strict=True):
            for word, (start, stop) in zip(sentence.transcript, own, strict=True):
                steps[word].append(stop - start)
        self.words = Words.lasting([float(np.quantile(steps[word], 0.35)) for word in range(count)])
        self.alignments = [
            self.words.spread(sentence.transcript, own, states)
            for sentence, own, states in zip(self.sentences, spans, fillers, strict=True)
        ]


def _even_spans(sentence: Sentence) -> list[tuple[int, int]]:
    """For each sign an equal share of the steps that are no rest, less one for the glide to learn from."""
    shares = np.array_split(np.flatnonzero(~sentence.resting), len(sentence.transcript))
    spans = []
    for place, share in enumerate(shares):
        run = max(np.split(share, np.flatnonzero(np.diff(share) > 1) + 1), key=len)  # a sign doesn't straddle a rest
        spans.append((int(run[0]) + (place > 0 and len(run) > 3), int(run[-1]) + 1))
    return spans
