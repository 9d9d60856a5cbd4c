"""A thread and a bounded queue in front of an output."""

import contextlib
from queue import Full, Queue
from threading import Thread

from edge.outputs.events import Event, Output

CAPACITY = 4096
CLOSE_S = 2.0


class Outlet:
    """Shows events in the background. If the output stalls until the queue is full, further events are dropped."""

    def __init__(self, output: Output) -> None:
        self.error: BaseException | None = None
        self._output = output
        self._queue: Queue[Event | None] = Queue(CAPACITY)
        self._thread = Thread(target=self._work, name="outlet", daemon=True)
        self._thread.start()

    def show(self, event: Event) -> None:
        with contextlib.suppress(Full):
            self._queue.put_nowait(event)

    def close(self) -> None:
        with contextlib.suppress(Full):
            self._queue.put_nowait(None)
        self._thread.join(CLOSE_S)

    def _work(self) -> None:
        try:
            with contextlib.closing(self._output):
                for event in iter(self._queue.get, None):
                    self._output.show(event)
        except BaseException as error:  # raised again in the main thread; on a closed pipe, Rich raises SystemExit
            self.error = error
