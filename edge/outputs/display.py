"""An SSD1306 or SH1106 on an I2C bus. Only the newest state is ever drawn, by a thread of its own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Event as Flag
from threading import Lock, Thread

from luma.core.interface.serial import i2c
from luma.oled import device

from edge.outputs.display_settings import DisplaySettings
from edge.outputs.events import Event, Recovered, Trouble
from edge.outputs.screen import Screen
from firmware_bridge.devices import why_not
from firmware_bridge.i2c.bus import Bus, Place, Write

WIDTH = 128
COMMANDS, OFF = 0x00, 0xAE
REFRESH_S, RETRY_S, PAUSE_S, CLOSE_S = 10.0, 1.0, 0.05, 2.0
"""A display that lost power for a moment stays dark and says nothing, so it is set up again every `REFRESH_S`."""


class _Recorder:
    """Stands where luma expects a bus, so that luma only encodes and the writes can wait for a quiet moment."""

    def __init__(self) -> None:
        self._writes: list[Write] = []

    def write_i2c_block_data(self, _: int, register: int, data: Sequence[int]) -> None:
        self._writes.append((register, data))

    def taken(self) -> list[Write]:
        writes, self._writes = self._writes, []
        return writes


class Display:
    """A failure is reported once, until it works again."""

    def __init__(self, settings: DisplaySettings, bus: Bus, report: Callable[[Event], None]) -> None:
        self._bus, self._report, self._recorder = bus, report, _Recorder()
        self._place = Place(settings.address, settings.mux_channel, settings.mux)
        self._screen = Screen((WIDTH, settings.height), settings.font)
        self._oled = getattr(device, settings.type)(i2c(self._recorder), WIDTH, settings.height, settings.rotate // 90)
        (_, first), *others = (write for write in self._recorder.taken() if write[0] == COMMANDS)
        self._setup: list[Write] = [(COMMANDS, first[1:]), *others]  # less the switching off, which would flicker
        self._changed, self._closing, self._lock = Flag(), Flag(), Lock()
        self._thread = Thread(target=self._work, name="display", daemon=True)
        self._thread.start()

    def show(self, event: Event) -> None:
        with self._lock:
            if self._screen.update(event):
                self._changed.set()

    def close(self) -> None:
        """It goes dark, so that old words are not taken for a working device."""
        self._closing.set()
        self._changed.set()
        self._thread.join(CLOSE_S)

    def _work(self) -> None:
        shown, failing, set_up_at = None, False, -REFRESH_S
        while not self._closing.is_set():
            self._changed.clear()
            with self._lock:
                screen = self._screen.copy()
            image, is_due = screen.draw(), failing or self._bus.clock.now() - set_up_at >= REFRESH_S
            if is_due or image != shown:
                self._oled.display(image)
                try:
                    self._bus.write_when_spare(self._place, self._setup * is_due + self._recorder.taken())
                except OSError as error:
                    if not failing:
                        self._report(Trouble("display", f"no display: {self._why_not(error)}"))
                    failing = True
                else:
                    if failing:
                        self._report(Recovered("display"))
                    shown, failing, set_up_at = image, False, self._bus.clock.now() if is_due else set_up_at
            self._closing.wait(RETRY_S if failing else PAUSE_S)
            self._changed.wait(0 if failing else REFRESH_S)
        with suppress(OSError):
            self._bus.write_when_spare(self._place, [(COMMANDS, [OFF])])

    def _why_not(self, error: OSError) -> str:
        if error.filename:
            return why_not(self._bus.path, error, f"there is no {self._bus.path}; enable I2C, as with raspi-config")
        return f"nothing answers at {self._place} on i2c:{self._bus.number}; check its wires and address"
