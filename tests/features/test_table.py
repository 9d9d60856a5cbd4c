import numpy as np
import pytest

import edge
from edge.features import table
from tests import naive

random = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _always_screened(monkeypatch):
    monkeypatch.setattr(table, "SMALL", 0)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (65, 9), (700, 50)])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e4)])
def test_screening_changes_no_answer(shape, scale, offset):
    rows = (offset + scale * random.standard_t(2, shape)).astype(np.float32)
    points = np.r_[rows[:10], rows[:10] + scale * random.normal(0, 1, rows[:10].shape), 50 * rows[:3]].astype(
        np.float32
    )
    searched = edge.Table(rows)
    for point in points:
        assert searched.nearest(point) == edge.nearest(rows, point)
        if len(rows) > 1:
            assert searched.nearest(point) == pytest.approx(naive.nearest(rows, point), rel=1e-4)


def test_rows_closer_than_a_byte_can_tell_and_equal_ones():
    rows = np.r_[random.normal(0, 100, (300, 16)), 5 + random.normal(0, 1e-3, (30, 16)), np.ones((90, 16))]
    searched = edge.Table(rows)
    assert [searched.nearest(rows[row])[0] for row in (*range(300, 330), 400)] == [*range(300, 330), 330]


@pytest.mark.parametrize("small", [0, 10**6])
@pytest.mark.parametrize("point", [[1], [1, 2, 3], [[1, 2]], [1, np.nan], [np.inf, 1], "ab", None])
def test_a_wrong_point_raises(point, small, monkeypatch):
    monkeypatch.setattr(table, "SMALL", small)
    with pytest.raises(edge.HandsayError, match="2 finite numbers"):
        edge.Table(np.eye(2)).nearest(point)
