"""Keeping count of what goes wrong while the loop runs."""

from collections import Counter
from collections.abc import Iterator

from edge.features.health import FAULT_KINDS, SensorHealth
from edge.outputs.events import Event, Notice, Recovered, Trouble


class Vigil:
    """A fault that persists is reported once, and counted once."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._lasting: dict[str, str] = {}
        self._conversion = ""

    def report(self, kind: str, message: str) -> Iterator[Event]:
        """The state of one kind of fault. An empty message means that all is well."""
        if message != self._lasting.get(kind, ""):
            self._lasting[kind] = message
            self.counts.update([kind] * bool(message))
            yield Trouble(kind, message) if message else Recovered(kind)

    def report_sensors(self, health: SensorHealth) -> Iterator[Event]:
        """Yield an event for each change in the faults and the unit conversion of `health`."""
        for kind in FAULT_KINDS:
            yield from self.report(kind, health.faults.get(kind, ""))
        if health.conversion != self._conversion:
            self._conversion = health.conversion
            yield Notice("units", health.conversion or "The sensors are in the model's units again.")
