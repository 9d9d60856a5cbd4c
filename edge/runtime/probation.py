"""Rolling back a new model that keeps killing the service, where no exception is left to tell of it.

A mark is kept in the service's runtime folder and removed on the way out, so one that is found at the start means a
crash or a hang. That folder is in memory: nothing is written to the card, and a power cut blames no model.
"""

from collections.abc import Collection

from edge.recordings.takes import Note
from edge.runtime.systemd import runtime_file
from edge.store.catalog import can_go_back
from edge.store.documents import Document, read_document, write_document
from edge.store.installed import Version, installed, withdraw
from firmware_bridge.clock import SYSTEM_CLOCK, Clock

MOST_DEATHS = 3
PROVEN_S = 3600.0
"""A run this long clears the deaths before it."""


class _Mark(Document, frozen=True):
    suspect: Version | None = None
    deaths: int = 0
    since: float = 0.0


class Probation:
    def __init__(self, note: Note, clock: Clock = SYSTEM_CLOCK) -> None:
        self._path, self._clock = runtime_file("running.json"), clock
        last = read_document(self._path, _Mark) if self._path else _Mark()
        self._suspect = last.suspect
        self._deaths = 1 + last.deaths * (clock.now() - last.since < PROVEN_S)
        is_guilty = self._deaths >= MOST_DEATHS and last.suspect in installed().versions
        if is_guilty and last.suspect and can_go_back(last.suspect):  # the evidence is too weak to leave no model
            note(withdraw(last.suspect, f"the service died {self._deaths} times in a row with it"))

    def begin(self, models: Collection[str]) -> None:
        """These are about to run."""
        if self._path:
            if (suspect := installed().on_trial(models)) != self._suspect:
                self._suspect, self._deaths = suspect, 0
            write_document(self._path, _Mark(suspect=suspect, deaths=self._deaths, since=self._clock.now()))

    def close(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
