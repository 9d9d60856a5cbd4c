"""What a running recognizer does on request."""

import threading
from collections.abc import Generator
from typing import Protocol, cast

from edge.outputs.events import AnyEvent, Event, Notice, Typed
from edge.runtime import messages as m
from edge.runtime.audience import Audience
from edge.runtime.errands import run_errand
from edge.runtime.plots import plot_of_latest
from edge.runtime.steering import Steering
from edge.store.wearers import open_profile, wearer_names
from edge.workflows.repertoire import Repertoire
from firmware_bridge.errors import HandsayError

TRACE_S = 0.1


class Running(Protocol):
    """Any thread may use these."""

    steering: Steering
    audience: Audience

    @property
    def repertoire(self) -> Repertoire: ...

    def state(self) -> m.State: ...

    def reload(self) -> None: ...

    def show(self, event: Event) -> None: ...


def answer(running: Running, request: m.Request, stop: threading.Event) -> Generator[m.Reply, None, None]:
    try:
        match request:
            case m.Borrow():
                yield from map(m.as_reply, running.steering.borrow(stop))
            case m.Watch():
                events = running.audience.watch(stop)
                yield from (m.Heard(cast(AnyEvent, event)) if event else m.Idle() for event in events)
            case m.Trace():
                while not stop.wait(TRACE_S):
                    yield plot_of_latest(list(running.steering.latest))
            case m.Browse():
                yield _vocabulary(running.repertoire)
            case m.Inquiry() | m.Reload() | m.Act() | m.Say() | m.Correct() | m.Show() | m.Prompt():
                _do(running, request)
                yield running.state()
            case _:
                yield from run_errand(request)
    except (HandsayError, OSError) as error:
        yield m.Failure(str(error))


def _do(running: Running, request: m.Request) -> None:
    match request:
        case m.Reload():
            running.reload()
        case m.Act(action):
            running.steering.act(action)
        case m.Say() | m.Correct():
            running.steering.act(request)
        case m.Show(text):
            running.show(Typed(text, "other"))
        case m.Prompt(message):
            running.show(Notice("prompt", message))


def _vocabulary(repertoire: Repertoire) -> m.Vocabulary:
    signs = [
        m.Entry(model, sign, repertoire.says.get(sign, ""), repertoire.does.get(sign))
        for model, signs in repertoire.signs.items()
        for sign in signs
    ]
    choices = open_profile(repertoire.wearer).choices()
    taught = dict.fromkeys(change.model for change in choices.changes if change.takes and not change.undone)
    return m.Vocabulary(signs, repertoire.wearer, choices.hand, wearer_names(), list(taught))
