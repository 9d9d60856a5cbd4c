"""How things stand after the events so far, for whoever comes in late."""

import msgspec

from edge.outputs.events import EDITS, Action, Event, Ready, Recovered, Sign, Status, Trouble, Typed
from firmware_bridge.source import FAULT_KINDS


class Standing(msgspec.Struct):
    """`faults` are those that last, by kind; the source has one at most. `delay_s` is from a sign's end to its text.

    No value is changed in place, so another thread may copy this at any time.
    """

    source: str = ""
    rate_hz: float = 0.0
    delay_s: float | None = None
    faults: dict[str, str] = {}
    counts: dict[str, int] = {}
    transcript: str = ""
    reply: str = ""
    muted: bool = False

    def show(self, event: Event) -> None:
        match event:
            case Ready(source):
                self.source, self.faults = source, self._without("source")
            case Trouble(kind, message):
                self.faults = self.faults | {"source" if kind in FAULT_KINDS else kind: message}
            case Recovered(kind):
                self.faults = self._without(kind)
            case Status(rate_hz, counts):
                self.rate_hz, self.counts = rate_hz, counts
            case Sign():
                self.transcript, self.delay_s = event.transcript, round(event.t - event.end, 3)
            case Action(action, text, muted):
                self.transcript = text if action in EDITS else self.transcript
                self.muted = muted
            case Typed(text, "other"):
                self.reply = text
            case Typed(text):
                self.transcript = text

    def close(self) -> None:
        pass

    def _without(self, kind: str) -> dict[str, str]:
        return {other: message for other, message in self.faults.items() if other != kind}
