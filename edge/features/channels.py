"""What each channel means, inferred from its name and its range."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast, get_args

import numpy as np

from firmware_bridge.arrays import Floats
from firmware_bridge.columns import words
from firmware_bridge.errors import InputError
from firmware_bridge.frames import channel_key, listed

Kind = Literal[
    "flex",
    "position",
    "angle",
    "heading",
    "quaternion",
    "inertial",
    "landmark",
    "appearance",
    "reference",
    "other",
    "ignored",
]
Side = Literal["left", "right", ""]

_LANDMARK = re.compile(r"(\w+)\.(\w+)\.([xyz])")
_SIDES: dict[str, Side] = {"left": "left", "l": "left", "lh": "left", "right": "right", "r": "right", "rh": "right"}
_REFERENCES = ("ref", "reference", "back", "chest", "torso", "trunk")
_AXES = ("x", "y", "z", "roll", "pitch", "yaw")
_KINDS: list[tuple[Kind, str]] = [
    # A compass and the world's horizontal axes depend on which way the wearer faces. The rest say nothing of the hand.
    (
        "ignored",
        r"(mag|magnet|magnetometer|m) ?[xyz]|.*(temp|temperature|battery|vbat|rssi)( \w+)?|.*(world [xy]|[xy] world)",
    ),
    (
        "inertial",
        r"(.* )?(acc|accel|acceleration|accelerometer|gyr|gyro|gyroscope|gravity) ?[xyz]?( .*)?|[ag] ?[xyz]|.* rate",
    ),
    ("appearance", r"hog \d+"),
    ("quaternion", r"(.* )?(q|quat|quaternion) ?[wxyz0-3]"),
    ("heading", r"(.* )?(yaw|heading|azimuth)( .*)?"),
    ("angle", r"(.* )?(roll|pitch)( .*)?"),
    ("flex", r"(.* )?(flex|bend|curl|finger|thumb|index|middle|ring|little|pinky|pinkie)( .*)?|f \d+"),
    ("position", r"(pos|position)? ?[xyz]"),
]


@dataclass(frozen=True)
class Channel:
    """`period` is the full turn of an angle in its own unit, and 0 for anything that doesn't wrap."""

    name: str
    kind: Kind
    side: Side = ""
    period: float = 0.0

    @property
    def is_sensor(self) -> bool:
        """Whether it is in use, and is not measured by a camera."""
        return self.kind not in ("landmark", "appearance", "ignored")


def infer_channels(names: Sequence[str], values: Floats, overrides: Mapping[str, str]) -> tuple[Channel, ...]:
    """The meaning of each column of `values`. An override is a kind, with a period for an angle: `angle:360`."""
    stated = {channel_key(name): meaning for name, meaning in overrides.items()}
    if unknown := [name for name in overrides if channel_key(name) not in map(channel_key, names)]:
        raise InputError(f"there is no channel {listed(unknown)} to give a meaning to; there are {listed(names)}")
    measured = [column[np.isfinite(column)] for column in values.T]
    channels = [_from_name(name) for name in names]
    tracked = {channel.side for channel in channels if channel.kind == "position"}
    referenced = _referenced(names)
    for number, (channel, seen) in enumerate(zip(channels, measured, strict=True)):
        if channel.kind == "heading" and channel.side in tracked:
            channel = replace(channel, kind="angle")  # a position tracker's yaw is fixed to the room, and doesn't drift
        if channel.kind not in ("landmark", "quaternion", "appearance") and (len(seen) == 0 or np.ptp(seen) == 0):
            channel = replace(channel, kind="ignored")
        channel = replace(channel, kind=referenced.get(number, channel.kind))
        if meaning := stated.get(channel_key(channel.name)):
            channel = _override(channel, meaning)
        if _wraps(channel) and not channel.period:
            period = _period(seen)
            channel = replace(channel, period=period) if period else replace(channel, kind="other")
        channels[number] = channel
    return tuple(channels)


