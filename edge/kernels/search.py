"""Projection, and the search of the L·r table."""

from typing import Any

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from edge.kernels.jit import brief_kernel, finite_kernel, lean_kernel
from firmware_bridge.arrays import Floats, Indices

Codes = NDArray[np.int32]
Found = tuple[int, float, float]
"""The nearest row (the first of equals), its squared distance, and the runner-up's."""

FAR = 1e30
WORDS, GROUP = 2, 8
"""The words, of four dimensions each, that share each load and store of the scores."""
MOST_MEASURED = 48
ROUNDING = np.float32(2e-5)
EXPONENT = np.int32(0x7F800000)


@finite_kernel
def project(matrix: Floats, vector: Floats) -> Floats:
    """matrix · vector, without the call into BLAS that would cost more than the work."""
    rows, width = matrix.shape
    if len(vector) != width:
        raise ValueError("the vector's length must equal the matrix's width")
    out = np.empty(rows, np.float32)
    for row in range(0, rows, 4):  # four rows share each load of the vector
        i, j, k = min(row + 1, rows - 1), min(row + 2, rows - 1), min(row + 3, rows - 1)
        a = b = c = d = np.float32(0)
        for n in range(width):
            a += matrix[row, n] * vector[n]
            b += matrix[i, n] * vector[n]
            c += matrix[j, n] * vector[n]
            d += matrix[k, n] * vector[n]
        out[row], out[i], out[j], out[k] = a, b, c, d
    return out


@finite_kernel
def reduce(basis: Floats, offset: Floats, unit_length: bool, vector: Floats) -> Floats:
    """basis · vector - offset, scaled to length 1 if asked."""
    out = project(basis, vector)
    size = np.float32(1e-20)
    for n in range(len(out)):
        out[n] -= offset[n]
        size += out[n] ** 2
    if unit_length:
        for n in range(len(out)):
            out[n] /= np.sqrt(size)
    return out


@lean_kernel
def all_finite(values: Floats) -> bool:
    """Told by the bits, since a finite kernel may assume that it is so."""
    most = np.int32(0)
    for n in range(len(values)):
        most = max(most, np.int32(np.float32(values[n]).view(np.int32) & EXPONENT))
    return bool(most != EXPONENT)


@lean_kernel
def least(squares: Floats) -> int:
    """The first of the least. Floats above zero sort as their bits do, and a minimum of integers vectorizes."""
    lowest = np.int64(2**63 - 1)
    for n in range(len(squares)):
        lowest = min(lowest, np.int64(np.float32(squares[n]).view(np.int32)) << 32 | n)
    return int(lowest & 0xFFFFFFFF)


@lean_kernel
def _weigh(table: Floats, row: int, point: Floats, found: Found) -> Found:
    """With this row counted too."""
    distance = np.float32(0)
    for n in range(len(point)):
        distance += (table[row, n] - point[n]) ** 2
    best, first, second = found
    if distance < first or (distance == first and row < best):
        return row, float(distance), first
    return best, first, min(float(distance), second)


@brief_kernel
def nearest(table: Floats, point: Floats) -> Found:
    if len(table) == 0 or len(point) != table.shape[1] or not all_finite(point):
        raise ValueError("the table must have rows, each as long as the point, and that must be finite")
    found = 0, FAR, FAR
    for row in range(len(table)):
        found = _weigh(table, row, point, found)
    return found


@lean_kernel
def _screen(codes: Codes, scales: Floats, point: Floats, scores: Floats) -> None:
    """The squared distance to each row as it is coded, or a little less."""
    width, square = len(point), np.float32(0)
    steps, squares, pulls = scales[width:], scales[2 * width + 2 :], scores[codes.shape[1] :]
    for k in range(width):
        pulls[k] = 2 * steps[k] * (scales[k] - point[k])
        square += (scales[k] - point[k]) ** 2
    base = np.float32(square - ROUNDING * (steps[width + 1] + np.sqrt(square)) ** 2)
    for n in range(codes.shape[1]):
        scores[n] = squares[n] + base
    for group in range(len(codes) // WORDS):
        words, pull = codes[WORDS * group :], to_fixed_tuple(pulls[GROUP * group :], GROUP)
        for n in range(codes.shape[1]):
            total = np.float32(0)
            for k in range(WORDS):
                for j in range(4):
                    total += np.float32(np.int32(words[k, n] << 24 - 8 * j)) * pull[4 * k + j]
            scores[n] += total


@brief_kernel
def screened_nearest(table: Floats, codes: Codes, scales: Floats, point: Floats) -> Found:
    """What `nearest` gives. Dimension 4k + j of row n is about centre + step · (codes[k, n] << 24 - 8j), which a
    processor unpacks faster than separate bytes.

    `scales` holds the centre; the step; the most that any row is off by, and is from the centre; each coded row's
    squared distance from the centre; and scratch. They share an array since each argument takes time to pass.
    """
    if len(point) == table.shape[1] and all_finite(point):
        scores, found = scales[2 * len(point) + 2 + codes.shape[1] :], (0, FAR, FAR)
        _screen(codes, scales, point, scores)
        error, places = scales[2 * len(point)], 1
        while places < codes.shape[1]:
            places *= 2
        for _ in range(min(len(table), MOST_MEASURED)):
            # With its row in place of its last bits, a score gets no greater, and one minimum of integers finds both.
            key: Any = EXPONENT
            for n in range(codes.shape[1]):
                key = min(key, np.int32(np.float32(scores[n]).view(np.int32) & -places | n))
            if np.int32(key & -places).view(np.float32) > (np.sqrt(found[2]) + error) ** 2:
                return found
            row = key & (places - 1)
            if row >= len(table):  # only an overflow could put the padding first
                break
            found, scores[row] = _weigh(table, row, point, found), 2 * FAR
    return nearest(table, point)


@finite_kernel
def scaled_distance(vector: Floats, columns: Indices, mean: Floats, gain: Floats) -> float:
    """The mean square of (vector[columns] - mean) · gain."""
    total = np.float32(0)
    for n in range(len(columns)):
        total += ((vector[columns[n]] - mean[n]) * gain[n]) ** 2
    return float(total) / len(columns)


@finite_kernel
def squared_distances(columns: Floats, sample: Floats) -> Floats:
    """From a sample to each column."""
    if len(sample) != len(columns):
        raise ValueError("the sample must be as long as each column")
    out = np.zeros(columns.shape[1], np.float32)
    whole = len(sample) - len(sample) % 4
    for k in range(0, whole, 4):  # four rows share each load and store of the sums
        a, b, c, d = sample[k], sample[k + 1], sample[k + 2], sample[k + 3]
        for n in range(len(out)):
            near = (columns[k, n] - a) ** 2 + (columns[k + 1, n] - b) ** 2
            out[n] += near + (columns[k + 2, n] - c) ** 2 + (columns[k + 3, n] - d) ** 2
    for k in range(whole, len(sample)):
        for n in range(len(out)):
            out[n] += (columns[k, n] - sample[k]) ** 2
    return out
