"""The serial ports that could be a glove's."""

from pathlib import Path

from serial.tools.list_ports import comports

BY_ID = Path("/dev/serial/by-id")


def plausible_ports() -> dict[str, str]:
    """USB and Bluetooth ones, with their descriptions, each by a name that survives replugging if it has one.

    A board's own UARTs are always there, whether or not anything is wired to them.
    """
    lasting = {str(link.resolve()): str(link) for link in BY_ID.glob("*")}
    ports = [port for port in sorted(comports()) if port.vid is not None or "rfcomm" in port.device]
    return {lasting.get(port.device, port.device): port.description for port in ports}
