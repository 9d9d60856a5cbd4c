"""Telling, before any model exists, which frames of a take are rest. A flat start would share them out among signs."""

from collections.abc import Hashable, Sequence

import numpy as np

from edge.features.descriptor import Descriptor
from edge.features.extractor import SPEED_LAG_S
from edge.kernels.timeline import active_span, speeds
from firmware_bridge.arrays import Flags, Floats

LULL_S = 0.6
NOISE_MARGIN, STILL_SHARE = 1.5, 0.1
NEAR_REST, AT_REST = 0.6, 0.35
"""Distances from a wearing's usual end, in those of its signing. Near it a still frame is rest, and at it any is."""


def still_frames(descriptor: Descriptor, rows: Floats) -> Flags:
    """The ends that hold next to none of the motion, and each lull in which nothing moves by more than noise."""
    half = descriptor.frames_in(LULL_S / 2)
    moved, noise = speeds(rows, half), NOISE_MARGIN * np.quantile(speeds(rows, 1), 0.25)
    calm = moved < noise + STILL_SHARE * np.quantile(moved, 0.98)
    if calm.mean() > 0.95:  # one held shape
        return np.zeros(len(rows), bool)
    # A movement that comes back within the lull looks calm for an instant, so the calm must last.
    still = _within(~_within(~calm, half // 2), half + half // 2)
    start, stop = active_span(speeds(rows, descriptor.frames_in(SPEED_LAG_S)) * ~still, 0)
    still[:start] = still[stop:] = True
    return still


def find_rests(descriptor: Descriptor, takes: Sequence[Floats], wearings: Sequence[Hashable]) -> list[Flags]:
    """For each take's frames, whether they are rest."""
    rests: dict[int, Flags] = {}
    for wearing in set(wearings):
        own = [number for number, each in enumerate(wearings) if each == wearing]
        rests |= zip(own, _rests_of_one(descriptor, [descriptor.describe(takes[n]) for n in own]), strict=True)
    return [rests[number] for number in range(len(takes))]


def _rests_of_one(descriptor: Descriptor, takes: Sequence[Floats]) -> list[Flags]:
    """A stillness may also be a sign's hold, but holds differ from take to take, and rest does not."""
    stills = [still_frames(descriptor, rows) for rows in takes]
    signing = np.concatenate([rows[~still][::4] for rows, still in zip(takes, stills, strict=True)])
    rests = [np.zeros(len(rows), bool) for rows in takes]
    for end in (0, -1) if len(signing) else ():
        pose = np.median([rows[end] for rows in takes], axis=0)
        reach = np.median(np.linalg.norm(signing - pose, axis=1)) + 1e-9
        away = [np.linalg.norm(rows - pose, axis=1) / reach for rows in takes]
        is_habit = (
            np.mean([still[end] and each[end] < NEAR_REST for still, each in zip(stills, away, strict=True)]) > 0.5
        )
        for rest, still, each in zip(rests, stills, away, strict=True):
            rest |= (still & (each < NEAR_REST)) | (is_habit & (each < AT_REST))
    blink = descriptor.frames_in(SPEED_LAG_S)  # a hand that drops out for a moment looks like rest too
    return [_within(~_within(~rest, blink), blink) for rest in rests]


def brief_rests(descriptor: Descriptor, resting: Flags) -> Flags:
    """The frames to keep: those that are no rest, or near one that is none."""
    return _within(~resting, descriptor.frames_in(LULL_S))


def _within(flags: Flags, reach: int) -> Flags:
    """Whether a true flag lies at most `reach` places away."""
    return np.convolve(flags, np.ones(2 * reach + 1))[reach : reach + len(flags)] > 0
