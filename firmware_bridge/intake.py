"""A thread and a bounded queue behind a source."""

from collections import deque
from threading import Condition, Event, Thread

from firmware_bridge.source import Fault, Item, Source

CAPACITY = 512
"""Batches of frames, which is about ten seconds of them."""
CLOSE_S = 3.0


class Intake:
    """Reads the source in the background. If the loop falls too far behind, the backlog is replaced by a fault."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._waiting: deque[Item] = deque()
        self._changed, self._stop = Condition(), Event()
        self._ended = False
        self._error: Exception | None = None
        self._thread = Thread(target=self._work, name="intake", daemon=True)
        self._thread.start()

    @property
    def exhausted(self) -> bool:
        """Whether the source has ended and all of it was taken. Raises what ended it, if that was an error."""
        if not self._ended or self._waiting:
            return False
        if self._error:
            raise self._error
        return True

    def take(self, seconds: float) -> Item | None:
        """The next item, if one comes in time."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._ended, seconds)
            return self._waiting.popleft() if self._waiting else None

    def close(self) -> None:
        self._stop.set()
        self._thread.join(CLOSE_S)

    def _work(self) -> None:
        try:
            for item in self._source.read(self._stop):
                with self._changed:
                    if len(self._waiting) >= CAPACITY:
                        self._waiting.clear()
                        self._waiting.append(Fault("overflow", "recognition fell behind, so some frames were dropped"))
                    self._waiting.append(item)
                    self._changed.notify()
        except Exception as error:  # the loop raises it in the main thread
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()
