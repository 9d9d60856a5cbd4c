"""Recipes: the settings that make one implementation the paper's method, one of its variants, or ours."""

from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from edge.features.skeleton import Joints
from edge.features.summaries import SummaryKind
from edge.kernels.summaries import UNIT_STEPS
from edge.recognizers.recipes import by_name
from edge.vision.view import View


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/signs.md explains each setting."""

    task: ClassVar[str] = "signs"

    name: str = "default"
    seed: Annotated[int, Meta(ge=0)] = 0
    meanings: dict[str, str] = {}

    features: SummaryKind = "pooled"
    joints: Joints = "limbs"
    hog: bool = False
    either_hand: bool = True
    robust: bool = True
    trim: bool = True
    steps: Annotated[int, Meta(ge=2, le=256)] = UNIT_STEPS
    fragments: Annotated[int, Meta(ge=1, le=64)] = 5
    path_share: Annotated[float, Meta(ge=0, le=0.95)] = 0.15
    units: Annotated[int, Meta(ge=0, le=2048)] = 768
    augment: bool = True

    reduction: Literal["lda", "pca", "none"] = "lda"
    dimensions: Annotated[int, Meta(ge=1)] = 112
    shrinkage: Annotated[float, Meta(ge=0.001, le=1000)] = 0.1

    metric_steps: Annotated[int, Meta(ge=0, le=1000)] = 4
    iterations: Annotated[int, Meta(ge=0, le=1000)] = 3
    margin: Annotated[float, Meta(gt=0, le=1000)] = 0.3
    anchor: Annotated[float, Meta(ge=0, le=1e6)] = 4.0
    stop_on_held_out: bool = True
    calibrate: bool = True

    def __post_init__(self) -> None:
        if self.features == "pooled" and self.steps != UNIT_STEPS:
            raise ValueError(f"pooled features have {UNIT_STEPS} steps")
        if self.fragments > self.steps or (self.features == "fragments" and self.steps % self.fragments):
            raise ValueError("steps must be a multiple of fragments")

    @property
    def view(self) -> View:
        return View(hog=self.hog)


_PAPER = Recipe(
    features="fragments",
    joints="key",
    hog=True,
    either_hand=False,
    robust=False,
    trim=False,
    steps=40,
    path_share=0.0,
    units=0,
    augment=False,
    reduction="none",
    metric_steps=20,
    iterations=10,
    margin=1.0,
    anchor=0.0,
    stop_on_held_out=False,
    calibrate=False,
)
RECIPES = by_name(
    {
        "default": Recipe(),
        "paper": _PAPER,
        "paper-rdml": replace(_PAPER, iterations=0),
        "paper-means": replace(_PAPER, iterations=0, metric_steps=0),
        "paper-frames": replace(_PAPER, features="frames", joints="pairs", steps=15),
        "paper-motion": replace(
            _PAPER, features="differences", joints="every", hog=False, steps=20, reduction="pca", dimensions=1460
        ),
    }
)
