import sys
import threading
import time
from contextlib import closing
from functools import partial
from itertools import islice
from typing import ClassVar

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from edge.vision import camera_source, cameras
from edge.vision.camera_source import CameraSource
from edge.vision.cameras import CameraError, open_camera
from edge.vision.pace import Pace
from edge.vision.sight import Sight
from edge.vision.view import Mounting, View
from firmware_bridge.clock import SystemClock
from firmware_bridge.frames import Frames
from firmware_bridge.source import Fault, Remark
from tests.fakes import picamera2
from tests.hands import draw, still

SCENE = draw(still("L"), size=(640, 480))
OUTLINES = View(hands=False, segmentation="plain")


class Capture:
    """OpenCV's VideoCapture on a live device: it blocks for each picture, gives BGR, and fails quietly."""

    made: ClassVar = []
    scene = SCENE

    def __init__(self, target, backend):
        self.target, self.backend, self.state, self.number, self.settings = target, backend, "working", 0, {}
        self.made.append(self)

    def isOpened(self):
        return True

    def set(self, name, value):
        self.settings[name] = value

    def get(self, name):
        return 0 if self.state == "clockless" else 9e6 + 10 * self.number

    def read(self):
        time.sleep(0.01)
        while self.state == "hung":
            time.sleep(0.01)
        self.number += self.state != "repeating"
        return (False, None) if self.state == "unplugged" else (True, self.scene[:, :, ::-1].copy())

    def release(self):
        self.state = "released"


@pytest.fixture
def board(tmp_path, monkeypatch):
    """Returns a function that plugs in a V4L2 device."""
    monkeypatch.setattr(cameras, "DEVICES", tmp_path)
    monkeypatch.setattr(cameras, "NAMES", tmp_path / "sys")
    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(Capture, "made", [])
    monkeypatch.setitem(sys.modules, "picamera2", None)
    for module in (cameras, camera_source):
        monkeypatch.setattr(module, "FROZEN_S", 0.4)
    monkeypatch.setattr(camera_source, "RETRY_S", 0.01)

    def plug(number, name):
        (tmp_path / f"video{number}").touch()
        (tmp_path / f"sys/video{number}").mkdir(parents=True)
        (tmp_path / f"sys/video{number}/name").write_text(f"{name}\n")

    return plug


@pytest.fixture
def pi(board, monkeypatch):
    board(0, "unicam-image")
    monkeypatch.setitem(sys.modules, "picamera2", picamera2)
    monkeypatch.setattr(picamera2.Picamera2, "scenes", [SCENE])
    monkeypatch.setattr(picamera2.Picamera2, "opened", [])
    return picamera2.Picamera2


def read(view=OUTLINES, networks=None, **options):
    source = CameraSource("camera", partial(open_camera, "0"), view, networks, **options)
    return closing(source.read(threading.Event()))


def next_of(items, kind):
    return next(item for item in islice(items, 500) if isinstance(item, kind))


def test_a_pi_camera_gives_rgb_at_the_sensors_times_with_its_whole_view(pi):
    with closing(open_camera("0")) as camera:
        pictures = [camera.read() for _ in range(8)]  # more than it has buffers
    assert_array_equal(pictures[-1].pixels, SCENE)
    assert 4000 < pictures[0].time < pictures[-1].time < 4010
    assert pi.opened[0].config["sensor"] == {"output_size": (1640, 1232)}
    assert not pi.opened[0].is_open


def test_a_usb_camera_on_a_pi_goes_through_v4l2(pi, board, monkeypatch):
    monkeypatch.setattr(pi, "attached", [{"Id": "/base/scb/pcie@7d500000/usb@0,0-1.1:1.0-046d:0825"}, *pi.attached])
    board(1, "C270 HD WEBCAM")
    assert_array_equal(open_camera("1").read().pixels, SCENE)
    assert (Capture.made[0].backend, Capture.made[0].settings[cv2.CAP_PROP_FRAME_WIDTH]) == (cv2.CAP_V4L2, 640)


