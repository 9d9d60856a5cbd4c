"""Following two hands from picture to picture, running each network only when it has something to say."""

import math
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from edge.vision.crops import Crop
from edge.vision.finders import Hand, palm_crops, read_hand
from edge.vision.motion import Glance
from edge.vision.networks import Networks
from edge.vision.pictures import Picture
from firmware_bridge.arrays import Doubles

PALM_CHANCE, PRESENT = 0.4, 0.5
SEARCH_S = (0.07, 0.115)
"""The least time between two runs of the detector on a moving scene, with no hand in sight and with one."""
SECOND_LOOK_S, IDLE_SEARCH_S, REFRESH_S = 0.4, 2.0, 1.0
"""In a still scene the detector runs once more, and then seldom. So does the landmark network."""
MOVED_CELLS = 3
SETTLED = 0.02
"""A reading that moved by less than this share of the hand's size may be kept while the pixels stay the same."""
SIDE_MEMORY_S, SIDE_SWITCH, LOST_S = 1.0, 0.2, 0.5


@dataclass
class _Track:
    hand: Hand
    read_at: float
    glance: Glance
    velocity: Doubles
    settled: bool
    rightness: float
    """The running mean of the network's opinion, over `watched_s`."""
    watched_s: float
    is_right: bool
    seen_at: float

    @property
    def centre(self) -> Doubles:
        return np.asarray(self.hand.points[:, :2].mean(axis=0))


class HandTracker:
    """Its results depend on the pictures and their times alone."""

    def __init__(self, networks: Networks, most_hands: int = 2) -> None:
        self._lite, self._most = False, most_hands
        self._networks = networks
        self._tracks: list[_Track] = []
        self._lost: list[_Track] = []
        self._searched: Glance | None = None
        self._searched_at = self._second_look_at = -math.inf
        self._zooms = cycle((0.75, 1.0, 1.5))

    def track(self, picture: Picture, lite: bool = False) -> dict[str, Hand]:
        """The signer's `right` and `left` hands, as far as they are seen. `lite` uses the smaller networks."""
        self._lite = lite
        glance, before = Glance.at(picture.pixels), self._tracks
        if self._searched and self._searched.cells.shape != glance.cells.shape:
            before, self._searched = [], None
        self._tracks = []
        for track in before:
            if self._follow(track, picture, glance) and self._is_new(track.hand):
                track.seen_at = picture.time
                self._tracks.append(track)
            else:
                self._lost = [track, *self._lost[:1]]
        if len(self._tracks) < len(before) or self._search_is_due(picture.time, glance):
            self._search(picture, glance, Crop.whole(picture.pixels))
            self._second_look_at = picture.time + SECOND_LOOK_S
        elif len(self._tracks) < self._most and picture.time >= self._second_look_at:
            self._search(picture, glance, self._other_framing(picture))
            self._second_look_at = picture.time + IDLE_SEARCH_S
        self._name_sides()
        return {"right" if track.is_right else "left": track.hand for track in self._tracks}

    def _follow(self, track: _Track, picture: Picture, glance: Glance) -> bool:
        """Bring a track up to date. False if its hand is gone."""
        elapsed, old = picture.time - track.read_at, track.hand
        may_keep = track.settled and elapsed < REFRESH_S
        if may_keep and not glance.changed_since(track.glance)[glance.around(old.points, 0.05 * old.size)].any():
            return True
        crop = Crop.around_hand(old.points)
        x, y = (0.5 * track.velocity * elapsed).clip(-0.3 * crop.side, 0.3 * crop.side)
        hand = read_hand(
            self._networks.landmarks(self._lite), picture.pixels, replace(crop, x=crop.x + x, y=crop.y + y)
        )
        if hand.presence < PRESENT:
            return False
        moves = hand.points[:, :2] - old.points[:, :2]
        track.hand, track.read_at, track.glance = hand, picture.time, glance
        track.velocity = moves.mean(axis=0) / max(elapsed, 1e-3)
        track.settled = bool(np.linalg.norm(moves, axis=1).mean() < SETTLED * hand.size)
        track.watched_s = min(track.watched_s + elapsed, SIDE_MEMORY_S)
        track.rightness += (hand.rightness - track.rightness) * min(elapsed / track.watched_s, 0.5)
        return True

    def _search_is_due(self, now: float, glance: Glance) -> bool:
        if len(self._tracks) == self._most:
            return False
        if not self._searched:
            return True
        if now - self._searched_at < SEARCH_S[len(self._tracks)]:
            return False
        changed = glance.changed_since(self._searched)
        for track in self._tracks:
            changed[glance.around(track.hand.points, 0.15 * track.hand.size)] = False
        return bool(changed.sum() >= MOVED_CELLS)

    def _other_framing(self, picture: Picture) -> Crop:
        """In a still scene the detector would only repeat its miss, so it looks closer, and then further off."""
        return Crop.whole(picture.pixels, next(self._zooms))

    def _search(self, picture: Picture, glance: Glance, framing: Crop) -> None:
        self._searched, self._searched_at, pixels = glance, picture.time, picture.pixels
        for crop in palm_crops(self._networks.palms(self._lite), pixels, framing, PALM_CHANCE):
            if len(self._tracks) < self._most and not any(_frames(crop, track.hand) for track in self._tracks):
                hand = read_hand(self._networks.landmarks(self._lite), pixels, crop)
                if hand.presence >= PRESENT and self._is_new(hand):
                    self._tracks.append(self._begin(hand, picture.time, glance))

    def _is_new(self, hand: Hand) -> bool:
        return not any(hand.overlaps(track.hand) for track in self._tracks)

    def _begin(self, hand: Hand, now: float, glance: Glance) -> _Track:
        """A hand found where one was just lost is that hand."""
        track = _Track(hand, now, glance, np.zeros(2), False, hand.rightness, 0.05, hand.rightness > 0.5, now)
        for lost in self._lost:
            if now - lost.seen_at < LOST_S and math.dist(lost.centre, track.centre) < hand.size:
                self._lost = [other for other in self._lost if other is not lost]
                return replace(track, rightness=lost.rightness, watched_s=lost.watched_s, is_right=lost.is_right)
        return track

    def _name_sides(self) -> None:
        """A hand keeps its side until the evidence is clearly against it, and two hands never share one."""
        if len(self._tracks) == 2:
            first, second = self._tracks
            # Facing the camera, a signer has their right hand on the picture's left.
            lead = first.rightness - second.rightness + 0.1 * np.sign(second.centre[0] - first.centre[0])
            if first.is_right == second.is_right or abs(lead) > 2 * SIDE_SWITCH:
                first.is_right, second.is_right = lead > 0, lead <= 0
        elif self._tracks and abs(self._tracks[0].rightness - 0.5) > SIDE_SWITCH:
            self._tracks[0].is_right = self._tracks[0].rightness > 0.5


def _frames(crop: Crop, hand: Hand) -> bool:
    """Whether the detector's crop is of this hand."""
    own = Crop.around_hand(hand.points)
    return math.hypot(crop.x - own.x, crop.y - own.y) < 0.2 * max(crop.side, own.side)
