"""Which hand might be spelling, and whether it is held as spelling is: still, alone and clear of the face."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from edge.recognizers.spelling.shapes import Seen
from firmware_bridge.arrays import Doubles

SPAN_S, STALE_S = 0.1, 0.45
"""Speeds are measured over this long, so that jitter counts the same at any frame rate."""
MOVING, FINGERS_MOVING = 1.7, 3.0
"""In palms a second."""
BESIDE, RAISED, BUSY_S = 2.2, 1.5, 0.5
"""The other hand takes part if it is this many palms near, or moved of late no more than this far below."""
ON_FACE, BY_FACE, WAIST, NEARER = 0.8, 1.3, 7.0, 1.8
"""In half heights of the face: distances from the nose, and the palm of a hand that is well in front of the face."""


@dataclass(frozen=True)
class Raised:
    """A hand that is not `free` is resting or signing. `poise` falls from 1 as it wavers or nears the face."""

    hand: Seen
    free: bool
    still: bool
    poise: float


class Posture:
    def __init__(self) -> None:
        self._recent: dict[str, deque[tuple[float, Seen]]] = defaultdict(lambda: deque(maxlen=64))
        self._moved_at: dict[str, float] = defaultdict(lambda: -math.inf)

    def step(self, time: float, hands: list[Seen], face: Doubles) -> Raised | None:
        """The higher hand."""
        if not hands:
            return None
        unrest = {hand.side: self._unrest(time, hand) for hand in hands}
        self._moved_at |= {side: time for side, level in unrest.items() if level > 1}
        hand, *others = sorted(hands, key=lambda each: each.place[1])
        free, poise = (
            not any(self._joins_in(time, other, hand) for other in others),
            1 / (1 + (2 * unrest[hand.side]) ** 2),
        )
        nose, half_face = face[:2], face[3] - face[1]
        if hand.palm < NEARER * half_face:  # false if there is no face
            free &= math.dist(hand.place, nose) > ON_FACE * half_face and hand.place[1] < nose[1] + WAIST * half_face
            poise /= 1 + 2 * (np.linalg.norm(hand.measured[:, :2] - nose, axis=1).min() < BY_FACE * half_face)
        return Raised(hand, free, unrest[hand.side] <= 1, poise)

    def _unrest(self, time: float, hand: Seen) -> float:
        """Above 1, the hand or its fingers are moving."""
        recent = self._recent[hand.side]
        recent.append((time, hand))
        while len(recent) > 2 and time - recent[1][0] >= SPAN_S - 1e-3:
            recent.popleft()
        then, before = recent[0]
        if not SPAN_S - 1e-3 <= time - then <= STALE_S:  # it has only just come into sight
            return 2.0
        shift, fingers = hand.place - before.place, 0.0
        if hand.measured.ndim == 2:
            tips = (hand.measured - before.measured)[4::4, :2] - shift
            fingers = float(np.linalg.norm(tips)) / math.sqrt(len(tips))
        return max(math.hypot(*shift) / MOVING, fingers / FINGERS_MOVING) / ((time - then) * hand.palm)

    def _joins_in(self, time: float, other: Seen, hand: Seen) -> bool:
        if not 0.6 < other.palm / hand.palm < 1.7:  # someone else's, further off
            return False
        busy = other.place[1] - hand.place[1] < RAISED * hand.palm and time - self._moved_at[other.side] < BUSY_S
        return busy or math.dist(other.place, hand.place) < BESIDE * hand.palm
