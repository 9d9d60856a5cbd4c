"""One hand's 21 landmarks to its shape, and a fingertip's path against a drawn one."""

import math

import numpy as np

from edge.kernels.geometry import BONES
from edge.kernels.jit import finite_kernel
from firmware_bridge.arrays import Doubles, Floats

JOINTS = 21
DISTANCES = JOINTS * (JOINTS - 1) // 2
SHAPE_WIDTH = DISTANCES + 3 * len(BONES)
PALMS_OF_BONE = 8.0
"""All of a hand's bones, end to end, in lengths of its palm."""
CLOSE, SHORT = 0.25, 0.1
"""In palms: below these, a distance or a bone's length is mostly noise."""
PATH_POINTS, NARROWEST = 20, 0.35


@finite_kernel
def _distance(a: Doubles, b: Doubles) -> float:
    total = 0.0
    for axis in range(len(a)):
        total += (a[axis] - b[axis]) ** 2
    return math.sqrt(total)


@finite_kernel
def palm_length(points: Doubles) -> float:
    """Judged from every bone, so that it holds however the hand is turned."""
    total = 1e-9
    for bone in BONES:
        total += _distance(points[bone[0]], points[bone[1]])
    return total / PALMS_OF_BONE


@finite_kernel
def facing(points: Doubles) -> float:
    """1 if the thumb's side and the fingers lean to the picture's right, as a right hand's letters do, else -1."""
    lean = (points[4, 0] + points[8, 0] + points[12, 0]) / 3 - points[0, 0]
    return 1.0 if points[5, 0] - points[17, 0] + lean / 2 >= 0 else -1.0


@finite_kernel
def hand_shape(points: Doubles) -> Floats:
    """The logarithms of all distances between joints, then each bone's direction. Either hand gives the same."""
    out, palm, flip, k = np.empty(SHAPE_WIDTH, np.float32), palm_length(points), facing(points), 0
    for first in range(JOINTS):
        for second in range(first + 1, JOINTS):
            out[k] = math.log(CLOSE + _distance(points[first], points[second]) / palm)
            k += 1
    for bone in BONES:
        length = _distance(points[bone[0]], points[bone[1]]) + SHORT * palm
        for axis in range(3):
            out[k + axis] = (points[bone[1], axis] - points[bone[0], axis]) / length * (flip if axis == 0 else 1)
        k += 3
    return out


@finite_kernel
def even_path(path: Doubles) -> Doubles:
    """Stretched to fill a unit square, unless it is very narrow, and resampled evenly along its length."""
    low, high = np.array([path[:, 0].min(), path[:, 1].min()]), np.array([path[:, 0].max(), path[:, 1].max()])
    square = (path - (low + high) / 2) / np.maximum(high - low, NARROWEST * (high - low).max() + 1e-9)
    along, out = np.zeros(len(path)), np.empty((PATH_POINTS, 2))
    for n in range(1, len(path)):
        along[n] = along[n - 1] + _distance(square[n], square[n - 1]) + 1e-9
    before = 0
    for n in range(PATH_POINTS):
        wanted = along[-1] * n / (PATH_POINTS - 1)
        while before < len(path) - 2 and along[before + 1] < wanted:
            before += 1
        share = (wanted - along[before]) / (along[before + 1] - along[before])
        for axis in range(2):
            out[n, axis] = square[before, axis] + share * (square[before + 1, axis] - square[before, axis])
    return out


@finite_kernel
def match_ending(path: Doubles, drawn: Doubles, least: float, most: float) -> tuple[int, float]:
    """Where the ending of `path` that is most like `drawn`, or its mirror image, starts; and their mean distance.

    Only endings whose height is between `least` and `most` count. If there is none, the start is -1.
    """
    model, best, nearest = even_path(drawn), -1, 1e30
    for start in range(len(path) - 2):
        if least <= path[start:, 1].max() - path[start:, 1].min() <= most:
            even = even_path(path[start:])
            for flip in (1, -1):
                total = 0.0
                for n in range(PATH_POINTS):
                    total += math.hypot(flip * even[n, 0] - model[n, 0], even[n, 1] - model[n, 1])
                if total / PATH_POINTS < nearest:
                    best, nearest = start, total / PATH_POINTS
    return best, nearest
