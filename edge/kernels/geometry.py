"""Landmarks to positions, distances and hand shapes. Points are [joint, axis, frame], so loops vectorize."""

import math

import numpy as np

from edge.kernels.jit import hypotenuse, kernel, measured
from firmware_bridge.arrays import Floats, Indices

# The hand's 21 landmarks are numbered from the wrist, then four along each finger from the thumb.
BONES = np.array([(0 if joint % 4 == 1 else joint - 1, joint) for joint in range(1, 21)])
REACHES = np.array(
    [(0, tip) for tip in (4, 8, 12, 16, 20)]
    + [(4, other) for other in (5, 6, 8, 10, 12, 14, 16, 20)]
    + [(tip - 3, tip) for tip in (8, 12, 16, 20)]
    + [(tip, tip + 4) for tip in (8, 12, 16)]
)
HAND_WIDTH = 3 * len(BONES) + len(REACHES) + 3 + 1
PALM = 9
LEFT_LEAD = 2.0
TINY = np.float32(1e-12)


@kernel
def gather_points(values: Floats, columns: Indices) -> Floats:
    """Points from the columns of each joint's x, y and z. An axis that is absent (-1) is zero."""
    points = np.zeros((len(columns), 3, len(values)), np.float32)
    for joint in range(len(columns)):
        for axis in range(3):
            if columns[joint, axis] >= 0:
                for t in range(len(values)):
                    points[joint, axis, t] = values[t, columns[joint, axis]]
    return points


@kernel
def _mean_point(points: Floats, weights: Floats) -> Floats:
    """The weighted sum of the joints' means over the take."""
    mean = np.zeros(3, np.float32)
    for joint in range(len(weights)):
        if weights[joint] != 0:
            for axis in range(3):
                total, seen = 0.0, 0
                for value in points[joint, axis]:
                    if measured(value):
                        total, seen = total + value, seen + 1
                mean[axis] += weights[joint] * total / seen
    return mean


@kernel
def _normalize(vector: Floats) -> float:
    length = math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
    for axis in range(3):
        vector[axis] /= length
    return length


@kernel
def to_body_frame(points: Floats, body: Floats, centre: Floats, usual_height: float = 1.0) -> None:
    """In place: remove where the signer stands, their height and which way they face.

    The rows of `body` weigh the joints into an origin, an upward and a rightward vector. Where the skeleton has no
    such joints the row is zero. Then, or if the take never shows them, `centre` and `usual_height` stand in.
    """
    origin, up, right = _mean_point(points, body[0]), _mean_point(points, body[1]), _mean_point(points, body[2])
    height = _normalize(up)
    along = right[0] * up[0] + right[1] * up[1] + right[2] * up[2]
    for axis in range(3):
        right[axis] -= along * up[axis]
    turn = _normalize(right) > 0
    anchored = body[0].any() and measured(origin[0] + origin[1] + origin[2])
    scale = np.float32(1 / (height if height > 0 else usual_height))
    for joint in points:
        for axis in range(3):
            for t in range(joint.shape[1]):
                joint[axis, t] = (joint[axis, t] - (origin[axis] if anchored else centre[axis])) * scale
        for t in range(joint.shape[1] if turn else 0):
            x, y, z = joint[0, t], joint[1, t], joint[2, t]
            joint[0, t] = x * right[0] + y * right[1] + z * right[2]
            joint[1, t] = x * up[0] + y * up[1] + z * up[2]
            joint[2, t] = (
                x * (right[1] * up[2] - right[2] * up[1])
                + y * (right[2] * up[0] - right[0] * up[2])
                + z * (right[0] * up[1] - right[1] * up[0])
            )


@kernel
def to_body_frames(points: Floats, body: Floats, centre: Floats, usual_height: float) -> None:
    """The same, with each frame by itself."""
    if not body.any():
        to_body_frame(points, body, centre, usual_height)
        return
    for t in range(points.shape[2]):
        frame = points[:, :, t : t + 1].copy()
        to_body_frame(frame, body, centre, usual_height)
        points[:, :, t : t + 1] = frame


