"""Rows made ready for many searches."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.kernels.search import FAR, GROUP, Codes, nearest, screened_nearest
from firmware_bridge.arrays import Doubles, Floats, as_finite, as_floats
from firmware_bridge.errors import InputError

SMALL, ROW_COST = 5_000, 64
"""A table of few enough values is quicker to search plainly. Each row costs as much as this many more."""
FLOAT = np.dtype(np.float32)
LANES = 16
"""Columns are padded to a multiple of this, so that no loop ends in single steps."""


class Table:
    """A search of floats waits on memory. So it reads a byte for each, and measures only the rows that could be first
    or second despite the rounding. The answers are those of a plain search.
    """

    def __init__(self, rows: ArrayLike) -> None:
        exact = as_finite(rows, "rows", None, None).copy()  # Numba is also slower to pass a read-only array
        count, self._width = exact.shape
        if count * (self._width + ROW_COST) <= SMALL:
            self._search = partial(nearest, _aligned(exact))
            return
        offsets = exact - (centre := exact.mean(axis=0))
        step = np.maximum(abs(offsets).max(axis=0) / 126, 1e-20)
        codes, levels = _packed(offsets / step)
        lengths = np.linalg.norm(levels * step, axis=1)
        bounds = np.linalg.norm(levels * step - offsets, axis=1).max(), lengths.max()
        squares, scratch = (
            np.pad(lengths**2, (0, -count % LANES), constant_values=2 * FAR),
            np.zeros(codes.shape[1] + 4 * len(codes)),
        )
        scales = np.concatenate([centre, step / (1 << 24), bounds, squares, scratch], dtype=np.float32)
        self._search = partial(screened_nearest, _aligned(exact), _aligned(codes), _aligned(scales, -len(scratch)))

    def nearest(self, point: ArrayLike) -> tuple[int, float, float]:
        """The nearest row (the first of equals), its squared distance, and the runner-up's."""
        try:
            if type(point) is np.ndarray and point.dtype is FLOAT and point.ndim == 1:  # converting takes a while
                return self._search(point)
            return self._search(as_floats(point, "the point", None))
        except ValueError:
            raise InputError(f"the point must be {self._width} finite numbers") from None


def _packed(levels: Floats) -> tuple[Codes, Doubles]:
    """A column of words for each row of levels from -126 to 126, and the levels that are read from them.

    A byte is read with those below it as its fraction, so each is rounded with that in view.
    """
    count, width = levels.shape
    wanted = np.pad(levels.astype(float), [(0, -count % LANES), (0, -width % GROUP)])
    words, read = np.zeros(wanted[:, ::4].shape, np.int32), np.empty_like(wanted)
    for byte in range(4):
        fraction = words / (1 << 8 * byte)
        read[:, byte::4] = (whole := np.round(wanted[:, byte::4] - fraction)) + fraction
        words |= (whole.astype(np.int32) & 0xFF) << 8 * byte
    return np.ascontiguousarray(words.T), read[:count, :width]


def _aligned(array: NDArray[Any], item: int = 0) -> NDArray[Any]:
    """A copy in which this item begins a line of the cache. Its items have four bytes."""
    room = np.empty(array.size + LANES, array.dtype)
    skip = -(room.ctypes.data // 4 + item % array.size) % LANES
    (copy := room[skip : skip + array.size].reshape(array.shape))[:] = array
    return copy
