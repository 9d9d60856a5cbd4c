"""Telling systemd how the service is. Without NOTIFY_SOCKET, none of it does anything."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from edge.outputs.events import Action, Event, Ready, Recovered, Status, Trouble
from edge.outputs.standing import Standing
from firmware_bridge.clock import SYSTEM_CLOCK, Clock

BEAT_S = 0.5


def runtime_file(name: str) -> Path | None:
    """In the service's folder in memory, which outlasts a crash but not a stop."""
    folder = os.environ.get("RUNTIME_DIRECTORY", "").partition(":")[0]
    return Path(folder, name) if folder else None


class ServiceManager:
    """As an output, it keeps the status line, which never has what was said, and whether the wearer muted it."""

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        self._address, self._clock = os.environ.get("NOTIFY_SOCKET", ""), clock
        self._beaten_at: float | None = None
        self._standing, self._muted_mark = Standing(), runtime_file("muted")

    def __bool__(self) -> bool:
        return bool(self._address)

    @property
    def was_muted(self) -> bool:
        """A restart must not make the device speak up."""
        return bool(self._muted_mark and self._muted_mark.exists())

    def beat(self) -> None:
        """For the recognition loop, at each turn. The first says that the service is ready."""
        if self._beaten_at is None:
            self.tell("READY=1")
            self.status("Waiting for the first frames")
        elif self._clock.now() - self._beaten_at < BEAT_S:
            return
        self._beaten_at = self._clock.now()
        self.tell("WATCHDOG=1")

    def status(self, line: str) -> None:
        self.tell(f"STATUS={' '.join(line.split())}")

    def tell(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
                address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
                link.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, address)

    def show(self, event: Event) -> None:
        if isinstance(event, Ready | Trouble | Recovered | Status):
            (now := self._standing).show(event)
            rate = f" at {now.rate_hz:.0f} frames/s" if now.rate_hz else ""
            doing = f"Reading {now.source}{rate}" if now.source and "source" not in now.faults else "Waiting"
            line = ". ".join([doing, *now.faults.values()])
            self.status(line.replace("Waiting. waiting", "Waiting"))
        elif isinstance(event, Action) and self._muted_mark:
            with suppress(OSError):
                (self._muted_mark.touch if event.muted else self._muted_mark.unlink)()

    def close(self) -> None:
        self._standing = Standing()
