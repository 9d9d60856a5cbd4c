import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import edge
from edge.kernels import sofm
from edge.kernels.geometry import to_body_frame, to_body_frames
from edge.kernels.sensors import relative_to
from edge.kernels.timeline import hold_over, pool_hops
from edge.recognizers.sentences.feature_map import FeatureMap
from edge.recognizers.sentences.srn import BOUNDARIES, SRN, Learner, gradients


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@pytest.mark.parametrize("width", [1, 6, 48])
def test_nearest_units(width):
    units, samples = 30 * normal(width, 37), 30 * normal(20, width, seed=1)
    squares = cdist(samples, units.T, "sqeuclidean")
    nearest, distances = sofm.nearest_units(units, samples, 3)
    assert_array_equal(nearest, squares.argsort(axis=1)[:, :3])
    assert_allclose(distances, np.sort(squares)[:, :3], rtol=1e-4)
    assert [edge.best_unit(units, sample) for sample in samples] == squares.argmin(axis=1).tolist()


def test_organizing_follows_kohonens_rule():
    units, samples = normal(3, 16), normal(60, 3, seed=1)
    expected, places = units.T.astype(float), np.indices((4, 4)).reshape(2, -1).T
    for t, sample in enumerate(samples):
        rate, radius = (np.geomspace(*ends, 61)[t] for ends in ((0.4, 0.02), (4 / 3, 0.4)))
        winner = cdist([sample], expected).argmin()
        expected += (
            rate
            * np.exp(-((places - places[winner]) ** 2).sum(axis=1, keepdims=True) / (2 * radius**2))
            * (sample - expected)
        )
    sofm.organize(units, 4, samples)
    assert_allclose(units.T, expected, atol=1e-4)


def test_a_map_unfolds_over_a_square():
    grid = edge.organize(np.random.default_rng(0).random((4000, 2)), side=8).T.reshape(8, 8, 2)
    assert max(np.linalg.norm(np.diff(grid, axis=axis), axis=2).max() for axis in (0, 1)) < 0.22
    assert np.ptp(grid.reshape(-1, 2), axis=0).min() > 0.8


def test_em_raises_the_likelihood_of_the_mixtures_as_defined():
    states = np.arange(600) % 3
    samples = normal(600, 2) + 2 * np.eye(3, 2, dtype=np.float32)[states]
    feature_map, totals = FeatureMap.around(normal(2, 4, seed=1), samples, 3), []
    for _ in range(6):
        squares = cdist(samples, feature_map.units.T, "sqeuclidean")
        densities = np.log(np.exp(-squares / (2 * feature_map.variance)) @ feature_map.weights)
        assert_allclose(
            feature_map.scores(samples),
            densities + squares.min(1, keepdims=True) / (2 * feature_map.variance),
            atol=1e-3,
        )
        totals.append(densities[range(600), states].sum())
        feature_map = feature_map.reestimated(samples, states)
    assert (np.diff(totals) > 0).all()


@pytest.mark.parametrize(("rectified", "others", "states"), [(False, 0, 0), (True, 3, 4)])
def test_the_networks_gradients_pass_a_numerical_check(rectified, others, states):
    random = np.random.default_rng(0)
    network = SRN.untrained(5, 4, others, BOUNDARIES + states, rectified, random)
    parameters = [each + random.normal(0, 0.3, each.shape) for each in network.parameters]
    targets = np.dstack([random.integers(3, size=(6, 2)), random.integers(max(states, 1), size=(6, 2))])
    arguments = (
        rectified,
        random.normal(size=(6, 2, 5)),
        targets,
        random.random((2, 4)),
        2 * random.random((6, 2, 4 + others)),
    )
    for parameter, slope in zip(parameters, gradients(parameters, *arguments)[1], strict=True):
        for place in np.ndindex(parameter.shape):
            losses = []
            for nudge in (1e-6, -2e-6):
                parameter[place] += nudge
                losses.append(gradients(parameters, *arguments)[0])
            parameter[place] += 1e-6
            assert slope[place] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


@pytest.mark.parametrize(("rectified", "others"), [(False, 0), (True, 3)])
def test_the_network_runs_equations_1_to_3_as_it_was_trained(rectified, others):
    network, inputs = SRN.untrained(5, 4, others, 3, rectified, np.random.default_rng(0)), normal(9, 5)
    hidden, expected = np.full(4, 0 if rectified else 0.5), []
    for row in inputs:
        total = network.entry @ row + np.pad(network.feedback @ hidden[:4], (0, others)) + network.entry_bias
        hidden = total.clip(0, 6) if rectified else 1 / (1 + np.exp(-total))
        expected.append(network.exit @ hidden + network.exit_bias)
    state = network.start()
    assert_allclose(
        np.concatenate([network.run(inputs[:4], state), network.run(inputs[4:], state)]), expected, atol=1e-5
    )
    loss = gradients(network.parameters, rectified, inputs[:, None], np.zeros((9, 1, 2), int), network.start()[None])[0]
    assert loss == pytest.approx(np.mean(np.log(np.exp(expected).sum(axis=1)) - np.array(expected)[:, 0]), 1e-4)


def test_the_papers_network_learns_what_only_memory_can_tell():
    random = np.random.default_rng(0)
    bits = random.integers(2, size=(20_000, 1)).astype(np.float32)
    targets = np.c_[np.roll(bits, 2), bits].astype(int)
    learner = Learner(SRN.untrained(1, 15, 0, 3, False, random), 200_000, 0.03, 0, random)
    while learner.progress < 1:
        learner.learn(bits, targets)
    assert (learner.network.run(bits[:500], learner.network.start()).argmax(axis=1) == targets[:500, 0]).mean() > 0.98


def test_hops_and_holding_over():
    rows = normal(11, 3)
    expected = np.c_[
        rows[1:10].reshape(3, 3, 3).mean(axis=1), 2 * abs(np.diff(rows[:10], axis=0)).reshape(3, 3, 3).mean(axis=1)
    ]
    assert_allclose(pool_hops(rows, 3, 2.0), expected, atol=1e-6)
    nan = np.nan
    values = np.array([[nan, 1, nan, nan, nan, 2, np.inf]], np.float32).T
    assert_array_equal(hold_over(values, 2)[:, 0], [nan, 1, 1, 1, nan, 2, 2])


def test_each_frame_gets_its_own_body_frame():
    points, body, centre = (
        normal(4, 3, 5),
        np.array([[1, 0, 0, 0], [1, -1, 0, 0], [0, 0, 1, -1]], np.float32),
        normal(3),
    )
    frames = [points[:, :, t : t + 1].copy() for t in range(5)]
    for frame in frames:
        to_body_frame(frame, body, centre)
    to_body_frames(points, body, centre, 1.0)
    assert_allclose(points, np.concatenate(frames, axis=2), atol=1e-5)


def test_trackers_relative_to_a_reference_agree_with_scipy():
    values, periods = 40 * normal(20, 12), np.tile(np.array([0, 0, 0, 360, 360, 360], np.float32), 2)
    base, own = (Rotation.from_euler("xyz", values[:, n : n + 3], degrees=True) for n in (3, 9))
    out = relative_to(values, np.arange(6), np.arange(6, 12)[None], periods)
    assert_allclose(out[:, 6:9], base.inv().apply(values[:, 6:9] - values[:, :3]), atol=1e-3)
    assert_allclose(out[:, 9:], (base.inv() * own).as_euler("xyz", degrees=True), atol=1e-2)
