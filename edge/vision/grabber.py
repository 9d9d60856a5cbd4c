"""A thread that empties a camera as fast as it fills, and keeps only the newest picture."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from threading import Condition, Thread

from edge.vision.cameras import Camera
from edge.vision.pictures import Picture
from firmware_bridge.clock import Clock

CLOSE_S = 0.5


class Grabber:
    """The camera is opened, read and closed on this thread alone, so a driver that hangs holds up nothing else."""

    def __init__(self, open_camera: Callable[[], Camera], clock: Clock) -> None:
        self._open, self._clock = open_camera, clock
        self._changed = Condition()
        self._newest: Picture | None = None
        self._error: Exception | None = None
        self._closing = False
        self._thread = Thread(target=self._work, name="camera", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def take(self, seconds: float) -> Picture | None:
        """The newest picture not yet taken, if there is one in time. Raises what stopped the camera."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._error, seconds)
            picture, self._newest = self._newest, None
        if self._error and not picture:
            raise self._error
        return picture

    def close(self) -> None:
        self._closing = True
        self._thread.join(CLOSE_S)

    def _work(self) -> None:
        try:
            with closing(self._open()) as camera:
                last = None
                while not self._closing:
                    picture = camera.read()
                    if picture.time <= 0:  # this driver has no clock
                        picture = replace(picture, time=self._clock.now())
                    if picture.time != last:  # a frozen driver may hand out one buffer for ever
                        with self._changed:
                            self._newest, last = picture, picture.time
                            self._changed.notify()
        except Exception as error:  # raised again in the reader's thread
            with self._changed:
                self._error = error
                self._changed.notify()
