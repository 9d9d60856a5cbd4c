"""An I2C adapter with simulated chips on it, to stand in for `smbus2.SMBus`."""

from collections.abc import Sequence
from threading import Event

import numpy as np

from firmware_bridge.clock import Clock
from firmware_bridge.frames import Frames
from firmware_bridge.simulated.chips import Signal, SimulatedChip, SimulatedMux, no_answer

CALL_S = 60e-6
"""What the kernel adds to each transfer. It is a guess at a Pi's, not a measurement."""
SMBUS_BLOCK = 32


class SimulatedBus:
    """Each transfer takes its time on the wire: nine clocks a byte. The next `errors` of them get no answer."""

    def __init__(self, chips: dict[int, SimulatedChip], clock: Clock, hz: float = 400_000) -> None:
        self.chips, self.errors = chips, 0
        self._clock, self._hz = clock, hz

    def read_i2c_block_data(self, address: int, register: int, length: int) -> list[int]:
        return list(self._reach(address, 3, length).read(register, length, self._clock.now()))

    def write_i2c_block_data(self, address: int, register: int, data: Sequence[int]) -> None:
        self._reach(address, 2, len(data)).write(bytes([register, *data]), self._clock.now())

    def read_byte(self, address: int) -> int:
        return self._reach(address, 1, 1).read(0, 1, self._clock.now())[0]

    def write_byte(self, address: int, value: int) -> None:
        self._reach(address, 1, 1).write(bytes([value]), self._clock.now())

    def close(self) -> None:
        pass

    def _reach(self, address: int, overhead: int, length: int) -> SimulatedChip:
        if length > SMBUS_BLOCK:
            raise ValueError("SMBus carries at most 32 bytes at a time")
        self._clock.wait(CALL_S + (9 * (overhead + length) + 3) / self._hz, Event())
        muxes = [chip for chip in self.chips.values() if isinstance(chip, SimulatedMux)]
        behind = [chips for mux in muxes for channel, chips in mux.channels.items() if mux.open >> channel & 1]
        answering = [chips[address] for chips in (self.chips, *behind) if address in chips]
        failing, self.errors = self.errors > 0, max(self.errors - 1, 0)
        if failing or len(answering) != 1:
            raise no_answer()
        return answering[0]


def felt(frames: Frames, channels: Sequence[str], gain: float = 1.0) -> Signal:
    """These channels of a recording, as a signal. A name that it lacks gives 0."""
    columns = [frames.values[:, frames.channels.index(name)] if name in frames.channels else None for name in channels]
    return lambda now: [0.0 if each is None else gain * float(np.interp(now, frames.times, each)) for each in columns]
