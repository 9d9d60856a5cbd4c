"""Frames from the chips on one bus."""

import errno
import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from threading import Event

import numpy as np

from firmware_bridge.devices import Backoff, why_not
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, check_names
from firmware_bridge.i2c.ads1x15 import ADS1015, ADS1115
from firmware_bridge.i2c.bno055 import BNO055
from firmware_bridge.i2c.bus import Bus
from firmware_bridge.i2c.chip import BadReading, Chip, ChipError, Result, Steps
from firmware_bridge.i2c.mpu6050 import MPU6050, MPU6500, MPU9250
from firmware_bridge.source import Fault, Item, Mishaps

AnyChip = ADS1115 | ADS1015 | MPU6050 | MPU6500 | MPU9250 | BNO055

RATE_HZ = 100.0
BATCH = 2
LONGEST_DROPOUT_S = 0.1
"""Frames that fail are left out. If they do for longer than this, every chip is set up again."""


@dataclass(frozen=True)
class I2CSource:
    bus: Bus
    chips: Sequence[Chip]
    rate_hz: float = RATE_HZ

    def __post_init__(self) -> None:
        if not self.chips:
            raise InputError(f"{self.name} needs its [[chips]] in the configuration; handsay doctor prints them")
        check_names(self.channels)
        for number, chip in enumerate(self.chips):
            for other in self.chips[:number]:
                apart = None not in (chip.mux_channel, other.mux_channel) and chip.place != other.place
                if chip.address == other.address and not apart:
                    raise InputError(f"{other} and {chip} would both answer; change an address, or use a multiplexer")

    @property
    def name(self) -> str:
        return f"i2c:{self.bus.number}"

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(name for chip in self.chips for name in chip.channels)

    def read(self, stop: Event) -> Iterator[Item]:
        backoff, began, worked = Backoff(self.bus.clock), self.bus.clock.now(), False
        while not stop.is_set():
            try:
                with self.bus.held([chip.mux for chip in self.chips if chip.mux_channel is not None]):
                    self._together(lambda chip: chip.start(self.bus), stop)
                    for item in self._measure(began, stop):
                        if isinstance(item, Frames):
                            worked = True
                            backoff.reset()
                        yield item
            except ChipError as error:
                yield Fault("disconnected" if worked else "unavailable", f"waiting for {self.name}: {error}")
            except OSError as error:
                cure = why_not(self.bus.path, error, "there is no such bus; enable I2C, as with raspi-config")
                yield Fault("unavailable", f"waiting for {self.name}: {cure}")
            backoff.wait(stop)

    def _measure(self, began: float, stop: Event) -> Iterator[Frames | Mishaps]:
        clock, times, rows = self.bus.clock, list[float](), list[list[float]]()
        due, failing_since = clock.now(), math.inf
        while not stop.is_set():
            now = clock.now()
            try:
                readings = self._together(lambda chip: chip.measure(self.bus), stop)
            except ChipError as error:
                self.bus.mishaps["bad readings" if isinstance(error, BadReading) else "dropped frames"] += 1
                if now - (failing_since := min(failing_since, now)) > LONGEST_DROPOUT_S:
                    raise
            else:
                failing_since = math.inf
                times.append(now - began)
                rows.append([value for reading in readings for value in reading])
            if len(rows) >= BATCH:
                yield Frames(np.array(times), np.array(rows, np.float32), self.channels)
                times, rows = [], []
                if self.bus.mishaps:
                    yield Mishaps(dict(self.bus.mishaps))
                    self.bus.mishaps.clear()
            due = max(due + 1 / self.rate_hz, clock.now())
            self.bus.spare(due)
            clock.wait(due - clock.now(), stop)

    def _together(self, begin: Callable[[Chip], Steps[Result]], stop: Event) -> list[Result]:
        """Each chip's steps, the waits of one filled with the steps of the others. An error names its chip."""
        clock, steps, results = self.bus.clock, list(map(begin, self.chips)), dict[int, Result]()
        waiting = [(clock.now(), number) for number in range(len(steps))]
        while waiting:
            due, number = heapq.heappop(waiting)
            if due > clock.now():
                clock.wait(due - clock.now(), stop)
            try:
                seconds = next(steps[number])
                heapq.heappush(waiting, (clock.now() + seconds, number))
            except StopIteration as end:
                results[number] = end.value
            except ChipError as error:
                raise type(error)(f"{self.chips[number]} {error}") from None
            except OSError as error:
                taken = error.errno == errno.EBUSY
                cause = (
                    "belongs to a kernel driver; unload that"
                    if taken
                    else "doesn't answer; check its wires and address"
                )
                raise ChipError(f"{self.chips[number]} {cause}") from None
        return [results[number] for number in range(len(steps))]
