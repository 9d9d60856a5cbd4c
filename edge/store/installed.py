"""The models that updates brought. docs/formats.md describes the folder.

A version's file is synced before `installed.json` names it, and removed only after that no longer does. So replacing
that one document is the whole switch, and a crash at any moment leaves a whole model.
"""

import hashlib
import re
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

import msgspec
from msgspec.structs import replace

from edge.store.atomic import locked, make_folder, write_atomically
from edge.store.documents import Document, read_document, write_document
from edge.store.places import SUFFIX, home

KEPT, MOST_REFUSALS = 3, 200


class Version(msgspec.Struct, frozen=True):
    """It is `on_trial` until another replaces it. Until then it is suspected when the service dies."""

    name: str
    number: int
    sha256: str
    on_trial: bool = True

    def __str__(self) -> str:
        return f"{self.name} version {self.number}"

    @property
    def path(self) -> Path:
        return updates_folder() / "versions" / self.sha256[:32] / f"{self.name}{SUFFIX}"

    def is_same(self, other: "Version") -> bool:
        """Two repositories may number one file differently."""
        return (self.name, self.sha256) == (other.name, other.sha256)

    def is_intact(self) -> bool:
        return self.path.is_file() and hashlib.sha256(self.path.read_bytes()).hexdigest() == self.sha256


class Refusal(msgspec.Struct, frozen=True):
    version: Version
    reason: str


class Outcome(msgspec.Struct, frozen=True):
    at: str
    message: str

    @classmethod
    def now(cls, message: str) -> "Outcome":
        return cls(f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC", message)


class Installed(Document, frozen=True):
    """`versions` are in the order of their coming. The last of each name is the one in use."""

    versions: tuple[Version, ...] = ()
    refused: tuple[Refusal, ...] = ()
    last_update: Outcome | None = None

    @property
    def current(self) -> dict[str, Version]:
        return {version.name: version for version in self.versions}

    def on_trial(self, names: Collection[str]) -> Version | None:
        """The latest of these models to come."""
        return next((each for each in reversed(self.versions) if each.on_trial and each.name in names), None)

    def refusal_of(self, version: Version) -> Refusal | None:
        return next((each for each in self.refused if each.version.is_same(version)), None)


def updates_folder() -> Path:
    return home() / "updates"


def installed() -> Installed:
    stored = read_document(updates_folder() / "installed.json", Installed)
    if (outcome := stored.last_update) and re.search(r"://\S*[@?]", outcome.message):  # written by release 0.1.0
        return replace(stored, last_update=replace(outcome, message="It failed, at a URL with a password or a query."))
    return stored


def install(version: Version, model: bytes) -> None:
    def edit(old: Installed) -> Installed:
        write_atomically(make_folder(version.path.parent) / version.path.name, model)
        others = [each for each in old.versions if each.name != version.name]
        earlier = [each for each in old.versions if each.name == version.name and not each.is_same(version)]
        proven = [replace(each, on_trial=False) for each in earlier[1 - KEPT :]]
        return replace(old, versions=(*others, *proven, version))

    change(edit)


def withdraw(version: Version, reason: str = "") -> str:
    """Stop using it. With a reason, it is not tried again. Returns a sentence that tells of this."""

    def edit(old: Installed) -> Installed:
        refused = (*old.refused, Refusal(version, reason)) if reason and not old.refusal_of(version) else old.refused
        kept = tuple(each for each in old.versions if not each.is_same(version))
        return replace(old, versions=kept, refused=refused[-MOST_REFUSALS:], last_update=Outcome.now(sentence))

    sentence = f"Rolled back {version}: {reason or 'its file is damaged, and the next update fetches it again'}."
    change(edit)
    return sentence


def change(edit: Callable[[Installed], Installed]) -> None:
    with locked(updates_folder()):
        new = edit(installed())
        write_document(updates_folder() / "installed.json", new)
        needed = {version.path.parent for version in new.versions}
        for folder in {*(updates_folder() / "versions").glob("*")} - needed:
            with suppress(OSError):
                shutil.rmtree(folder)
