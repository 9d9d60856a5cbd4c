"""Which channels are made of a picture. Nothing here needs OpenCV, so a glove's model can be asked too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from edge.features.skeleton import HAND_JOINTS
from firmware_bridge.errors import InputError

SIDES = ("right", "left")
HOG_WIDTH = 324
HANDS = tuple(f"{side}.{joint}.{axis}" for side in SIDES for joint in HAND_JOINTS for axis in "xyz")
FACE = ("face.nose.x", "face.nose.y", "face.chin.x", "face.chin.y")
HOG = tuple(f"{side}.hog.{number}" for side in SIDES for number in range(HOG_WIDTH))
OUTLINE = ("outline.x", "outline.y", "outline.size")
SILHOUETTE_HU, GREY_HU = (tuple(f"{kind}.hu{n}" for n in range(1, 8)) for kind in ("silhouette", "grey"))


@dataclass(frozen=True)
class View:
    """Tracked `hands` and the face, with or without each hand's `hog`; and the moments of a `segmentation`'s hand.

    Positions are in heights of the picture, from its top left corner.
    """

    hands: bool = True
    hog: bool = False
    segmentation: str = ""

    @classmethod
    def giving(cls, channels: Sequence[str]) -> View | None:
        """The tracker's view that has all these channels, if there is one."""
        return next((view for view in (cls(), cls(hog=True)) if {*channels} <= {*view.channels}), None)

    @classmethod
    def uniting(cls, views: Sequence[View]) -> View:
        """One that gives the channels of all. Of none, the usual one."""
        if len(segmentations := {view.segmentation for view in views} - {""}) > 1:
            raise InputError(
                f"models that segment by {' and '.join(sorted(segmentations))} can't share a camera; run one"
            )
        hands = not views or any(view.hands for view in views)
        return cls(hands, any(view.hog for view in views), min(segmentations, default=""))

    @property
    def channels(self) -> tuple[str, ...]:
        outline = OUTLINE + SILHOUETTE_HU + GREY_HU
        return (HANDS + FACE) * self.hands + HOG * self.hog + outline * bool(self.segmentation)


@dataclass(frozen=True)
class Mounting:
    """The degrees clockwise that set a camera's picture upright, and whether it is then a mirror image."""

    rotate: int = 0
    mirrored: bool = False

    def __post_init__(self) -> None:
        if self.rotate % 90:
            raise InputError(f"a picture can't be rotated by {self.rotate} degrees; use 90, 180 or 270")
