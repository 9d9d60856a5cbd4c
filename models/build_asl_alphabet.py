"""Rebuild asl-alphabet.handsay: python models/build_asl_alphabet.py DATA

DATA holds the four openly licensed sets that asl-alphabet.md credits. Nothing else is read.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import edge
from edge.kernels.shapes import facing, palm_length
from edge.recognizers.spelling.classifier import NO_LETTER
from edge.vision.crops import Crop
from edge.vision.finders import read_hand
from edge.vision.networks import Networks
from edge.vision.photo_hands import find_hands
from edge.vision.pictures import read_photo
from edge.vision.view import HANDS
from edge.workflows.hand_networks import open_networks
from firmware_bridge.arrays import Doubles
from firmware_bridge.simulated.hand import POSES, SimulatedHand

Example = tuple[str, str, Doubles]
"""A label, the set that it comes from, and a hand's landmarks."""

HERE = Path(__file__).parent
DIGITS = {"0": "O", "2": "V", "6": "W", "9": "F"} | dict.fromkeys("3578", NO_LETTER)
SIMULATED_PEOPLE, SLOPPINESS = 70, 1.5


def lee(folder: Path, networks: Networks) -> Iterator[Example]:
    """Each photo, unstretched, as a photo is read and as the live tracker might read it."""
    random = np.random.default_rng(0)
    for path in sorted(folder.glob("*/*")):
        picture = np.asarray(cv2.resize(read_photo(path), (256, 341)), np.uint8)
        for hand in find_hands(networks, picture)[:1]:
            yield path.parent.name, "lee", hand.points
            crop = Crop.around_hand(hand.points)
            blurred = np.asarray(cv2.GaussianBlur(picture, (0, 0), random.uniform(0.1, 1.5)), np.uint8)
            loose = replace(crop, side=crop.side * random.uniform(0.9, 1.25), angle=random.normal(crop.angle, 0.15))
            yield (
                path.parent.name,
                "lee",
                read_hand(networks.landmarks(lite=random.random() < 0.3), blurred, loose).points,
            )


def ankara(folder: Path, networks: Networks) -> Iterator[Example]:
    """Digits that are letters too, and digits that are like none."""
    for digit, label in DIGITS.items():
        for path in sorted((folder / digit).iterdir())[::6]:
            yield from ((label, "ankara", hand.points) for hand in find_hands(networks, read_photo(path))[:1])


def graudt(path: Path) -> Iterator[Example]:
    """Neighbouring takes are nearly the same. They are fractions of a 16:9 picture."""
    for take in edge.read(path)[::3]:
        yield take.label, "graudt", take.frames.values.reshape(-1, 3).astype(float) * (16 / 9, 1, 16 / 9)


def signn(path: Path, others: list[Example]) -> Iterator[Example]:
    """They have no depth, so it is regressed from the other sets'. Those unlike any of their letter are left out."""
    from sklearn.kernel_ridge import KernelRidge

    def flat(hands: Doubles) -> tuple[Doubles, Doubles]:
        level = hands * (1, 1, 0)
        scaled = np.array([(a - a[0]) * (facing(b), 1, 1) / palm_length(b) for a, b in zip(hands, level, strict=True)])
        return scaled[:, :, :2].reshape(len(hands), -1), scaled[:, :, 2]

    takes = edge.read(path)
    plans, depths = flat(np.array([points for _, _, points in others]))
    own, _ = flat(np.array([np.pad(take.frames.values.reshape(-1, 2), ((0, 0), (0, 1))) for take in takes], float))
    guessed = KernelRidge(alpha=0.05, kernel="rbf", gamma=0.05).fit(plans, depths).predict(own)
    for take, plan, depth in zip(takes, own, guessed, strict=True):
        if take.label in {others[n][0] for n in np.linalg.norm(plans - plan, axis=1).argsort()[:30]}:
            yield take.label, "signn", np.c_[plan.reshape(-1, 2), depth]


def simulated() -> Iterator[Example]:
    """Textbook letters, the end of a J, and hands that spell nothing: open, hanging, or turned away."""
    random = np.random.default_rng(0)
    for person in range(SIMULATED_PEOPLE):
        hand = SimulatedHand(person, SLOPPINESS)
        yield from ((name, "simulated", hand.form(name)) for name in POSES if len(name) == 1)
        yield "J", "simulated", hand.form("I", (0, random.uniform(120, 180), random.uniform(50, 90)))
        if person % 4 == 0:
            yield "D", "simulated", hand.form("one")
        for name in ("open", "slack", "flat"):
            yield NO_LETTER, "simulated", hand.form(name, (0, random.uniform(-20, 20), random.uniform(-20, 20)))
            yield NO_LETTER, "simulated", hand.form(name, (0, random.uniform(120, 220), random.uniform(0, 180)))
        for name in random.choice(list("ABCFSWY"), 4):
            yield NO_LETTER, "simulated", hand.form(name, (0, random.uniform(130, 210), random.uniform(0, 180)))
            yield NO_LETTER, "simulated", hand.form(name, (0, random.uniform(-20, 110), random.uniform(95, 200)))


def is_shape(label: str, points: Doubles) -> bool:
    """Z is only drawn. J is too, but where it ends, with the little finger turned aside, it is like no other letter."""
    right, down, _ = points[20] - points[17]
    return label != "Z" and (label != "J" or (-down < 0.6 * abs(right) and abs(right) > 0.45 * palm_length(points)))


def main(data: Path) -> None:
    networks = open_networks(print)
    examples = [*lee(data / "letters-lee", networks), *ankara(data / "digits-ankara", networks)]
    examples += graudt(data / "letters-graudt.npz")
    examples = [each for each in [*examples, *simulated()] if is_shape(each[0], each[2])]
    examples += list(signn(data / "letters-signn.npz", examples))
    channels = HANDS[: len(HANDS) // 2]
    takes = [
        edge.Take(edge.Frames.at_rate(points.reshape(1, -1), None, channels), label, source)
        for label, source, points in examples
    ]
    edge.save(edge.train(takes, str(HERE / "asl-alphabet.toml"), "spelling"), HERE / "asl-alphabet.handsay")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
