"""The Arduino sketch, built for an ATmega328P, run in simavr and read by the real bridge."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from firmware_bridge.frames import Frames, concatenated
from firmware_bridge.intake import Intake
from firmware_bridge.serial_source import SerialSource
from firmware_bridge.simulated.signer import CHANNELS, SimulatedSigner
from firmware_bridge.source import Fault, Mishaps
from tests.support import PATIENCE_S, ROOT, pty, said, wait_until

SKETCH = ROOT / "firmware_bridge/arduino/handsay_glove/handsay_glove.ino"
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
SIMAVR = Path("/usr/include/simavr")

pytestmark = pytest.mark.skipif(
    not (shutil.which("avr-g++") and ARDUINO.exists() and SIMAVR.exists()) and not os.environ.get("CI"),
    reason="gcc-avr, avr-libc, arduino-core-avr and libsimavr-dev are not installed",
)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """The command that runs the sketch."""
    folder, core, wire = tmp_path_factory.mktemp("avr"), ARDUINO / "cores/arduino", ARDUINO / "libraries/Wire/src"
    board = ["-Os", "-mmcu=atmega328p", "-DF_CPU=16000000L", "-DARDUINO=10819", "-DDECIMAL_DIG=__DECIMAL_DIG__"]
    board += [
        "-ffunction-sections",
        *(f"-I{path}" for path in (core, ARDUINO / "variants/eightanaloginputs", wire)),
    ]
    cpp = ["avr-g++", *board, "-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics"]

    def build(*command):
        subprocess.run(command, cwd=folder, check=True, timeout=PATIENCE_S)

    build("avr-gcc", *board, "-w", "-c", *core.glob("*.c"), wire / "utility/twi.c")
    build(*cpp, "-w", "-c", *core.glob("*.cpp"), wire / "Wire.cpp")
    build("avr-ar", "rcs", "core.a", *folder.glob("*.o"))
    sketch = ["-Wall", "-Werror", "-include", "Arduino.h", "-x", "c++", SKETCH, "-x", "none"]
    build(*cpp, *sketch, "core.a", "-Wl,--gc-sections", "-o", "glove.elf")
    build("gcc", "-O2", f"-I{SIMAVR}", Path(__file__).parent / "avr/glove_bench.c", "-lsimavr", "-o", "bench")
    return [folder / "bench", folder / "glove.elf"]


def worn(bench, frames, powered):
    """All that the bridge makes of the sketch's output."""
    table = np.c_[frames.values * ([5000 / 1023] * 5 + [1] * 6), powered]
    lines = "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in table)
    with pty() as (device, port):
        opened = len(list(Path("/proc/self/fd").iterdir()))
        with closing(Intake(SerialSource(port))) as intake:
            wait_until(lambda: len(list(Path("/proc/self/fd").iterdir())) >= opened + 5)  # the port and its pipes
            subprocess.run(bench, input=lines, text=True, stdout=device, check=True, timeout=PATIENCE_S)
            items = []
            while not isinstance(item := intake.take(PATIENCE_S), Fault):
                items.append(item)
    counts = [item.counts for item in items if isinstance(item, Mishaps)]
    return concatenated([item for item in items if isinstance(item, Frames)]), counts


def test_the_sketch_sends_what_the_glove_feels_a_hundred_times_a_second(bench, model):
    made = SimulatedSigner(80).perform(["hello", "two"], rest_s=0.3).frames
    frames, mishaps = worn(bench, made, np.ones(len(made)))
    assert (frames.channels, said(model, frames)) == (CHANNELS, ["hello", "two"])
    assert len(frames) == pytest.approx(len(made), abs=3)
    assert (frames.rate_hz, np.diff(frames.times).max() < 0.02) == (pytest.approx(100), True)
    assert {kind for counts in mishaps for kind in counts} <= {"missing values"}  # while the MPU wakes
    assert np.all(
        abs(np.nanmedian(frames.values, axis=0) - np.median(made.values, axis=0)) < [3] * 5 + [0.02] * 3 + [1] * 3
    )
    np.testing.assert_allclose(np.nanmax(abs(frames.values), axis=0), abs(made.values).max(axis=0), rtol=0.05)


def test_the_sketch_outlives_a_loose_imu(bench):
    made = SimulatedSigner(81).idle(2)
    frames, _ = worn(bench, made, (made.times < 0.5) | (made.times > 1))
    has_imu = np.isfinite(frames.values[:, 5])
    assert (has_imu[10:45].all(), has_imu[55:95].any(), has_imu[110:].all()) == (True, False, True)
    assert np.isfinite(frames.values[:, :5]).all()
