"""Pictures to frames. Cameras, videos and photos all come through here."""

from collections.abc import Iterable

import cv2
import numpy as np

from edge.kernels.gradients import oriented_gradients
from edge.vision.crops import Crop
from edge.vision.face import FaceTracker
from edge.vision.finders import Hand
from edge.vision.motion import Glance
from edge.vision.networks import Networks
from edge.vision.photo_hands import find_hands
from edge.vision.pictures import Picture
from edge.vision.silhouette import measure_outline, segmenter
from edge.vision.tracker import HandTracker
from edge.vision.view import FACE, HANDS, HOG_WIDTH, SIDES, View
from firmware_bridge.arrays import Doubles, Floats, Pixels
from firmware_bridge.frames import Frames, concatenated

HOG_SIDE = 32


class Sight:
    """Follows one unbroken run of pictures. A view with hands needs the networks, and no other takes them."""

    def __init__(self, view: View, networks: Networks | None, most_hands: int = 2) -> None:
        self._view, self._networks, self._channels = view, networks, view.channels
        self._tracker = HandTracker(networks, most_hands) if networks else None
        self._face = FaceTracker(networks) if networks else None
        self._segment = segmenter(view.segmentation) if view.segmentation else None

    def frame(self, picture: Picture, lite: bool = False) -> Frames:
        """The next picture of the run. With no hand in it, every value is NaN."""
        hands = self._tracker.track(picture, lite) if self._tracker else {}
        return Frames(np.array([picture.time]), self._values(picture, hands)[None], self._channels)

    def warm_up(self) -> None:
        """Load every network and kernel, so that no picture waits for one."""
        pixels = np.pad(np.full((16, 16, 3), 200, np.uint8), [(8, 8), (8, 8), (0, 0)])
        if self._networks:
            networks, glance = self._networks, Glance.at(pixels)
            glance.changed_since(glance)
            for network in (networks.palms(), networks.landmarks(), networks.faces()):
                network(np.zeros((network.size, network.size, 3), np.uint8))
        if self._view.hog:
            oriented_gradients(pixels[:, :, 0].copy())
        if self._segment:
            measure_outline(pixels, segmenter("plain"))

    def photo(self, pixels: Pixels) -> Frames:
        found = find_hands(self._networks, pixels) if self._networks else []
        found.sort(key=lambda hand: -hand.rightness)
        sides = SIDES if found and (len(found) == 2 or found[0].rightness > 0.5) else SIDES[1:]
        return Frames.at_rate(
            [self._values(Picture(0, pixels), dict(zip(sides, found, strict=False)))], None, self._channels
        )

    def video(self, pictures: Iterable[Picture]) -> Frames:
        return concatenated(list(map(self.frame, pictures)))

    def _values(self, picture: Picture, hands: dict[str, Hand]) -> Floats:
        parts: list[Doubles | Floats] = []
        pixels, height = picture.pixels, len(picture.pixels)
        if self._face:
            absent = np.full(len(HANDS) // 2, np.nan)
            parts += [hands[side].points.ravel() / height if side in hands else absent for side in SIDES]
            parts.append(self._face.locate(picture) / height if hands else np.full(len(FACE), np.nan))
        if self._view.hog:
            parts += [_hog(pixels, hands[side]) if side in hands else np.full(HOG_WIDTH, np.nan) for side in SIDES]
        if self._segment:
            parts.append(measure_outline(pixels, self._segment))
        return np.concatenate(parts, dtype=np.float32)


def _hog(pixels: Pixels, hand: Hand) -> Floats:
    """Of an upright square around the hand, since which way it points is part of its shape."""
    x, y = (hand.points[:, :2].min(axis=0) + hand.points[:, :2].max(axis=0)) / 2
    patch = Crop(x, y, 1.3 * hand.size).cut(pixels, 4 * HOG_SIDE, cv2.BORDER_REPLICATE)
    grey = cv2.resize(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), (HOG_SIDE, HOG_SIDE), interpolation=cv2.INTER_AREA)
    return oriented_gradients(np.asarray(grey, np.uint8))
