"""The whole process, through the commands, the socket and the page: python -m tests.benchmarks.process [PART...]

The glove, the camera and the sound card are simulated. Growth needs HANDSAY_DATA.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import numpy as np

from edge import Take
from edge.runtime.messages import Inquiry, Say
from edge.runtime.remote import ask
from edge.workflows.hand_networks import networks_folder, open_networks
from firmware_bridge.simulated.pty_glove import as_lines
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.benchmarks import datasets
from tests.hands import Performance, draw
from tests.support import HANDSAY, ROOT, Running, pty, vitals, wait_until, write_npz
from tests.web.phone import Device

REPEATS, REST_S = 25, 30
YARDSTICK = """
import numba, numpy
@numba.njit(cache=True)
def total(values):
    return values.sum()
total(numpy.ones(3))
print(flush=True)
"""


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def cost(*words):
    """Seconds and peak MB of a command. A small process starts it, since a child's peak begins at its parent's."""
    peak = "import os, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True); "
    peak += "import resource as r; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    began = time.perf_counter()
    kilobytes = int(subprocess.check_output([sys.executable, "-S", "-c", peak, HANDSAY, *map(str, words)]))
    return time.perf_counter() - began, kilobytes * 1024 / 1e6


@contextmanager
def glove(frames):
    """A port that gets a line each 10 ms, from a process of its own."""
    sender = "import os, sys, time\nlines, began = sys.stdin.buffer.readlines(), time.monotonic()\n"
    sender += "for n, line in enumerate(lines):\n time.sleep(max(began + n / 100 - time.monotonic(), 0))\n"
    sender += " try: os.write(1, line)\n except BlockingIOError: pass"
    with pty() as (device, port):
        os.set_blocking(device, False)
        with subprocess.Popen([sys.executable, "-S", "-c", sender], stdin=subprocess.PIPE, stdout=device) as process:
            with process.stdin:
                process.stdin.write(as_lines(frames))
            yield ("run", "--source", f"serial:{port}", "--model", "sim-glove", "--json")
            process.kill()


def start(folder):
    def first_line(command):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            seconds = timed(process.stdout.readline)
            process.kill()
        return seconds

    print(f"--help: {min(cost('--help')[0] for _ in range(REPEATS)):.2f} s")
    (script := folder / "yardstick.py").write_text(YARDSTICK)
    with glove(SimulatedSigner(1).idle(120)) as run:
        commands = [sys.executable, script], [HANDSAY, *run], [HANDSAY, *run, "--web", "0"]
        least, plain, served = np.min([[*map(first_line, commands)] for _ in range(REPEATS)], axis=0)
    print(f"ready: {plain:.2f} s, {plain / least:.2f} times Numba's {least:.2f}; with the page, {served / least:.2f}")


def resting(_):
    for options in ((), ("--web", "0")):
        with glove(SimulatedSigner(1).idle(120)) as run, Running(*run, *options) as running:
            wait_until(lambda running=running: len(running.of_kind("status")) > 2)
            before = vitals(running.process)
            time.sleep(REST_S)
            after = vitals(running.process)
            share = (after.cpu_s - before.cpu_s) / REST_S
            print(f"a resting glove{', with the page' * bool(options)}: {share:.1%} of a core, {after.peak:.0f} MB")
            if options:
                served = Device(running)
                for name, action in (("socket", lambda: ask(Inquiry())), ("page", lambda s=served: s.ask("inquiry"))):
                    print(f"a request by the {name}: {1e3 * np.median([timed(action) for _ in range(50)]):.1f} ms")
                for words in (("act", "undo"), ("models",), ("signs",), ("forget", "yes"), ("forget", "--undo")):
                    print("handsay {}: {:.2f} s, {:.0f} MB".format(" ".join(words), *cost(*words)))


def teaching(folder):
    signer = SimulatedSigner(5)
    lesson = write_npz(folder / "lesson.npz", [Take(signer.take("water"), "agua") for _ in range(3)])
    for model in ("sim-glove", "my-glove"):
        print("teaching {}: {:.1f} s, {:.0f} MB".format(model, *cost("teach", "--model", model, "--from", lesson)))
    cost("publish", ROOT / "models/sim-glove.handsay", "--repo", folder / "repo", "--keys", folder / "keys")
    for what in ("an update", "nothing to update"):
        figures = cost("update", "--url", folder / "repo", "--root", folder / "repo/root.json")
        print("{}: {:.1f} s, {:.0f} MB in the largest process".format(what, *figures))


def camera(folder):
    frames = Performance().shape("H").shape("I").shape("L").frames()
    scenes = [draw(values.reshape(21, 3)) for values in frames.values if np.isfinite(values).all()]
    np.save(folder / "scenes.npy", np.array(scenes)[:, ::2, ::2])
    os.environ.update(FAKE_SCENES=str(folder / "scenes.npy"), PYTHONPATH=str(ROOT / "tests/fakes"))
    with Running("run", "--source", "camera", "--json", "--web", "0") as running:
        wait_until(lambda: len(running.of_kind("status")) > 10)
        scenes_mb = (folder / "scenes.npy").stat().st_size / 1e6
        print(f"a camera, with the page: {vitals(running.process).peak - scenes_mb:.0f} MB")


def audio(folder):
    """From a text's event to the first samples at the card."""

    def listen():
        while True:
            os.read(card, 1 << 16)
            heard.append(time.monotonic())

    os.mkfifo(pipe := folder / "card")
    (folder / "asound.conf").write_text(f'pcm.!default {{ type file; slave.pcm {{ type null }}; file "{pipe}" }}\n')
    card, heard = os.open(pipe, os.O_RDWR), []
    Thread(target=listen, daemon=True).start()
    with glove(SimulatedSigner(1).perform(["hello", "water", "two"] * 5).frames) as run, Running(*run) as running:
        wait_until(lambda: len(running.of_kind("sign")) >= 12)
        signs = running.of_kind("sign")[1:-1]
    with glove(SimulatedSigner(1).idle(60)) as run, Running(*run) as running:
        wait_until(lambda: running.of_kind("status"))
        for number in range(12):
            ask(Say(f"word number {number}"))
            time.sleep(0.4)
    for name, events in (("a sign", signs), ("new text", running.of_kind("typed"))):
        ms = [1e3 * (min(at for at in heard if at > each["arrived"] - 0.05) - each["arrived"]) for each in events]
        print(f"audio after {name}: a median of {np.median(ms):.0f} ms, at worst {max(ms):.0f}")


