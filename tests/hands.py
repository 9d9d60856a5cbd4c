"""A simulated speller, as landmarks and as drawn pictures."""

import cv2
import numpy as np

from edge import Frames, Take
from edge.kernels.geometry import BONES
from edge.vision.view import HANDS
from firmware_bridge.simulated.hand import SimulatedHand

PALM = 0.16
"""In heights of the picture."""
WRIST = np.array([0.55, 0.72, 0])
RIGHT = HANDS[:63]
BELOW = np.array([0, 4.0, 0])
DISTINCT_WORD = "FLY"
"""The landmark network reads the drawings of these letters consistently. It reads a drawn O as O or S by turns."""


class Performance:
    """Poses in palms, joined by smooth moves. Each method returns the performance, to be chained."""

    def __init__(self, seed=0, form=None, hold_s=0.5, move_s=0.2):
        self.hand, self.hold_s, self.move_s = SimulatedHand(1000 + seed, sloppiness=0.5), hold_s, move_s
        self.form, self.random = form or self.hand.form, np.random.default_rng(seed)
        self.times, self.poses, self.offset = [0.0], [self.hand.form("slack") + BELOW], np.zeros(3)

    def to(self, pose, seconds):
        self.times.append(self.times[-1] + seconds)
        self.poses.append(pose)
        return self

    def wait(self, seconds):
        return self.to(self.poses[-1], seconds)

    def shift(self, right, down, seconds):
        return self.to(self.poses[-1] + (right, down, 0), seconds)

    def shape(self, name, hold_s=None):
        move_s = self.move_s + 0.3 * (self.poses[-1][0, 1] > 2)
        return self.to(self.form(name) + self.offset, move_s).wait(self.hold_s if hold_s is None else hold_s)

    def bounce(self):
        return self.shift(0, 0.6, self.move_s * 0.8).shift(0, -0.6, self.move_s * 0.8).wait(self.hold_s)

    def slide(self):
        self.offset = self.offset - (0.8, 0, 0)
        return self.shift(-0.8, 0, self.move_s * 1.3).wait(self.hold_s)

    def j(self):
        self.shape("I", self.hold_s / 2)
        for turn, down in (((30, 30, 0), 0.5), ((10, 100, 45), 0.8), ((0, 160, 70), 0.4)):
            self.to(self.hand.form("I", turn) + self.offset + (0, down, 0), self.move_s)
        return self.wait(self.hold_s / 2)

    def z(self):
        self.shape("one", self.hold_s / 2)
        for right, down in ((-1.2, 0), (1.2, 1.2), (-1.2, 0)):
            self.shift(right, down, 1.4 * self.move_s)
        return self.wait(self.hold_s / 2)

    def spell(self, letters):
        for before, letter in zip([None, *letters], letters, strict=False):
            if letter in ("J", "Z"):
                self.j() if letter == "J" else self.z()
            else:
                self.bounce() if letter == before else self.shape(letter)
        return self

    def lower(self, rest_s=0.8):
        self.offset = np.zeros(3)
        return self.to(self.hand.form("slack") + BELOW, 0.4).wait(rest_s)

    def landmarks(self, rate_hz=30, jitter=0.012):
        """[frame, joint, axis] in heights of the picture, with a tracker's jitter."""
        at = np.interp(np.arange(0, self.times[-1], 1 / rate_hz), self.times, np.arange(len(self.times)))
        before, share = at.astype(int), (1 - np.cos(np.pi * (at % 1)))[:, None, None] / 2
        poses = np.array([*self.poses, self.poses[-1]])
        points = poses[before] * (1 - share) + poses[before + 1] * share
        return WRIST + PALM * (points + self.random.normal(0, jitter, points.shape))

    def frames(self, rate_hz=30, left=False, jitter=0.012):
        points = self.landmarks(rate_hz, jitter)
        points[points[:, 0, 1] > 1.15] = np.nan
        if left:
            points[:, :, 0] = 1.3 - points[:, :, 0]
        return Frames.at_rate(points.reshape(-1, 63), rate_hz, HANDS[63:] if left else RIGHT)

    def pictures(self, rate_hz=15, **looks):
        return [draw(points, **looks) for points in self.landmarks(rate_hz, jitter=0)]


def perform_distinct_word():
    """Return a performance of DISTINCT_WORD whose holds are long enough for a busy machine to drop most frames."""
    return Performance(hold_s=1.2).wait(1).spell(DISTINCT_WORD).lower(0.2)


def still(name, seed=0, turn=None):
    return WRIST + PALM * SimulatedHand(seed, sloppiness=0.5).form(name, turn)


def still_takes(names, people, first=0):
    """`names` maps each label to the simulated shape that stands for it."""
    return [
        Take(Frames.at_rate(still(shape, seed).reshape(1, -1), None, RIGHT), label, f"person{seed}")
        for seed in range(first, first + people)
        for label, shape in names.items()
    ]


def draw(points, size=(480, 360), skin=(222, 168, 135), background=(70, 90, 110)):
    """An RGB picture of a hand made of shaded tubes, real enough for the networks."""
    picture = np.full((size[1], size[0], 3), background, np.uint8)
    if points is None:
        return picture
    points = points * size[1]
    palm = np.linalg.norm(points[9] - points[0])

    def tube(a, b, width, rim):
        ends = [tuple(int(16 * value) for value in end[:2]) for end in (a, b)]
        for share, shade in ((1, rim), (0.85, 0.82), (0.6, 0.93), (0.3, 1.02)):
            colour = [min(shade * value, 255) for value in skin]
            cv2.line(picture, *ends, colour, max(round(share * width * palm), 1), cv2.LINE_AA, 4)

    tube(points[0], points[0] + 1.2 * (points[0] - points[9]) + (0, 1.5 * palm, 0), 0.6, 0.7)
    for base, knuckle in ((1, 2), (1, 5), (0, 17), (0, 5), (0, 13), (0, 9)):
        tube(points[base], points[knuckle], 0.3, 0.8)
    cv2.fillConvexPoly(
        picture, cv2.convexHull(points[[0, 1, 5, 9, 13, 17], :2].astype(np.int32)), [0.95 * c for c in skin]
    )
    fingers = [bone for bone in BONES if bone[0] > 1]
    for a, b in sorted(fingers, key=lambda bone: -points[bone, 2].mean()):
        tube(points[a], points[b], 0.24 if b <= 4 else 0.2, 0.55)
    return cv2.GaussianBlur(picture, (0, 0), 0.02 * palm)


def write_video(path, pictures, rate_hz=15):
    path.parent.mkdir(parents=True, exist_ok=True)
    plain = path.with_name(f"writing{path.suffix}")  # OpenCV reads a % in the name as a pattern
    video = cv2.VideoWriter(str(plain), cv2.VideoWriter.fourcc(*"MJPG"), rate_hz, pictures[0].shape[1::-1])
    for picture in pictures:
        video.write(picture[:, :, ::-1].copy())
    video.release()
    return plain.rename(path)


def write_photo(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture[:, :, ::-1])
    return path
