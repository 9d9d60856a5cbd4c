"""The papers' methods on plain arrays, through the Python API, on features of real takes and photos."""

from dataclasses import replace
from functools import cache
from itertools import product

import cv2
import numpy as np
from msgspec import structs

import edge
from edge.features.reduction import fit_lda, fit_pca
from edge.recognizers.signs.irdml import squared_distances
from edge.recognizers.signs.recipe import RECIPES
from edge.recognizers.signs.training import Lesson
from edge.vision.pictures import read_photo
from edge.vision.silhouette import cut_out, segmenter
from tests.benchmarks import datasets
from tests.benchmarks.peers.rivals import Row, agreeing, scored, theirs
from tests.benchmarks.peers.stopwatch import once, per_call

QUERIES = 200
random = np.random.default_rng(0)


def features_of(extractor, takes):
    return extractor.matrix([extractor.descriptor.conform(take.frames) for take in takes])


def searched(race, size, rows, points):
    ours = per_call(edge.Table(rows).nearest, points)
    ours["answers"] = [row for row, *_ in ours["answers"]]
    return agreeing(size, ours, theirs(race, rows=rows, points=points))


def nearest_reference():
    """No set has 5,000 signs, so projected takes of 500, whole and cut short, stand for references."""
    fold = datasets.folds("hands-wlasl")[0]
    classifier = datasets.first_model("hands-wlasl").classifier
    known, asked = (
        classifier.reduction.matrix(features_of(classifier.extractor, takes)) @ classifier.metric.L.T
        for takes in (fold.train + [replace(take, frames=take.frames[2:]) for take in fold.train], fold.test[:QUERIES])
    )
    known = np.unique(known, axis=0)
    for count in (100, 700, 2000, 5000):
        yield searched("nearest", f"{count:,} x {known.shape[1]}", random.choice(known, count, replace=False), asked)


@cache
def hand_frames(width):
    frames = np.concatenate([take.frames.values for take in datasets.read("hands-wlasl")[::10]])
    frames = np.unique(np.nan_to_num(frames[np.isfinite(frames).any(axis=1)]), axis=0)
    return random.permutation(fit_pca(frames, width).matrix(frames))


def best_unit():
    for side, width in ((16, 48), (24, 30), (32, 48), (64, 64)):
        units = np.ascontiguousarray(edge.organize(hand_frames(width)[QUERIES:], side).T)
        yield searched("best_unit", f"{side * side:,} x {width}", units, hand_frames(width)[:QUERIES])


def map_training():
    edge.organize(hand_frames(48), 2)
    for side, width in ((16, 48), (32, 48)):
        samples, unseen = hand_frames(width)[2000:], hand_frames(width)[:2000]
        ours = once(lambda samples=samples, side=side: edge.organize(samples, side).T)
        peers = theirs("organize", samples=samples, side=side, steps=40 * side * side)
        errors = [
            np.sqrt(squared_distances(unseen, np.array(each["answers"])).min(axis=1)).mean()
            for each in (ours, *peers.values())
        ]
        assert errors[0] < 1.05 * min(errors[1:])
        check = f"quantization error {errors[0]:.3f}, against {min(errors[1:]):.3f}"
        yield Row(f"{side * side:,} x {width}", ours, peers, check)


@cache
def silhouettes():
    paths = sorted(datasets.folder().glob("letters-massey/*/*"))
    return [cut_out(read_photo(path), segmenter("plain"))[1] for path in paths], [path.parent.name for path in paths]


def hu_moments():
    for side in (64, 150, 256, 600, 1024):
        masks = np.array([cv2.resize(mask, (side, side), interpolation=0) for mask in silhouettes()[0][::400]])
        ours, peers = per_call(edge.hu_moments, masks), theirs("hu", masks=masks)
        for each in peers.values():
            np.testing.assert_allclose(np.ravel(ours["answers"]), np.ravel(each["answers"]), rtol=1e-5)
        yield Row(f"{side:,} square", ours, peers, "the same to five places")


def svm():
    masks, letters = silhouettes()
    moments = np.array([edge.hu_moments(mask) for mask in masks])
    moments = np.sign(moments) * abs(moments) ** (1 / np.array([1, 2, 3, 3, 6, 4, 6]))
    samples, signs = reduced_features("glove-asl", 100, "paper")[:2]
    for rows, labels, most in (
        (moments, letters, 2),
        (moments, letters, 26),
        (samples, signs, 10),
        (samples, signs, 40),
    ):
        classes = np.unique(labels, return_inverse=True)[1]
        chosen = random.permutation(np.flatnonzero(classes < most))[:3000]
        rows = ((rows - rows.mean(axis=0)) / rows.std(axis=0)).astype(np.float32)
        train, test, settings = (
            chosen[len(chosen) // 8 :],
            chosen[: len(chosen) // 8],
            {"cost": 10, "gamma": 1 / rows.shape[1]},
        )
        fitted = edge.SVM.fit(rows[train], classes[train], **settings)
        peers = theirs("svm", train=rows[train], classes=classes[train], test=rows[test], **settings)
        size = f"{most} classes, {fitted.support.shape[1]:,} x {rows.shape[1]}"
        yield agreeing(size, per_call(fitted.predict, rows[test, None]), peers)


def reduced_features(name, width, recipe):
    """The first fold's features, cut to this width by PCA, and their labels: to train, then to test."""
    fold = datasets.folds(name)[0]
    lesson = Lesson.prepare(fold.train, structs.replace(RECIPES[recipe], augment=False))
    reduced = fit_pca(lesson.features[0], width).matrix
    labels, truth = (np.array([take.label for take in takes]) for takes in (fold.train, fold.test))
    return reduced(lesson.features[0]), labels, reduced(features_of(lesson.extractor, fold.test)), truth


def learn_metric(samples, labels):
    """As the default recipe does: from shrinkage LDA, and held near it."""
    recipe = edge.Recipe()
    start = fit_lda(samples, np.unique(labels, return_inverse=True)[1], None, recipe.dimensions, recipe.shrinkage).basis
    return edge.IRDML(recipe.iterations, recipe.metric_steps, recipe.margin, anchor=recipe.anchor).fit(
        samples, labels, start
    )


def metric_learning():
    sizes = ("skeleton-hdm05", 300, 30), ("skeleton-isl", 600, 50), ("glove-asl", 1200, 64)
    for recipe, (name, count, width) in product(("default", "paper"), sizes):
        samples, labels, test, truth = reduced_features(name, width, recipe)
        chosen = np.random.default_rng(0).permutation(len(labels))[:count]
        samples, labels = samples[chosen], labels[chosen]
        learn_metric(samples, labels)  # which imports SciPy
        ours = once(lambda samples=samples, labels=labels: learn_metric(samples, labels))
        ours["answers"] = ours["answers"].predict(test)
        peers = theirs("metric", train=samples, labels=labels, test=test)
        yield scored(f"{name}, `{recipe}` features, {len(labels):,} x {width}", ours, peers, truth)
