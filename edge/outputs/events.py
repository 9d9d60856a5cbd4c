"""What the live loop reports. As JSON, each is an object whose `event` is its name in lower case."""

from typing import Final, Literal, Protocol

import msgspec

MODES: Final = ("both", "signs", "letters")
"""The actions that choose which models are heard."""
EDITS = ("undo", "clear", "correct")
"""Those that change the transcript."""


class Event(msgspec.Struct, frozen=True, tag_field="event", tag=str.lower):
    pass


class Ready(Event, frozen=True, omit_defaults=True):
    """Frames are flowing and the kernels are warm: at the start, and again after a fault of the source.

    If the page is served, `link` opens it and pairs with the `token`.
    """

    source: str
    token: str = ""
    link: str = ""


class Sign(Event, frozen=True):
    """The sign `name` says `text`. It lasted from `start` to `end` and was settled at `t`, in seconds of the stream.

    `others` is what the runners-up would have said, and `transcript` the text that this sign ends.
    """

    text: str
    confidence: float
    t: float
    start: float
    end: float
    name: str = ""
    others: tuple[str, ...] = ()
    transcript: str = ""


class Action(Event, frozen=True):
    """A sign or a command did something. `text` is what the speak action would now say."""

    action: str
    text: str
    muted: bool


class Unsure(Event, frozen=True):
    """Something was signed, but `best` is too likely to be wrong, so nothing is said. `texts` would fit."""

    best: str
    confidence: float
    t: float
    texts: tuple[str, ...] = ()


class Typed(Event, frozen=True):
    """The wearer typed something to say, or the other person a reply."""

    text: str
    by: Literal["wearer", "other"]


class Guess(Event, frozen=True):
    """The sign that seems to be under way has changed. It is empty when there is none."""

    best: str


class Status(Event, frozen=True):
    """`counts` has, by kind, all that has gone wrong since the start."""

    rate_hz: float
    counts: dict[str, int] = msgspec.field(default_factory=dict)


class Speaking(Event, frozen=True):
    now: bool


class Notice(Event, frozen=True):
    """Something worth knowing that is no fault, such as which processor runs the networks."""

    kind: str
    message: str


class Trouble(Event, frozen=True, tag="fault"):
    kind: str
    message: str


class Recovered(Event, frozen=True):
    """A fault that was not the source's is over."""

    kind: str


AnyEvent = Ready | Sign | Action | Unsure | Typed | Guess | Status | Speaking | Notice | Trouble | Recovered


class Output(Protocol):
    def show(self, event: Event) -> None: ...

    def close(self) -> None: ...
