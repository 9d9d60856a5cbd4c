"""The ADS1115 and ADS1015: four analogue inputs, converted one at a time. Readings are volts."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from msgspec import Meta

from firmware_bridge.i2c.bus import Bus
from firmware_bridge.i2c.chip import Address, Chip, ChipError, Steps

ADDRESSES = range(0x48, 0x4C)
CONVERSION, CONFIGURATION = 0x00, 0x01
START = FINISHED = 0x8000
SINGLE_ENDED, RANGE_4V, SINGLE_SHOT, FASTEST, NO_COMPARATOR = 0x4000, 0x0200, 0x0100, 0x00E0, 0x0003
SETTINGS = SINGLE_ENDED | RANGE_4V | SINGLE_SHOT | FASTEST | NO_COMPARATOR
VOLTS = 4.096 / 0x8000
"""For one count. The ADS1015's twelve bits are the upper ones."""
SLOW_CLOCK, POLL_S, POLLS = 1.1, 0.0002, 10


class ADS1115(Chip, frozen=True, kw_only=True, tag="ads1115"):
    """`inputs` names A0 to A3. An empty name leaves one out."""

    rate_hz: ClassVar[int] = 860

    inputs: Annotated[tuple[str, ...], Meta(min_length=1, max_length=4)]
    address: Address = ADDRESSES[0]

    @property
    def names(self) -> Sequence[str]:
        return [name for name in self.inputs if name]

    def start(self, bus: Bus) -> Steps[None]:
        """It has no identity to ask for. A conversion begun at the slowest rate takes an eighth of a second."""
        if not int.from_bytes(bus.read(self.place, CONFIGURATION, 2), "big") & FINISHED:
            bus.write(self.place, CONFIGURATION, SETTINGS.to_bytes(2, "big"))
            yield 0.15

    def measure(self, bus: Bus) -> Steps[Sequence[float]]:
        volts = []
        for number in (number for number, name in enumerate(self.inputs) if name):
            wanted = START | SETTINGS | number << 12
            bus.write(self.place, CONFIGURATION, wanted.to_bytes(2, "big"))
            yield SLOW_CLOCK / self.rate_hz
            for _ in range(POLLS):  # reading back all of it also shows a chip that has been reset meanwhile
                if int.from_bytes(bus.read(self.place, CONFIGURATION, 2), "big") == wanted:
                    break
                yield POLL_S
            else:
                raise ChipError("doesn't finish its conversions; check its power, and that it is that chip")
            volts.append(VOLTS * int.from_bytes(bus.read(self.place, CONVERSION, 2), "big", signed=True))
        return volts


class ADS1015(ADS1115, frozen=True, kw_only=True, tag="ads1015"):
    rate_hz: ClassVar[int] = 3300
