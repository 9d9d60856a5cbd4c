import os
import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from edge.kernels import geometry
from edge.kernels.sensors import describe_sensors
from tests import naive
from tests.support import ROOT


def two_hands():
    """[frame, joint, axis] with the second hand lost for a while, and the same as the kernels lay it out."""
    points = np.random.default_rng(0).normal(size=(19, 42, 3)).astype(np.float32)
    points[4:9, 21:] = np.nan
    return points, np.ascontiguousarray(points.transpose(1, 2, 0))


def test_describe_sensors():
    values = np.random.default_rng(0).normal(0, 60, (11, 9)).astype(np.float32)
    values[3, :5] = np.nan
    periods = np.array([0, 0, 360, 100, 360, 0, 0, 0, 0], np.float32)
    arguments = values, np.array([1, 0]), np.array([2, 3]), np.array([4]), np.array([[8, 5, 6, 7]]), periods
    out = np.empty((11, 11), np.float32)
    describe_sensors(*arguments, out)
    assert_allclose(out, naive.describe_sensors(*arguments), atol=1e-4)


def test_gather_points():
    values = np.arange(10, dtype=np.float32).reshape(2, 5)
    points = geometry.gather_points(values, np.array([[4, 0, -1], [1, 2, 3]]))
    assert points.tolist() == [[[4, 9], [0, 5], [0, 0]], [[1, 6], [2, 7], [3, 8]]]


def test_to_body_frame():
    points, laid_out = two_hands()
    body = np.zeros((3, 42), np.float32)
    body[0, [0, 30]], body[1, [2, 3]], body[2, [4, 25]] = 0.5, (1, -1), (1, -1)
    geometry.to_body_frame(laid_out, body, np.ones(3, np.float32))
    assert_allclose(laid_out.transpose(2, 0, 1), naive.to_body_frame(points, body), atol=1e-3)


def test_without_a_body_points_are_only_centred():
    points, laid_out = two_hands()
    geometry.to_body_frame(laid_out, np.zeros((3, 42), np.float32), np.array([1, 2, 3], np.float32))
    assert_allclose(laid_out.transpose(2, 0, 1), points - [1, 2, 3], atol=1e-6)


def test_hand_activity():
    points, laid_out = two_hands()
    assert_allclose(geometry.hand_activity(laid_out, np.arange(21, 42)), naive.hand_activity(points[:, 21:]), rtol=1e-5)
    assert geometry.hand_activity(laid_out * np.float32("nan"), np.arange(21)) == 0


def test_a_lost_hand_is_noticed_when_a_finite_kernel_was_compiled_first(tmp_path):
    script = (
        "import math, numba, numpy\n"
        "numba.njit(fastmath=True, error_model='numpy')(lambda x: math.hypot(x, x))(numpy.float32(1))\n"
        "from tests.kernels.test_sensors_and_geometry import test_hand_activity; test_hand_activity()"
    )
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=uncompiled, check=True, timeout=600)


def test_mirror():
    points, laid_out = two_hands()
    twins = np.roll(np.arange(42), 21)
    assert_array_equal(geometry.mirror(laid_out, twins).transpose(2, 0, 1), points[:, twins] * [-1, 1, 1])


def test_right_handed():
    _, laid_out = two_hands()
    hands, twins = np.arange(42).reshape(2, 21), np.roll(np.arange(42), 21)
    laid_out[21:] = np.nan
    assert_array_equal(geometry.right_handed(laid_out, hands, twins), laid_out)
    assert_array_equal(geometry.right_handed(geometry.mirror(laid_out, twins), hands, twins), laid_out)


def test_describe_points():
    points, laid_out = two_hands()
    plan = np.array([0, 30]), np.array([[9, 30]]), np.array([[1, 2], [3, 40]]), np.arange(42).reshape(2, 21)
    expected = naive.describe_points(points, *plan, geometry.REACHES)
    out = np.full((len(points), 2 + expected.shape[1]), 7, np.float32)
    geometry.describe_points(laid_out, *plan, out)
    assert_allclose(out[:, 2:], expected, atol=1e-4)
    assert (out[:, :2] == 7).all()
