"""The simple recurrent network, one step after another."""

import math

import numpy as np

from edge.kernels.jit import finite_kernel
from edge.kernels.search import project
from firmware_bridge.arrays import Floats

CEILING = 6.0
"""Of a rectified unit, which keeps an endless stream bounded."""


@finite_kernel
def affine(matrix: Floats, bias: Floats, rows: Floats) -> Floats:
    """matrix · row + bias for each row. Unlike BLAS, it gives a row the same bits however many come with it."""
    out = np.empty((len(rows), len(matrix)), np.float32)
    for t in range(len(rows)):
        out[t] = project(matrix, rows[t]) + bias
    return out


@finite_kernel
def recur(driven: Floats, feedback: Floats, rectified: bool, state: Floats) -> Floats:
    """The hidden units at each step, given what the inputs drive them with. The first feed back, through `state`."""
    out = driven.copy()
    for units in out:
        units[: len(state)] += project(feedback, state)
        for n in range(len(units)):
            units[n] = min(max(units[n], 0), CEILING) if rectified else 0.5 + 0.5 * math.tanh(units[n] / 2)
        state[:] = units[: len(state)]
    return out
