"""The control socket of a running recognizer. docs/formats.md has the protocol."""

import contextlib
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import msgspec

from edge.runtime.messages import (
    MAX_REQUEST,
    Failure,
    Reply,
    Request,
)
from edge.store.atomic import make_folder
from edge.store.places import home
from firmware_bridge.errors import HandsayError

WAIT_S = 5.0
MOST_CLIENTS = 32


def socket_path() -> Path:
    return home() / "control.sock"


@contextlib.contextmanager
def socket_address() -> Iterator[str]:
    """An address holds 107 bytes and a home may need more, so it is named through the open folder."""
    folder = os.open(socket_path().parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{socket_path().name}"
    finally:
        os.close(folder)


Answer = Callable[[Request, threading.Event], Iterator[Reply]]


class ControlServer(socketserver.ThreadingUnixStreamServer):
    """Open to the user and the group alone. Raises HandsayError or OSError if it can't listen."""

    daemon_threads, request_queue_size = True, MOST_CLIENTS

    def __init__(self, answer: Answer) -> None:
        self.answer, self.stop, self.seats = answer, threading.Event(), threading.Semaphore(MOST_CLIENTS)
        make_folder(socket_path().parent)
        with socket_address() as address:
            with socket.socket(socket.AF_UNIX) as probe:
                probe.settimeout(WAIT_S)
                if probe.connect_ex(address) == 0:
                    raise HandsayError("another handsay run has it")
            socket_path().unlink(missing_ok=True)
            super().__init__(address, _Handler)
        threading.Thread(target=self.serve_forever, args=(0.2,), name="control", daemon=True).start()

    def server_bind(self) -> None:
        os.fchmod(self.socket.fileno(), 0o660)  # so that it is never wider, even for a moment
        super().server_bind()
        socket_path().chmod(0o660)

    def close(self) -> None:
        self.stop.set()
        self.shutdown()
        socket_path().unlink(missing_ok=True)
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    server: ControlServer
    timeout = WAIT_S

    def handle(self) -> None:
        if not self.server.seats.acquire(blocking=False):
            return
        try:
            with contextlib.suppress(OSError), contextlib.closing(self._replies()) as replies:  # the client may leave
                for reply in replies:
                    self.wfile.write(msgspec.json.encode(reply) + b"\n")
        finally:
            self.server.seats.release()

    def _replies(self) -> Generator[Reply, None, None]:
        try:
            request = msgspec.json.decode(self.rfile.readline(MAX_REQUEST), type=Request)
        except (msgspec.MsgspecError, UnicodeError) as error:
            yield Failure(f"that is no request ({error}); send one JSON object on a line")
        else:
            yield from self.server.answer(request, self.server.stop)
