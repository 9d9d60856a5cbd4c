"""I2C chips at the level of their registers, for `SimulatedBus`. They share no constant with the drivers."""

import errno
import math
import struct
from collections.abc import Callable, Sequence

import numpy as np

from firmware_bridge.arrays import Flags

Signal = Callable[[float], Sequence[float]]
"""From seconds to what a chip's sensors feel."""


def no_answer() -> OSError:
    return OSError(errno.EREMOTEIO, "Remote I/O error")


def _counts(values: Sequence[float], per_unit: float) -> list[int]:
    return [max(min(round(value * per_unit), 0x7FFF), -0x8000) for value in values]


class SimulatedChip:
    def __init__(self) -> None:
        self.power_on(-math.inf)

    def power_on(self, now: float) -> None:
        """Also what a dip in its supply does."""

    def write(self, data: bytes, now: float) -> None:
        raise NotImplementedError

    def read(self, register: int, length: int, now: float) -> bytes:
        raise NotImplementedError


class SimulatedADS(SimulatedChip):
    """`volts` gives its four inputs. Its oscillator is a tenth slow, the worst that it may be."""

    RATES = {16: (8, 16, 32, 64, 128, 250, 475, 860), 12: (128, 250, 490, 920, 1600, 2400, 3300, 3300)}  # noqa: RUF012
    RANGES = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)

    def __init__(self, volts: Signal, bits: int = 16) -> None:
        self._volts, self._bits = volts, bits
        super().__init__()

    def power_on(self, now: float) -> None:
        self._settings, self._result, self._next, self._ready_at = 0x0583, 0, 0, now

    def write(self, data: bytes, now: float) -> None:
        if data[0] != 1 or len(data) != 3:
            return
        word = int.from_bytes(data[1:], "big")
        self._settings = word & 0x7FFF
        if word & 0x8000 and now >= self._ready_at:  # a start during a conversion is ignored
            inputs, selected = self._volts(now), word >> 12 & 7
            volts = inputs[selected - 4] if selected >= 4 else inputs[0] - inputs[1]
            self._result, self._ready_at = self._next, now + 25e-6 + 1.1 / self.RATES[self._bits][word >> 5 & 7]
            self._next = _counts([volts], 0x8000 / self.RANGES[word >> 9 & 7])[0] & ~(0xFFFF >> self._bits)

    def read(self, register: int, length: int, now: float) -> bytes:
        if register == 1:
            return (self._settings | 0x8000 * (now >= self._ready_at)).to_bytes(2, "big")
        return struct.pack(">h", self._next if now >= self._ready_at else self._result)


class _Registers(SimulatedChip):
    registers: bytearray
    deaf_until: float

    def write(self, data: bytes, now: float) -> None:
        if now < self.deaf_until:
            raise no_answer()
        self.registers[data[0] : data[0] + len(data) - 1] = data[1:]

    def read(self, register: int, length: int, now: float) -> bytes:
        if now < self.deaf_until:
            raise no_answer()
        self.measure(now)
        return bytes(self.registers[register : register + length])

    def measure(self, now: float) -> None:
        raise NotImplementedError


class SimulatedMPU(_Registers):
    """`motion` gives acceleration in g, then rotation in degrees a second. It starts asleep."""

    def __init__(self, motion: Signal, identity: int = 0x68) -> None:
        self._motion, self._identity = motion, identity
        super().__init__()

    def power_on(self, now: float) -> None:
        self.registers, self.deaf_until = bytearray(128), now + 0.05
        self.registers[0x6B], self.registers[0x75] = 0x40, self._identity

    def write(self, data: bytes, now: float) -> None:
        super().write(data, now)
        if self.registers[0x6B] & 0x80:
            self.power_on(now)

    def measure(self, now: float) -> None:
        if not self.registers[0x6B] & 0x40:
            felt, (turn_range, pull_range) = self._motion(now), (byte >> 3 & 3 for byte in self.registers[0x1B:0x1D])
            counts = *_counts(felt[:3], 16384 >> pull_range), -3000, *_counts(felt[3:], 131 / 2**turn_range)
            self.registers[0x3B:0x49] = struct.pack(">7h", *counts)


