"""Helpers that several test files use."""

import gc
import json
import os
import re
import shutil
import subprocess
import sysconfig
import time
import tty
import weakref
from collections import namedtuple
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread

import numpy as np
import pytest

from edge import Frames, Take
from firmware_bridge.simulated.pty_glove import as_lines
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner

ROOT = Path(__file__).parents[1]
HANDSAY = Path(sysconfig.get_path("scripts"), "handsay")
PATIENCE_S = 120
Vitals = namedtuple("Vitals", "memory peak threads descriptors cpu_s")
needs_speech = pytest.mark.skipif(
    not (shutil.which("espeak-ng") and shutil.which("aplay")) and not os.environ.get("CI"),
    reason="espeak-ng and aplay are not installed",
)


def simulated_takes(signers, repeats, labels=tuple(SIGNS), first=0):
    people = {f"signer{seed}": SimulatedSigner(seed) for seed in range(first, first + signers)}
    return [
        Take(each.take(label), label, name, f"day{n}")
        for name, each in people.items()
        for n in range(repeats)
        for label in labels
    ]


def write_npz(path, takes, **changes):
    """A change to None leaves that array out."""
    arrays = {
        "frames": np.concatenate([take.frames.values for take in takes]),
        "offsets": np.cumsum([0] + [len(take.frames) for take in takes]),
        "channels": takes[0].frames.channels,
        "rate_hz": round(takes[0].frames.rate_hz),
        **{f"{field}s": [getattr(take, field) for take in takes] for field in ("label", "signer", "session")},
    }
    np.savez(path, **{key: value for key, value in (arrays | changes).items() if value is not None})
    return path


def said(model, frames):
    stream = model.stream()
    return [sign.recognition.text for sign in stream.push(frames) + stream.flush() if sign.recognition.text]


def until_guessed(model, frames):
    """The frames up to the moment when a sign is under way but not yet settled."""
    stream = model.stream()
    for count in range(len(frames)):
        assert not stream.push(frames[count : count + 1])
        if stream.guess:
            return frames[: count + 1]
    raise AssertionError("no sign was ever guessed")


def handsay(*words, **options):
    return subprocess.run([HANDSAY, *map(str, words)], capture_output=True, text=True, timeout=300, **options)


def spoken(text):
    """The samples of espeak-ng saying plain text."""
    command = ["espeak-ng", "-v", "en-us", "-z", "--stdout", "--", text]
    return subprocess.run(command, capture_output=True, check=True).stdout[44:]


def is_speech_of(captured, texts):
    """Whether captured samples are these texts in order, with nothing but silence between them."""
    left = captured.read_bytes() if captured.exists() else b""
    for text in texts:
        before, found, left = left.partition(spoken(text).strip(b"\0"))
        if not found or any(before):
            return False
    return not any(left)


def wait_until(condition, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)


@contextmanager
def pty():
    """The descriptor that a device writes to, and the name of its port."""
    device, host = os.openpty()
    tty.setraw(host)
    try:
        yield device, os.ttyname(host)
    finally:
        os.close(device)
        os.close(host)


class Running:
    """The installed command in the background, and the JSON events that it prints, each with its time of arrival."""

    def __init__(self, *words):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([HANDSAY, *map(str, words)], stdout=pipe, stderr=pipe, text=True)
        self.events = []
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.finish()
        self.process.__exit__(None, None, None)

    def of_kind(self, kind):
        return [event for event in self.events if event["event"] == kind]

    def notices(self):
        return [event["message"] for event in self.of_kind("notice")]

    def finish(self):
        """The exit status and the standard error."""
        status = self.process.wait(PATIENCE_S)
        self._reader.join(PATIENCE_S)
        return status, self.process.stderr.read()

    def _read(self):
        for line in self.process.stdout:
            self.events.append(json.loads(line) | {"arrived": time.monotonic()})


def play(running, device, frames):
    """Be a glove: repeat the header and first frame until `running` is ready, then send all in real time.

    Returns the host time of the first frame.
    """
    header, first = f"millis,{','.join(frames.channels)}\n".encode(), frames.values[:1]
    os.set_blocking(device, False)
    began, step, count = time.monotonic(), 1 / frames.rate_hz, 0

    def write(line):
        with suppress(BlockingIOError):  # nobody is listening yet
            os.write(device, line)

    def send(values):
        nonlocal count
        time.sleep(max(began + count * step - time.monotonic(), 0))
        write(as_lines(Frames([count * step], values, frames.channels)))
        count += 1

    while not running.of_kind("ready"):
        assert running.process.poll() is None, running.finish()
        assert count * step < PATIENCE_S
        write(header)
        for _ in range(10):
            send(first)
    start = began + count * step
    for values in frames.values:
        send(values[None])
    return start


def is_freed_at_once(model, frames):
    """Whether a copy that has streamed these is gone with its last reference. In a cycle it might stay for hours."""
    gc.disable()
    try:
        (stream := (used := replace(model)).stream()).push(frames)
        watched = weakref.ref(used)
        del stream, used
        return watched() is None
    finally:
        gc.enable()


def vitals(process):
    """Memory in MB, now and at its peak; threads; open descriptors; and seconds of CPU."""
    folder = Path(f"/proc/{process.pid}")
    status = {name: value.split()[0] for name, value in re.findall(r"(\w+):\s+(.+)", (folder / "status").read_text())}
    threads = [int(path.read_text().split()[0]) for path in folder.glob("task/*/schedstat")]
    memory, peak = (int(status[name]) * 1024 / 1e6 for name in ("VmRSS", "VmHWM"))
    return Vitals(memory, peak, int(status["Threads"]), len([*(folder / "fd").iterdir()]), sum(threads) / 1e9)
