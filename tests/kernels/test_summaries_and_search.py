import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from edge.features.summaries import Pooling
from edge.kernels import jit, search, summaries
from tests import naive


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("shape_columns", [[], [1, 4], range(6)])
def test_fragments(shape_columns):
    steps, is_shape = normal(40, 6), np.isin(range(6), shape_columns)
    assert_allclose(summaries.fragments(steps, 5, is_shape), naive.fragments(steps, 5, is_shape))


def test_with_differences():
    steps = normal(20, 3)
    assert_allclose(summaries.with_differences(steps), np.r_[steps, np.diff(steps, axis=0)].ravel())


@pytest.mark.parametrize("width", [1, 5, 37])
def test_pooling(width):
    steps, everything = normal(32, width), np.ones(width, bool)
    pooling = Pooling.draw(5, 50, everything, everything, np.random.default_rng(0))
    context = naive.contexts(steps, pooling.lag)
    assert_allclose(summaries.contexts(steps, pooling.lag), context, atol=1e-5)
    units = naive.pool_units(context, pooling.taps, pooling.weights, pooling.ramp)
    assert_allclose(pooling(steps), np.r_[naive.pool_columns(steps, pooling.windows), units], atol=2e-3)


@pytest.mark.parametrize(("rows", "width"), [(2, 1), (3, 17), (8, 64), (501, 130)])
def test_projection_and_search(rows, width):
    matrix, vector, offset = normal(rows, width), normal(width), normal(rows)
    assert_allclose(search.project(matrix, vector), matrix @ vector, atol=1e-4)
    assert_allclose(search.reduce(matrix, offset, False, vector), matrix @ vector - offset, atol=1e-4)
    assert_allclose(search.reduce(matrix, offset, True, vector), naive.unit(matrix @ vector - offset), atol=1e-5)
    assert_allclose(search.nearest(matrix, vector), naive.nearest(matrix, vector), rtol=1e-5)


def test_a_tie_goes_to_the_first_row():
    assert search.nearest(np.array([[5], [1], [-1]], np.float32), np.zeros(1, np.float32)) == (1, 1, 1)


def test_scaled_distance():
    vector, columns, (mean, gain) = normal(30), np.array([3, 9, 29]), normal(2, 3)
    expected = np.mean(((vector[columns] - mean) * gain) ** 2)
    assert search.scaled_distance(vector, columns, mean, gain) == pytest.approx(expected)


@pytest.mark.parametrize("kernel", [search.project, search.nearest])
def test_a_wrong_length_raises(kernel):
    with pytest.raises(ValueError, match="must"):
        kernel(normal(3, 4), normal(5))


def test_the_cache_moves_when_any_kernel_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text("a")
    (tmp_path / "callee.py").write_text("b")
    before = jit.cache_folder(tmp_path)
    assert jit.cache_folder(tmp_path) == before
    (tmp_path / "callee.py").write_text("c")
    assert jit.cache_folder(tmp_path) != before


def test_kernels_use_that_cache_and_leave_numbas_setting_alone():
    assert search.nearest.stats.cache_path.startswith(str(jit.cache_folder()))
    assert str(jit.cache_folder()) != numba.config.CACHE_DIR
