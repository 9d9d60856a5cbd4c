"""A glove on a real pseudo-terminal, read by the same driver as a USB one."""

import contextlib
import json
import os
import select
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from threading import Event, Thread

from firmware_bridge.checksum import with_checksum
from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.frames import Frames
from firmware_bridge.line_stream import Parsed
from firmware_bridge.replay import ReplaySource
from firmware_bridge.serial_source import SerialSource

BOOT_S = 0.2
BOOT_NOISE = b"\xff\x00ets Jul 29 2019 12:21:46\r\nsimulated glove\r\n"
REPLY_S = 1.0

Cells = dict[str, str]


def _json(cells: Cells) -> str:
    values = list(map(float, cells.values()))
    return json.dumps({"millis": values[0], "flex": values[1:6], "imu": {"acc": values[6:9], "gyro": values[9:]}})


FORMATS: dict[str, Callable[[Cells], str]] = {
    "delimited": lambda cells: ",".join(cells.values()),
    "checked": lambda cells: with_checksum(",".join(cells.values())),
    "plotter": lambda cells: "\t".join(f"{name}:{cell}" for name, cell in cells.items()),
    "json": _json,
    "alpha": lambda cells: "".join(map("".join, zip("ABCDE", list(cells.values())[1:], strict=False))) + "F512G512P0L",
}
"""How sketches print a frame, given its clock and then its channels. Alpha has the five fingers alone."""


def as_lines(frames: Frames, style: str = "delimited", header: bool = False) -> bytes:
    """What a sketch would print, with its clock in milliseconds."""
    names, rows = ("millis", *frames.channels), zip(frames.times.tolist(), frames.values.tolist(), strict=True)
    table = [names] * (header and style in ("delimited", "checked"))
    table += [(f"{1000 * time:.0f}", *(f"{value:.5g}" for value in row)) for time, row in rows]
    return "".join(f"{FORMATS[style](dict(zip(names, row, strict=True)))}\r\n" for row in table).encode()


@dataclass(frozen=True)
class SimulatedGlove:
    """Boots, prints a header, then sends `recordings` without a break. It ends when they do.

    In the alpha `style` it waits for a reply to each frame, and misses those that fall due meanwhile. All that the host
    sends goes to `received`.
    """

    recordings: Iterable[Frames]
    clock: Clock = SYSTEM_CLOCK
    name: str = "a simulated glove"
    style: str = "delimited"
    received: Callable[[bytes], None] = lambda _: None

    def read(self, stop: Event) -> Iterator[Parsed]:
        glove, host = os.openpty()
        os.set_blocking(glove, False)
        done = Event()
        firmware = Thread(target=self._send, args=(glove, stop, done), name="simulated glove", daemon=True)
        try:
            port = SerialSource(os.ttyname(host), clock=self.clock)
            firmware.start()
            yield from port.read(done)
        finally:
            done.set()
            firmware.join(2)
            os.close(glove)
            os.close(host)

    def _send(self, glove: int, stop: Event, done: Event) -> None:
        try:
            self.clock.wait(BOOT_S, stop)
            played = ReplaySource(self.name, self.recordings, self.clock, pause_s=0.01).read(stop)
            busy_until = began = self.clock.now()
            for number, frames in enumerate(item for item in played if isinstance(item, Frames)):
                if done.is_set():
                    return
                if self.style == "alpha" and began + (frames := frames[-1:]).times[0] < busy_until:
                    continue
                with contextlib.suppress(BlockingIOError):  # like a UART, it doesn't wait for a slow reader
                    os.write(glove, BOOT_NOISE * (not number) + as_lines(frames, self.style, header=not number))
                if self.style == "alpha":
                    if select.select([glove], [], [], REPLY_S)[0]:
                        self.received(os.read(glove, 4096))
                    busy_until = self.clock.now()
            self.clock.wait(BOOT_S, stop)
        finally:
            done.set()
