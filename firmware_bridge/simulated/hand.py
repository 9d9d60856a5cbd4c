"""A simulated hand that forms the still letters of the American manual alphabet, as 21 landmarks.

Inside, it is a right hand with x towards the thumb, y towards the fingers and z out of the palm. The unit is the
distance from the wrist to the middle knuckle.
"""

from dataclasses import dataclass

import numpy as np

from firmware_bridge.arrays import Doubles

Finger = tuple[float, float, float, float]
"""Degrees: the bend of each joint from the knuckle on, and the lean towards the thumb."""
Point = tuple[float, float, float]

_KNUCKLES = np.array([(0.25, 0.97, 0), (0.03, 1, 0), (-0.17, 0.94, 0.01), (-0.35, 0.82, 0.04)])
_BONES = np.array([(0.41, 0.25, 0.21), (0.46, 0.29, 0.23), (0.42, 0.27, 0.22), (0.33, 0.21, 0.19)])
_THUMB_BASE, _THUMB_BONES = np.array([0.26, 0.14, 0.12]), np.array([0.38, 0.33, 0.27])


@dataclass(frozen=True)
class Pose:
    """The thumb's tip goes to `offset` from the middle of the `touch` landmarks. `turns` are the usual views."""

    fingers: tuple[Finger, Finger, Finger, Finger]
    touch: tuple[int, ...]
    offset: Point
    turns: tuple[Point, ...] = ((0, 10, 0), (0, 30, 5))
    """Degrees: towards the camera, about the forearm towards the body's middle, and sideways the same way."""


def _up(lean: float = 0) -> Finger:
    return 3, 3, 3, lean


_FIST: Finger = (72, 100, 45, 0)
_TUCKED: Finger = (65, 95, 35, 3)
_DRAPED: Finger = (50, 90, 30, 0)
_CLAW: Finger = (15, 105, 65, 0)
_CURVE: Finger = (22, 42, 28, 0)
_RING: Finger = (42, 60, 35, 0)
_SIDE_ON = ((0, 45, 5), (0, 75, 10), (0, 65, 25))
_POINTING_ACROSS = ((0, 165, 80), (0, 130, 65), (0, 150, 55))

POSES = {
    "A": Pose((_FIST, _FIST, _FIST, _FIST), (5, 6), (0.2, 0.14, 0)),
    "B": Pose((_up(-3), _up(), _up(3), _up(5)), (9, 13), (0, -0.22, 0.22)),
    "C": Pose((_CURVE, _CURVE, _CURVE, _CURVE), (8,), (0, -0.6, 0.05), _SIDE_ON),
    "D": Pose(
        (_up(3), (50, 62, 30, 0), (50, 62, 30, 3), (42, 60, 30, 6)), (12,), (0.04, -0.07, 0), ((0, 15, 0), (0, 60, 5))
    ),
    "E": Pose((_CLAW, _CLAW, _CLAW, _CLAW), (12, 16), (-0.03, -0.15, 0.03)),
    "F": Pose(((50, 60, 30, 0), _up(2), _up(-7), _up(-16)), (8,), (0.02, -0.06, 0)),
    "G": Pose(((35, 5, 3, 0), _FIST, _FIST, _FIST), (6,), (0.1, -0.12, 0.22), _POINTING_ACROSS),
    "H": Pose(((25, 5, 3, -3), (25, 5, 3, 2), _FIST, _FIST), (14,), (0.1, 0, 0.05), _POINTING_ACROSS),
    "I": Pose((_FIST, _FIST, _FIST, _up(-8)), (6, 7, 10, 11), (0, 0, 0.15)),
    "K": Pose((_up(7), (35, 8, 3, -6), _TUCKED, _TUCKED), (6, 9, 10), (0.03, -0.02, 0.12), ((0, 10, 0), (0, 50, 5))),
    "L": Pose((_up(4), _FIST, _FIST, _FIST), (5,), (0.85, -0.45, 0.12)),
    "M": Pose((_DRAPED, _DRAPED, _DRAPED, (85, 95, 40, 0)), (13, 14, 17, 18), (0, 0.03, 0.03)),
    "N": Pose((_DRAPED, _DRAPED, (85, 95, 40, 0), (85, 95, 40, 0)), (10, 13, 14), (-0.02, 0.08, 0)),
    "O": Pose((_RING, _RING, _RING, _RING), (8, 12), (0.03, -0.08, 0), _SIDE_ON),
    "P": Pose(
        ((10, 3, 3, 4), (70, 8, 3, 0), _FIST, _FIST),
        (10,),
        (0.14, 0.02, -0.05),
        ((0, 90, 95), (0, 85, 125), (0, 120, 105)),
    ),
    "Q": Pose(((55, 10, 5, 0), _FIST, _FIST, _FIST), (7,), (0.05, -0.42, 0.15), ((0, 90, 105), (0, 75, 125))),
    "R": Pose(((12, 5, 3, -16), (0, 8, 8, 15), _TUCKED, _TUCKED), (14, 15), (0.02, 0, 0.13)),
    "S": Pose((_FIST, _FIST, _FIST, _FIST), (10, 11), (0, 0, 0.15)),
    "T": Pose(((42, 92, 35, 5), _FIST, _FIST, _FIST), (6, 10), (0, 0.14, -0.05)),
    "U": Pose((_up(-3), _up(2), _TUCKED, _TUCKED), (14, 15), (0.02, 0, 0.13)),
    "V": Pose((_up(13), _up(-10), _TUCKED, _TUCKED), (14, 15), (0.02, 0, 0.13)),
    "W": Pose((_up(12), _up(), (10, 5, 3, -11), (60, 75, 30, 15)), (20,), (0.03, 0.02, 0.08)),
    "X": Pose(((12, 70, 55, 0), _FIST, _FIST, _FIST), (10, 11), (0.06, 0, 0.13), ((0, 15, 0), (0, 60, 8))),
    "Y": Pose((_FIST, _FIST, _FIST, _up(-24)), (5,), (0.75, -0.25, 0.1)),
    "one": Pose((_up(2), _FIST, _FIST, _FIST), (10, 11), (0.03, 0, 0.14)),
    "open": Pose((_up(10), _up(), _up(-9), _up(-20)), (5,), (0.7, -0.2, 0.1)),
    "flat": Pose((_up(-2), _up(), _up(2), _up(3)), (5,), (0.45, -0.05, 0.1)),
    "slack": Pose(((15, 15, 10, 5), (18, 20, 10, 0), (20, 22, 10, -4), (18, 20, 10, -9)), (5,), (0.35, 0, 0.3)),
}
"""The letters, and four shapes that are none."""


