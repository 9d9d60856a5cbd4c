"""Who wears the device, and what it was last taught with."""

from pathlib import Path
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from edge.recordings.paths import file_name
from edge.recordings.reader import VIDEOS
from edge.recordings.takes import clean_name
from edge.store.documents import Document, read_document, write_document
from edge.store.places import home
from edge.store.profile import Profile, Sense
from firmware_bridge.errors import InputError
from firmware_bridge.frames import listed
from firmware_bridge.i2c.source import AnyChip

FIRST_WEARER = "me"


class Hookup(msgspec.Struct, frozen=True, omit_defaults=True):
    """Sources, and how to read them. What is None was not stated."""

    sources: tuple[str, ...] | None = None
    baud: int | None = None
    columns: tuple[str, ...] | None = None
    rate: float | None = None
    rotate: int | None = None
    mirrored: bool | None = None
    chips: tuple[AnyChip, ...] | None = None

    @property
    def sense(self) -> Sense:
        kind, _, target = (self.sources or [""])[0].lower().partition(":")
        return "camera" if kind == "camera" or (kind == "replay" and Path(target).suffix in VIDEOS) else "glove"


class Habits(Document, frozen=True):
    """What a command does when it is told nothing. `hookups` has the last glove's and camera's, the later first."""

    wearer: str = FIRST_WEARER
    hookups: tuple[Hookup, ...] = ()


def habits() -> Habits:
    return read_document(home() / "habits.json", Habits)


def remember(**changes: object) -> None:
    if (new := replace(old := habits(), **changes)) != old:
        write_document(home() / "habits.json", new)


def wearer_names() -> list[str]:
    return sorted({*(profile.name for profile in open_stored_profiles()), habits().wearer})


def open_stored_profiles() -> list[Profile]:
    """Return the profile of each wearer who has one on disk. No file is read, so none that is damaged matters."""
    paths = sorted((home() / "wearers").glob("*/profile.json"))
    return [Profile(unquote(path.parent.name), path.parent) for path in paths]


def open_profile(name: str = "", may_be_new: bool = False) -> Profile:
    """With no name, the present wearer's. Letter case doesn't matter."""
    name, known = clean_name(name) or habits().wearer, wearer_names()
    name = next((each for each in known if each.casefold() == name.casefold()), name)
    if name not in known and not may_be_new:
        raise InputError(f"there is no wearer {name}; choose from {listed(known)}, or add one with handsay wearer NAME")
    return Profile(name, home() / "wearers" / file_name(name))
