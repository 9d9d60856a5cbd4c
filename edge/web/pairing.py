"""The token that a phone must show, and where the phone finds the device."""

import fcntl
import secrets
import socket
import struct
from contextlib import suppress
from pathlib import Path

from edge.store.atomic import make_folder, write_atomically
from edge.store.places import home
from firmware_bridge.errors import InputError

TOKEN_BYTES = 16
SIOCGIFADDR = 0x8915


def stored_token() -> str:
    """Empty if there is none. It is read each time, so that renewing it shuts every phone out at once."""
    with suppress(OSError, UnicodeError):
        return _path().read_text().strip()
    return ""


def token(renew: bool = False) -> str:
    """It is made when it is first needed, so a cloned card has none."""
    if renew or not stored_token():
        make_folder(home())
        write_atomically(_path(), secrets.token_urlsafe(TOKEN_BYTES).encode(), private=True)
    return stored_token()


def parse_address(address: str) -> tuple[str, int]:
    """A port alone is on loopback."""
    host, _, port = address.strip().removeprefix("http://").rstrip("/").rpartition(":")
    if not (port.isdecimal() and int(port) < 1 << 16):
        raise InputError(f"{address} is no address for the page; write HOST:PORT, such as 0.0.0.0:8080")
    return host.strip("[]").lower() or "127.0.0.1", int(port)


def page_url(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        host = _own_address() or f"{socket.gethostname()}.local"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _path() -> Path:
    return home() / "page-token"


def _own_address() -> str:
    """A wireless interface's, if it can. A device that is its own hotspot has no route to ask for."""
    names = [name for _, name in socket.if_nameindex() if name.startswith(("wl", "ap", "e", "usb"))]
    with socket.socket() as probe:
        for name in sorted(names, key=lambda name: not name.startswith(("wl", "ap"))):
            with suppress(OSError):
                return socket.inet_ntoa(fcntl.ioctl(probe, SIOCGIFADDR, struct.pack("256s", name.encode()))[20:24])
    return ""
