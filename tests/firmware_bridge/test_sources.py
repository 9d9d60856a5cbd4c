import os
from contextlib import closing
from threading import Event, Timer

import numpy as np
import pytest
import serial
from numpy.testing import assert_allclose

from firmware_bridge.clock import ManualClock
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames
from firmware_bridge.replay import ReplaySource
from firmware_bridge.serial_source import SerialSource
from firmware_bridge.simulated.pty_glove import SimulatedGlove
from firmware_bridge.simulated.signer import SimulatedSigner
from firmware_bridge.source import RecordingEnded
from tests.support import pty

ROWS = b"a,b\n" + b"1,2\n" * 20


class HurriedClock(ManualClock):
    def now(self):
        self.seconds += 0.2
        return self.seconds


def test_a_port_is_awaited_read_lost_and_read_again(tmp_path):
    port = tmp_path / "glove"
    with closing(SerialSource(str(port), clock=ManualClock()).read(Event())) as items:
        for _ in range(2):
            assert "no such port" in next(items).message
            with pty() as (device, name):
                port.symlink_to(name)
                Timer(0.3, os.write, (device, ROWS)).start()
                assert next(items).channels == ("a", "b")
            port.unlink()
            assert next(item for item in items if not isinstance(item, Frames)).kind == "disconnected"


def test_a_port_in_use_is_not_shared():
    with pty() as (_, name), serial.Serial(name, exclusive=True):
        assert "another program" in next(SerialSource(name).read(Event())).message


def test_silence_is_reported():
    with pty() as (_, name), closing(SerialSource(name, clock=HurriedClock()).read(Event())) as items:
        assert next(items).kind == "silent"


def test_an_unknown_url_is_an_error():
    with pytest.raises(InputError, match="can't open serial:nonsense://x"):
        next(SerialSource("nonsense://x").read(Event()))


def test_replay_keeps_time_and_marks_each_end():
    clock, take = ManualClock(), Frames(7 + np.arange(101) / 50, np.zeros((101, 1)), ("a",))
    items = [(item, clock.now()) for item in ReplaySource("x", [take, take], clock).read(Event())]
    played = [(item, now) for item, now in items if isinstance(item, Frames)]
    assert sum(len(frames) for frames, _ in played) == 202
    assert_allclose([now for _, now in played], [frames.times[-1] for frames, _ in played])
    assert [now for item, now in items if isinstance(item, RecordingEnded)] == pytest.approx([2, 4.5])


def test_the_simulated_glove_delivers_its_frames_and_leaves_nothing_open():
    take, before = SimulatedSigner(0).take("thanks"), os.listdir("/proc/self/fd")  # noqa: PTH208
    received = list(SimulatedGlove([take]).read(Event()))
    assert received[0].channels == take.channels
    assert_allclose(np.concatenate([frames.values for frames in received]), take.values, rtol=1e-4)
    assert os.listdir("/proc/self/fd") == before  # noqa: PTH208


def test_simulated_signers_differ_and_repeat():
    first, again, other = (SimulatedSigner(seed).take("yes").values for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert len(first) != len(other)
