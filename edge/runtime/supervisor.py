"""`handsay run`: one session after another, as the configuration changes or a new model fails."""

import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from edge.outputs.events import Output
from edge.recordings.takes import Note
from edge.runtime.config import Config
from edge.runtime.probation import Probation
from edge.runtime.session import Page, Session
from edge.runtime.setup import Plan, Wishes, source_names
from edge.runtime.systemd import ServiceManager
from edge.store.catalog import can_go_back
from edge.store.installed import installed, withdraw
from edge.workflows.repertoire import ModelFailure
from firmware_bridge.errors import HandsayError, InputError

GC_THRESHOLD = 2_000
"""A command seldom collects, so as to start quickly. But each connection to the page leaves a cycle behind."""


class Supervisor:
    """Set `hangup` to have the configuration and the models read again."""

    def __init__(
        self,
        wishes: Wishes,
        screen: Callable[[Config], Output],
        open_page: Callable[[str, bool], Page],
        note: Note,
        hangup: threading.Event,
    ) -> None:
        self._wishes, self._screen, self._note, self._hangup = wishes, screen, note, hangup
        self._manager, self._probation = ServiceManager(), Probation(note)
        self._open_page, self._address = open_page, ""
        self._page: Page | None = None

    def run(self, stop: threading.Event, starting: AbstractContextManager[object]) -> None:
        """`starting` is held during what may take long before the first session: training, or fetching networks."""
        with self._signing_off():
            with starting:
                plan = self._plan(self._note, patient=bool(self._manager))
                source_names(plan.hookup)  # the first thing to be missed
                if not (plan.repertoire.models or self._manager):
                    raise InputError(
                        "there are no signs to recognize; name a --model, or teach one with handsay teach NAME"
                    )
                source = plan.open_source(self._note)
            gc.set_threshold(GC_THRESHOLD)
            session = None
            while True:
                is_successor = session is not None
                self._serve(plan.settings.web, is_first=not is_successor)
                screen = self._screen(plan.settings)
                session = Session(plan, source, screen, self._plan, self._manager, self._page, before=session)
                if is_successor:
                    gc.collect()  # the last one's models and sounds hang in cycles, and little else prompts this
                try:
                    session.run(stop, self._hangup)
                except ModelFailure as failure:
                    _roll_back(failure, self._note)
                    session.successor = (plan := self._plan(self._note)), plan.open_source(self._note)
                if stop.is_set() or not session.successor:
                    return
                plan, source = session.successor

    def _serve(self, address: str, is_first: bool = False) -> None:
        """The page outlives a session, whose end a lesson on it may bring about. No service stops for its sake."""
        if address != self._address:
            if self._page:
                self._page.close()
            self._page, self._address = None, ""
            try:
                self._page, self._address = self._open_page(address, bool(self._manager)) if address else None, address
            except InputError as error:
                if is_first and not self._manager:
                    raise
                self._note(str(error))

    def _plan(self, note: Note, patient: bool = True) -> Plan:
        """With warm models."""
        while True:
            plan = self._wishes.plan(note, patient)
            self._probation.begin(plan.repertoire.models)
            try:
                plan.repertoire.warm_up()
            except ModelFailure as failure:
                _roll_back(failure, note)
            else:
                return plan

    @contextmanager
    def _signing_off(self) -> Iterator[None]:
        """Any other way out is a crash, and leaves the probation's mark."""
        try:
            yield
        except (HandsayError, OSError, SystemExit) as error:
            self._probation.close()
            self._manager.status(str(error))
            raise
        finally:
            self._serve("")
        self._probation.close()
        self._manager.tell("STOPPING=1")


def _roll_back(failure: ModelFailure, note: Note) -> None:
    if not ((version := installed().current.get(failure.model)) and (version.on_trial or can_go_back(version))):
        raise failure
    note(withdraw(version, f"it failed to run ({failure.__cause__!r})"))
