"""From labelled takes to a classifier."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from edge.features.augment import Augmenter
from edge.features.descriptor import Descriptor
from edge.features.extractor import SPEED_LAG_S, Extractor
from edge.features.reduction import Reduction, class_means, fit_lda, fit_pca
from edge.features.summaries import Pooling, Summary
from edge.recognizers.signs.calibration import Postures
from edge.recognizers.signs.classifier import NEAR, Classifier
from edge.recognizers.signs.confidence import Confidence
from edge.recognizers.signs.irdml import IRDML
from edge.recognizers.signs.likeness import Likeness
from edge.recognizers.signs.recipe import Recipe
from edge.recordings.takes import Take
from firmware_bridge.arrays import Flags, Floats, Indices
from firmware_bridge.errors import InputError

TRIM_MARGIN_S = 0.2
ENOUGH_SAMPLES, MOST_COPIES = 12_000, 16
MAX_FEATURES = 12_000
DECOYS = 400
HELD_OUT_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Lesson:
    """Takes made ready to learn from. `features` is [copy, take, feature], the first copy being the take itself."""

    recipe: Recipe
    labels: tuple[str, ...]
    signs: Indices
    values: list[Floats]
    extractor: Extractor
    augmenter: Augmenter
    features: Floats
    decoys: Floats
    held_out: Flags

    @classmethod
    def prepare(cls, takes: Sequence[Take], recipe: Recipe) -> Lesson:
        labels, signs = np.unique([take.label for take in takes], return_inverse=True)
        if len(labels) < 2:
            raise InputError(
                f"training needs two signs or more, and every take is labelled {labels[0]}; check --pattern"
            )
        random = np.random.default_rng(recipe.seed)
        descriptor = Descriptor.fit(
            [take.frames for take in takes], recipe.meanings, recipe.joints, recipe.either_hand, recipe.robust
        )
        _refuse_label_channel(descriptor, takes, signs)
        extractor = _extractor(descriptor, recipe, random)
        if extractor.width > MAX_FEATURES:
            raise InputError(f"these channels give over {MAX_FEATURES} features; leave some out, or use fewer steps")
        values = [descriptor.conform(take.frames) for take in takes]
        augmenter = Augmenter(descriptor, values, len({(take.signer, take.session) for take in takes}), random)
        copies = min(math.ceil(ENOUGH_SAMPLES / len(takes)), MOST_COPIES) if recipe.augment else 1
        features = _features(extractor, augmenter, values, copies)
        decoys = extractor.matrix([augmenter.decoy(values) for _ in range(DECOYS)])
        held_out = _hold_out(takes, signs, random)
        return cls(recipe, tuple(labels.tolist()), signs, values, extractor, augmenter, features, decoys, held_out)

    def calibrated(self, postures: Postures, signers: Sequence[str]) -> Lesson:
        """The same, had every signer calibrated their glove."""
        values = list(self.values)
        for signer in set(signers):
            own = [number for number, each in enumerate(signers) if each == signer]
            remap = postures.remap([values[n] for n in own], [self.labels[sign] for sign in self.signs[own]])
            for number in own:
                values[number] = remap(values[number])
        features = _features(self.extractor, self.augmenter, values, len(self.features))
        return replace(self, values=values, features=features)

    def stages(self, chosen: Flags) -> Iterator[Classifier]:
        """Learn from the chosen takes, yielding a classifier at each stage of iRDML: class means, RDML, iterations."""
        recipe = self.recipe
        features = (self.features if chosen.all() else self.features.compress(chosen, 1)).reshape(
            -1, self.extractor.width
        )
        signs = np.tile(self.signs[chosen], len(self.features))
        reduction: Reduction | None = None
        if recipe.reduction == "lda":
            reduction = fit_lda(features, signs, self.decoys[::2], recipe.dimensions, recipe.shrinkage)
        elif recipe.reduction == "pca":
            reduction = fit_pca(features, recipe.dimensions)
        samples = reduction.matrix(features) if reduction else features
        likeness = Likeness.fit(features, signs)
        learner = IRDML(recipe.iterations, recipe.metric_steps, recipe.margin, anchor=recipe.anchor)
        for metric in learner.iterate(samples, signs, np.eye(samples.shape[1]) if recipe.reduction == "lda" else None):
            spreads = NEAR + class_means(((samples @ metric.L.T - metric.table[signs]) ** 2).sum(axis=1), signs)
            yield Classifier(self.extractor, reduction, metric, likeness, spreads / spreads.mean())

    def learn(self, stage: int | None = None) -> Classifier:
        """Learn from every take, up to this stage or to the end."""
        stages = islice(self.stages(np.ones(len(self.signs), bool)), None if stage is None else stage + 1)
        return deque(stages, maxlen=1).pop()  # each stage holds a whole L


@dataclass(frozen=True, eq=False)
class Trial:
    """A classifier that learned without some takes, and how it did on them. It stands in for the final one."""

    classifier: Classifier
    stage: int | None
    accuracy: float | None
    confidence: Confidence

    @classmethod
    def run(cls, lesson: Lesson) -> Trial:
        held_out = lesson.held_out
        if is_real := held_out.any() and lesson.augmenter.wearings > 1:
            features, signs = lesson.features[0, held_out], lesson.signs[held_out]
        else:  # takes of one sitting are too alike to stand for another day's: variations on them will have to do
            chosen = np.tile(np.flatnonzero(held_out if held_out.any() else ~held_out), 4)
            features = lesson.extractor.matrix([lesson.augmenter.vary(lesson.values[n]) for n in chosen.tolist()])
            signs = lesson.signs[chosen]
        best: tuple[int, Classifier, Flags] | None = None
        for stage, classifier in enumerate(lesson.stages(~held_out)):
            right = classifier.distances(features).argmin(axis=1) == signs
            if not (best and lesson.recipe.stop_on_held_out) or _clearly_better(right, best[2]):
                best = stage, classifier, right
        assert best
        stage, classifier, right = best
        real, decoys = classifier.evidence(features), classifier.evidence(lesson.decoys[1::2])
        confidence = Confidence.fit(real, right, classifier.evidence_if_unknown(features, signs), decoys)
        confidence = confidence if is_real else confidence.lenient()
        accuracy = None
        if held_out.any():  # of the takes themselves, even where their variations chose the stage
            nearest = classifier.distances(lesson.features[0, held_out]).argmin(axis=1)
            accuracy = float(np.mean(nearest == lesson.signs[held_out]))
        return cls(classifier, stage if lesson.recipe.stop_on_held_out else None, accuracy, confidence)


def _features(extractor: Extractor, augmenter: Augmenter, values: list[Floats], copies: int) -> Floats:
    features = np.empty((copies, len(values), extractor.width), np.float32)
    for copy in range(copies):
        takes = [augmenter.inject_sensor_fault(augmenter.vary(take)) for take in values] if copy else values
        features[copy] = extractor.matrix(takes)
    return features


def _refuse_label_channel(descriptor: Descriptor, takes: Sequence[Take], signs: Indices) -> None:
    """A column that numbers the signs 0, 1, 2, ... would pass every test, and be absent when it matters."""
    firsts = np.array([take.frames.values[0] for take in takes])
    for column, channel in enumerate(descriptor.channels):
        numbers = np.unique(firsts[:, column])
        counts_signs = channel.kind == "other" and len(numbers) == signs.max() + 1 and all(np.diff(numbers) == 1)
        follows_sign = counts_signs and len(set(zip(signs, firsts[:, column], strict=True))) == len(numbers) > 2
        if follows_sign and not any(np.ptp(take.frames.values[:, column]) for take in takes):
            raise InputError(
                f"{channel.name} holds each sign's number; leave it out with --meaning {channel.name}=ignored"
            )


def _extractor(descriptor: Descriptor, recipe: Recipe, random: np.random.Generator) -> Extractor:
    pooling = None
    if recipe.features == "pooled":
        pooling = Pooling.draw(recipe.fragments, recipe.units, descriptor.varies, descriptor.is_shape, random)
    summary = Summary(recipe.features, recipe.steps, recipe.fragments, descriptor.is_shape, pooling)
    margin = descriptor.frames_in(TRIM_MARGIN_S) if recipe.trim else None
    return Extractor(
        descriptor, summary, descriptor.frames_in(SPEED_LAG_S), margin, recipe.path_share, float(bool(pooling))
    )


def _hold_out(takes: Sequence[Take], signs: Indices, random: np.random.Generator) -> Flags:
    """About a quarter of the takes: whole signers if possible, else whole sessions. Every sign keeps a take."""
    repetition = np.zeros(len(signs), int)
    for sign in range(signs.max() + 1):
        repetition[signs == sign] = np.arange((signs == sign).sum())
    for names in ([take.signer for take in takes], [take.session for take in takes], repetition):
        groups = np.unique(names, return_inverse=True)[1]
        order = random.permutation(groups.max() + 1)
        shares = np.cumsum(np.bincount(groups)[order]) / len(groups)
        held_out = np.isin(groups, order[: abs(shares - HELD_OUT_SHARE).argmin() + 1])
        held_out &= np.isin(signs, signs[~held_out])
        if HELD_OUT_SHARE / 3 < held_out.mean() <= 0.6:
            return held_out
    return np.asarray(repetition == 1)


def _clearly_better(right: Flags, before: Flags) -> bool:
    """Whether more takes were gained than lost, by over one standard error."""
    gained, lost = (right & ~before).sum(), (before & ~right).sum()
    return bool(gained - lost > math.sqrt(gained + lost))
