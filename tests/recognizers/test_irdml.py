from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge import IRDML, HandsayError
from edge.features.reduction import class_means, fit_lda, fit_pca
from edge.recognizers.signs.irdml import Objective, ReferenceSweep
from edge.recognizers.signs.logistic import Logistic
from tests import naive


@pytest.fixture(params=range(3))
def problem(request):
    """Overlapping classes, so that some hinges are active and some are not."""
    random, classes = np.random.default_rng(request.param), np.arange(24) % 4
    references = random.normal(size=(4, 5))
    return (
        Objective(references[classes] + random.normal(size=(24, 5)), classes),
        random.normal(0, 0.5, (3, 5)),
        references,
    )


def masked_classes(seed, count=300):
    """Three classes that differ in two small columns, under eight columns of loud noise."""
    random, classes = np.random.default_rng(seed), np.arange(count) % 3
    useful = np.array([[0, 0], [1, 0], [0, 1]])[classes] + random.normal(0, 0.15, (count, 2))
    return np.c_[useful, random.normal(0, 5, (count, 8))].astype(np.float32), classes


def loss(objective, L, references):
    return naive.irdml_loss(L.T @ L, references, objective.samples, objective.classes)


def test_the_loss_is_equation_6(problem):
    objective, L, references = problem
    assert objective(L, references) == pytest.approx(loss(*problem))


def test_the_metric_gradient(problem):
    objective, L, references = problem
    expected = naive.numerical_gradient(lambda moved: loss(objective, moved, references), L)
    assert_allclose(objective.metric_gradient(L, references), expected, atol=1e-4)


def test_the_reference_gradients_hold_throughout_a_sweep_that_only_descends(problem):
    objective, L, _ = problem
    sweep = ReferenceSweep(*problem)
    for number in range(4):
        before = loss(objective, L, sweep.references)
        expected = naive.numerical_gradient(lambda moved: loss(objective, L, moved), sweep.references)
        assert_allclose(sweep.gradient(number), expected[number], atol=1e-4)
        sweep.descend(number, 0.5)
        assert loss(objective, L, sweep.references) < before


def test_each_stage_lowers_the_loss_and_rdml_keeps_the_means():
    samples, classes = masked_classes(0)
    stages = list(IRDML(iterations=4, tolerance=0).iterate(samples, classes))
    losses = [Objective(samples, classes)(stage.L, stage.references) for stage in stages]
    assert len(losses) == 6
    assert all(after < before for before, after in pairwise(losses))
    assert_allclose(stages[1].references, class_means(samples, classes))
    assert not np.allclose(stages[2].references, stages[1].references)


def test_iteration_stops_when_the_references_do():
    stages = list(IRDML(iterations=500, tolerance=0.01).iterate(*masked_classes(0)))
    moves = [
        np.linalg.norm(b.references - a.references) / np.linalg.norm(a.references) for a, b in pairwise(stages[1:])
    ]
    assert len(stages) < 100
    assert moves[-1] < 0.01 <= min(moves[:-1], default=1)


def test_it_learns_what_class_means_cannot():
    (samples, classes), (fresh, truth) = masked_classes(0), masked_classes(1)
    names = np.array(["b", "c", "a"])
    means, learned = IRDML(0, 0).fit(samples, names[classes]), IRDML().fit(samples, names[classes])
    assert np.mean(means.predict(fresh) == names[truth]) < 0.6
    assert np.mean(learned.predict(fresh) == names[truth]) > 0.95
    assert_allclose(learned.table_, learned.transform(learned.references_), atol=1e-4)


def test_the_anchor_holds_the_metric_near_its_start():
    free, held = (IRDML(anchor=anchor).fit(*masked_classes(0), start=np.eye(10)).L_ for anchor in (0, 100))
    assert np.linalg.norm(held - np.eye(10)) < 0.1 * np.linalg.norm(free - np.eye(10))


def test_wrong_shapes_raise():
    samples, classes = masked_classes(0)
    for call in (
        lambda: IRDML().fit(samples, classes[1:]),
        lambda: IRDML().fit(samples[0], classes),
        lambda: IRDML().fit(samples * np.nan, classes),
        lambda: IRDML().fit(samples, classes, start=np.eye(3)),
        lambda: IRDML().predict(samples),
        lambda: IRDML(0, 0).fit(samples, classes).predict(samples[:, 1:]),
    ):
        with pytest.raises(HandsayError):
            call()


@pytest.mark.parametrize("count", [6, 300])
def test_pca_agrees_with_the_singular_vectors(count):
    samples, _ = masked_classes(0, count)
    expected = np.linalg.svd(samples - samples.mean(axis=0))[2][:3]
    assert_allclose(abs(fit_pca(samples, 3).basis @ expected.T), np.eye(3), atol=1e-3)


def test_lda_puts_the_useful_columns_first():
    samples, classes = masked_classes(0)
    basis = fit_lda(samples, classes, masked_classes(1)[0], dimensions=5, shrinkage=0.001).basis
    assert abs(basis[:2, 2:]).max() < 0.02 * abs(basis[:2, :2]).max()


def test_the_logistic_recovers_its_weights():
    random = np.random.default_rng(0)
    cues = random.normal([3, 0], [1, 10], (20_000, 2))
    truth = random.logistic(size=len(cues)) < cues @ [2, -0.1] - 5
    fitted = Logistic.fit(cues, truth, np.ones(len(cues)))
    assert_allclose([*fitted.weights, fitted.bias], [2, -0.1, -5], rtol=0.06)
