"""The paper's comparisons: class means, RDML and each iteration of iRDML, with each kind of feature.

Usage: python -m tests.benchmarks.recipes [DATA_SET ...]
"""

import sys

import numpy as np

import edge
from edge.recognizers.signs.recipe import RECIPES
from edge.recognizers.signs.training import Lesson
from tests.benchmarks import datasets

MOST_FOLDS = {"hands-wlasl": 1}  # a full metric over its 2,500 frame-based features takes minutes a fold


def right_by_stage(fold, recipe):
    """Test takes named rightly by class means, by RDML, and after each iteration. Convergence keeps its last count."""
    lesson = Lesson.prepare(fold.train, recipe)
    features = lesson.extractor.matrix([lesson.extractor.descriptor.conform(take.frames) for take in fold.test])
    truth, labels = np.array([take.label for take in fold.test]), np.array(lesson.labels)
    stages = lesson.stages(np.ones(len(fold.train), bool))
    right = [(labels[classifier.distances(features).argmin(axis=1)] == truth).sum() for classifier in stages]
    return right + right[-1:] * (recipe.iterations + 2 - len(right))


def right_by_default(fold):
    model = edge.train(fold.train)
    return sum(edge.recognize(model, take).best == take.label for take in fold.test)


def main(*names):
    print("| Data | Recipe | Class means | RDML | iRDML after 1, 2, ... iterations |")
    for name in names or datasets.NAMES:
        folds = datasets.folds(name)[: MOST_FOLDS.get(name)]
        tested = sum(len(fold.test) for fold in folds)
        for recipe in ("paper", "paper-frames", "paper-motion", "default"):
            accuracy = 100 * np.sum([right_by_stage(fold, RECIPES[recipe]) for fold in folds], axis=0) / tested
            means, rdml, *iterations = (f"{figure:.1f}" for figure in accuracy)
            print(f"| {name} | {recipe} | {means} | {rdml} | {', '.join(iterations)} |", flush=True)
        print(f"| {name} | default, as trained | {100 * sum(map(right_by_default, folds)) / tested:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