def growth(folder):
    def ratio(name, small, large):
        print(f"ten times the {name}: {small[0]:.1f} to {large[0]:.1f} s, {small[1]:.0f} to {large[1]:.0f} MB")

    def training(takes):
        return cost("train", write_npz(folder / "takes.npz", takes), "-o", folder / "model.handsay")

    takes = datasets.read("glove-asl")
    ratio(f"takes, from {len(takes) // 10}", training(takes[::10]), training(takes))
    hands = datasets.read("hands-wlasl")
    few = sorted({take.label for take in hands})[::10]
    ratio("signs, from 50", training([take for take in hands if take.label in few]), training(hands))
    costs = []
    for minutes in (6, 60):
        (stream := folder / "stream.csv").write_bytes(as_lines(SimulatedSigner(1).idle(60 * minutes), header=True))
        costs.append(cost("recognize", stream, "--model", "sim-glove", "--stream"))
    ratio("stream, from 6 minutes", *costs)


if __name__ == "__main__":
    for package in ("edge", "firmware_bridge"):  # as an install does
        compileall.compile_dir(ROOT / package, quiet=1)
    open_networks(print)
    networks, parts = networks_folder().parent, (start, resting, audio, teaching, camera, growth)
    for part in (each for each in parts if each.__name__ in sys.argv or not sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "networks").symlink_to(networks)
            (sound := Path(scratch, "asound.conf")).write_text("pcm.!default { type null }\n")
            os.environ.update(HANDSAY_HOME=scratch, ALSA_CONFIG_PATH=str(sound))
            part(Path(scratch))
