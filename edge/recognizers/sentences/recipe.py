"""The settings that make one implementation the plain HMM, the paper's SRN/HMM, or ours."""

from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from edge.recognizers.recipes import by_name
from edge.vision.view import View

Weight = Annotated[float, Meta(ge=0, le=100)]


class SentenceRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/sentences.md explains each setting."""

    task: ClassVar[str] = "sentences"

    name: str = "default"
    seed: Annotated[int, Meta(ge=0)] = 0
    meanings: dict[str, str] = {}
    phrases: tuple[str, ...] = ()

    discriminative: bool = True
    side: Annotated[int, Meta(ge=2, le=64)] = 32
    network: Literal["none", "units", "features"] = "features"
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 64
    state_units: Annotated[int, Meta(ge=1, le=4096)] = 512
    lessons: Annotated[int, Meta(ge=1000, le=10**8)] = 1_000_000
    augment: bool = True
    recall: Annotated[float, Meta(gt=0, le=1)] = 0.98

    map_weight: Weight = 0.5
    network_weight: Weight = 0.7
    bigram_weight: Weight = 6.0
    sign_cost: Annotated[float, Meta(ge=-100, le=100)] = 6.0
    beam: Annotated[float, Meta(gt=0, le=1e6)] = 25.0

    def __post_init__(self) -> None:
        if not self.map_weight and not (self.network == "features" and self.network_weight):
            raise ValueError("either the map or a network on the features must have some weight")

    @property
    def view(self) -> View:
        return View()


_PAPER = SentenceRecipe(discriminative=False, side=16, network="units", hidden=15, augment=False, map_weight=1.0)
RECIPES = by_name({"default": SentenceRecipe(), "paper": _PAPER, "hmm": replace(_PAPER, network="none")})
