import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge.kernels import timeline
from tests import naive

LENGTHS = pytest.mark.parametrize("length", [1, 2, 7, 60, 301])


def signal(length, width=5, holes=0.0):
    random = np.random.default_rng(length)
    values = random.normal(0, 3, (length, width)).astype(np.float32)
    values[random.random(values.shape) < holes] = np.nan
    return random, values


@LENGTHS
def test_resample(length):
    random, values = signal(length, holes=0.2)
    times, at = np.cumsum(random.uniform(0.005, 0.03, length)), np.sort(random.uniform(0, 0.02 * length, 40))
    arguments = times, values, np.array([3, -1, 0, 1]), np.array([0, 0, 4, 0], np.float32), at
    assert_allclose(timeline.resample(*arguments), naive.resample(*arguments), atol=1e-3)


def test_an_angle_is_interpolated_across_its_wrap():
    values, period = np.array([[350], [10]], np.float32), np.array([360], np.float32)
    assert timeline.resample(np.array([0.0, 1]), values, np.array([0]), period, np.array([0.25])) == 355


@LENGTHS
def test_first_lost(length):
    _, values = signal(length, width=9, holes=0.45)
    expected = [column for column in (7, 2, 5, 0) if np.isnan(values[:, column]).mean() > 0.45]
    assert timeline.first_lost(values, np.array([7, 2, 5, 0]), 0.45) == [*expected, -1][0]


def test_ticks():
    assert_allclose(timeline.ticks(2.0, 50.0, 3, 6), [2.06, 2.08, 2.1])


@LENGTHS
@pytest.mark.parametrize("knee", [0.0, 0.5])
def test_fill_and_scale(length, knee):
    random, rows = signal(length, holes=0.5)
    rows[:, 1], rows[0, 2] = np.nan, np.inf
    scales = random.uniform(0.5, 2, (3, 5)).astype(np.float32)
    expected = naive.fill_and_scale(rows, 2, *scales, knee)
    timeline.fill_and_scale(rows, 2, *scales, knee)
    assert_allclose(rows, expected, atol=1e-4)


@LENGTHS
def test_speeds(length):
    _, rows = signal(length)
    assert_allclose(timeline.speeds(rows, 2), naive.speeds(rows, 2), rtol=1e-5)


@LENGTHS
@pytest.mark.parametrize("scale", [0, 1])
def test_active_span_and_even_steps(length, scale):
    speed = scale * np.random.default_rng(0).random(length) * np.hanning(length + 2)[1:-1] ** 4
    assert timeline.active_span(speed, 3) == naive.active_span(speed, 3)
    assert_allclose(timeline.even_steps(speed, 9, 0.6), naive.even_steps(speed, 9, 0.6), atol=1e-6)


@LENGTHS
@pytest.mark.parametrize("blur", [0.0, 1.0])
def test_sample(length, blur):
    random, rows = signal(length)
    positions = np.r_[0, np.sort(random.uniform(0, length - 1, 10)), length - 1]
    assert_allclose(timeline.sample(rows, positions, blur), naive.sample(rows, positions, blur), atol=1e-4)


@pytest.mark.parametrize("reach", [0.1, 1, 5])
def test_has_strayed(reach):
    rows, anchor = np.random.default_rng(0).normal(0, 2, (5, 9)).astype(np.float32), np.zeros(9, np.float32)
    expected = abs(rows.mean(axis=0)).max() > reach
    assert timeline.has_strayed(rows, anchor, reach) == expected
    np.testing.assert_allclose(anchor, expected * rows.mean(axis=0), atol=1e-6)
