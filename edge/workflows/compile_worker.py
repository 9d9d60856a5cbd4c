"""The child process of `compile_kernels`. It compiles the kernels of one stage by using them on simulated data."""

import sys
from collections.abc import Callable

import numpy as np

from edge.features.table import SMALL, Table
from edge.kernels.cache import unwritable_directories
from edge.kernels.change import cell_means, changed_cells
from edge.kernels.gradients import oriented_gradients
from edge.kernels.moments import grey_hu, silhouette_hu
from edge.recognizers.base import Recognizer, all_in
from edge.recognizers.sentences.feature_map import FeatureMap, fit_units
from edge.recognizers.sentences.recipe import SentenceRecipe
from edge.recognizers.signs.recipe import Recipe
from edge.recordings.takes import Take
from edge.store.catalog import BUILT_IN
from edge.store.model_file import read_model
from edge.store.places import SUFFIX
from edge.vision.view import View
from edge.workflows.own_models import from_nothing
from edge.workflows.training import train_model
from firmware_bridge.frames import Frames
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner

FEW_SIGNS = tuple(SIGNS)[:3]
TRACKERS = tuple(f"{place}_{axis}" for place in ("right", "back") for axis in "xyz")
BRIEFLY = SentenceRecipe(lessons=1000, side=4, state_units=8)


def _simulate_glove_takes() -> list[Take]:
    signers = [SimulatedSigner(seed) for seed in range(3)]
    return [Take(each.take(sign), sign, str(n)) for n, each in enumerate(signers) for sign in FEW_SIGNS * 2]


def _use_built_in_model(name: str, takes: list[Take], adapt: bool = False) -> None:
    model = read_model(BUILT_IN / f"{name}{SUFFIX}")
    _use(model.adapt(takes) if adapt else model, takes)


def _train_signs(takes: list[Take]) -> None:
    _use(train_model(takes, Recipe(), _ignore).adapt(takes), takes)


def _enroll_signs(takes: list[Take]) -> None:
    _use(from_nothing(takes[:3], _ignore), takes)


def _fit_feature_map() -> None:
    random = np.random.default_rng(0)
    samples = random.random((64, 8), np.float32)
    FeatureMap.around(fit_units(samples, BRIEFLY.side, random), samples, states=8).scores(samples)


def _train_sentences(takes: list[Take]) -> None:
    _use(train_model(takes, BRIEFLY, _ignore), takes)


def _use(model: Recognizer, takes: list[Take]) -> None:
    for each in (model, model.mirrored()):
        each.warm_up()
        each.recognize(takes[0].frames)
        all_in(each.stream(), takes[0].frames)


def _drifting(channels: tuple[str, ...]) -> list[Take]:
    random = np.random.default_rng(0)
    places = {sign: random.random(len(channels)) for sign in FEW_SIGNS}
    walks = random.normal(0, 0.0005, (2 * len(FEW_SIGNS), 30, len(channels))).cumsum(axis=1)
    return [
        Take(Frames.at_rate(places[sign] + walk, 30, channels), sign)
        for sign, walk in zip(FEW_SIGNS * 2, walks, strict=True)
    ]


def _look() -> None:
    picture = np.ones((32, 32, 3), np.uint8)
    changed_cells(cells := cell_means(picture, 4, 4), cells)
    for kernel in (oriented_gradients, silhouette_hu, grey_hu):
        kernel(picture[:, :, 0].copy())


def _ignore(_: str) -> None:
    pass


STAGES: dict[str, Callable[[], object]] = {
    "glove recognition": lambda: _use_built_in_model("sim-glove", _simulate_glove_takes()),
    "large vocabularies": lambda: Table(np.ones((SMALL, 1))).nearest([0]),
    "glove enrollment": lambda: _enroll_signs(_simulate_glove_takes()),
    "glove training": lambda: _train_signs(_simulate_glove_takes()),
    "feature maps": _fit_feature_map,
    "glove sentences": lambda: _train_sentences(_simulate_glove_takes()),
    "position tracker enrollment": lambda: _enroll_signs(_drifting(TRACKERS)),
    "position tracker sentences": lambda: _train_sentences(_drifting(TRACKERS)),
    "images": _look,
    "spelling recognition": lambda: _use_built_in_model("asl-alphabet", _drifting(View(hog=True).channels)),
    "spelling adaptation": lambda: _use_built_in_model("asl-alphabet", _drifting(View(hog=True).channels), adapt=True),
    "camera sentences": lambda: _train_sentences(_drifting(View().channels)),
    "camera enrollment": lambda: _enroll_signs(_drifting(View().channels)),
}

if __name__ == "__main__":
    STAGES[sys.argv[1]]()
    sys.exit(1 if unwritable_directories else 0)  # the cache has written the cause to stderr
