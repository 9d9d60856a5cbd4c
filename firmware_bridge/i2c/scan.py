"""Finding the chips that we know on a bus. Only their addresses are tried, since a probe can upset other chips."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

from msgspec.structs import replace

from firmware_bridge.i2c import ads1x15, bno055, mpu6050, tca9548a
from firmware_bridge.i2c.bus import Bus, Place
from firmware_bridge.i2c.source import AnyChip

DISPLAYS = (0x3C, 0x3D)
_MPUS: dict[str, type[mpu6050.MPU6050]] = {
    "mpu6050": mpu6050.MPU6050,
    "mpu6500": mpu6050.MPU6500,
    "mpu9250": mpu6050.MPU9250,
}


@dataclass
class Inventory:
    """An ADS1015 passes for an ADS1115, and works as one."""

    chips: list[AnyChip] = field(default_factory=list)
    displays: list[Place] = field(default_factory=list)
    muxes: list[int] = field(default_factory=list)


def bus_numbers() -> list[int]:
    return sorted(int(path.name[4:]) for path in Path("/dev").glob("i2c-[0-9]*"))


def scan(bus: Bus) -> Inventory:
    """Raises OSError if the bus can't be had."""
    found = Inventory()
    with bus.held():
        found.muxes = [address for address in tca9548a.ADDRESSES if _is_mux(bus, address)]
        _look(bus, found, None, tca9548a.ADDRESS, set())
    direct = {chip.address for chip in found.chips} | {place.address for place in found.displays}
    with bus.held(found.muxes):
        for mux in found.muxes:
            for channel in range(tca9548a.CHANNELS):
                _look(bus, found, channel, mux, direct)
    bus.mishaps.clear()
    flexes, imus = count(1), [chip for chip in found.chips if not isinstance(chip, ads1x15.ADS1115)]
    found.chips = [
        replace(chip, inputs=tuple(f"flex_{number}" for number in islice(flexes, 4)))
        if chip not in imus
        else replace(chip, prefix=f"imu{imus.index(chip) + 1}" * (len(imus) > 1))
        for chip in found.chips
    ]
    return found


def _is_mux(bus: Bus, address: int) -> bool:
    """Leaves its channels closed."""
    with suppress(OSError):
        bus.read_byte(Place(address))
        bus.write_byte(Place(address), 0)
        return bus.read_byte(Place(address)) == 0
    return False


def _look(bus: Bus, found: Inventory, channel: int | None, mux: int, skipped: set[int]) -> None:
    for address in sorted({*ads1x15.ADDRESSES, *mpu6050.ADDRESSES, *bno055.ADDRESSES, *DISPLAYS} - skipped):
        place = Place(address, channel, mux)
        with suppress(OSError):
            if address in DISPLAYS:
                bus.write(place, 0x00, [0xE3])  # the command that does nothing
                found.displays.append(place)
            elif address in ads1x15.ADDRESSES:
                bus.read(place, ads1x15.CONFIGURATION, 2)
                found.chips.append(ads1x15.ADS1115(address=address, mux_channel=channel, mux=mux, inputs=("",)))
            elif address in bno055.ADDRESSES:
                if bus.read(place, bno055.CHIP_ID, 1)[0] == bno055.IDENTITY:
                    found.chips.append(bno055.BNO055(address=address, mux_channel=channel, mux=mux))
            elif name := mpu6050.IDENTITIES.get(bus.read(place, mpu6050.WHO_AM_I, 1)[0]):
                found.chips.append(_MPUS[name](address=address, mux_channel=channel, mux=mux))