class SimulatedHand:
    """One person's hand, with their proportions. `sloppiness` scales how each letter varies."""

    def __init__(self, seed: int, sloppiness: float = 1.0) -> None:
        self._random, self._sloppiness = np.random.default_rng(seed), sloppiness
        self._knuckles = _KNUCKLES * (self._random.normal(1, 0.08), 1, 1)
        self._bones = _BONES * self._random.normal(1, 0.06) * self._random.normal(1, 0.04, (4, 3))
        self._thumb = _THUMB_BONES * self._random.normal(1, 0.05)

    def form(self, name: str, turn: Point | None = None) -> Doubles:
        """As a camera facing the signer sees it: x to the right, y down, z away, and the wrist at 0."""
        pose, random = POSES[name], self._random

        def slip(spread: float | Doubles, *shape: int) -> Doubles:
            return self._sloppiness * spread * random.standard_normal(shape)

        angles = np.array(pose.fingers) + slip(np.array([6, 6, 6, 0]), 4) + slip(np.array([3, 4, 4, 1.5]), 4, 4)
        bends, lean = np.radians(angles[:, :3].cumsum(axis=1)), np.radians(angles[:, 3:])
        steps = np.stack([np.cos(bends) * np.sin(lean), np.cos(bends) * np.cos(lean), np.sin(bends)], axis=-1)
        joints = np.concatenate([self._knuckles[:, None], steps * self._bones[:, :, None]], axis=1).cumsum(axis=1)
        points = np.concatenate([np.zeros((5, 3)), joints.reshape(-1, 3)])
        points[1:5] = self._reach(points[list(pose.touch)].mean(axis=0) + pose.offset + slip(0.035, 3))
        pitch, yaw, roll = np.radians((turn or pose.turns[random.integers(len(pose.turns))]) + slip(7, 3))
        return np.asarray(points @ _turn(1, 2, pitch) @ _turn(2, 0, yaw) @ _turn(1, 0, roll) * (1, -1, -1))

    def _reach(self, target: Doubles) -> Doubles:
        """The thumb's joints, bowed away from the palm so that its tip comes as near to the target as it can."""
        bends = np.linspace(0, 1.4, 60)[:, None] * [1, 0, -1]
        chains = (self._thumb * np.exp(1j * bends)).cumsum(axis=1)
        along = (target - _THUMB_BASE) / (distance := np.linalg.norm(target - _THUMB_BASE))
        chain = chains[abs(abs(chains[:, -1]) - distance).argmin()]
        chain = np.r_[0, chain * abs(chain[-1]) / chain[-1]]
        outward = np.array([1, 0, 0.5]) - along * (along @ [1, 0, 0.5])
        return np.asarray(
            _THUMB_BASE + np.outer(chain.real, along) + np.outer(chain.imag, outward / np.linalg.norm(outward))
        )


def _turn(source: int, towards: int, angle: float) -> Doubles:
    """The matrix, for rows of points, that turns one axis towards another."""
    matrix = np.eye(3)
    matrix[source, source] = matrix[towards, towards] = np.cos(angle)
    matrix[source, towards], matrix[towards, source] = np.sin(angle), -np.sin(angle)
    return matrix
