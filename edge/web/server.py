"""Serving the page from a thread of its own."""

import select
import socket
import threading

from edge.web import pairing
from firmware_bridge.errors import InputError

CLOSE_S = 3.0
IP_FREEBIND = 15


class PageServer:
    """If `patient`, it may listen at an address that the device will only have later, as a hotspot's."""

    def __init__(self, address: str, patient: bool = False) -> None:
        host, port = pairing.parse_address(address)
        pairing.token()
        listener = _listener(host, port, patient)
        self._host, self._port = host, listener.getsockname()[1]
        self._open, closing = socket.socketpair()
        self._thread = threading.Thread(target=self._work, args=(listener, closing), name="page", daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        return pairing.page_url(self._host, self._port)

    @property
    def token(self) -> str:
        return pairing.stored_token()

    def close(self) -> None:
        self._open.close()
        self._thread.join(CLOSE_S)

    def _work(self, listener: socket.socket, closing: socket.socket) -> None:
        """aiohttp is slow to import and large, so it waits for the first phone."""
        with listener, closing:
            if closing not in select.select([listener, closing], [], [])[0]:
                import asyncio

                from edge.web.serving import serve

                asyncio.run(serve(self._host, listener, closing))


def _listener(host: str, port: int, patient: bool) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.setsockopt(socket.SOL_IP, IP_FREEBIND, patient)
        listener.bind((host, port))
        listener.listen()
    except (OSError, UnicodeError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", error)
        raise InputError(f"can't serve the page at {host}:{port} ({cause}); choose another address or port") from None
    return listener
