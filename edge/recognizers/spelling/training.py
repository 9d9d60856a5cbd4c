"""From labelled hands to a classifier of shapes."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from edge.features.reduction import Reduction, class_means, fit_pca, shrunk_scatter
from edge.kernels.shapes import DISTANCES
from edge.recognizers.spelling.classifier import NO_LETTER, ShapeClassifier
from edge.recognizers.spelling.recipe import SpellingRecipe
from edge.recognizers.spelling.shapes import Shapes, has_depth
from edge.recognizers.spelling.svm import SVM, Verdict
from edge.recognizers.spelling.variations import vary
from edge.recordings.takes import Take, is_silent
from firmware_bridge.arrays import Doubles, Flags, Floats, Indices
from firmware_bridge.errors import InputError

FRAMES_PER_TAKE = 8
DIMENSIONS, DIRECTION_WEIGHT, SHRINKAGE = 48, 0.8, 4.0
FOLDS, STEP, MOST_STEPS = 5, 4.0, 5
"""The search multiplies or divides the cost and gamma by STEP, up to MOST_STEPS times each."""
SHARPNESS = np.geomspace(1, 8, 13)
FAMILIAR_SHARE = 0.98


@dataclass(frozen=True)
class Examples:
    """What was measured of each hand, its class, and the number of its take."""

    measured: Doubles
    classes: Indices
    takes: Indices

    @classmethod
    def gather(cls, shapes: Shapes, takes: Sequence[Take], names: Sequence[str]) -> Examples:
        """The larger hand of a photo. Of a video, a few frames from the middle of the time that it shows a hand."""
        rows = []
        for number, take in enumerate(takes):
            seen = [max(hands, key=lambda hand: hand.palm) for hands in shapes.hands(take.frames) if hands]
            if not seen:
                raise InputError(f"{take.name} shows no hand, so nothing can be learned from it")
            chosen = np.unique((np.linspace(0.3, 0.8, FRAMES_PER_TAKE) * len(seen)).astype(int))
            rows += [(seen[n].measured, names.index(class_name(take.label)), number) for n in chosen]
        return cls(*map(np.array, zip(*rows, strict=True)))

    def __getitem__(self, chosen: Flags) -> Examples:
        return Examples(self.measured[chosen], self.classes[chosen], self.takes[chosen])

    def features(self, shapes: Shapes, variations: int, seed: int) -> tuple[Floats, Indices]:
        """With their classes. Only landmarks can be varied."""
        measured, classes = self.measured, self.classes
        if variations > 0 and shapes.kind == "landmarks":
            more, of = vary(measured, classes, variations, np.random.default_rng(seed))
            measured, classes = np.concatenate([measured, more]), np.concatenate([classes, of])
        return np.array([shapes.features(each) for each in measured]), classes


def class_name(label: str) -> str:
    return NO_LETTER if label.casefold() == NO_LETTER or is_silent(label) else label


def fit_classifier(takes: Sequence[Take], recipe: SpellingRecipe) -> tuple[ShapeClassifier, float | None]:
    """The classifier, and its accuracy in the cross-validation that settled its parameters and its confidence."""
    names = sorted({class_name(take.label) for take in takes})
    if len(names) < 2:
        raise InputError(f"training needs two shapes or more, and every take is labelled {names[0]}; check --pattern")
    shapes = Shapes(recipe.features, recipe.segmentation, not has_depth(takes[0].frames.channels))
    examples = Examples.gather(shapes, takes, names)
    shapes = replace(shapes, reduction=_reduction(shapes, *examples.features(shapes, recipe.samples, recipe.seed)))
    turns = _turns(takes, recipe)[examples.takes]
    trials = [_Trial.prepare(shapes, examples, turns == turn, recipe) for turn in np.unique(turns[turns >= 0])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:

        @cache
        def verdicts(cost: float, gamma: float) -> list[Verdict]:
            return [each for some in pool.map(lambda trial: trial.run(recipe, cost, gamma), trials) for each in some]

        truth = np.array([each for trial in trials for each in trial.truth])
        cost, gamma = recipe.cost, recipe.gamma
        if trials and recipe.search != "none":
            cost, gamma = _climb(recipe, lambda *point: _accuracy(verdicts(*point), truth))
        held_out = verdicts(cost, gamma)
    svm = SVM.fit(*examples.features(shapes, recipe.samples, recipe.seed), recipe.kernel, cost, gamma)
    classifier = ShapeClassifier(shapes, tuple(names), svm, *_calibrate(held_out, truth))
    return classifier, _accuracy(held_out, truth) if trials else None


def _reduction(shapes: Shapes, features: Floats, classes: Indices) -> Reduction:
    """To a total variance of 1, which gives gamma one meaning for all features."""
    variances = features.var(axis=0) + 1e-12
    if shapes.kind == "landmarks":  # damp, a little, the ways in which one letter varies
        is_distance = np.arange(len(variances)) < DISTANCES
        gain = np.where(is_distance, 1, DIRECTION_WEIGHT) / np.sqrt(
            [variances[is_distance == each].sum() for each in is_distance]
        )
        deviations = (features - class_means(features, classes)[classes]) * gain
        spreads, axes = np.linalg.eigh(shrunk_scatter([deviations], SHRINKAGE).astype(float))
        damping = (axes / np.sqrt(spreads)).T * gain
        basis = fit_pca(features @ damping.T, DIMENSIONS).basis @ damping
    else:
        basis = np.diag(variances**-0.5)
    basis = basis / np.sqrt((features @ basis.T).var(axis=0).sum() + 1e-12)
    return Reduction(basis, basis @ features.mean(axis=0), unit_length=False)


def _turns(takes: Sequence[Take], recipe: SpellingRecipe) -> Indices:
    """The fold that holds out each take, or -1 if that would leave its class with none."""
    labels = np.unique([class_name(take.label) for take in takes], return_inverse=True)[1]
    signers = np.unique([take.signer for take in takes], return_inverse=True)[1]
    if recipe.search != "takes" and signers.max() > 1:
        turns = signers % FOLDS
    else:
        turns = np.lexsort((np.random.default_rng(recipe.seed).random(len(takes)), labels)).argsort() % FOLDS
    spread = np.array([len(set(turns[labels == label])) > 1 for label in range(labels.max() + 1)])
    return np.where(spread[labels], turns, -1)


@dataclass(frozen=True)
class _Trial:
    features: Floats
    classes: Indices
    tests: Floats
    truth: Indices

    @classmethod
    def prepare(cls, shapes: Shapes, examples: Examples, held_out: Flags, recipe: SpellingRecipe) -> _Trial:
        learned = examples[~held_out].features(shapes, recipe.samples // 2, recipe.seed)
        return cls(*learned, *examples[held_out].features(shapes, 0, recipe.seed))

    def run(self, recipe: SpellingRecipe, cost: float, gamma: float) -> list[Verdict]:
        return list(map(SVM.fit(self.features, self.classes, recipe.kernel, cost, gamma).verdict, self.tests))


def _climb(recipe: SpellingRecipe, accuracy: Callable[[float, float], float]) -> tuple[float, float]:
    """Step to the best of the neighbours on the grid, until none is better. A higher cost trades against gamma."""
    moves = [(0, 0), (-1, 0), (1, 0)] + ([] if recipe.kernel == "linear" else [(0, -1), (0, 1), (1, -1), (-1, 1)])

    def point(steps: tuple[int, int]) -> tuple[float, float]:
        return recipe.cost * STEP ** steps[0], recipe.gamma * STEP ** steps[1]

    here = (0, 0)
    for _ in range(MOST_STEPS):
        here = max(((here[0] + a, here[1] + b) for a, b in moves), key=lambda steps: accuracy(*point(steps)))
    return point(here)


def _accuracy(verdicts: Sequence[Verdict], truth: Indices) -> float:
    return float(np.mean([verdict.winner for verdict in verdicts] == truth))


def _calibrate(verdicts: Sequence[Verdict], truth: Indices) -> tuple[float, float]:
    """The sharpness under which held-out hands are likeliest, and how far they lie from what was learned."""
    if len(verdicts) < 10:
        return float(np.median(SHARPNESS)), 1.0
    odds = np.exp(SHARPNESS[:, None, None] * np.array([each.margins - each.margins.max() for each in verdicts]))
    chances = odds[:, np.arange(len(truth)), truth] / odds.sum(axis=2)
    sharpness = SHARPNESS[np.log(chances + 0.01).sum(axis=1).argmax()]  # the 0.01 forgives a wrong label
    return float(sharpness), float(np.quantile([each.distance for each in verdicts], FAMILIAR_SHARE)) + 1e-6
