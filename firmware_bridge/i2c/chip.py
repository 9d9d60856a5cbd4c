"""What every chip's driver looks like. Each is also its own entry in the wiring, so its fields are TOML keys."""

from collections.abc import Generator, Sequence
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from firmware_bridge.i2c import tca9548a
from firmware_bridge.i2c.bus import Bus, Place

Result = TypeVar("Result")
Steps = Generator[float, None, Result]
"""Yields the seconds to wait before its next step. Meanwhile the other chips have the bus."""
Address = Annotated[int, Meta(ge=0x08, le=0x77)]
MuxChannel = Annotated[int, Meta(ge=0, lt=tca9548a.CHANNELS)]

IMU_CHANNELS = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")
"""In g, and in degrees a second."""


class ChipError(OSError):
    """A chip that answers, but not as it should."""


class BadReading(ChipError):
    """One reading to leave out."""


class Chip(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    address: Address
    mux_channel: MuxChannel | None = None
    mux: Address = tca9548a.ADDRESS
    prefix: str = ""

    @property
    def place(self) -> Place:
        return Place(self.address, self.mux_channel, self.mux)

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(f"{self.prefix}_{name}" if self.prefix else name for name in self.names)

    @property
    def names(self) -> Sequence[str]:
        raise NotImplementedError

    def start(self, bus: Bus) -> Steps[None]:
        """Check what it is and set it up, from any state."""
        raise NotImplementedError

    def measure(self, bus: Bus) -> Steps[Sequence[float]]:
        raise NotImplementedError

    def __str__(self) -> str:
        return f"the {str(self.__struct_config__.tag).upper()} at {self.place}"
