"""The running recognizer, as another process reaches it."""

from __future__ import annotations

import socket
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import msgspec

from edge.runtime.control import WAIT_S, socket_address, socket_path
from edge.runtime.messages import Borrow, Failure, Inquiry, Reload, Reply, Request, State, as_item
from edge.store.wearers import Hookup
from firmware_bridge.errors import HandsayError
from firmware_bridge.ports import plausible_ports
from firmware_bridge.source import Item

RELOAD_S = 300.0
"""A reload may have to train."""


@dataclass(frozen=True)
class Remote:
    """It is also a source, of the frames that the recognizer would have had."""

    state: State

    @classmethod
    def find(cls) -> Remote | None:
        try:
            return cls(ask(Inquiry()))
        except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
            return None

    @classmethod
    def serving(cls, stated: Hookup) -> Remote | None:
        """The running recognizer, unless other sources than its own are stated."""
        running = cls.find()
        theirs = running.state.hookup.sources or () if running else ()
        return running if list(map(_device, stated.sources or theirs)) == list(map(_device, theirs)) else None

    @property
    def name(self) -> str:
        return " and ".join(self.state.hookup.sources or ())

    def read(self, stop: Event) -> Iterator[Item]:
        with closing(replies(Borrow(), WAIT_S)) as answers:
            for reply in answers:
                if stop.is_set():
                    return
                if (item := as_item(reply)) is not None:
                    yield item


def ask(request: Request) -> State:
    with closing(replies(request, RELOAD_S if isinstance(request, Reload) else WAIT_S)) as answers:
        if not isinstance(state := next(answers, None), State):
            raise HandsayError("the running recognizer gave no answer; try again")
    return state


def _device(source: str) -> tuple[str, str]:
    """The same for any two names of one device."""
    kind, _, target = source.partition(":")
    ports = list(plausible_ports()) if target.lower() == "auto" else [target]
    return kind.lower(), str(Path(ports[0]).resolve()) if ports and ports[0].startswith("/") else target or "0"


def replies(request: Request, seconds: float) -> Generator[Reply, None, None]:
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(seconds)
        try:
            with socket_address() as address:
                link.connect(address)
            link.sendall(msgspec.json.encode(request) + b"\n")
            with link.makefile("rb") as lines:
                for line in lines:
                    if isinstance(reply := msgspec.json.decode(line, type=Reply), Failure):
                        raise HandsayError(reply.message)
                    yield reply
        except PermissionError:
            raise HandsayError(f"{socket_path()} is closed to you; join its group and log in again") from None
        except (TimeoutError, ConnectionResetError, BrokenPipeError, msgspec.MsgspecError):
            raise HandsayError("the running recognizer stopped answering; restart it") from None
