"""Collecting a data set: a file for each take, so that a sitting can stop at any moment and be resumed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from edge.recordings.npz import pack_npz
from edge.recordings.paths import file_name
from edge.recordings.takes import Note, Take
from edge.store.atomic import make_folder, write_atomically
from edge.workflows.prompter import Prompter


class Redo(Exception):
    """The last take is to be made again."""


@dataclass(frozen=True)
class Collection:
    """One signer's part of the data set in `folder`."""

    folder: Path
    signer: str
    session: str
    signs: Sequence[str]
    takes: int

    def wanted(self, again: bool) -> list[tuple[str, int]]:
        """In rounds, since takes made back to back are more alike than any two in use."""
        every = [(sign, number) for number in range(1, self.takes + 1) for sign in self.signs]
        return [each for each in every if again or not self._path(*each).exists()]

    def record(self, wanted: list[tuple[str, int]], prompter: Prompter, keys: Callable[[], None], note: Note) -> None:
        """`keys` raises Redo to go back by one take, which stays until its replacement is whole."""
        done = 0
        while done < len(wanted):
            sign, number = wanted[done]
            try:
                frames = prompter.take(sign, done + 1, len(wanted), keys).sign.from_zero()
            except Redo:
                done = max(done - 1, 0)
                note(f"Back to {wanted[done][0]}.")
                prompter.start_afresh()
                continue
            make_folder((path := self._path(sign, number)).parent)
            write_atomically(path, pack_npz([Take(frames, sign, self.signer, self.session or str(date.today()))]))
            done += 1

    def _path(self, sign: str, number: int) -> Path:
        stem = ",".join(file_name(part) for part in (self.signer, self.session) if part)
        return self.folder / file_name(sign) / f"{stem}_{number}.npz"
