"""Choosing between the full and the lite networks, by how long pictures take."""

from collections import deque
from statistics import fmean

SLOWEST_HZ = 12
PICTURES = 30
RETURN_SHARE = 0.4
"""The lite networks take a little over half the time. Going back only below this share avoids see-sawing."""


class Pace:
    def __init__(self) -> None:
        self.lite = False
        self._seconds: deque[float] = deque(maxlen=PICTURES)

    def record(self, seconds: float) -> str:
        """Count the time that a picture with a hand took. Returns what to tell the user, if the choice has changed."""
        self._seconds.append(min(seconds, 4 / SLOWEST_HZ))  # one stall says little
        load = fmean(self._seconds) * SLOWEST_HZ
        if len(self._seconds) < PICTURES or (load > RETURN_SHARE if self.lite else load <= 1):
            return ""
        self.lite = not self.lite
        self._seconds.clear()
        if self.lite:
            return f"Only {SLOWEST_HZ / load:.0f} pictures a second: using the lite networks, which are less accurate."
        return "The device keeps up again: using the full networks."
