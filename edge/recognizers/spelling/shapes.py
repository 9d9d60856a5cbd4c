"""Frames to the hands in them, and a hand to the features of its shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from edge.features.channels import Channel, landmark_parts
from edge.features.reduction import Reduction
from edge.features.skeleton import HAND_JOINTS
from edge.features.stored import Stored, require
from edge.kernels.shapes import SHAPE_WIDTH, hand_shape, palm_length
from edge.vision.view import FACE, GREY_HU, OUTLINE, SIDES, SILHOUETTE_HU, View
from firmware_bridge.arrays import Doubles, Floats
from firmware_bridge.errors import ChannelError
from firmware_bridge.frames import Frames, listed, match_channels

ShapeKind = Literal["landmarks", "silhouette", "grey", "moments"]
_INVARIANTS = {"silhouette": SILHOUETTE_HU, "grey": GREY_HU, "moments": SILHOUETTE_HU + GREY_HU}
_ROOTS = 1 / np.array([1, 2, 2, 2, 4, 3, 4])
"""Each invariant is a polynomial of the moments. These roots bring them all back to the scale of one moment."""
_PALM = [0, 5, 9, 13, 17]
_GROUPS = (*SIDES, "hand")
_LANDMARKS = tuple(f"{group}.{joint}.{axis}" for group in _GROUPS for joint in HAND_JOINTS for axis in "xyz")


@dataclass(frozen=True)
class Seen:
    """A hand in one frame. `measured` is its landmarks, [joint, axis], or its moment invariants."""

    side: str
    place: Doubles
    palm: float
    measured: Doubles


def view_for(kind: ShapeKind, segmentation: str) -> View:
    return View() if kind == "landmarks" else View(hands=False, segmentation=segmentation)


@dataclass(frozen=True, eq=False)
class Shapes(Stored):
    """A model trained on landmarks with no depth is `flat`, and ignores depth where there is one."""

    kind: ShapeKind
    segmentation: str
    flat: bool
    reduction: Reduction | None = None

    def check(self) -> None:
        width = SHAPE_WIDTH if self.kind == "landmarks" else len(_INVARIANTS[self.kind])
        require(not self.reduction or self.reduction.basis.shape[1] == width, "the shape's features")

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        if self.kind == "landmarks":
            return tuple(Channel(name, "landmark") for name in View().channels)
        return tuple(Channel(name, "other") for name in OUTLINE + _INVARIANTS[self.kind])

    def hands(self, frames: Frames) -> list[list[Seen]]:
        """For each frame, the hands in it."""
        if self.kind != "landmarks":
            names = OUTLINE + _INVARIANTS[self.kind]
            rows = frames.values[:, match_channels(frames.channels, names, names)].astype(float)
            return [[Seen("hand", row[:2], row[2], row[3:])] if np.isfinite(row).all() else [] for row in rows]
        points = _gather(frames, _LANDMARKS, self._needed(frames.channels)).reshape(
            -1, len(_GROUPS), len(HAND_JOINTS), 3
        )
        if self.flat:
            points[..., 2] = 0
        whole = np.asarray(np.isfinite(points).all(axis=(2, 3)))
        return [
            [_seen(_GROUPS[group], row[group]) for group in np.flatnonzero(present)]
            for row, present in zip(points, whole, strict=True)
        ]

    def faces(self, frames: Frames) -> Doubles:
        """For each frame, the nose's and the chin's x and y. NaN where there is no face."""
        return _gather(frames, FACE, ()) if self.kind == "landmarks" else np.full((len(frames), len(FACE)), np.nan)

    def features(self, measured: Doubles) -> Floats:
        if self.kind == "landmarks":
            features = hand_shape(measured)
        else:
            features = (np.sign(measured) * abs(measured) ** np.resize(_ROOTS, len(measured))).astype(np.float32)
        return self.reduction(features) if self.reduction else features

    def _needed(self, channels: tuple[str, ...]) -> tuple[str, ...]:
        """All of the first hand that these channels have any of."""
        group = next((parts[0] for name in channels if (parts := landmark_parts(name)) and parts[0] in _GROUPS), "")
        if not group:
            raise ChannelError(f"spelling needs a camera or a hand's landmarks, not {listed(channels, 6)}")
        return tuple(f"{group}.{joint}.{axis}" for joint in HAND_JOINTS for axis in ("xy" if self.flat else "xyz"))


def has_depth(channels: Sequence[str]) -> bool:
    return any((parts := landmark_parts(name)) and parts[2] == "z" for name in channels)


def _gather(frames: Frames, wanted: tuple[str, ...], needed: tuple[str, ...]) -> Doubles:
    columns = match_channels(frames.channels, wanted, needed)
    return np.ascontiguousarray(np.where(columns >= 0, frames.values[:, columns], np.nan), float)


def _seen(side: str, points: Doubles) -> Seen:
    return Seen(side, points[_PALM, :2].mean(axis=0), palm_length(points), points)
