"""Options that several commands share, and what they turn into."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from firmware_bridge.errors import InputError

if TYPE_CHECKING:
    from edge.recognizers.tasks import TaskRecipe
    from edge.recordings.takes import ReadOptions
    from edge.store.profile import ActionName
    from edge.store.wearers import Hookup
    from edge.workflows.repertoire import Repertoire


class Action(str, Enum):
    speak = "speak"
    undo = "undo"
    clear = "clear"
    mute = "mute"
    signs = "signs"
    letters = "letters"
    both = "both"


Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Columns = Annotated[str, Option(metavar="A,B,-,C", help="Name the columns, in place of any header; - leaves one out.")]
Pattern = Annotated[str, Option(metavar="TEXT", help="What paths say, such as '{signer}/{label}-{n}.csv'.")]
Rate = Annotated[float | None, Option(metavar="HZ", min=1, max=2000, help="The frame rate of data with no clock.")]
Task = Annotated[str, Option(metavar="signs|sentences|spelling", help="What to recognize.")]
Meanings = Annotated[
    list[str] | None, Option("--meaning", metavar="NAME=KIND", help="Say what a channel is, such as roll=angle:360.")
]
Words = Annotated[Path | None, Option(metavar="FILE", help="A list of words, to settle close calls in spelling.")]
Phrases = Annotated[Path | None, Option(metavar="FILE", help="For sentences: sign orders to expect, one on each line.")]
Sources = Annotated[
    list[str] | None,
    Option(
        "--source", metavar="S", help="serial:PORT, serial:auto, i2c:BUS, camera[:N], replay:FILE or sim. Two merge."
    ),
]
ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE", help="[default: handsay.toml in the home]")]
Baud = Annotated[int | None, Option(min=50, max=20_000_000, metavar="N", help="The port's speed. [default: 115200]")]
Rotate = Annotated[int | None, Option(metavar="DEGREES", help="Turn the camera's picture clockwise to set it upright.")]
Mirrored = Annotated[bool | None, Option("--mirrored/--not-mirrored", help="The camera gives a mirror image.")]
Models = Annotated[
    list[str] | None, Option("--model", metavar="M", help="A .handsay file or a model's name. Repeat it for several.")
]
Wearer = Annotated[str, Option(metavar="NAME", help="Whose signs and calibration. [default: the present wearer]")]
Names = Annotated[list[str] | None, Argument(help="The signs' names.")]
NameList = Annotated[str, Option("--list", metavar="FILE", help="A file of names, or chinese-letters.")]
Says = Annotated[str, Option(metavar="PHRASE", help="What the sign says, in place of its name.")]
Does = Annotated[Action | None, Option(case_sensitive=False, help="What the sign does, in place of saying anything.")]
RECIPE_HELP = "default, paper, another of the task's recipes, or a .toml file."


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def read_options(columns: str, pattern: str, rate_hz: float | None, channels: int = 0) -> ReadOptions:
    from edge.recordings.takes import ReadOptions

    names = re.split(r"\s*[,;]\s*" if re.search("[,;]", columns) else r"\s+", columns.strip(" ,;"))
    return ReadOptions(tuple(names) if columns.strip() else (), pattern, rate_hz, channels)


def chosen_recipe(task: str, name: str, meanings: list[str] | None, phrases: Path | None) -> TaskRecipe:
    from msgspec.structs import replace

    from edge.recognizers.sentences.recipe import SentenceRecipe
    from edge.recognizers.spelling.recipe import SpellingRecipe
    from edge.recognizers.tasks import find_recipe
    from edge.recordings.lists import read_phrases

    pairs = [meaning.rpartition("=") for meaning in meanings or ()]
    if not all(channel and kind for channel, _, kind in pairs):
        raise InputError("write --meaning as NAME=KIND, such as roll=angle:360")
    recipe = find_recipe(name, task)
    if phrases:
        if not isinstance(recipe, SentenceRecipe):
            raise InputError("--phrases is for sentences; add --task sentences")
        recipe = replace(recipe, phrases=(*recipe.phrases, *read_phrases(phrases)))
    if isinstance(recipe, SpellingRecipe):
        if pairs:
            raise InputError("--meaning is for a glove's channels, and spelling reads a camera's; leave it out")
        return recipe
    return replace(recipe, meanings=recipe.meanings | {channel: kind for channel, _, kind in pairs})


def chosen_repertoire(names: Sequence[str], wearer: str = "", words: Path | None = None) -> Repertoire:
    """The models as they were trained, unless a wearer is named. An own model is the present wearer's."""
    from edge.recordings.lists import read_words
    from edge.workflows.own_models import chosen_model
    from edge.workflows.repertoire import Repertoire

    repertoire = Repertoire({name: chosen_model(name, wearer or None, note) for name in names})
    return repertoire.with_words(read_words(words)) if words else repertoire


def hookup(
    sources: list[str] | None,
    baud: int | None,
    columns: str,
    rate: float | None,
    rotate: int | None = None,
    mirrored: bool | None = None,
) -> Hookup:
    from edge.store.wearers import Hookup

    return Hookup(
        tuple(sources or ()) or None,
        baud,
        tuple(read_options(columns, "", rate).columns) or None,
        rate,
        rotate,
        mirrored,
    )


def chosen_names(names: list[str] | None, listed: str = "") -> list[str]:
    from edge.recordings.lists import read_names
    from edge.recordings.takes import clean_name
    from edge.store.catalog import find_list

    typed = [clean_name(name) for name in names or () if name.strip()]
    return list(dict.fromkeys([*typed, *(read_names(find_list(listed)) if listed else ())]))


def assignment(says: str, does: Action | None) -> tuple[str, ActionName | None]:
    from edge.recordings.takes import clean_name

    if says and does:
        raise InputError("a sign either says something or does something; give --says or --does")
    return clean_name(says), does.value if does else None
