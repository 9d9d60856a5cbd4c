"""A simulated wearer who does as the prompts say, in this process or through a terminal and a serial port."""

import os
import re
import subprocess
import time
from collections import deque
from contextlib import contextmanager, suppress
from copy import deepcopy
from threading import Event, Thread

import numpy as np

from edge import Frames
from edge.workflows.prompter import Prompter
from firmware_bridge.clock import ManualClock
from firmware_bridge.simulated.pty_glove import as_lines
from firmware_bridge.simulated.signer import CHANNELS, SimulatedSigner
from tests.support import HANDSAY, PATIENCE_S, pty

BATCH = 5
PROMPT = re.compile(r"Sign (.+), then rest again")


class Wearer:
    """`makes` maps a name to the simulated signs that are made for it, in turn; the last one stays."""

    exhausted = False

    def __init__(self, seed=0, makes=None, change=lambda frames: frames):
        self.signer, self.change, self.heard, self.clock = SimulatedSigner(seed), change, [], ManualClock()
        self.resting_signer = self.signer
        self.makes = {name: list(signs) for name, signs in (makes or {}).items()}
        self._to_sign, self._ahead = deque(), self.signer.perform([]).frames.values

    def hear(self, line):
        self.heard.append(line)
        if asked := PROMPT.match(line):
            signs = self.makes.get(asked[1], [asked[1]])
            self.sign(signs.pop(0) if len(signs) > 1 else signs[0])

    def sign(self, *labels):
        self._to_sign += filter(None, labels)

    def take(self, seconds):
        if not seconds:
            return None
        if len(self._ahead) < BATCH:
            labels = [self._to_sign.popleft()] if self._to_sign else []
            signer = self.signer if labels else self.resting_signer
            self._ahead = np.concatenate([self._ahead, signer.perform(labels, rest_s=0).frames.values])
        values, self._ahead = self._ahead[:BATCH], self._ahead[BATCH:]
        frames = Frames(self.clock.seconds + np.arange(BATCH) / 100, values, CHANNELS)
        self.clock.seconds += BATCH / 100
        return self.change(frames)

    def prompter(self):
        return Prompter(self, self.hear, clock=self.clock)

    def performs(self, *labels):
        return self.change(self.signer.perform(labels).frames)


def flex_alone(frames):
    return Frames(frames.times, frames.values[:, :5], [f"col{n}" for n in range(1, 6)])


@contextmanager
def glove(wearer, bare=False):
    """The name of a port to which the wearer's glove sends: with a header and a clock at twice life's speed, or as
    bare numbers in real time.
    """
    done = Event()
    # Rests get their own random generator, so that the signs don't depend on how long the command under test takes.
    wearer.resting_signer = deepcopy(wearer.signer)

    def send(device):
        began = time.monotonic() - wearer.clock.seconds
        while not done.wait(max(began + wearer.clock.seconds / (1 if bare else 2) - time.monotonic(), 0)):
            frames = wearer.take(1)
            lines = f"millis,{','.join(frames.channels)}\n".encode() + as_lines(frames)
            with suppress(BlockingIOError):  # nobody is listening
                os.write(device, re.sub(rb"(?m)^(millis.*\n|\d+,)", b"", lines) if bare else lines)

    with pty() as (device, port):
        os.set_blocking(device, False)
        (thread := Thread(target=send, args=(device,), daemon=True)).start()
        try:
            yield f"serial:{port}"
        finally:
            done.set()
            thread.join()


def at_terminal(wearer, *words, react=lambda line, keyboard, process: None):
    """Run a command in a real terminal while the wearer reads it. Returns its status and all that it showed."""
    screen, terminal = os.openpty()
    command = ["timeout", str(PATIENCE_S), HANDSAY, *map(str, words)]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        lines = []
        with os.fdopen(screen, encoding="utf-8") as shown, suppress(OSError):  # EIO is how a terminal ends
            for line in shown:
                lines.append(line.strip())
                if not react(lines[-1], screen, process):
                    wearer.hear(lines[-1])
    return process.returncode, "\n".join(lines)
