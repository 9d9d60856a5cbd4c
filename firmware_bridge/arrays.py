"""Array types, the check that stands between a caller's arrays and compiled code, and statistics with gaps."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from firmware_bridge.errors import InputError

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def as_floats(array: ArrayLike, name: str, *shape: int | None) -> Floats:
    """`array` as contiguous float32 of this shape, where None stands for any size."""
    try:
        floats = np.ascontiguousarray(array, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers ({error})") from None
    if floats.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, floats.shape, strict=True)):
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise InputError(f"{name} must have shape ({wanted}), not {floats.shape}")
    return floats


def as_finite(array: ArrayLike, name: str, *shape: int | None) -> Floats:
    """The same, for an array that may be neither empty nor hold NaN or infinity."""
    floats = as_floats(array, name, *shape)
    if not floats.size or not np.isfinite(floats).all():
        raise InputError(f"{name} must hold numbers, all of them finite")
    return floats


def column_quantile(columns: Doubles, share: float) -> Doubles:
    """Of each column's measured values, and 0 if it has none. The share is under 1."""
    if not len(columns):
        return np.zeros(columns.shape[1])
    places = (share * np.isfinite(columns).sum(axis=0)).astype(int)
    return np.asarray(np.nan_to_num(np.sort(columns, axis=0)[places, np.arange(len(places))]))


def column_range(columns: Doubles) -> Doubles:
    """Of each column's measured values, and 0 if it has none."""
    return np.asarray(np.nan_to_num(np.fmax.reduce(columns) - np.fmin.reduce(columns)))
