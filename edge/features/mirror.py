"""What the channels would read if the other hand had made the sign."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from edge.features.channels import Channel, is_gyroscope
from edge.features.remap import Remap
from firmware_bridge.columns import words

Across = Literal["x", "y"]
"""The axis of an IMU that runs across the knuckles. Its z stands on the back of the hand."""

_SIDE = re.compile(r"left|right|(?<![a-z])[lr](?=[a-z]|\b|_)")
_OTHER = {"left": "right", "right": "left", "l": "r", "r": "l"}
_TURNS_ABOUT = {"roll": "x", "pitch": "y", "yaw": "z", "heading": "z", "azimuth": "z"}
_QUATERNION_PARTS = {"0": "w", "1": "x", "2": "y", "3": "z"}


def mirror_of(channels: Sequence[Channel], middle: float = 0.0, across: Across = "y") -> Remap:
    """The sides swap. Landmarks are reflected about x = `middle`, and trackers about x = 0."""
    names = [channel.name.casefold() for channel in channels]
    flipped = np.array([_flips(channel, across) for channel in channels])
    is_landmark = np.array([channel.kind == "landmark" for channel in channels])
    twins = np.array([_twin(name, names) for name in names])
    return Remap(twins, np.where(flipped, -1, 1), 2 * middle * (flipped & is_landmark))


def _twin(name: str, names: list[str]) -> int:
    """`r` may be a side or the start of `ring`, so each place that could be a side is tried."""
    swapped = (name[: side.start()] + _OTHER[side[0]] + name[side.end() :] for side in _SIDE.finditer(name))
    return names.index(next((twin for twin in swapped if twin in names), name))


def _flips(channel: Channel, across: Across) -> bool:
    """A reflection turns a vector's part along its axis round, and a rotation's other two parts."""
    parts = words(channel.name)
    turn = next((_TURNS_ABOUT[word] for word in parts if word in _TURNS_ABOUT), "")
    axis = next((word[-1] for word in reversed(parts) if word[-1] in "wxyz" and word not in ("body", "raw")), "")
    match channel.kind:
        case "landmark" | "position":
            return axis == "x"
        case "angle" | "heading" | "reference":
            return turn != across if turn else axis == "x"
        case "quaternion":
            return (axis or _QUATERNION_PARTS.get("".join(parts)[-1:], "w")) not in ("w", across)
        case "inertial" if is_gyroscope(channel.name):
            return (turn or axis or across) != across
        case "inertial":
            return axis == across
    return False
