"""The MPU-6050, and the MPU-6500 and MPU-9250, whose accelerometer and gyroscope are read in the same way."""

import struct
from collections.abc import Sequence

from firmware_bridge.i2c.bus import Bus
from firmware_bridge.i2c.chip import IMU_CHANNELS, Address, Chip, ChipError, Steps

ADDRESSES = (0x68, 0x69)
RATE_DIVIDER, READINGS, POWER, WHO_AM_I = 0x19, 0x3B, 0x6B, 0x75
ACC_FILTER = 0x1D
"""The 6050 lacks it, and filters both sensors alike."""
RESET, GYRO_CLOCK = 0x80, 0x01
FILTER_42_HZ, GYRO_2000_DPS, ACC_8_G = 3, 3 << 3, 2 << 3
COUNTS_PER_G, COUNTS_PER_DPS = 4096, 16.4
IDENTITIES = {0x68: "mpu6050", 0x70: "mpu6500", 0x71: "mpu9250", 0x72: "mpu6050", 0x73: "mpu9250", 0x74: "mpu6500"}
"""Boards that are sold as an MPU-6050 answer with any of these."""


class MPU6050(Chip, frozen=True, kw_only=True, tag="mpu6050"):
    address: Address = ADDRESSES[0]

    @property
    def names(self) -> Sequence[str]:
        return IMU_CHANNELS

    def start(self, bus: Bus) -> Steps[None]:
        (identity,) = bus.read(self.place, WHO_AM_I, 1)
        if identity not in IDENTITIES:
            raise ChipError(f"calls itself {identity:#04x}, so it is another chip; handsay doctor lists what is there")
        bus.write(self.place, POWER, [RESET])
        yield 0.1
        bus.write(self.place, POWER, [GYRO_CLOCK])
        bus.write(self.place, RATE_DIVIDER, [0, FILTER_42_HZ, GYRO_2000_DPS, ACC_8_G])
        if IDENTITIES[identity] != "mpu6050":
            bus.write(self.place, ACC_FILTER, [FILTER_42_HZ])
        yield 0.05

    def measure(self, bus: Bus) -> Steps[Sequence[float]]:
        yield 0  # after the converters have been started
        if not any(readings := bus.read(self.place, READINGS, 14)):  # a dip in its power resets it, and it wakes asleep
            raise ChipError("has been reset; check its power wires")
        counts = struct.unpack(">3h2x3h", readings)
        return [count / COUNTS_PER_G for count in counts[:3]] + [count / COUNTS_PER_DPS for count in counts[3:]]


class MPU6500(MPU6050, frozen=True, kw_only=True, tag="mpu6500"):
    pass


class MPU9250(MPU6050, frozen=True, kw_only=True, tag="mpu9250"):
    pass