class SimulatedBNO055(_Registers):
    """It boots for 0.65 s, into a mode that measures nothing. `flips` is how many reads get a top bit flipped."""

    def __init__(self, motion: Signal) -> None:
        self._motion, self.flips = motion, 0
        super().__init__()

    def power_on(self, now: float) -> None:
        self.registers, self.deaf_until, self._settled_at = bytearray(128), now + 0.65, now
        self.registers[0x00], self.registers[0x3B] = 0xA0, 0x80

    def write(self, data: bytes, now: float) -> None:
        if now >= self._settled_at and (data[0] in (0x07, 0x3D) or self.registers[0x3D] == 0):
            super().write(data, now)
            if data[0] == 0x3D:
                self._settled_at = now + (0.007 if data[1] else 0.019)

    def measure(self, now: float) -> None:
        if self.registers[0x3D] >= 0x08 and now >= self._settled_at:
            felt = self._motion(now)
            x, y, z = np.divide(felt[:3], math.hypot(*felt[:3]))
            turn = np.array([1 + z, y, -x, 1e-9])  # the shortest that brings gravity upright
            self.registers[0x08:0x0E] = struct.pack("<3h", *_counts(felt[:3], 980.665))
            self.registers[0x14:0x1A] = struct.pack(
                "<3h", *_counts(felt[3:], 900 / 57.296 if self.registers[0x3B] & 2 else 16)
            )
            self.registers[0x20:0x28] = struct.pack("<4h", *_counts((turn / np.linalg.norm(turn)).tolist(), 1 << 14))
            if self.flips:
                self.flips -= 1
                self.registers[(0x09, 0x15, 0x21)[self.flips % 3]] ^= 0x80


class SimulatedMux(SimulatedChip):
    """`channels` holds the chips behind it, by channel and address."""

    def __init__(self, channels: dict[int, dict[int, SimulatedChip]]) -> None:
        self.channels = channels
        super().__init__()

    def power_on(self, now: float) -> None:
        self.open = 0

    def write(self, data: bytes, now: float) -> None:
        self.open = data[-1]

    def read(self, register: int, length: int, now: float) -> bytes:
        return bytes([self.open] * length)


class SimulatedOled(SimulatedChip):
    """An SSD1306, or with `paged` an SH1106, which has 132 columns and doesn't move on to the next page by itself."""

    ARGUMENTS = {0x21: 2, 0x22: 2} | dict.fromkeys((0x81, 0x8D, 0xA8, 0xD3, 0xD5, 0xD9, 0xDA, 0xDB), 1)

    def __init__(self, paged: bool = False) -> None:
        self._paged = paged
        super().__init__()

    def power_on(self, now: float) -> None:
        self._memory, self._page, self._column, self._lit = np.zeros((8, 132), np.uint8), 0, 0, False

    @property
    def pixels(self) -> Flags:
        """[row, column]."""
        shown = self._memory[:, 2:130] if self._paged else self._memory[:, :128]
        return np.asarray(np.unpackbits(shown, axis=0, bitorder="little") * self._lit, bool)

    def write(self, data: bytes, now: float) -> None:
        rest = iter(data[1:])
        for byte in rest:
            if data[0] == 0x40:
                self._memory[self._page % 8, min(self._column, 131)] = byte
                self._column += 1
                if self._column == 128 and not self._paged:
                    self._page, self._column = self._page + 1, 0
            else:
                count = self.ARGUMENTS.get(byte, int(byte == 0x20 and not self._paged))
                self._command(byte, [next(rest) for _ in range(count)])

    def _command(self, command: int, arguments: list[int]) -> None:
        if command in (0xAE, 0xAF):
            self._lit = command == 0xAF
        elif not self._paged:
            self._column = arguments[0] if command == 0x21 else self._column
            self._page = arguments[0] if command == 0x22 else self._page
        elif command & 0xF8 == 0xB0:
            self._page = command & 7
        elif command < 0x20:
            self._column = (
                self._column & 0xF0 | command if command < 0x10 else self._column & 0x0F | (command & 0x0F) << 4
            )
