"""What goes over the control socket: one request, then its replies, each a line of JSON."""

import re
from typing import Annotated

import msgspec
import numpy as np

from edge.outputs.events import AnyEvent
from edge.outputs.standing import Standing
from edge.store.installed import Outcome, Version
from edge.store.profile import ActionName, Hand
from edge.store.wearers import Hookup
from firmware_bridge.frames import Frames
from firmware_bridge.source import Fault, FaultKind, Item, Mishaps

MAX_REQUEST, MAX_TEXT = 1 << 16, 500


class _Message(msgspec.Struct, frozen=True, tag=str.lower):
    pass


class Inquiry(_Message, frozen=True):
    pass


class Reload(_Message, frozen=True):
    """Take up the configuration and the present wearer's models as they are stored now."""


class Act(_Message, frozen=True):
    action: ActionName


class Borrow(_Message, frozen=True):
    """Send the source's frames here, and recognize nothing, until the connection closes."""


class Prompt(_Message, frozen=True):
    """Show this on the display in place of the transcript, until the next. An empty one ends it."""

    message: str


class Watch(_Message, frozen=True):
    """Send every event here, until the connection closes."""


class Trace(_Message, frozen=True):
    """Send plots of the latest frames here, until the connection closes. Recognition goes on."""


class Browse(_Message, frozen=True):
    pass


class _Words(_Message, frozen=True):
    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]

    def __post_init__(self) -> None:
        """On one line, and with no code that a terminal would obey."""
        msgspec.structs.force_setattr(self, "text", " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", self.text).split()))


class Say(_Words, frozen=True):
    pass


class Correct(_Words, frozen=True):
    """Put this in the place of the last word that was `wrong`, or else after the last."""

    wrong: str = ""


class Show(_Words, frozen=True):
    """The other person's reply."""


class Teach(_Message, frozen=True):
    sign: str
    says: str = ""
    more: bool = False


class Calibrate(_Message, frozen=True):
    pass


class Assign(_Message, frozen=True):
    sign: str
    says: str = ""
    does: ActionName | None = None


class Rename(_Message, frozen=True):
    sign: str
    name: str


class Forget(_Message, frozen=True):
    sign: str


class Unforget(_Message, frozen=True):
    """Undo the last forgetting, replacing or renaming."""


class Wear(_Message, frozen=True):
    name: str
    hand: Hand | None = None


class Export(_Message, frozen=True):
    path: str
    model: str = ""


class Restore(_Message, frozen=True):
    path: str


Lesson = Teach | Calibrate | Assign | Rename | Forget | Unforget | Wear
Errand = Lesson | Export | Restore
Request = Inquiry | Reload | Act | Borrow | Prompt | Watch | Trace | Browse | Say | Correct | Show | Errand


class State(_Message, frozen=True):
    """`awaited` models are configured but missing. `channels` are those of the latest frames."""

    hookup: Hookup
    wearer: str
    models: list[str]
    awaited: list[str]
    versions: tuple[Version, ...]
    channels: tuple[str, ...]
    standing: Standing
    last_update: Outcome | None
    page: str
    has_voice: bool


class Entry(msgspec.Struct, frozen=True):
    model: str
    sign: str
    says: str
    does: ActionName | None


class Vocabulary(_Message, frozen=True):
    """`taught` names the models for which the wearer has takes."""

    signs: list[Entry]
    wearer: str
    hand: Hand
    wearers: list[str]
    taught: list[str]


class Plot(_Message, frozen=True):
    """Each of the `bones` is x and y of one end, then of the other, in heights of the picture."""

    traces: dict[str, list[float | None]]
    bones: list[list[float]]


class Cue(_Message, frozen=True):
    """What the wearer should do now."""

    message: str


class Countdown(_Message, frozen=True):
    seconds: int


class Progress(_Message, frozen=True):
    message: str


class Done(_Message, frozen=True):
    message: str


class Heard(_Message, frozen=True):
    event: AnyEvent


class Failure(_Message, frozen=True):
    message: str


class Batch(_Message, frozen=True):
    times: list[float]
    values: list[list[float | None]]
    channels: tuple[str, ...]


class Break(_Message, frozen=True):
    kind: FaultKind
    message: str


class Counted(_Message, frozen=True):
    counts: dict[str, int]


class Idle(_Message, frozen=True):
    pass


Reply = State | Vocabulary | Heard | Plot | Cue | Countdown | Progress | Done | Failure | Batch | Break | Counted | Idle


def as_reply(item: Item | None) -> Reply:
    if isinstance(item, Frames):
        return Batch(item.times.tolist(), item.values.tolist(), item.channels)
    if isinstance(item, Mishaps):
        return Counted(item.counts)
    return Break(item.kind, item.message) if isinstance(item, Fault) else Idle()


def as_item(reply: Reply) -> Item | None:
    if isinstance(reply, Batch):
        return Frames(np.array(reply.times), np.array(reply.values, np.float32), reply.channels)
    if isinstance(reply, Counted):
        return Mishaps(reply.counts)
    return Fault(reply.kind, reply.message) if isinstance(reply, Break) else None
