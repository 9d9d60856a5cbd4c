"""Glove channels to numbers that can be averaged and compared."""

import math

import numpy as np

from edge.kernels.jit import hypotenuse, kernel, measured
from firmware_bridge.arrays import Doubles, Floats, Indices


@kernel
def describe_sensors(
    values: Floats,
    plain: Indices,
    angles: Indices,
    headings: Indices,
    quaternions: Indices,
    periods: Floats,
    out: Floats,
) -> None:
    """Fill the first columns of `out`, frame by frame.

    Plain channels are copied. An angle gives its sine and cosine, so that it can wrap. A heading does too, measured
    from its mean over the take, because it drifts. A quaternion (w, x, y, z) gives the direction of gravity.
    """
    count = len(values)
    for t in range(count):
        for k in range(len(plain)):
            out[t, k] = values[t, plain[k]]
    k = len(plain)
    for n in range(len(angles) + len(headings)):
        column = angles[n] if n < len(angles) else headings[n - len(angles)]
        to_radians = np.float32(2 * math.pi / periods[column])
        sines = cosines = np.float32(0)
        for t in range(count):
            out[t, k], out[t, k + 1] = np.sin(values[t, column] * to_radians), np.cos(values[t, column] * to_radians)
            if measured(out[t, k]):
                sines, cosines = sines + out[t, k], cosines + out[t, k + 1]
        if n >= len(angles):
            mean = math.atan2(sines, cosines)
            s, c = math.sin(mean), math.cos(mean)
            for t in range(count):
                out[t, k], out[t, k + 1] = out[t, k] * c - out[t, k + 1] * s, out[t, k + 1] * c + out[t, k] * s
        k += 2
    for q in quaternions:
        for t in range(count):
            w, x, y, z = values[t, q[0]], values[t, q[1]], values[t, q[2]], values[t, q[3]]
            size = w * w + x * x + y * y + z * z
            out[t, k] = 2 * (x * z - w * y) / size
            out[t, k + 1] = 2 * (w * x + y * z) / size
            out[t, k + 2] = (w * w - x * x - y * y + z * z) / size
        k += 3


@kernel
def _rotation(values: Floats, angles: Indices, periods: Floats) -> Doubles:
    """From the columns of roll, pitch and yaw, which turn about x, then y, then z."""
    roll, pitch, yaw = 2 * math.pi * values[angles].astype(np.float64) / periods[angles]
    a, b, c, d, e, f = math.cos(roll), math.sin(roll), math.cos(pitch), math.sin(pitch), math.cos(yaw), math.sin(yaw)
    return np.array(
        (
            (e * c, e * d * b - f * a, e * d * a + f * b),
            (f * c, f * d * b + e * a, f * d * a - e * b),
            (-d, c * b, c * a),
        )
    )


@kernel
def relative_to(values: Floats, reference: Indices, trackers: Indices, periods: Floats) -> Floats:
    """The values with each tracker's place and turn as the reference sees them.

    Each has the columns of x, y, z, roll, pitch and yaw, with -1 for either three if it lacks them.
    """
    out = values.copy()
    for t in range(len(values)):
        base = _rotation(values[t], reference[3:], periods) if reference[3] >= 0 else np.eye(3)
        for tracker in trackers:
            if reference[0] >= 0 and tracker[0] >= 0:
                offset = values[t][tracker[:3]] - values[t][reference[:3]]
                for axis in range(3):
                    out[t, tracker[axis]] = (base[:, axis] * offset).sum()
            if reference[3] >= 0 and tracker[3] >= 0:
                own, turn = _rotation(values[t], tracker[3:], periods), np.empty((3, 3))
                for i, j in np.ndindex(3, 3):
                    turn[i, j] = (base[:, i] * own[:, j]).sum()
                pitch = math.atan2(-turn[2, 0], hypotenuse(turn[0, 0], turn[1, 0]))
                angles = math.atan2(turn[2, 1], turn[2, 2]), pitch, math.atan2(turn[1, 0], turn[0, 0])
                for axis in range(3):
                    out[t, tracker[3 + axis]] = angles[axis] / (2 * math.pi) * periods[tracker[3 + axis]]
    return out
