"""The hands in one photo. With no next frame to wait for, it pays to look several times."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edge.vision.crops import Crop
from edge.vision.finders import Hand, palm_crops, read_hand
from edge.vision.networks import Networks, Session
from firmware_bridge.arrays import Pixels

PALM_CHANCE, PRESENT, SURELY_PRESENT = 0.4, 0.7, 0.95


def find_hands(networks: Networks, picture: Pixels) -> list[Hand]:
    """Up to two, the larger first."""
    network = networks.landmarks(exact=True)
    hands: list[Hand] = []
    for crops, least in _places_to_look(networks, picture):
        glimpses = [read_hand(network, picture, crop) for crop in crops]
        for glimpse in sorted(glimpses, key=lambda hand: -hand.presence):
            if glimpse.presence > 0.3 and not any(map(glimpse.overlaps, hands)):
                hand = _refined(network, picture, glimpse)
                if hand.presence > least and not any(map(hand.overlaps, hands)):
                    hands.append(hand)
        if hands:
            break
    return sorted(hands[:2], key=lambda hand: -hand.size)


def _places_to_look(networks: Networks, picture: Pixels) -> Iterator[tuple[list[Crop], float]]:
    """Crops, and how sure of a hand in them to be. The detector misses a hand that fills the photo."""
    for zoom_out in (1.0, 1.8):
        yield palm_crops(networks.palms(), picture, Crop.whole(picture, zoom_out), PALM_CHANCE), PRESENT
    yield [Crop.whole(picture, 1.2, turn * math.pi / 2) for turn in range(4)], SURELY_PRESENT


def _refined(network: Session, picture: Pixels, hand: Hand) -> Hand:
    """Framed by its own landmarks, then read both as it is and in a mirror, whose errors partly cancel."""
    crop = Crop.around_hand(read_hand(network, picture, Crop.around_hand(hand.points)).points)
    pair = [read_hand(network, picture, replace(crop, mirrored=mirrored)) for mirrored in (False, True)]
    presence, rightness = np.mean([(each.presence, each.rightness) for each in pair], axis=0).tolist()
    return Hand(
        np.average([each.points for each in pair], 0, [each.presence + 1e-6 for each in pair]), presence, rightness
    )
