"""Histograms of oriented gradients."""

import math

import numpy as np

from edge.kernels.jit import finite_kernel
from firmware_bridge.arrays import Floats, Pixels

CELL, BINS = 8, 9


@finite_kernel
def oriented_gradients(picture: Pixels) -> Floats:
    """Dalal and Triggs's HOG: 9 unsigned directions in cells of 8 pixels, normalized in blocks of 2 by 2 cells."""
    rows, columns = picture.shape[0] // CELL, picture.shape[1] // CELL
    cells = np.zeros((rows, columns, BINS), np.float32)
    for y in range(1, rows * CELL - 1):
        for x in range(1, columns * CELL - 1):
            right = np.float32(picture[y, x + 1]) - np.float32(picture[y, x - 1])
            down = np.float32(picture[y + 1, x]) - np.float32(picture[y - 1, x])
            place = BINS * (1 + math.atan2(down, right) / math.pi)
            share, size = place - int(place), math.hypot(right, down)
            cells[y // CELL, x // CELL, int(place) % BINS] += (1 - share) * size
            cells[y // CELL, x // CELL, (int(place) + 1) % BINS] += share * size
    blocks = np.empty((rows - 1, columns - 1, 4 * BINS), np.float32)
    for y in range(rows - 1):
        for x in range(columns - 1):
            block = cells[y : y + 2, x : x + 2].flatten()
            block = np.minimum(block / np.float32(math.sqrt((block**2).sum()) + 1e-3), np.float32(0.2))
            blocks[y, x] = block / (math.sqrt((block**2).sum()) + 1e-3)
    return blocks.ravel()
