"""A simulated glove that is plugged into the booted system, and ways to watch and to hang the service."""

import ctypes
import json
import os
import shutil
import socket
import time
import tty
from collections import deque
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

import numpy as np
from checking import STATE

from firmware_bridge.frames import Frames
from firmware_bridge.simulated.pty_glove import as_lines
from firmware_bridge.simulated.signer import CHANNELS, SimulatedSigner

PORT = Path("/dev/glove")
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
BATCH, RATE_HZ = 5, 100


class Glove:
    """Sends in real time: the signs in `to_sign`, and rest when there are none."""

    def __init__(self):
        self.to_sign, self._signer = deque(), SimulatedSigner(1000, RATE_HZ)

    def plug_in(self):
        """With the owner and mode that udev gives a serial port."""
        device, host = os.openpty()
        tty.setraw(host)
        os.set_blocking(device, False)
        shutil.chown(os.ttyname(host), "root", "dialout")
        os.fchmod(host, 0o660)
        PORT.symlink_to(os.ttyname(host))
        Thread(target=self._send, args=(device,), daemon=True).start()

    def _send(self, device):
        began, sent, ahead = time.monotonic(), 0, np.empty((0, len(CHANNELS)))
        while True:
            if len(ahead) < BATCH:
                labels = [self.to_sign.popleft()] if self.to_sign else []
                ahead = np.concatenate([ahead, self._signer.perform(labels, rest_s=0).frames.values])
            frames = Frames((sent + np.arange(BATCH)) / RATE_HZ, ahead[:BATCH], CHANNELS)
            ahead, sent = ahead[BATCH:], sent + BATCH
            time.sleep(max(began + sent / RATE_HZ - time.monotonic(), 0))
            with suppress(BlockingIOError):  # nobody is listening
                os.write(device, as_lines(frames, header=True))


@contextmanager
def asking(kind, seconds):
    """The service's replies to a request."""
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(seconds)
        link.connect(str(STATE / "control.sock"))
        link.sendall(json.dumps({"type": kind}).encode() + b"\n")
        yield map(json.loads, link.makefile())


def inquire(seconds=10):
    with asking("inquiry", seconds) as replies:
        return next(replies)


def heard_until(replies, is_enough, seconds=120):
    """The texts of the signs among the replies to a watch."""
    texts, deadline = [], time.monotonic() + seconds
    while not is_enough(texts):
        assert time.monotonic() < deadline, f"heard only {texts}"
        if (event := next(replies).get("event", {})).get("event") == "sign":
            texts.append(event["text"])
    return texts


def hang_main_thread(pid):
    """Stop the recognition loop's thread alone. SIGSTOP would also stop any other that fed the watchdog."""
    libc = ctypes.CDLL(None, use_errno=True)
    for _ in range(10):
        assert libc.ptrace(PTRACE_SEIZE, pid, None, None) == 0, os.strerror(ctypes.get_errno())
        libc.ptrace(PTRACE_INTERRUPT, pid, None, None)
        os.waitpid(pid, 0)
        try:
            return inquire(2)
        except TimeoutError:  # it was caught holding Python's lock, which stops the others too
            libc.ptrace(PTRACE_DETACH, pid, None, None)
            time.sleep(0.5)
    raise AssertionError("the other threads never stayed alive")
