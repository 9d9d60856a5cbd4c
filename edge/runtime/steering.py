"""What other threads may ask of the loop. None of it ever makes the loop wait."""

from collections import deque
from collections.abc import Iterator
from queue import Empty, Full, Queue
from threading import Event, Lock

from edge.runtime.messages import Correct, Say
from edge.store.profile import ActionName
from edge.workflows.repertoire import Repertoire
from firmware_bridge.errors import HandsayError
from firmware_bridge.frames import Frames
from firmware_bridge.intake import CAPACITY
from firmware_bridge.source import Fault, Item

Command = ActionName | Say | Correct

MOST_ACTIONS, LATEST_BATCHES = 16, 400
POLL_S = 0.2


class Steering:
    """Set `repertoire` to a warm one, and the loop takes it up between signs. Set `dismissed`, and it ends."""

    def __init__(self, repertoire: Repertoire) -> None:
        self.repertoire, self.dismissed = repertoire, False
        self.latest: deque[Frames] = deque(maxlen=LATEST_BATCHES)
        self._actions: deque[Command] = deque(maxlen=MOST_ACTIONS)
        self._borrowed = Lock()
        self._loan: Queue[Item] | None = None
        self._fault: Fault | None = None

    def act(self, action: Command) -> None:
        self._actions.append(action)

    def borrow(self, stop: Event) -> Iterator[Item | None]:
        """What the source gives, or None now and then. Meanwhile nothing is recognized, so that no take is spoken."""
        if not self._borrowed.acquire(timeout=1):
            raise HandsayError("another command is using the running recognizer's source; let it finish")
        loan = self._loan = Queue(CAPACITY)
        try:
            yield self._fault
            while not stop.is_set() and self._loan:
                try:
                    yield loan.get(timeout=POLL_S)
                except Empty:
                    yield None
        finally:
            self._loan = None
            self._borrowed.release()

    def actions(self) -> Iterator[Command]:
        """For the loop."""
        while self._actions:
            yield self._actions.popleft()

    def divert(self, item: Item | None) -> bool:
        """For the loop: whether a borrower has the source. One that stops reading loses it."""
        loan = self._loan
        if isinstance(item, Frames | Fault):
            self._fault = item if isinstance(item, Fault) else None
        if isinstance(item, Frames) and len(item):
            self.latest.append(item)
        if loan and item is not None:
            try:
                loan.put_nowait(item)
            except Full:
                self._loan = None
        return loan is not None
