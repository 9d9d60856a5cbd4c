"""A wearer's own takes and choices, kept apart from any model. docs/formats.md describes the folder.

Takes are written once and never changed. `profile.json` says what each is for, and is replaced whole, after them. So a
crash at any moment leaves the profile as it was before a change, or as it is after.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from edge.recordings.npz import pack_npz, read_npz
from edge.recordings.takes import Note, ReadOptions, Take
from edge.store.atomic import locked, make_folder, write_atomically
from edge.store.documents import Document, read_document, write_document
from edge.store.vocabulary import Vocabulary
from firmware_bridge.errors import InputError

Hand = Literal["right", "left"]
Sense = Literal["glove", "camera"]
ActionName = Literal["speak", "undo", "clear", "mute", "signs", "letters", "both"]


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    """First a model `forgets` some signs, then it learns the takes in a file. A calibration replaces the last.

    Its labels are those of the `vocabulary` with that digest, or of the model's present one if it is empty.
    `own_signs` are those of them that mean the wearer's own sign, though the vocabulary has that label too.
    """

    model: str
    forgets: tuple[str, ...] = ()
    takes: str = ""
    calibrates: bool = False
    undone: bool = False
    vocabulary: str = ""
    own_signs: tuple[str, ...] = ()


class Assignment(msgspec.Struct, frozen=True, omit_defaults=True):
    """What `sign` was set to say or do while `model` had this `vocabulary`. If `is_own`, it was no trained sign."""

    model: str
    vocabulary: str
    sign: str
    is_own: bool = False
    says: str = ""
    does: ActionName | None = None


class Choices(Document, frozen=True):
    """`says` and `does` go by a sign's name, in any model. `models` has the last that was taught, by sense and task.

    `assignments`, oldest first, tell which sign each name in `says` and `does` meant, for when labels change.
    """

    hand: Hand = "right"
    models: dict[Sense, dict[str, str]] = msgspec.field(default_factory=dict)
    says: dict[str, str] = msgspec.field(default_factory=dict)
    does: dict[str, ActionName] = msgspec.field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    assignments: tuple[Assignment, ...] = ()

    def changes_to(self, model: str) -> list[Change]:
        changes = [change for change in self.changes if change.model == model and not change.undone]
        outdated = [change for change in changes if change.calibrates][:-1]
        return [change for change in changes if change not in outdated]


@dataclass(frozen=True)
class Profile:
    name: str
    folder: Path

    def choices(self) -> Choices:
        return read_document(self.folder / "profile.json", Choices)

    def read_takes(self, change: Change, note: Note) -> list[Take]:
        """Return the takes of `change`, with their stored labels. A damaged file is named and gives none."""
        path = self.folder / "takes" / change.takes
        try:
            return read_npz(path, ReadOptions(), note) if change.takes else []
        except (InputError, OSError) as error:
            note(f"left out the takes in {path}: {error.strerror if isinstance(error, OSError) else error}")
            return []

    def read_vocabulary(self, digest: str) -> Vocabulary:
        vocabulary = read_document(path := self._get_vocabulary_path(digest), Vocabulary)
        if vocabulary.compute_digest() != digest:
            raise InputError(f"{path} is missing or damaged")
        return vocabulary

    def save_vocabulary(self, vocabulary: Vocabulary) -> str:
        """Return its digest. It is written only if no intact copy is stored."""
        try:
            self.read_vocabulary(digest := vocabulary.compute_digest())
        except InputError:
            write_document(self._get_vocabulary_path(digest), vocabulary)
        return digest

    def _get_vocabulary_path(self, digest: str) -> Path:
        return self.folder / "vocabularies" / f"{digest}.json"

    def add(self, change: Change, takes: Sequence[Take] = ()) -> None:
        if takes:
            change = replace(change, takes=f"{secrets.token_hex(8)}.npz")
            write_atomically(make_folder(self.folder / "takes") / change.takes, pack_npz(takes))
        self.update(lambda choices: replace(choices, changes=(*choices.changes, change)))

    def update(self, edit: Callable[[Choices], Choices]) -> None:
        with locked(self.folder):
            write_document(self.folder / "profile.json", edit(self.choices()))
