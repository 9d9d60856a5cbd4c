"""A source, the wearer's models, a screen and a voice, joined until one of them ends."""

import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from copy import copy
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from edge.outputs.events import Action, Event, Notice, Output, Ready
from edge.outputs.outlet import Outlet
from edge.outputs.speech import Speaker, Voice
from edge.outputs.standing import Standing
from edge.recordings.takes import Note
from edge.runtime.audience import Audience
from edge.runtime.control import ControlServer
from edge.runtime.loop import Loop
from edge.runtime.messages import State
from edge.runtime.operations import answer
from edge.runtime.setup import Plan
from edge.runtime.steering import Steering
from edge.runtime.systemd import ServiceManager
from edge.runtime.utterance import Utterance
from edge.store.installed import installed
from edge.workflows.repertoire import Repertoire
from firmware_bridge.errors import HandsayError
from firmware_bridge.i2c.bus import shared_bus
from firmware_bridge.source import Source

SWITCH_S = 0.0003
"""How long another thread may keep Python from one that wakes. At the usual 5 ms, I2C sensors would miss frames."""


class Page(Protocol):
    @property
    def url(self) -> str: ...

    @property
    def token(self) -> str: ...

    def close(self) -> None: ...


class Session:
    """With a way to `replan`, it has a control socket. If a new plan is wired differently, it leaves a `successor`.

    The conversation goes on from the session `before`, and stays muted if it was.
    """

    def __init__(
        self,
        plan: Plan,
        source: Source,
        screen: Output,
        replan: Callable[[Note], Plan] | None = None,
        manager: ServiceManager | None = None,
        page: Page | None = None,
        before: "Session | None" = None,
    ) -> None:
        self.successor: tuple[Plan, Source] | None = None
        self._plan, self._source, self._screen, self._replan, self._manager = plan, source, screen, replan, manager
        self.steering, self.audience = Steering(plan.repertoire), Audience()
        self._page = page
        self._standing: Standing = replace(before._standing, source="", faults={}) if before else Standing()
        self._utterance: Utterance = (
            before._utterance if before else Utterance(muted=bool(manager and manager.was_muted))
        )
        self._outputs: list[Output] = [self._standing, self.audience]
        self._speaker: Speaker | None = None
        self._reloading = threading.Lock()

    def run(self, stop: threading.Event, hangup: threading.Event | None = None) -> None:
        def beat() -> None:
            if self._manager:
                self._manager.beat()
            if hangup and hangup.is_set() and not self._reloading.locked():
                hangup.clear()
                threading.Thread(target=self._reload_unasked, name="reload", daemon=True).start()

        sys.setswitchinterval(SWITCH_S)
        with ExitStack() as stack:
            outlet = self._open_outputs(stack, stop)
            if self._replan:
                self._listen(stack)
            self._utterance.say = self._speaker.say if self._speaker else None
            self._utterance.preview = self._plan.settings.preview
            if self._utterance.muted:
                self.show(Action("mute", self._utterance.text, muted=True))
            loop = Loop(self.steering, self._source.name, self._utterance, patient=bool(self._manager))
            for event in stack.enter_context(closing(loop.run(self._source, stop, beat))):
                if outlet.error:
                    raise outlet.error
                if self._page and isinstance(event, Ready):
                    event = Ready(event.source, self._page.token, f"{self._page.url}#{self._page.token}")
                self.show(event)
                if self._speaker and isinstance(event, Action) and event.muted:
                    self._speaker.hush()

    def show(self, event: Event) -> None:
        for output in self._outputs:
            output.show(event)

    def _open_outputs(self, stack: ExitStack, stop: threading.Event) -> Outlet:
        settings = self._plan.settings
        self._outputs += [outlet := Outlet(self._screen), *filter(None, [self._manager])]
        for output in self._outputs:
            stack.callback(output.close)
        if settings.display:
            from edge.outputs.display import Display  # Pillow and luma are slow to import

            display = Display(settings.display, shared_bus(settings.display.bus), outlet.show)
            self._outputs.append(stack.enter_context(closing(display)))
        if not settings.mute:
            voice = Voice(settings.voice, settings.audio_device)
            self._speaker = Speaker(voice, self._plan.repertoire.phrases, self.show)
            stack.callback(self._speaker.close, stop.is_set)
        return outlet

    def _listen(self, stack: ExitStack) -> None:
        try:
            stack.enter_context(closing(ControlServer(partial(answer, self))))
        except (HandsayError, OSError) as error:
            if self._page:  # it would show the other run
                raise HandsayError(f"the page needs the control socket, but {error}; stop that one first") from None
            self.show(Notice("control", f"No control socket ({error}), so teaching won't reach this run."))

    @property
    def repertoire(self) -> Repertoire:
        return self._plan.repertoire

    def state(self) -> State:
        plan, models = self._plan, list(self.repertoire.models)
        return State(
            plan.hookup,
            plan.repertoire.wearer,
            models,
            [name for name in plan.settings.model if name not in models],
            plan.versions,
            self.steering.latest[-1].channels if self.steering.latest else (),
            copy(self._standing),
            installed().last_update,
            self._page.url if self._page else "",
            bool(self._speaker),
        )

    def reload(self) -> None:
        """Nothing changes unless all of the new plan could be made."""

        def tell(message: str) -> None:
            self.show(Notice("models", message))

        assert self._replan
        with self._reloading:
            plan = self._replan(tell)
            if self.successor or plan.wiring != self._plan.wiring:
                self.successor = plan, plan.open_source(tell)
                self.steering.dismissed = True
            else:
                self.steering.repertoire = plan.repertoire
                if self._speaker:
                    self._speaker.expect(plan.repertoire.phrases)
            self._plan = plan

    def _reload_unasked(self) -> None:
        try:
            self.reload()
        except (HandsayError, OSError) as error:
            self.show(Notice("reload", f"Going on as before, since the reload failed: {error}"))
        else:
            self.show(Notice("reload", "Read the configuration and the models again."))
