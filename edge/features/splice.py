"""Synthetic streams of takes, for teaching the spotter where signs begin and end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.features.augment import Augmenter
from firmware_bridge.arrays import Floats

GLIDE_S = (0.15, 1.0)
PAUSE_S, PAUSE_SHARE = (0.2, 1.5), 0.2
DETOUR_SHARE = 0.4


@dataclass(frozen=True)
class Spliced:
    """Conformed values, and for each take its first frame, and the frames from arriving at it to leaving it."""

    values: Floats
    starts: list[int]
    stays: list[tuple[int, int]]


def splice(takes: Sequence[Floats], augmenter: Augmenter) -> Spliced:
    """The takes in order, with glides between them, some pauses at their ends, and some decoys on the way."""
    random, frames_in = augmenter.random, augmenter.descriptor.frames_in
    parts: list[Floats] = []
    starts, stays, length = [], [], 0

    def add(values: Floats) -> None:
        nonlocal length
        parts.append(values)
        length += len(values)

    def glide_to(values: Floats) -> None:
        if parts:
            add(augmenter.glide(parts[-1], values, frames_in(random.uniform(*GLIDE_S))))

    def maybe_pause(values: Floats, frame: int) -> None:
        if random.random() < PAUSE_SHARE:
            add(values[frame] + augmenter.noise(values, frames_in(random.uniform(*PAUSE_S))))

    for take in takes:
        if random.random() < DETOUR_SHARE:
            decoy = augmenter.decoy(takes)
            glide_to(decoy)
            add(decoy)
        glide_to(take)
        arrived = length
        maybe_pause(take, 0)
        starts.append(length)
        add(take)
        maybe_pause(take, -1)
        stays.append((arrived, length))
    return Spliced(np.concatenate(parts), starts, stays)
