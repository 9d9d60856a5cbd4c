"""The BNO055, fusing without its compass."""

import math
import struct
from collections.abc import Sequence

from firmware_bridge.i2c.bus import Bus
from firmware_bridge.i2c.chip import IMU_CHANNELS, Address, BadReading, Chip, ChipError, Steps

ADDRESSES = (0x28, 0x29)
CHIP_ID, PAGE, READINGS, UNITS, MODE, POWER = 0x00, 0x07, 0x08, 0x3B, 0x3D, 0x3E
IDENTITY, CONFIGURING, FUSING = 0xA0, 0x00, 0x08
LAYOUT = struct.Struct("<3h6x3h6x4h")
"""Acceleration, the compass, rotation, Euler angles and the quaternion: 32 bytes, the most that SMBus carries."""
COUNTS_PER_G, COUNTS_PER_DPS, UNIT = 980.665, 16, 1 << 14
MOST_G = 8
"""It measures up to 4 while fusing. A Pi that mishandles its clock stretching flips top bits, which gives far more."""


class BNO055(Chip, frozen=True, kw_only=True, tag="bno055"):
    address: Address = ADDRESSES[0]

    @property
    def names(self) -> Sequence[str]:
        return (*IMU_CHANNELS, "qw", "qx", "qy", "qz")

    def start(self, bus: Bus) -> Steps[None]:
        bus.write(self.place, PAGE, [0])
        if (identity := bus.read(self.place, CHIP_ID, 1)[0]) != IDENTITY:
            raise ChipError(f"calls itself {identity:#04x}, so it is another chip; handsay doctor lists what is there")
        bus.write(self.place, MODE, [CONFIGURING])
        yield 0.025
        bus.write(self.place, POWER, [0])
        bus.write(self.place, UNITS, [0])
        bus.write(self.place, MODE, [FUSING])
        yield 0.05

    def measure(self, bus: Bus) -> Steps[Sequence[float]]:
        yield 0  # after the converters have been started
        counts = LAYOUT.unpack(bus.read(self.place, READINGS, LAYOUT.size))
        acceleration, turn = [count / COUNTS_PER_G for count in counts[:3]], [count / UNIT for count in counts[6:]]
        rotation = [count / COUNTS_PER_DPS for count in counts[3:6]]
        if abs(math.hypot(*turn) - 1) > 0.05 or max(map(abs, acceleration)) > MOST_G or max(map(abs, rotation)) > 2000:
            raise BadReading("gives impossible readings; check its power, and on a Pi up to 4 use the i2c-gpio overlay")
        return acceleration + rotation + turn
