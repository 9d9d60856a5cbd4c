"""One-against-one prediction of a support vector machine, with LIBSVM's layout and its way of breaking ties."""

import numpy as np

from edge.kernels.jit import finite_kernel, lean_kernel
from edge.kernels.search import all_finite, least, squared_distances
from firmware_bridge.arrays import Doubles, Floats, Indices

LINEAR, POLYNOMIAL, RBF = range(3)
DEGREE = 3


@lean_kernel
def _decay(x: float) -> float:
    """exp(-x) to ten places, as the 256th power of a series. Unlike math.exp, it vectorizes."""
    y = min(x, 64.0) / -256
    series = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y / 720)))))
    for _ in range(8):
        series *= series
    return series


@finite_kernel
def similarities(support: Floats, kind: int, gamma: float, sample: Floats) -> tuple[Doubles, float]:
    """The kernel of a sample with each column of `support`, and its squared distance from the nearest."""
    count = support.shape[1]
    squares, out = squared_distances(support, sample), np.zeros(count)
    for k in range(0 if kind == RBF else len(sample)):
        for n in range(count):
            out[n] += float(support[k, n]) * float(sample[k])
    for n in range(count if kind == RBF else 0):
        out[n] = _decay(gamma * squares[n])
    for n in range(count if kind == POLYNOMIAL else 0):
        out[n] = (gamma * out[n] + 1) ** DEGREE
    return out, float(squares[least(squares)])


@finite_kernel
def duels(similar: Doubles, weights: Floats, starts: Indices, biases: Floats) -> Doubles:
    """[i, j] is above zero if class i beats class j. Class i's support vectors are `starts[i]` to `starts[i + 1]`."""
    classes = len(starts) - 1
    out = np.zeros((classes, classes))
    for own in range(classes):
        part = similar[starts[own] : starts[own + 1]]
        for row in range(classes - 1):  # a class's rows are its opponents, in order
            total, weight = 0.0, weights[row, starts[own] : starts[own + 1]]
            for n in range(len(part)):
                total += weight[n] * part[n]
            other = row + (row >= own)
            out[min(own, other), max(own, other)] += total
    pair = 0
    for first in range(classes):
        for second in range(first + 1, classes):
            out[first, second] += biases[pair]
            out[second, first] = -out[first, second]
            pair += 1
    return out


@finite_kernel
def tally(results: Doubles) -> tuple[int, Doubles]:
    """The class with the most wins, and each class's worst result."""
    wins, margins = np.zeros(len(results), np.int64), np.full(len(results), 1e30)
    for first in range(len(results)):
        for second in range(first + 1, len(results)):
            wins[first if results[first, second] > 0 else second] += 1
            margins[first] = min(margins[first], results[first, second])
            margins[second] = min(margins[second], results[second, first])
    return int(wins.argmax()), margins


@finite_kernel
def classify(
    support: Floats, kind: int, gamma: float, weights: Floats, starts: Indices, biases: Floats, sample: Floats
) -> tuple[int, Doubles, float]:
    similar, nearest = similarities(support, kind, gamma, sample)
    winner, margins = tally(duels(similar, weights, starts, biases))
    return winner, margins, nearest


@finite_kernel
def winners(
    support: Floats, kind: int, gamma: float, weights: Floats, starts: Indices, biases: Floats, samples: Floats
) -> Indices:
    out = np.empty(len(samples), np.int64)
    for row in range(len(samples)):
        if not all_finite(samples[row]):
            raise ValueError("samples must be finite")
        out[row] = classify(support, kind, gamma, weights, starts, biases, samples[row])[0]
    return out