def tracker_columns(names: Sequence[str]) -> dict[str, list[int]]:
    """For each side, and for a `reference`, the columns of x, y, z, roll, pitch and yaw; -1 unless it has all three."""
    trackers: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        *owner, axis = [word for word in words(name) if word not in ("pos", "position", "tracker")] or [""]
        key = "reference" if " ".join(owner) in _REFERENCES else _SIDES.get(" ".join(owner), " ".join(owner))
        if axis in _AXES and key in ("reference", "left", "right", "hand", ""):
            trackers.setdefault(key, [-1] * 6)[_AXES.index(axis)] = column
    return {
        key: [n if min(three) >= 0 else -1 for three in (six[:3], six[3:]) for n in three]
        for key, six in trackers.items()
    }


def _referenced(names: Sequence[str]) -> dict[int, Kind]:
    """The kinds of the columns that a reference tracker and a hand's tracker both have."""
    trackers, kinds = tracker_columns(names), dict[int, Kind]()
    for own, *others in zip(trackers.pop("reference", ()), *trackers.values(), strict=False):
        if own >= 0 and max(others, default=-1) >= 0:
            kind: Kind = "angle" if words(names[own])[-1] in _AXES[3:] else "position"
            kinds |= {column: kind for column in others if column >= 0} | {own: "reference"}
    return kinds


def _wraps(channel: Channel) -> bool:
    return channel.kind in ("angle", "heading") or (
        channel.kind == "reference" and words(channel.name)[-1] in _AXES[3:]
    )


def landmark_parts(name: str) -> tuple[str, str, str] | None:
    """`right.wrist.x` is the group right, the joint wrist and the axis x."""
    match = _LANDMARK.fullmatch(name.casefold())
    return (match[1], match[2], match[3]) if match else None


def named_kind(name: str) -> Kind:
    """What the name alone says."""
    return _from_name(name).kind


def is_gyroscope(name: str) -> bool:
    """Return whether the inertial channel `name` measures a rate of rotation, and not an acceleration."""
    return any(re.fullmatch(r"gyr\w*|g[xyz]?|roll|pitch|yaw|heading|azimuth", word) for word in words(name))


def _from_name(name: str) -> Channel:
    parts = words(name)
    side: Side = next((_SIDES[word] for word in parts if word in _SIDES), "")
    phrase = " ".join(word for word in parts if word not in _SIDES)
    kind: Kind = next((kind for kind, pattern in _KINDS if re.fullmatch(pattern, phrase)), "other")
    is_sensor = kind in ("inertial", "quaternion", "ignored")
    return Channel(name, "landmark" if landmark_parts(name) and not is_sensor else kind, side)


def _period(angles: Floats) -> float:
    """Turns, radians or degrees: the smallest that holds these angles. 0 if none does."""
    if len(angles) == 0:
        return 0.0
    reach = np.percentile(abs(angles), 99.9)
    if reach <= 1.001 and np.mean((angles < 0) & (angles > -1)) < 0.01:  # some trackers send -1 for "lost"
        return 1.0
    return next((period for period in (2 * math.pi, 360.0) if reach <= 1.001 * period), 0.0)


def _override(channel: Channel, meaning: str) -> Channel:
    kind, _, period = meaning.strip().lower().partition(":")
    if kind not in get_args(Kind) or not re.fullmatch(r"(\d+\.?\d*)?", period):
        kinds = ", ".join(get_args(Kind))
        raise InputError(f"{channel.name} can't mean {meaning!r}; choose from {kinds}, with a period as in angle:360")
    if kind == "landmark" and not landmark_parts(channel.name):
        raise InputError(f"{channel.name} can't be a landmark; those are named side.joint.axis")
    channel = replace(channel, kind=cast(Kind, kind))
    return replace(channel, period=float(period or 0) if _wraps(channel) else 0.0)
