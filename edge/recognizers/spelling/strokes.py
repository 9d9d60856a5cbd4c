"""Letters that a fingertip draws in the air, such as J and Z."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from edge.kernels.shapes import match_ending
from edge.recognizers.spelling.shapes import Seen
from edge.recordings.takes import clean_name

Finger = Literal["index", "middle", "ring", "pinky"]
Line = Annotated[tuple[tuple[float, float], ...], Meta(min_length=2, max_length=100)]
_KNUCKLES: dict[Finger, int] = {"index": 5, "middle": 9, "ring": 13, "pinky": 17}

LONGEST_S, DROPOUT_S, ENDED_S, CORNER_S = 6.0, 0.25, 0.1, 0.6
SETTLED_S = 0.28
LEAST_STEP, HEIGHT = 0.15, (0.7, 4.0)
"""In palms: the least movement that is not jitter, and how tall a stroke may be."""
TOLERANCE = 0.16
"""The mean distance from the model path at which a stroke is refused, with both drawn in a unit square."""
COMES_OUT, STAYS_OUT = 0.3, 0.08


class Stroke(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`finger`, with the other three curled, draws one of `paths` or its mirror image. Points are x and y, y down.

    A hold of one of the `begins_as` letters, just before, is the stroke's own first shape.
    """

    label: Annotated[str, Meta(min_length=1)]
    finger: Finger
    paths: Annotated[tuple[Line, ...], Meta(min_length=1)]
    begins_as: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.label != clean_name(self.label):
            raise ValueError(f"the label {self.label!r} has stray spaces or loose accents")


@dataclass(frozen=True)
class Drawn:
    """A stroke made from `start` to `end`."""

    label: str
    chance: float
    start: float
    end: float


class Pen:
    """Follows one finger while it alone is out, and matches its trail each time that it comes to rest."""

    def __init__(self, stroke: Stroke) -> None:
        self._label, self._knuckle = stroke.label, _KNUCKLES[stroke.finger]
        self._models = [np.array(path, float) for path in stroke.paths]
        self._trail: deque[tuple[float, float, float]] = deque(maxlen=128)
        self._raised = self._out_at = -math.inf
        self._palm = 1.0
        self._matched = True

    def follow(self, time: float, hand: Seen | None) -> Drawn | None:
        if hand and self._lead(hand) > (STAYS_OUT if time - self._out_at <= DROPOUT_S else COMES_OUT):
            if time - self._out_at > DROPOUT_S:
                self._trail.clear()
                self._raised = time
            tip = hand.measured[self._knuckle + 3, :2]
            self._out_at, self._palm = time, hand.palm
            if not self._trail or math.dist(tip, self._trail[-1][1:]) > LEAST_STEP * hand.palm:
                self._trail.append((time, tip[0], tip[1]))
                self._matched = False
        if self._matched or time - self._trail[-1][0] < self._rest_s():
            return None
        self._matched = True
        return self._match(time) if hand else None  # a hand on its way out of the picture draws nothing

    def lift(self, time: float) -> Drawn | None:
        """The frames are over, so the fingertip won't be seen to rest."""
        return None if self._matched else self._match(time)

    def is_drawing(self, time: float) -> bool:
        """Whether the fingertip is on its way, or has only just stopped."""
        return len(self._trail) > 2 and time - self._trail[-1][0] < CORNER_S and time - self._raised < 2 * LONGEST_S

    def _rest_s(self) -> float:
        """How long the fingertip must stay to have stopped: longer for a slower one."""
        last_steps_s = self._trail[-1][0] - self._trail[-3][0] if len(self._trail) > 2 else 0
        return min(max(last_steps_s, ENDED_S), SETTLED_S)

    def _lead(self, hand: Seen) -> float:
        """How much further this finger reaches from the wrist than any other, each measured by its own knuckle."""
        tips, knuckles = (np.linalg.norm(hand.measured[first::4] - hand.measured[0], axis=1) for first in (8, 5))
        reaches = (tips / (knuckles + 1e-9)).tolist()
        own = reaches.pop(self._knuckle // 4 - 1)
        return float(own - max(reaches))

    def _match(self, now: float) -> Drawn | None:
        trail = np.array([point for point in self._trail if now - point[0] < LONGEST_S]).reshape(-1, 3)
        matches = (match_ending(trail[:, 1:] / self._palm, model, *HEIGHT) for model in self._models)
        start, distance = min(matches, key=lambda match: match[1])
        if distance > TOLERANCE:
            return None
        self._trail = deque([self._trail[-1]], self._trail.maxlen)
        # The first point is as old as the hold before the stroke, so the second tells when the movement began.
        return Drawn(self._label, 1 - (distance / TOLERANCE) ** 2 / 2, trail[start + 1, 0], trail[-1, 0])
