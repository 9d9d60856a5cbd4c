"""Frames from a serial port, or from any URL that pyserial opens."""

import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

import serial

from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.devices import Backoff, why_not
from firmware_bridge.errors import InputError
from firmware_bridge.frames import NOMINAL_RATE_HZ, Frames, listed
from firmware_bridge.line_stream import LineStream, Parsed
from firmware_bridge.ports import plausible_ports
from firmware_bridge.source import Fault
from firmware_bridge.timing import GAP_S

DEFAULT_BAUD = 115_200
POLL_S, REPLYING_POLL_S = 0.05, 0.008
"""Waking costs more than parsing, so a read takes all that came in this time. It also paces a glove that waits."""
BOOT_S = 4.0
REOPEN_S = 6.0
"""A link that has given no frames for this long is opened again. Bluetooth and sockets can die without a word."""
READ_BYTES, BACKLOG_BYTES = 16_384, 1024


@dataclass(frozen=True)
class SerialSource:
    """Opens the port exclusively, and again whenever it goes away. The port `auto` is the only plausible one."""

    port: str
    baud: int = DEFAULT_BAUD
    columns: Sequence[str] = ()
    expected_hz: float = NOMINAL_RATE_HZ
    expected_channels: int = 0
    clock: Clock = SYSTEM_CLOCK

    @property
    def name(self) -> str:
        return f"serial:{self.port}"

    def read(self, stop: Event) -> Iterator[Parsed]:
        backoff = Backoff(self.clock)
        while not stop.is_set():
            if isinstance(link := self._open(), str):
                yield Fault("unavailable", f"waiting for {self.name}: {link}")
            else:
                try:
                    for item in self._listen(link, stop):
                        if isinstance(item, Frames):
                            backoff.reset()
                        yield item
                finally:
                    with suppress(OSError):
                        link.close()
            backoff.wait(stop)

    def _open(self) -> serial.SerialBase | str:
        """The link, or why there is none."""
        ports = list(plausible_ports()) if self.port.lower() == "auto" else [self.port]
        if len(ports) != 1:
            return f"name one of {listed(ports)}" if ports else "there is no USB or Bluetooth port; plug the glove in"
        try:
            timeout = POLL_S if "://" in ports[0] else 0  # pyserial's own wait wakes for each line
            return serial.serial_for_url(ports[0], self.baud, timeout=timeout, write_timeout=GAP_S, exclusive=True)
        except ValueError as error:
            raise InputError(f"can't open {self.name}: {error}") from None
        except termios.error:
            return "it went away while being opened"
        except OSError as error:
            return why_not(ports[0], error, "there is no such port; plug the glove in or correct the name")

    def _listen(self, link: serial.SerialBase, stop: Event) -> Iterator[Parsed]:
        lines = LineStream(self.expected_hz, self.columns, self.expected_channels)
        deadline, heard = self.clock.now() + BOOT_S, False  # opening the port resets most boards
        reported, is_network = False, "://" in self.port or "rfcomm" in str(link.port)
        while not stop.is_set():
            try:
                data = link.read(READ_BYTES)
                now = self.clock.now()
                items = list(lines.feed(data, now))
                if lines.owed:
                    link.write(b"\n" * lines.owed)  # anything more could drive its servos
                    lines.owed = 0
                    if link.timeout != REPLYING_POLL_S:
                        link.timeout = REPLYING_POLL_S
            except (OSError, termios.error):
                yield Fault("disconnected", f"lost {self.name}; waiting for it to come back")
                return
            heard = heard or (bool(data) and not items)
            for item in items:
                yield Fault(item.kind, f"can't read {self.name}: {item.message}") if isinstance(item, Fault) else item
                if isinstance(item, Frames | Fault):
                    deadline, heard, reported = now + GAP_S, False, False
            if now > deadline and not reported:
                cause = f"no frames from {self.name}"
                yield (
                    lines.complaint(cause) if heard else Fault("silent", f"{cause}; check the glove's power and cable")
                )
                reported = True
            if is_network and now > deadline + REOPEN_S:
                return
            if not link.timeout and len(data) < BACKLOG_BYTES:
                time.sleep(REPLYING_POLL_S if data and not items else POLL_S)  # the first frames are eagerly awaited
