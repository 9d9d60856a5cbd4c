"""Requests that change a profile. A process of its own runs each, so that training never holds up recognition."""

import os
import select
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from edge.runtime.messages import Done, Errand, Failure, Idle, Reply
from edge.workflows.children import command_for
from firmware_bridge.clock import SYSTEM_CLOCK

POLL_S, QUIT_S, LONGEST_S = 0.5, 30.0, 1800.0

_running = threading.Lock()


def run_errand(errand: Errand) -> Iterator[Reply]:
    """Closing this early cancels the errand. What it had stored by then stays."""
    if not _running.acquire(timeout=3):
        yield Failure("another change is under way; let it finish")
        return
    command, pipe = command_for("edge.runtime.errand_worker"), subprocess.PIPE
    try:
        with subprocess.Popen(command, stdin=pipe, stdout=pipe) as worker:
            try:
                assert worker.stdin
                with worker.stdin:
                    worker.stdin.write(msgspec.json.encode(errand))
                yield from _replies(worker)
            finally:
                worker.send_signal(signal.SIGINT)
                with suppress(subprocess.TimeoutExpired):
                    worker.wait(QUIT_S)
                worker.kill()
    finally:
        _running.release()


def _replies(worker: "subprocess.Popen[bytes]") -> Iterator[Reply]:
    assert worker.stdout
    deadline, unread = SYSTEM_CLOCK.now() + LONGEST_S, b""
    while SYSTEM_CLOCK.now() < deadline:
        if not select.select([worker.stdout], [], [], POLL_S)[0]:
            yield Idle()  # writing it tells whether the client is still there
            continue
        if not (chunk := os.read(worker.stdout.fileno(), 1 << 16)):
            break
        *lines, unread = (unread + chunk).split(b"\n")
        for line in lines:
            yield (reply := msgspec.json.decode(line, type=Reply))
            if isinstance(reply, Done | Failure):
                return
    yield Failure("that stopped before it was done; the device's log may say why")
