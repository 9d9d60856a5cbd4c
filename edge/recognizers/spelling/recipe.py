"""The settings that make one implementation the paper's Hu moments and SVM, or ours."""

from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from edge.recognizers.recipes import by_name
from edge.recognizers.spelling.shapes import ShapeKind, view_for
from edge.recognizers.spelling.strokes import Stroke
from edge.recognizers.spelling.svm import KernelName
from edge.vision.view import View


class SpellingRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/spelling.md explains each setting."""

    task: ClassVar[str] = "spelling"

    name: str = "default"
    seed: Annotated[int, Meta(ge=0)] = 0

    features: ShapeKind = "landmarks"
    segmentation: Annotated[str, Meta(min_length=1)] = "plain"
    samples: Annotated[int, Meta(ge=0, le=100_000)] = 8000
    kernel: KernelName = "rbf"
    search: Literal["none", "takes", "signers"] = "none"
    cost: Annotated[float, Meta(gt=0, le=1e6)] = 3.0
    gamma: Annotated[float, Meta(gt=0, le=1e3)] = 0.6
    strokes: tuple[Stroke, ...] = ()

    def __post_init__(self) -> None:
        if self.strokes and self.features != "landmarks":
            raise ValueError("strokes need landmarks")

    @property
    def view(self) -> View:
        return view_for(self.features, self.segmentation)


_PAPER = SpellingRecipe(features="silhouette", samples=0, search="takes", cost=64.0, gamma=1.0)
RECIPES = by_name(
    {
        "default": SpellingRecipe(),
        "paper": _PAPER,
        "paper-linear": replace(_PAPER, kernel="linear"),
        "paper-polynomial": replace(_PAPER, kernel="polynomial"),
        "paper-grey": replace(_PAPER, features="grey"),
        "moments": replace(_PAPER, features="moments", search="signers"),
    }
)
