"""Finding ports, losing them, and joining two."""

import errno
import os
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import serial

import edge
from firmware_bridge import devices, ports
from firmware_bridge.frames import Frames, concatenated
from firmware_bridge.health import StuckWatch
from firmware_bridge.intake import Intake
from firmware_bridge.merged_source import MergedSource, Timeline, merge
from firmware_bridge.serial_source import SerialSource
from firmware_bridge.simulated.pty_glove import BOOT_NOISE, SimulatedGlove, as_lines
from firmware_bridge.simulated.signer import SimulatedSigner
from firmware_bridge.source import Fault
from firmware_bridge.timing import GAP_S
from tests.support import pty, simulated_takes

IDLE = SimulatedSigner(0).idle(30)


def until(intake, kind, send=lambda number: None):
    """The seconds until such an item, while a glove sends 100 lines a second."""
    began = time.monotonic()
    for number in range(1000):
        send(number)
        if isinstance(intake.take(0.01), kind):
            return time.monotonic() - began
    raise AssertionError(f"no {kind.__name__} came")


def sender(write):
    def send(number):
        with suppress(BlockingIOError):
            write(BOOT_NOISE * (not number) + as_lines(IDLE[number : number + 1], "checked"))

    return send


def test_a_hundred_replugs_each_recover_within_two_seconds_and_leak_nothing(tmp_path):
    def in_use():
        return len(list(Path("/proc/self/fd").iterdir())), threading.active_count()

    port, before, seconds, meanwhile = tmp_path / "glove", in_use(), [], set()
    with closing(Intake(SerialSource(str(port)))) as intake:
        for cycle in range(100):
            time.sleep(2.5 * (cycle == 50))  # long enough for the longest backoff
            with pty() as (device, name):
                port.symlink_to(name)
                seconds.append(until(intake, Frames, sender(lambda data: os.write(device, data))))
                meanwhile.add(in_use())
                port.unlink()
            until(intake, Fault)
    assert (max(seconds) < 2, len(meanwhile), in_use()) == (True, 1, before)


def test_a_socket_is_read_and_connected_again():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        with closing(Intake(SerialSource(f"socket://127.0.0.1:{server.getsockname()[1]}"))) as intake:
            for _ in range(2):
                with server.accept()[0] as link:
                    until(intake, Frames, sender(link.sendall))
                until(intake, Fault)


class Port(SimpleNamespace):
    def __lt__(self, other):
        return self.device < other.device


def test_auto_takes_the_only_plausible_port(monkeypatch):
    present = [Port(device="/dev/ttyAMA0", vid=None, description="on the board")]
    monkeypatch.setattr(ports, "comports", lambda: present)
    assert "plug the glove in" in next(SerialSource("auto").read(Event())).message
    with pty() as (device, name):
        present.append(Port(device=name, vid=0x1A86, description="CH340"))
        with closing(Intake(SerialSource("auto"))) as intake:
            until(intake, Frames, sender(lambda data: os.write(device, data)))
        present.append(Port(device="/dev/rfcomm0", vid=None, description=""))
        assert f"name one of {name}, /dev/rfcomm0" in next(SerialSource("auto").read(Event())).message


def test_missing_permission_names_the_ports_own_group(monkeypatch):
    def refuse(*_, **__):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    monkeypatch.setattr(Path, "stat", lambda *_, **__: SimpleNamespace(st_gid=987))
    monkeypatch.setattr(devices.grp, "getgrgid", lambda number: SimpleNamespace(gr_name={987: "uucp"}[number]))
    message = next(SerialSource("/dev/ttyUSB9").read(Event())).message
    monkeypatch.undo()
    assert "join the group uucp" in message


def test_two_gloves_are_joined_by_time_despite_their_clocks_and_links():
    """Each measures the true time. One has a clock 0.5% slow, half the rate, and a link that bunches its lines."""
    random, arrivals = np.random.default_rng(0), []
    left, right = Timeline("left"), Timeline("right")
    for timeline, rate_hz, pace, bunch, delay in ((left, 100, 1, 2, 0.002), (right, 50, 0.995, 3, 0.03)):
        for true in np.arange(0, 60, 1 / rate_hz).reshape(-1, bunch):
            frames = Frames(pace * true + 1000 * bunch, true[:, None], ["t"])
            arrivals.append((true[-1] + random.uniform(0, delay), timeline, frames))
    merged = []
    for now, timeline, frames in sorted(arrivals, key=lambda each: each[0]):
        timeline.add(frames, now)
        merged += filter(None, [merge(left, right)])
    frames = concatenated(merged)
    assert (frames.channels, len(frames) > 5990) == (("left_t", "right_t"), True)
    assert abs(frames.values[:, 0] - frames.values[:, 1]).max() < 0.035


def test_two_gloves_on_two_ports_make_one_sign():
    def both(left, right):
        names = [f"{side}_{name}" for side in ("left", "right") for name in left.channels]
        return Frames.at_rate(np.c_[left.values[:60], right.values[:60]], 100, names)

    shapes = {name: simulated_takes(4, 2, [name]) for name in ("one", "two")}
    pairs = [(a, b) for one in shapes.values() for other in shapes.values() for a, b in zip(one, other, strict=True)]
    takes = [edge.Take(both(a.frames, b.frames), f"{a.label}-{b.label}", a.signer) for a, b in pairs]
    model = edge.train(takes, edge.Recipe(units=64, calibrate=False))
    gloves = {
        side: SimulatedGlove([SimulatedSigner(1).perform([sign], rest_s=0, hold_s=1.5).frames], style=style)
        for side, sign, style in (("left", "two", "plotter"), ("right", "one", "checked"))
    }
    assert [each.text for each in edge.stream(model, MergedSource(gloves)) if isinstance(each, edge.Sign)] == [
        "two-one"
    ]


def test_a_missing_glove_of_two_is_reported_once(tmp_path):
    gloves = {side: SerialSource(str(tmp_path / side)) for side in ("left", "right")}
    with ExitStack() as stack:
        intake = stack.enter_context(closing(Intake(MergedSource(gloves))))
        assert [type(intake.take(seconds)) for seconds in (5, 5, 0.5)] == [Fault, Fault, type(None)]


@pytest.mark.parametrize(("smoothed", "found_at"), [(False, 15), (True, None)])
def test_a_sensor_that_jittered_is_stuck_when_it_stops(smoothed, found_at):
    values = IDLE.values.copy()
    values[:, 1] = np.arange(len(values)) // 100 if smoothed else values[:, 1]
    values[500:, 1] = 1023
    watch, frames = StuckWatch(np.zeros(len(IDLE.channels), bool)), Frames(IDLE.times, values, IDLE.channels)
    stuck = [(n / 100, column) for n in range(0, 3000, 50) for column in np.flatnonzero(watch.push(frames[n : n + 50]))]
    assert stuck[:1] == ([(pytest.approx(found_at, abs=0.6), 1)] if found_at else [])


def test_a_gap_in_either_glove_is_a_gap_in_both():
    lossy = Frames(np.r_[IDLE.times[:50], IDLE.times[90:140]], IDLE.values[:100], IDLE.channels)
    merged = MergedSource({"left": SimulatedGlove([IDLE[:140]]), "right": SimulatedGlove([lossy])})
    times = concatenated([item for item in merged.read(Event()) if isinstance(item, Frames)]).times
    assert ((np.diff(times) > GAP_S).sum(), times[0] < 5) == (1, True)
