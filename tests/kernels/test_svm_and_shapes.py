import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.svm import SVC

import edge
from edge.kernels.geometry import BONES
from edge.kernels.shapes import even_path, hand_shape, match_ending
from tests.hands import still


@pytest.mark.parametrize("classes", [2, 3, 9])
@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf"])
def test_prediction_agrees_with_scikit_learn(kernel, classes):
    random = np.random.default_rng(classes)
    labels = np.arange(300) % classes
    samples = (random.normal(size=(classes, 5))[labels] + random.normal(size=(300, 5))).astype(np.float32)
    tests = random.normal(size=(500, 5)).astype(np.float32)
    ours = edge.SVM.fit(samples, labels, kernel, 2.0, 0.1)
    theirs = SVC(C=2, kernel=kernel.removesuffix("nomial"), gamma=0.1, coef0=1, decision_function_shape="ovo")
    assert_array_equal(ours.predict(tests), theirs.fit(samples, labels).predict(tests))
    for sample, decisions in zip(tests[:20], theirs.decision_function(tests[:20]), strict=True):
        results = np.zeros((classes, classes))
        results[np.triu_indices(classes, 1)] = -decisions if classes == 2 else decisions
        verdict = ours.verdict(sample)
        assert_allclose(verdict.margins, (results - results.T + np.diag([np.inf] * classes)).min(axis=1), atol=1e-3)
        assert verdict.distance == pytest.approx(((theirs.support_vectors_ - sample) ** 2).sum(axis=1).min(), 1e-4)


def test_the_svm_refuses_what_does_not_fit():
    samples = np.eye(4)
    for classes in ([0, 0, 0, 0], [0, 2, 0, 2], [0, 1]):
        with pytest.raises(ValueError, match="classes must"):
            edge.SVM.fit(samples, classes)
    with pytest.raises(ValueError, match="kernel must"):
        edge.SVM.fit(samples, [0, 1, 0, 1], "sigmoid")
    with pytest.raises(ValueError, match="shape"):
        edge.SVM.fit(samples, [0, 1, 0, 1]).predict(np.eye(3))


@pytest.mark.parametrize("name", "ACGY")
def test_a_hand_shape_is_its_distances_and_directions_whatever_its_place_size_or_side(name):
    points = still(name)
    bones = points[BONES[:, 1]] - points[BONES[:, 0]]
    lengths = np.linalg.norm(bones, axis=1, keepdims=True)
    palm = lengths.sum() / 8
    expected = np.r_[np.log(0.25 + pdist(points) / palm), (bones / (lengths + 0.1 * palm)).ravel()]
    assert_allclose(hand_shape(points), expected, atol=1e-5)
    assert_allclose(hand_shape(3 * points * (-1, 1, 1) + 7), expected, atol=1e-5)


def naive_even_path(path):
    sides = np.ptp(path, axis=0)
    square = (path - path.min(axis=0) - sides / 2) / np.maximum(sides, 0.35 * sides.max())
    along = np.r_[0, np.linalg.norm(np.diff(square, axis=0), axis=1).cumsum()]
    return np.transpose([np.interp(np.linspace(0, along[-1], 20), along, axis) for axis in square.T])


@pytest.mark.parametrize("seed", range(4))
def test_path_matching_agrees_with_trying_every_start(seed):
    path, drawn = np.random.default_rng(seed).normal(size=(2, 12, 2)).cumsum(axis=1)
    assert_allclose(even_path(path), naive_even_path(path), atol=1e-6)
    distance, start = min(
        (np.linalg.norm(naive_even_path(path[n:] * (flip, 1)) - naive_even_path(drawn), axis=1).mean(), n)
        for n in range(10)
        for flip in (1, -1)
        if 1 <= np.ptp(path[n:, 1]) <= 4
    )
    assert match_ending(path, drawn, 1.0, 4.0) == (start, pytest.approx(distance, 1e-5))
    assert match_ending(path, drawn, 100.0, 200.0)[0] == -1
