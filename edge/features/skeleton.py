"""Which joints, distances and hand shapes describe a set of landmarks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from edge.features.channels import Channel, landmark_parts
from edge.features.stored import Stored, indexes, require
from edge.kernels import geometry
from firmware_bridge.arrays import Flags, Floats, Indices

Joints = Literal["limbs", "every", "key", "pairs"]
"""The limbs and the key joints' distances; every joint; the key joints (hands, elbows, head); or their distances."""

Joint = tuple[str, str]

HAND_JOINTS = ("wrist", "thumb_cmc", "thumb_mcp", "thumb_ip", "thumb_tip") + tuple(  # noqa: RUF005
    f"{finger}_{part}" for finger in ("index", "middle", "ring", "pinky") for part in ("mcp", "pip", "dip", "tip")
)
# Names in Kinect, MediaPipe and ASF skeletons, the best first. ASF names a joint after the bone that ends there.
_HEAD, _HAND = ("head", "nose"), ("middle_mcp", "hand", "wrist")
_ELBOW, _SHOULDER, _HIP = ("elbow", "humerus"), ("shoulder", "clavicle"), ("hip", "hipjoint")
_TRUNK = re.compile("neck|spine|back|thorax|chest|torso|hip|pelvis|root")  # tells more of the signer than the sign
_TIPS = (0, 4, 8, geometry.PALM)


@dataclass(frozen=True, eq=False)
class Skeleton(Stored):
    """Index arrays for the geometry kernels, which explain them. `twins` is empty when takes are never mirrored."""

    columns: Indices
    body: Floats
    centre: Floats
    twins: Indices
    placed: Indices
    offsets: Indices
    pairs: Indices
    hands: Indices
    usual_height: float = 1.0
    each_frame: bool = False

    def check(self) -> None:
        joints = len(self.columns)
        require(
            self.body.shape == (3, joints) and self.centre.shape == (3,) and self.usual_height > 0, "the body frame"
        )
        require(indexes(self.placed, joints) and indexes(self.hands, joints, len(HAND_JOINTS)), "the joints")
        require(indexes(self.offsets, joints, 2) and indexes(self.pairs, joints, 2), "the joint pairs")
        mirrors = len(self.twins) == joints and len(self.hands) == 2
        require(indexes(self.twins, joints) and (mirrors or len(self.twins) == 0), "the mirror joints")

    @classmethod
    def fit(
        cls, channels: Sequence[Channel], values: Floats, choice: Joints, either_hand: bool, hand_shapes: bool = True
    ) -> Skeleton | None:
        """The plan for these channels, or None if none is a landmark."""
        axes = _joint_columns(channels)
        if not axes:
            return None
        joints, columns = list(axes), np.array(list(axes.values()))
        groups = sorted({group for group, _ in joints}, reverse=True)  # right before left
        whole = [group for group in groups if all((group, name) in axes for name in HAND_JOINTS)]
        hands = [[joints.index((group, name)) for name in HAND_JOINTS] for group in whole]
        head, chin, palms, elbows, shoulders, hips = (
            _find(joints, names) for names in (_HEAD, ("chin",), _HAND, _ELBOW, _SHOULDER, _HIP)
        )
        key = [*palms, *elbows, *head] or list(range(min(len(joints), 5)))
        inner = {joint for hand in hands for number, joint in enumerate(hand) if number not in _TIPS}
        trunk = {number for number, (_, name) in enumerate(joints) if _TRUNK.search(name)}
        moving = [joint for joint in range(len(joints)) if joint not in {*inner, *trunk, *shoulders, *head, *chin}]
        pairs = list(combinations(key, 2))
        placed = {
            "limbs": moving or key,
            "every": sorted(set(range(len(joints))) - inner),
            "key": key,
            "pairs": [] if pairs else key,
        }[choice]
        mirrors = either_hand and hand_shapes and whole == ["right", "left"]
        body = _body_frame(len(joints), head, chin, shoulders, hips)
        means = np.array([[_mean(values[:, [column] if column >= 0 else []]) for column in joint] for joint in columns])
        origin, up, _ = body @ means
        # Joints that training never showed must not start setting the origin and the units when they do appear.
        unseen = ~np.isfinite(values[:, columns.max(axis=1)]).any(axis=0)
        body[body[:, unseen].any(axis=1)] = 0
        return cls(
            columns=columns,
            body=body,
            centre=origin if origin.any() else np.array([_mean(values[:, axis[axis >= 0]]) for axis in columns.T]),
            usual_height=float(np.linalg.norm(up)) or 1.0,
            twins=np.array([_twin(joints, number) for number in range(len(joints))] if mirrors else []),
            placed=np.array(placed),
            offsets=np.reshape(palms if choice == "limbs" and len(palms) == 2 else [], (-1, 2)),
            pairs=np.reshape(pairs if choice in ("limbs", "pairs") else [], (-1, 2)),
            hands=np.reshape(hands if hand_shapes else [], (-1, len(HAND_JOINTS))),
        )

    @property
    def is_shape(self) -> Flags:
        """For each column that `describe` fills, whether it tells a hand's shape and not its path."""
        path = 3 * len(self.placed) + 3 * len(self.offsets) + len(self.pairs)
        return np.arange(path + geometry.HAND_WIDTH * len(self.hands)) >= path

    def describe(self, values: Floats, out: Floats) -> None:
        """Fill the last columns of `out`."""
        points = geometry.gather_points(values, self.columns)
        (geometry.to_body_frames if self.each_frame else geometry.to_body_frame)(
            points, self.body, self.centre, self.usual_height
        )
        if len(self.twins):
            points = geometry.right_handed(points, self.hands, self.twins)
        geometry.describe_points(points, self.placed, self.offsets, self.pairs, self.hands, out)


def _joint_columns(channels: Sequence[Channel]) -> dict[Joint, list[int]]:
    axes: dict[Joint, list[int]] = {}
    for column, channel in enumerate(channels):
        if channel.kind == "landmark" and (parts := landmark_parts(channel.name)):
            axes.setdefault(parts[:2], [-1, -1, -1])["xyz".index(parts[2])] = column
    return axes


def _find(joints: list[Joint], names: Sequence[str]) -> list[int]:
    """The right and left joints, or else the only one, that go by the first of these names that any does."""
    for name in names:
        sided = [
            number
            for side in ("right", "left")
            for number, (group, joint) in enumerate(joints)
            if (group, joint) == (side, name) or joint in (f"{side[0]}{name}", f"{side}_{name}", f"{name}_{side}")
        ]
        if found := sided or [number for number, (_, joint) in enumerate(joints) if joint == name]:
            return found[:2]
    return []


def _twin(joints: list[Joint], number: int) -> int:
    group, name = joints[number]
    twin = ({"left": "right", "right": "left"}.get(group, group), name)
    return joints.index(twin) if twin in joints else number


def _body_frame(count: int, head: list[int], chin: list[int], shoulders: list[int], hips: list[int]) -> Floats:
    def mean_of(joints: list[int]) -> Floats:
        return (np.isin(np.arange(count), joints) / max(len(joints), 1)).astype(np.float32)

    body = np.zeros((3, count), np.float32)
    body[0] = mean_of(shoulders or head)
    top, bottom = (head + shoulders, hips) if hips else (head, shoulders or chin)
    if top and bottom:
        body[1] = mean_of(top) - mean_of(bottom)
    for pair in (shoulders, hips):
        if len(pair) == 2:
            body[2, pair] = 1, -1
    return body


def _mean(values: Floats) -> float:
    measured = values[np.isfinite(values)]
    return float(measured.mean()) if measured.size else 0.0