def test_a_jetsons_ribbon_camera_goes_through_gstreamer(board, monkeypatch):
    board(1, "vi-output, imx219 10-0010")
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: False)
    with pytest.raises(CameraError, match="OpenCV with GStreamer"):
        open_camera("1")
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: True)
    assert_array_equal(open_camera("1").read().pixels, SCENE)
    assert Capture.made[0].backend == cv2.CAP_GSTREAMER
    assert Capture.made[0].target.startswith("nvarguscamerasrc sensor-id=1 ")
    assert "format=BGR ! appsink drop=true max-buffers=1" in Capture.made[0].target


def test_a_ribbon_camera_without_picamera2_says_what_is_missing(board):
    board(0, "rp1-cfe-csi2_ch0")
    with pytest.raises(CameraError, match="python3-picamera2"):
        open_camera("0")


def test_a_frozen_pi_camera_is_closed_and_opened_again(pi):
    with read() as items:
        before = next_of(items, Frames)
        pi.opened[0].frozen = True
        assert next_of(items, Fault).kind == "silent"
        assert next_of(items, Frames).times[0] > before.times[0]
    assert [each.is_open for each in pi.opened] == [False, False]


@pytest.mark.parametrize(
    ("state", "kind"), [("unplugged", "disconnected"), ("hung", "silent"), ("repeating", "silent")]
)
def test_a_webcam_that_stops_is_opened_again(board, state, kind):
    with read() as items:
        assert "plug the camera in" in next(items).message
        board(0, "Integrated Camera")
        before = next_of(items, Frames)
        Capture.made[0].state = state
        assert next_of(items, Fault).kind == kind
        assert next_of(items, Frames).times[0] > before.times[0]
    Capture.made[0].state = "working"
    assert Capture.made[1].state == "released"


def test_a_slow_reader_gets_the_newest_picture_at_its_own_time(board):
    board(0, "Integrated Camera")
    with read() as items:
        first, capture = next(items), Capture.made[0]
        number = capture.number
        while capture.number < number + 30:
            time.sleep(0.01)
        hundredths = 100 * (next(items).times[0] - first.times[0])
        assert hundredths > 28
        assert hundredths == pytest.approx(round(hundredths), abs=1e-4)
        capture.state = "clockless"
        assert (np.diff([each.times[0] for each in islice(items, 5)]) > 0).all()


@pytest.mark.parametrize(("turns", "mirrored"), [(1, False), (2, False), (3, True), (0, True)])
def test_a_mounting_is_undone(board, monkeypatch, turns, mirrored):
    board(0, "Integrated Camera")
    with read() as items:
        upright = next(items).values
    monkeypatch.setattr(Capture, "scene", np.rot90(SCENE[:, ::-1] if mirrored else SCENE, turns))
    with read(mounting=Mounting(90 * turns, mirrored)) as items:
        assert_allclose(next(items).values, upright)


def test_a_device_that_falls_behind_drops_to_the_lite_networks_and_says_so(board, networks, monkeypatch):
    class SlowBoard(SystemClock):
        """Tracking a picture takes it an extra tenth of a second."""

        def now(self):
            return super().now() + 0.1 * len(used)

    board(0, "Integrated Camera")
    used, frame = [], Sight.frame
    monkeypatch.setattr(Sight, "frame", lambda self, picture, lite: used.append(lite) or frame(self, picture, lite))
    with read(View(), networks, clock=SlowBoard()) as items:
        assert next(items) == Remark("provider", "The hand networks run on CPU.")
        assert "lite networks" in next_of(items, Remark).message
        assert not next(items).blank
    assert used == [False] * 30 + [True]


def test_the_pace_ignores_one_stall_and_does_not_see_saw():
    pace = Pace()
    assert not any(pace.record(seconds) for seconds in [0.03] * 40 + [5] + [0.03] * 40)
    assert sum(bool(pace.record(0.055 if pace.lite else 0.1)) for _ in range(500)) == 1
    assert sum("full networks" in pace.record(0.02 if pace.lite else 0.036) for _ in range(500)) == 1
    assert not pace.lite
