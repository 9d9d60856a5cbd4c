"""What every supplier of live frames looks like."""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event
from typing import Literal, Protocol, get_args

from firmware_bridge.frames import Frames

HEADER_S = 3.0
"""How long a source whose channels don't fit may take to repeat its header before that counts as a mistake."""

FaultKind = Literal["unavailable", "disconnected", "silent", "unreadable", "format", "channels", "overflow"]
FAULT_KINDS = get_args(FaultKind)


@dataclass(frozen=True)
class Fault:
    """Trouble that the program outlives. The frames broke off here."""

    kind: FaultKind
    message: str


@dataclass(frozen=True)
class Remark:
    """Something for the user to know. The frames go on unbroken."""

    kind: str
    message: str


@dataclass(frozen=True)
class Mishaps:
    """How many small things, by kind, have gone wrong and been got over since the last of these."""

    counts: dict[str, int]


class RecordingEnded:
    """The frames so far were a whole recording, and any that follow are another."""


Item = Frames | Fault | Remark | Mishaps | RecordingEnded


class Source(Protocol):
    @property
    def name(self) -> str:
        """What to call it in front of the user."""

    def read(self, stop: Event) -> Iterator[Item]:
        """Frames as they come, until there are no more or `stop` is set, which is noticed within a second."""
