"""Host time, injected so that tests needn't wait for it."""

import time
from threading import Event
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds that never go back."""

    def wait(self, seconds: float, stop: Event) -> None:
        """Let this long pass, or less if `stop` is set."""


class SystemClock:
    def now(self) -> float:
        return time.monotonic()

    def wait(self, seconds: float, stop: Event) -> None:
        stop.wait(max(seconds, 0))


class ManualClock:
    """Time that passes only by being waited for."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def now(self) -> float:
        return self.seconds

    def wait(self, seconds: float, stop: Event) -> None:
        self.seconds += max(seconds, 0)


SYSTEM_CLOCK = SystemClock()
