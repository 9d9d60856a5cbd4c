"""As much of picamera2 0.3 as handsay uses, behaving as its source does. Put this folder on the path to use it.

The sensor shows `Picamera2.scenes`, or the RGB pictures in the .npy file that $FAKE_SCENES names; the last one stays.
"""

import os
import time
from concurrent.futures import TimeoutError
from contextlib import contextmanager
from typing import ClassVar

import cv2
import numpy as np

MEMORY_ORDER = {"BGR888": [0, 1, 2], "RGB888": [2, 1, 0], "XBGR8888": [0, 1, 2, 0]}
BOOTED_NS = 4_000 * 10**9


class CompletedRequest:
    def __init__(self, camera, rgb, timestamp):
        (width, height), order = camera.config["main"]["size"], MEMORY_ORDER[camera.config["main"]["format"]]
        self.camera, self.timestamp, self.shape = camera, timestamp, (height, width, len(order))
        self.buffer = np.zeros((height, width * len(order) + 64), np.uint8)  # rows are padded
        self.buffer[:, :-64] = cv2.resize(rgb, (width, height))[:, :, order].reshape(height, -1)

    def make_array(self, name):
        assert name == "main"
        return np.ascontiguousarray(self.buffer[:, :-64].reshape(self.shape))

    def get_metadata(self):
        return {"SensorTimestamp": self.timestamp, "ExposureTime": 20_000}

    def release(self):
        self.buffer = None
        self.camera.lent -= 1


class Picamera2:
    attached: ClassVar = [{"Model": "imx219", "Id": "/base/soc/i2c0mux/i2c@1/imx219@10", "Num": 0}]
    scenes = np.load(os.environ["FAKE_SCENES"]) if "FAKE_SCENES" in os.environ else ()
    opened: ClassVar = []
    sensor_resolution = (3280, 2464)

    @staticmethod
    def global_camera_info():
        return sorted(Picamera2.attached, key=lambda each: ("/usb" not in each["Id"], each["Id"]), reverse=True)

    def __init__(self, camera_num=0):
        if camera_num >= len(self.attached):
            raise RuntimeError(f"No camera number {camera_num} found")
        if any(each.is_open for each in self.opened):
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self.is_open, self.frozen, self.lent, self.jobs, self.began = True, False, 0, 0, None
        self.opened.append(self)

    def create_video_configuration(self, main=None, buffer_count=6, controls=None, queue=True, sensor=None):
        main = {"format": "XBGR8888", "size": (1280, 720)} | (main or {})
        return {"main": main, "buffer_count": buffer_count, "controls": controls or {}, "sensor": sensor}

    def start(self, config):
        self.config, self.began = config, time.monotonic()

    @contextmanager
    def captured_request(self, wait=None):
        if self.frozen or self.lent >= self.config["buffer_count"]:
            self.jobs += 1  # it stays queued
            time.sleep(wait)
            raise TimeoutError
        rate_hz = self.config["controls"].get("FrameRate", 30)
        number = int((time.monotonic() - self.began) * rate_hz) + 1
        time.sleep(max(self.began + number / rate_hz - time.monotonic(), 0))
        self.lent += 1
        scene = self.scenes[min(number, len(self.scenes) - 1)]
        request = CompletedRequest(self, scene, BOOTED_NS + round(1e9 * number / rate_hz))
        try:
            yield request
        finally:
            request.release()

    def cancel_all_and_flush(self):
        self.jobs = 0

    def close(self):
        assert not self.jobs, "the real one would wait for ever behind the queued capture"
        self.is_open = False
