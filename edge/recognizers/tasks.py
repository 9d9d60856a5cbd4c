"""The kinds of recognizer, by the name that commands and model files use."""

from collections.abc import Sequence

from edge.recognizers.base import Recognizer
from edge.recognizers.recipes import choose_recipe
from edge.recognizers.sentences import recipe as sentences
from edge.recognizers.sentences.model import SentenceRecognizer
from edge.recognizers.signs import recipe as signs
from edge.recognizers.signs.model import SignRecognizer
from edge.recognizers.spelling import recipe as spelling
from edge.recognizers.spelling.model import SpellingRecognizer
from edge.recordings.takes import Note, Take
from firmware_bridge.errors import InputError

TaskRecipe = signs.Recipe | sentences.SentenceRecipe | spelling.SpellingRecipe

TASKS: dict[str, type[Recognizer]] = {
    kind.task: kind for kind in (SignRecognizer, SentenceRecognizer, SpellingRecognizer)
}
_RECIPES: dict[str, dict[str, TaskRecipe]] = {
    "signs": {**signs.RECIPES},
    "sentences": {**sentences.RECIPES},
    "spelling": {**spelling.RECIPES},
}


def find_recipe(name: str, task: str = "signs") -> TaskRecipe:
    if task.lower() not in TASKS:
        raise InputError(f"there is no task {task}; choose from {', '.join(TASKS)}")
    return choose_recipe(name, _RECIPES[task.lower()], task.lower())


def fit(takes: Sequence[Take], recipe: TaskRecipe, note: Note) -> Recognizer:
    """Learn from labelled takes that share their channels."""
    if isinstance(recipe, sentences.SentenceRecipe):
        return SentenceRecognizer.fit(takes, recipe, note)
    if isinstance(recipe, spelling.SpellingRecipe):
        return SpellingRecognizer.fit(takes, recipe)
    return SignRecognizer.fit(takes, recipe)
