"""What the networks' outputs mean: palms, faces and a hand's landmarks."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from edge.vision.crops import Crop
from edge.vision.networks import Session
from firmware_bridge.arrays import Doubles, Pixels

DEPTH_GAIN = 2.5
"""The landmark network's depths are 0.4 of the scale of its other axes."""
SAME_THING = 0.3
"""Boxes whose intersection over union is above this show one thing."""
MOST_FOUND = 4


@dataclass(frozen=True)
class Detection:
    """A square box and its key points, in the picture's pixels."""

    centre: Doubles
    size: float
    points: Doubles


@dataclass(frozen=True)
class Hand:
    """21 landmarks as x, y and depth in pixels, the chance that they show a hand, and that it is a right hand."""

    points: Doubles
    presence: float
    rightness: float

    @property
    def size(self) -> float:
        return float(np.ptp(self.points[:, :2], axis=0).max())

    def overlaps(self, other: Hand) -> bool:
        """Whether these are two readings of one hand. Two hands that touch still differ joint by joint."""
        apart = np.linalg.norm(self.points[:, :2] - other.points[:, :2], axis=1).mean()
        return bool(apart < 0.3 * max(self.size, other.size))


def detect(network: Session, picture: Pixels, crop: Crop, least_chance: float) -> list[Detection]:
    """What a palm or face detector finds, the surest first. Boxes that overlap are averaged."""
    boxes, logits = network(crop.cut(picture, network.size, cv2.BORDER_CONSTANT))
    found = np.flatnonzero(logits[:, 0] > math.log(least_chance / (1 - least_chance)))
    chances = 1 / (1 + np.exp(-logits[found, 0]))
    rows = boxes[found].reshape(len(found), boxes.shape[1] // 2, 2)
    sizes, points = abs(rows[:, 1]).max(axis=1), rows + _anchors(network.size)[found, None]
    low, high = points[:, 0] - sizes[:, None] / 2, points[:, 0] + sizes[:, None] / 2
    detections: list[Detection] = []
    while chances.any() and len(detections) < MOST_FOUND:
        best = chances.argmax()
        shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(axis=1)
        weights = chances * (shared >= SAME_THING * (sizes**2 + sizes[best] ** 2 - shared))
        chances = chances - weights
        mean = crop.to_picture(np.average(points, 0, weights), network.size)
        size = float(np.average(sizes, 0, weights)) * crop.side / network.size
        detections.append(Detection(mean[0], size, mean[2:]))
    return detections


def palm_crops(network: Session, picture: Pixels, crop: Crop, least_chance: float) -> list[Crop]:
    palms = detect(network, picture, crop, least_chance)
    return [Crop.around_palm(palm.centre, palm.size, palm.points[0], palm.points[2]) for palm in palms]


def read_hand(network: Session, picture: Pixels, crop: Crop) -> Hand:
    landmarks, presence, handedness, _ = network(crop.cut(picture, network.size, cv2.BORDER_REPLICATE))
    points = landmarks.reshape(-1, 3).astype(float)
    points[:, :2] = crop.to_picture(points[:, :2], network.size)
    points[:, 2] *= DEPTH_GAIN * crop.side / network.size
    return Hand(points, presence.item(), 1 - handedness.item() if crop.mirrored else handedness.item())


@cache
def _anchors(size: int) -> Doubles:
    """The centre of each of a detector's boxes: two in every cell of 8 pixels, then six in every cell of 16."""
    grids = []
    for stride, boxes in ((8, 2), (16, 6)):
        centres = np.arange(stride / 2, size, stride)
        grids.append(np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(boxes, axis=0))
    return np.concatenate(grids)
