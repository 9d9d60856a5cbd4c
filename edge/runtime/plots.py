"""Frames, made small enough to draw on a phone."""

from collections.abc import Sequence

import numpy as np

from edge.features.skeleton import HAND_JOINTS
from edge.kernels.geometry import BONES
from edge.runtime.messages import Plot
from edge.vision.view import HANDS, SIDES
from firmware_bridge.frames import Frames, concatenated

MOST_POINTS, MOST_TRACES, SHOWN_S = 100, 32, 4.0
EACH_HAND = [[name for name in HANDS if name.startswith(side)] for side in SIDES]
TRACED = [f"{side}.{joint}.{axis}" for side in SIDES for joint in ("wrist", "thumb_tip", "index_tip") for axis in "xy"]


def plot_of(frames: Frames, moment: int = -1) -> Plot:
    """Of tracked hands, a few joints' traces, and the bones in the frame at `moment`."""
    column = {name: number for number, name in enumerate(frames.channels)}
    hands = [[column[name] for name in hand] for hand in EACH_HAND if all(name in column for name in hand)]
    ends = frames.values[moment][np.array(hands, int)].reshape(-1, len(HAND_JOINTS), 3)[:, BONES, :2].reshape(-1, 4)
    bones = ends[np.isfinite(ends).all(axis=1)].astype(float).round(3).tolist()
    names = [name for name in TRACED if name in column] if hands else frames.channels[:MOST_TRACES]
    rows = frames.values[:: 1 + (len(frames) - 1) // MOST_POINTS].astype(float).round(3)
    return Plot({name: rows[:, column[name]].tolist() for name in names}, bones)


def plot_of_latest(batches: Sequence[Frames]) -> Plot:
    """The last few seconds, back to any break."""
    count = 0
    for batch in reversed(batches):
        if batch.channels != batches[-1].channels or (count and batch.times[-1] > batches[-count].times[0]):
            break
        count += 1
        if batches[-1].times[-1] - batch.times[0] >= SHOWN_S:
            break
    return plot_of(concatenated(batches[-count:])) if count else Plot({}, [])
