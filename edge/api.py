"""What `edge` exports."""

import os
import threading
from collections.abc import Generator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from edge.features.table import Table
from edge.kernels import moments, search, sofm, summaries, timeline
from edge.outputs.events import Event, Guess, Notice, Ready, Recovered, Sign, Status, Trouble, Unsure
from edge.recognizers.base import Recognition, Recognizer
from edge.recognizers.sentences.feature_map import fit_units
from edge.recognizers.sentences.recipe import SentenceRecipe
from edge.recognizers.signs.irdml import IRDML
from edge.recognizers.signs.recipe import Recipe
from edge.recognizers.spelling.recipe import SpellingRecipe
from edge.recognizers.spelling.svm import SVM
from edge.recognizers.tasks import TaskRecipe, find_recipe
from edge.recordings.takes import ReadOptions, Take, warn
from edge.runtime.loop import Loop
from edge.runtime.sources import SourceOptions, open_source
from edge.runtime.steering import Steering
from edge.store.model_file import save_model as save
from edge.vision.view import View
from edge.workflows.inputs import load_takes
from edge.workflows.own_models import chosen_model
from edge.workflows.repertoire import Repertoire
from edge.workflows.training import train_model
from firmware_bridge.arrays import Floats, as_finite, as_floats
from firmware_bridge.errors import HandsayError, InputError
from firmware_bridge.frames import Frames
from firmware_bridge.source import Source

__all__ = [
    "IRDML",
    "SVM",
    "Frames",
    "Guess",
    "HandsayError",
    "Notice",
    "Ready",
    "Recipe",
    "Recognition",
    "Recovered",
    "SentenceRecipe",
    "Sign",
    "SpellingRecipe",
    "Status",
    "Table",
    "Take",
    "Trouble",
    "Unsure",
    "View",
    "best_unit",
    "fragment_features",
    "frame_features",
    "hu_moments",
    "load",
    "nearest",
    "organize",
    "read",
    "recognize",
    "save",
    "stream",
    "train",
]

PathLike = str | os.PathLike[str]


def load(model: PathLike, wearer: str | None = None) -> Recognizer:
    """A file or a named model; with `wearer`, as that person has taught it. An empty name is the present wearer."""
    return chosen_model(os.fspath(model), wearer, warn)


def read(
    *paths: PathLike,
    columns: Sequence[str] = (),
    pattern: str = "",
    rate_hz: float | None = None,
    view: View | None = View(),
) -> list[Take]:
    """The takes in these files and folders, pictures as `view` sees them. Whatever is skipped is named in a warning."""
    return load_takes(paths, ReadOptions(tuple(columns), pattern, rate_hz), view)


def train(
    data: PathLike | Sequence[Take | PathLike], recipe: str | TaskRecipe = "default", task: str = "signs"
) -> Recognizer:
    """A model of the labelled takes given, or found at these paths."""
    items = [data] if isinstance(data, str | os.PathLike) else list(data)
    takes = [item for item in items if isinstance(item, Take)]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    if len(takes) + len(paths) < len(items):
        raise InputError("train on paths or takes; an array becomes one as Take(Frames.at_rate(array, rate_hz), label)")
    settings = find_recipe(recipe, task) if isinstance(recipe, str) else recipe
    return train_model(takes + (read(*paths, view=settings.view) if paths else []), settings)


def recognize(model: Recognizer, take: Take | Frames | ArrayLike) -> Recognition:
    """The sign in one take. A bare array is [frame, channel], in the model's channel order and at its rate."""
    if isinstance(take, Take):
        return model.recognize(take.frames)
    return model.recognize(take if isinstance(take, Frames) else Frames.at_rate(take, None))


def stream(
    model: Recognizer | Sequence[Recognizer], source: str | Source, stop: threading.Event | None = None
) -> Generator[Event, None, None]:
    """The events of `handsay run`, without speech, until the source ends, `stop` is set or the generator is closed."""
    models = model if isinstance(model, Sequence) else [model]
    repertoire = Repertoire({str(number): each for number, each in enumerate(models)})
    frames = open_source(source, repertoire, SourceOptions()) if isinstance(source, str) else source
    return Loop(Steering(repertoire), frames.name).run(frames, stop or threading.Event())


def nearest(table: ArrayLike, point: ArrayLike) -> tuple[int, float, float]:
    """The row of `table` nearest to `point`, its squared distance, and the runner-up's."""
    rows = as_finite(table, "table", None, None)
    return search.nearest(rows, as_finite(point, "point", rows.shape[1]))


def organize(samples: ArrayLike, side: int = 16, seed: int = 0) -> Floats:
    """A square self-organizing map of these rows. Unit n is column n, at row n // side of the square."""
    if not 2 <= side <= 256:
        raise InputError(f"a map's side must be from 2 to 256, not {side}")
    return fit_units(as_finite(samples, "samples", None, None), side, np.random.default_rng(seed))


def best_unit(units: ArrayLike, sample: ArrayLike) -> int:
    """The column of `units` nearest to the sample."""
    columns = as_floats(units, "units", None, None)
    if not columns.size:
        raise InputError("there must be units to choose from")
    return sofm.best_unit(columns, as_finite(sample, "sample", len(columns)))


def hu_moments(picture: ArrayLike, grey: bool = False) -> moments.Invariants:
    """The seven invariants of a [row, column] array of bytes or flags: of its silhouette, or of its `grey` levels."""
    pixels = np.ascontiguousarray(picture)
    if pixels.ndim != 2 or pixels.dtype.char not in "B?":
        raise InputError(f"a picture must be rows of uint8 or bool, not {pixels.dtype} of shape {pixels.shape}")
    return (moments.grey_hu if grey else moments.silhouette_hu)(
        pixels if pixels.dtype.char == "B" else pixels.view("B")
    )


def frame_features(take: ArrayLike, frames: int = 15) -> Floats:
    """The paper's frame-based feature: a [frame, column] take interpolated to this many frames, end to end."""
    return _interpolated(take, frames).ravel()


def fragment_features(
    take: ArrayLike, shape_columns: Sequence[int] = (), fragments: int = 5, points: int = 8
) -> Floats:
    """The paper's fragment-based feature: for each fragment, `points` of trajectory and its typical hand shape."""
    steps = _interpolated(take, fragments * points if fragments > 0 else 0)
    if not all(0 <= column < steps.shape[1] for column in shape_columns):
        raise InputError(f"shape_columns must be among the take's {steps.shape[1]} columns")
    return summaries.fragments(steps, fragments, np.isin(np.arange(steps.shape[1]), shape_columns))


def _interpolated(take: ArrayLike, steps: int) -> Floats:
    rows = as_finite(take, "take", None, None)
    if steps < 1:
        raise InputError("the numbers of frames, fragments and points must be above zero")
    return timeline.sample(rows, np.linspace(0, len(rows) - 1, steps), 0.0)
