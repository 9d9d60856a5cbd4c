"""Lists that users type: words for spelling, phrases for sentences, and names to teach."""

import re
import unicodedata
from pathlib import Path

from edge.recordings.takes import clean_name
from edge.recordings.typed import read_typed
from firmware_bridge.errors import InputError

MOST_MIB = 32


def read_phrases(path: Path) -> list[str]:
    """One on each line of UTF-8 text, its words apart by spaces, tabs, commas or semicolons."""
    if not (phrases := [" ".join(words) for line in _lines(path) if (words := words_of(line))]):
        raise InputError(f"{path} holds no words; write a word or a phrase on each line")
    return phrases


def read_names(path: Path) -> list[str]:
    """Signs' names, apart by lines, tabs, commas or semicolons. A line that begins with # is a comment."""
    lines = [line for line in _lines(path) if not line.lstrip('" ').startswith("#")]
    if not (names := [name for line in lines for cell in re.split(r'[\t,;"]', line) if (name := clean_name(cell))]):
        raise InputError(f"{path} holds no names; write one on each line")
    return names


def words_of(line: str) -> list[str]:
    return re.findall(r'[^\s,;"]+', line)


def read_words(path: Path) -> list[str]:
    return " ".join(read_phrases(path)).split()


def _lines(path: Path) -> list[str]:
    return unicodedata.normalize("NFC", read_typed(path, "list", MOST_MIB)).splitlines()
