"""Coarse pictures, and where two of them differ."""

import numpy as np

from edge.kernels.jit import finite_kernel
from firmware_bridge.arrays import Flags, Pixels

SAMPLES = 4
"""Along each side of a cell. Their mean has a quarter of a sensor's noise."""
LEAST_CHANGE, MOST_NOISE = 7, 12


@finite_kernel
def cell_means(picture: Pixels, rows: int, columns: int) -> Pixels:
    """The mean colour of evenly spaced pixels in each cell of a grid."""
    height, width, _ = picture.shape
    starts = (3 * ((2 * np.arange(SAMPLES * columns) + 1) * width // (2 * SAMPLES * columns))).astype(np.uint32)
    lines, out = picture.reshape(height, 3 * width), np.empty((rows, columns, 3), np.uint8)
    summed = np.empty(3 * width, np.uint16)
    for row in range(rows):
        summed.fill(0)
        for y in range(SAMPLES * row, SAMPLES * (row + 1)):
            line = lines[(2 * y + 1) * height // (2 * SAMPLES * rows)]
            for x in range(len(line)):
                summed[x] += line[x]
        for column in range(columns):
            for colour in range(3):
                total = 0
                for x in range(SAMPLES):
                    total += summed[starts[SAMPLES * column + x] + np.uint32(colour)]
                out[row, column, colour] = total // SAMPLES**2
    return out


@finite_kernel
def changed_cells(now: Pixels, before: Pixels) -> Flags:
    """Where any colour differs by more than noise, which is judged from the quietest quarter of the cells."""
    if now.shape != before.shape:
        raise ValueError("the two grids must have one shape")
    change, counts = np.zeros(now.shape[:2], np.int16), np.zeros(256, np.int64)
    for row in range(now.shape[0]):
        for column in range(now.shape[1]):
            most = 0
            for colour in range(3):
                most = max(most, abs(int(np.int16(now[row, column, colour]) - before[row, column, colour])))
            change[row, column] = most
            counts[most] += 1
    quiet = int(np.searchsorted(counts.cumsum(), change.size / 4))
    changed: Flags = change > LEAST_CHANGE + min(3 * quiet, MOST_NOISE)
    return changed
