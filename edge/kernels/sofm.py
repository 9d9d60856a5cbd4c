"""The self-organizing feature map. Units are columns, so that one pass over a sample measures them all."""

import math

import numpy as np

from edge.kernels.jit import finite_kernel
from edge.kernels.search import least, squared_distances
from firmware_bridge.arrays import Floats, Indices

FIRST_RATE, LAST_RATE, LAST_RADIUS = 0.4, 0.02, 0.4


@finite_kernel
def best_unit(units: Floats, sample: Floats) -> int:
    return least(squared_distances(units, sample))


@finite_kernel
def nearest_units(units: Floats, samples: Floats, count: int) -> tuple[Indices, Floats]:
    """For each sample, its `count` nearest units in order, and their squared distances."""
    nearest, distances = np.empty((len(samples), count), np.int64), np.empty((len(samples), count), np.float32)
    for t in range(len(samples)):
        squares = squared_distances(units, samples[t])
        for k in range(count):
            unit = least(squares)
            nearest[t, k], distances[t, k], squares[unit] = unit, squares[unit], 3e38
    return nearest, distances


@finite_kernel
def organize(units: Floats, side: int, samples: Floats) -> None:
    """Kohonen's rule, in place, on a square of units: each sample pulls its best unit and, less, that one's neighbours.

    The rate and the radius shrink geometrically, the radius from a third of the side.
    """
    pull, rows, columns = np.empty(side * side, np.float32), np.empty(side, np.float32), np.empty(side, np.float32)
    for t in range(len(samples)):
        progress, sample = t / len(samples), samples[t]
        rate = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** progress
        radius = side / 3 * (3 * LAST_RADIUS / side) ** progress
        row, column = divmod(best_unit(units, sample), side)
        for n in range(side):
            rows[n] = rate * math.exp(-min((n - row) ** 2 / (2 * radius**2), 30))
            columns[n] = math.exp(-min((n - column) ** 2 / (2 * radius**2), 30))
        for y in range(side):
            for x in range(side):
                pull[y * side + x] = rows[y] * columns[x]
        for k in range(len(sample)):
            for n in range(len(pull)):
                units[k, n] += pull[n] * (sample[k] - units[k, n])


@finite_kernel
def mixture_scores(nearest: Indices, shares: Floats, weights: Floats) -> Floats:
    """[sample, state]: the logarithm of the sum over a sample's nearest units of its share times the state's weight."""
    out = np.zeros((len(nearest), weights.shape[1]), np.float32)
    for t in range(len(nearest)):
        for k in range(nearest.shape[1]):
            weight = weights[nearest[t, k]]
            for state in range(len(weight)):
                out[t, state] += shares[t, k] * weight[state]
        for state in range(out.shape[1]):
            out[t, state] = np.log(out[t, state])
    return out
