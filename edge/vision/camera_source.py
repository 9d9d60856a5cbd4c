"""Live frames from a camera."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from threading import Event

import numpy as np

from edge.vision.cameras import FROZEN_S, Camera, CameraError
from edge.vision.grabber import Grabber
from edge.vision.networks import Networks
from edge.vision.pace import Pace
from edge.vision.pictures import Picture
from edge.vision.sight import Sight
from edge.vision.view import Mounting, View
from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.source import Fault, Item, Remark
from firmware_bridge.timing import GAP_S

POLL_S, RETRY_S, START_S = 0.1, 0.5, 8.0
MOST_HUNG = 3
"""Threads that may be left stuck inside a driver before we stop opening it again."""


@dataclass(frozen=True)
class CameraSource:
    """Tracks the newest picture each time, and opens the camera again whenever it freezes or goes away."""

    name: str
    open_camera: Callable[[], Camera]
    view: View
    networks: Networks | None
    mounting: Mounting = Mounting()
    clock: Clock = SYSTEM_CLOCK
    most_hands: int = 2

    def read(self, stop: Event) -> Iterator[Item]:
        Sight(self.view, self.networks).warm_up()
        if self.networks:
            yield Remark("provider", f"The hand networks run on {self.networks.provider}.")
        began, pace = self.clock.now(), Pace()
        hung: list[Grabber] = []
        while not stop.is_set():
            if len(hung := [each for each in hung if each.running]) < MOST_HUNG:
                with closing(Grabber(self.open_camera, self.clock)) as grabber:
                    yield from self._watch(grabber, began, pace, stop)
                hung.append(grabber)
            self.clock.wait(RETRY_S, stop)

    def _watch(self, grabber: Grabber, began: float, pace: Pace, stop: Event) -> Generator[Item, None, None]:
        deadline, last, offset = self.clock.now() + START_S, None, 0.0
        while not stop.is_set():
            try:
                picture = grabber.take(POLL_S)
            except CameraError as error:
                yield Fault("unavailable" if last is None else "disconnected", f"waiting for {self.name}: {error}")
                return
            now = self.clock.now()
            if not picture:
                if now > deadline:
                    yield Fault("silent", f"no pictures from {self.name}; opening it again")
                    return
                continue
            if last is None or not 0 < picture.time - last < max(GAP_S, FROZEN_S):  # the camera's clock starts anew
                sight, offset = Sight(self.view, self.networks, self.most_hands), now - began - picture.time
            last = picture.time
            frame = sight.frame(self._upright(picture, offset), pace.lite)
            done = self.clock.now()
            deadline = done + FROZEN_S
            yield frame
            if self.networks and not frame.blank and (change := pace.record(done - now)):
                yield Remark("pace", change)

    def _upright(self, picture: Picture, offset: float) -> Picture:
        pixels = np.rot90(picture.pixels, -self.mounting.rotate // 90)
        return Picture(
            picture.time + offset, np.ascontiguousarray(pixels[:, ::-1] if self.mounting.mirrored else pixels)
        )
