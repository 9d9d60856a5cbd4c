"""Events for whoever is watching. A watcher that falls behind is dropped, and holds nothing up."""

from collections.abc import Iterator
from queue import Empty, Full, Queue
from threading import Event as Flag

from edge.outputs.events import Event

BACKLOG = 1024
POLL_S = 1.0


class Audience:
    def __init__(self) -> None:
        self._watchers = set[Queue[Event]]()

    def show(self, event: Event) -> None:
        for watcher in tuple(self._watchers):
            try:
                watcher.put_nowait(event)
            except Full:
                self._watchers.discard(watcher)

    def close(self) -> None:
        self._watchers.clear()

    def watch(self, stop: Flag) -> Iterator[Event | None]:
        """Events from now on, with a None at first and whenever there has been none for a while."""
        self._watchers.add(watcher := Queue[Event](BACKLOG))
        try:
            yield None
            while watcher in self._watchers and not stop.is_set():
                try:
                    yield watcher.get(timeout=POLL_S)
                except Empty:
                    yield None
        finally:
            self._watchers.discard(watcher)
