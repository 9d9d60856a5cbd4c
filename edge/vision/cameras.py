"""The three kinds of camera, and choosing among them."""

import os
from concurrent import futures
from pathlib import Path
from typing import Protocol

import cv2

from edge.vision.pictures import Picture, from_bgr
from firmware_bridge.errors import HandsayError

WIDTH, HEIGHT, RATE_HZ = 640, 480, 30
FROZEN_S = 2.0
"""The drivers' own timeouts are a little longer, and only free the thread that reads them."""
DEVICES, NAMES = Path("/dev"), Path("/sys/class/video4linux")
JETSON_CSI, PI_CSI = ("vi-output",), ("unicam", "rp1-cfe")
"""How the V4L2 names of ribbon cameras begin. They give raw sensor data there, which needs the board's own stack."""

os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "ERROR")
os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", f"{FROZEN_S + 1:.0f}")


class CameraError(HandsayError):
    """A camera that can't be opened or has stopped. It may come back."""


class Camera(Protocol):
    def read(self) -> Picture:
        """The next picture, as the sensor sees it."""

    def close(self) -> None: ...


def open_camera(which: str) -> Camera:
    """A number, or the path of a V4L2 device. On a Pi the ribbon cameras have the first numbers."""
    if which.isdecimal() and int(which) < _ribbon_cameras():
        return PiCamera(int(which))
    device = (DEVICES / f"video{which}" if which.isdecimal() else Path(which)).resolve()
    if not device.exists():
        raise CameraError(f"there is no {device}; plug the camera in, or give another number")
    if not os.access(device, os.R_OK | os.W_OK):
        raise CameraError(f"{device} is not permitted; join the video group and log in again")
    name = NAMES / device.name / "name"
    kind = name.read_text() if name.exists() else ""
    if kind.startswith(PI_CSI) and _ribbon_cameras():
        raise CameraError(f"{device} is part of a ribbon camera; name a USB one by its path in /dev/v4l/by-id")
    if kind.startswith(PI_CSI):
        raise CameraError("a Pi's ribbon camera needs picamera2; install python3-picamera2, and see docs/camera.md")
    return (
        _jetson_camera(int(device.name.removeprefix("video"))) if kind.startswith(JETSON_CSI) else _v4l2_camera(device)
    )


class PiCamera:
    def __init__(self, number: int) -> None:
        from picamera2 import Picamera2

        try:
            self._camera = camera = Picamera2(number)
        except RuntimeError as error:
            raise CameraError(f"picamera2 can't open it ({error}); close other programs that use it") from None
        try:
            width, height = camera.sensor_resolution
            configuration = camera.create_video_configuration(
                # libcamera names the bytes backwards: this is red, green, blue in memory.
                main={"size": (WIDTH, 2 * round(WIDTH * height / width / 2)), "format": "BGR888"},
                sensor={"output_size": (width // 2, height // 2)},  # the modes nearer our size crop the view
                controls={"FrameRate": RATE_HZ},
                buffer_count=4,
                queue=False,
            )
            camera.start(configuration)
        except (RuntimeError, OSError) as error:
            camera.close()
            raise CameraError(f"picamera2 can't start it ({error}); check the ribbon cable") from None

    def read(self) -> Picture:
        try:
            with self._camera.captured_request(wait=1.1 * FROZEN_S) as request:
                return Picture(request.get_metadata()["SensorTimestamp"] / 1e9, request.make_array("main"))
        except futures.TimeoutError:
            raise CameraError("it has frozen") from None

    def close(self) -> None:
        self._camera.cancel_all_and_flush()  # or closing would wait behind a capture that timed out
        self._camera.close()


class OpenCVCamera:
    def __init__(self, capture: cv2.VideoCapture, cure: str) -> None:
        self._capture = capture
        if not capture.isOpened():
            raise CameraError(f"OpenCV can't open it; {cure}")

    def read(self) -> Picture:
        read, bgr = self._capture.read()
        if not read:
            raise CameraError("it gives no pictures (unplugged, or in use by another program)")
        return Picture(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, from_bgr(bgr))

    def close(self) -> None:
        self._capture.release()


def _ribbon_cameras() -> int:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError):  # ValueError: it was built for another NumPy
        return 0
    return sum("/usb" not in camera["Id"] for camera in Picamera2.global_camera_info())  # USB ones are listed last


def _v4l2_camera(device: Path) -> Camera:
    capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
    camera = OpenCVCamera(capture, "close other programs that use it, or give another number")
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT)
    capture.set(cv2.CAP_PROP_FPS, RATE_HZ)
    return camera


def _jetson_camera(number: int) -> Camera:
    if not cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER):
        raise CameraError("a Jetson's ribbon camera needs an OpenCV with GStreamer; use JetPack's, not pip's")
    pipeline = (
        f"nvarguscamerasrc sensor-id={number} ! video/x-raw(memory:NVMM),width=1280,height=720,framerate={RATE_HZ}/1 ! "
        "nvvidconv ! video/x-raw,width=640,height=360,format=BGRx ! videoconvert ! video/x-raw,format=BGR ! "
        "appsink drop=true max-buffers=1 sync=false"
    )
    return OpenCVCamera(cv2.VideoCapture(pipeline, cv2.CAP_GSTREAMER), "check the ribbon cable and nvargus-daemon")
