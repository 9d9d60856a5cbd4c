"""Where the signer's face is. Hands' positions mean something only in relation to it."""

import math

import numpy as np

from edge.vision.crops import Crop
from edge.vision.finders import detect
from edge.vision.networks import Networks
from edge.vision.pictures import Picture
from firmware_bridge.arrays import Doubles

FACE_CHANCE = 0.6
LOOK_S, REMEMBER_S = 1.0, 10.0
"""A head moves little, and hands often hide it."""
NOSE = 2


class FaceTracker:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._looked_at = self._seen_at = -math.inf
        self._face = np.full(4, np.nan)

    def locate(self, picture: Picture) -> Doubles:
        """The pixels of the nose, and of a point half the face's height below it. NaN if no face was seen of late."""
        if picture.time - self._looked_at >= LOOK_S:
            self._looked_at = picture.time
            self._look(picture)
        return self._face if picture.time - self._seen_at < REMEMBER_S else np.full(4, np.nan)

    def _look(self, picture: Picture) -> None:
        height, width = picture.pixels.shape[:2]
        close_up = Crop(width / 2, 0.35 * height, 0.7 * min(height, width))  # for a signer further off
        for crop in (Crop.whole(picture.pixels), close_up):
            if faces := detect(self._networks.faces(), picture.pixels, crop, FACE_CHANCE):
                nearest = max(faces, key=lambda face: face.size)
                x, y = nearest.points[NOSE]
                self._face, self._seen_at = np.array([x, y, x, y + nearest.size / 2]), picture.time
                return
