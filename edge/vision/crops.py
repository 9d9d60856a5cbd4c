"""Turned squares of a picture, which is how the networks look at it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from firmware_bridge.arrays import Doubles, Pixels

PALM_POINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
"""The landmarks that frame a hand. The fingertips are left out, so that the crop doesn't jump as they move."""


@dataclass(frozen=True)
class Crop:
    """In pixels, with a picture's corner at 0, 0. `angle` turns clockwise, in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0
    mirrored: bool = False

    @classmethod
    def whole(cls, picture: Pixels, zoom_out: float = 1.0, angle: float = 0.0) -> Crop:
        height, width = picture.shape[:2]
        return cls(width / 2, height / 2, zoom_out * max(height, width), angle)

    @classmethod
    def around_palm(cls, centre: Doubles, size: float, wrist: Doubles, knuckle: Doubles) -> Crop:
        """Where MediaPipe's landmark network expects the hand, given a detected palm."""
        angle, upward = _upright(knuckle - wrist)
        x, y = centre + 0.5 * size * upward
        return cls(x, y, 2.6 * size, angle)

    @classmethod
    def around_hand(cls, points: Doubles) -> Crop:
        """The same, given the hand's landmarks."""
        flat = points[:, :2]
        angle, upward = _upright((flat[5] + 2 * flat[9] + flat[13]) / 4 - flat[0])
        axes = np.array([[-upward[1], upward[0]], upward])
        turned = flat[PALM_POINTS] @ axes.T
        low, high = turned.min(axis=0), turned.max(axis=0)
        x, y = (low + high) / 2 @ axes + 0.1 * (high - low)[1] * upward
        return cls(x, y, 2 * max(*(high - low), 1.0), angle)

    def to_picture(self, points: Doubles, size: int) -> Doubles:
        """Points in a cut of this size, as points in the picture."""
        placed: Doubles = (points - size / 2) @ self._steps(size).T + (self.x, self.y)
        return placed

    def cut(self, picture: Pixels, size: int, border: int) -> Pixels:
        first = self.to_picture(np.full(2, 0.5), size) - 0.5  # OpenCV counts from the middle of a pixel
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = np.column_stack([self._steps(size), first])
        return np.asarray(cv2.warpAffine(picture, matrix, (size, size), flags=flags, borderMode=border), np.uint8)

    def _steps(self, size: int) -> Doubles:
        cos, sin = (self.side / size * part(self.angle) for part in (math.cos, math.sin))
        return np.array([[-cos, -sin], [-sin, cos]] if self.mirrored else [[cos, -sin], [sin, cos]])


def _upright(direction: Doubles) -> tuple[float, Doubles]:
    """The angle at which a crop has this direction pointing up, and the direction at unit length."""
    angle = math.atan2(direction[0], -direction[1])
    return angle, np.array([math.sin(angle), -math.cos(angle)])