@kernel
def hand_activity(points: Floats, hand: Indices) -> float:
    """How far the palm travels, in palm lengths, and a little for each frame that it is seen in."""
    wrist, palm = points[hand[0]], points[hand[PALM]]
    seen, travel, size = 0, 0.0, 0.0
    for t in range(palm.shape[1]):
        length = hypotenuse(palm[0, t] - wrist[0, t], palm[1, t] - wrist[1, t])
        step = hypotenuse(palm[0, t] - palm[0, max(t - 1, 0)], palm[1, t] - palm[1, max(t - 1, 0)])
        if measured(length):
            seen, size = seen + 1, size + length
        if measured(step):
            travel += step
    return float((travel * seen / size if size > 0 else 0.0) + seen / palm.shape[1])


@kernel
def mirror(points: Floats, twins: Indices) -> Floats:
    """The same sign made with the other hand: each joint takes its twin's place, with x reversed."""
    out = np.empty_like(points)
    for joint in range(len(twins)):
        for axis in range(3):
            for t in range(points.shape[2]):
                out[joint, axis, t] = points[twins[joint], axis, t] * (-1 if axis == 0 else 1)
    return out


@kernel
def right_handed(points: Floats, hands: Indices, twins: Indices) -> Floats:
    """The points, mirrored if the second of two hands is much the more active."""
    left_leads = hand_activity(points, hands[1]) > LEFT_LEAD * hand_activity(points, hands[0])
    return mirror(points, twins) if left_leads else points


@kernel
def _distances(a: Floats, b: Floats, out: Floats) -> None:
    for t in range(len(out)):
        out[t] = np.sqrt((a[0, t] - b[0, t]) ** 2 + (a[1, t] - b[1, t]) ** 2 + (a[2, t] - b[2, t]) ** 2)


@kernel
def _describe_hand(points: Floats, hand: Indices, out: Floats) -> None:
    count = points.shape[2]
    length, size = np.empty(count, np.float32), np.zeros(count, np.float32)
    for n in range(len(BONES)):
        a, b = points[hand[BONES[n, 0]]], points[hand[BONES[n, 1]]]
        _distances(a, b, length)
        for t in range(count):
            size[t] += length[t]
        for axis in range(3):
            for t in range(count):
                out[3 * n + axis, t] = (b[axis, t] - a[axis, t]) / (length[t] + TINY)
    k = 3 * len(BONES)
    for n in range(len(REACHES)):
        _distances(points[hand[REACHES[n, 0]]], points[hand[REACHES[n, 1]]], length)
        for t in range(count):
            out[k + n, t] = length[t] / (size[t] + TINY)
    k += len(REACHES)
    u, v = out[12:15], out[48:51]  # the bones from the wrist to the index and little fingers
    for t in range(count):
        x = u[1, t] * v[2, t] - u[2, t] * v[1, t]
        y = u[2, t] * v[0, t] - u[0, t] * v[2, t]
        z = u[0, t] * v[1, t] - u[1, t] * v[0, t]
        area = np.sqrt(x * x + y * y + z * z) + TINY
        out[k, t], out[k + 1, t], out[k + 2, t] = x / area, y / area, z / area
        out[k + 3, t] = measured(size[t])


@kernel
def describe_points(
    points: Floats, placed: Indices, offsets: Indices, pairs: Indices, hands: Indices, out: Floats
) -> None:
    """Fill the last columns of `out`, frame by frame.

    They are: the position of each `placed` joint; the vector between each pair in `offsets`; the distance between each
    of `pairs`; and for each hand its bones' directions, its reaches, its palm's normal and whether it was seen.
    """
    count = points.shape[2]
    width = 3 * len(placed) + 3 * len(offsets) + len(pairs) + HAND_WIDTH * len(hands)
    tracks = np.empty((width, count), np.float32)
    k = 0
    for joint in placed:
        for axis in range(3):
            for t in range(count):
                tracks[k + axis, t] = points[joint, axis, t]
        k += 3
    for pair in offsets:
        for axis in range(3):
            for t in range(count):
                tracks[k + axis, t] = points[pair[0], axis, t] - points[pair[1], axis, t]
        k += 3
    for pair in pairs:
        _distances(points[pair[0]], points[pair[1]], tracks[k])
        k += 1
    for hand in hands:
        _describe_hand(points, hand, tracks[k : k + HAND_WIDTH])
        k += HAND_WIDTH
    for t in range(count):
        row = out[t, out.shape[1] - width :]
        for k in range(width):
            row[k] = tracks[k, t]
