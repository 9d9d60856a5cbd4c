"""A take is one recording, with what is known of it."""

from __future__ import annotations

import unicodedata
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames

MAX_LABEL, MAX_TRANSCRIPT = 200, 2000
REST = "(rest)"
"""The label of the rests between takes. How they differ tells how far each channel drifts."""

Note = Callable[[str], None]
"""Is told, in a sentence, of each file, take or line that is left out."""


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def ignore_note(message: str) -> None:
    """Discard `message`. For reading data whose problems another caller reports."""


@dataclass(frozen=True)
class Take:
    """Frames and what is known of them. `index` is the take's place in its file; what is unknown is empty.

    A `pictured` take is the whole of a photo or a video. `spans` are the frames at which its signs start and stop.
    """

    frames: Frames
    label: str = ""
    signer: str = ""
    session: str = ""
    path: str = ""
    index: int = 0
    pictured: bool = False
    spans: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.frames, Frames):
            raise InputError("a take is made of Frames; wrap an array with Frames.at_rate")
        for name in ("label", "signer", "session"):
            object.__setattr__(self, name, clean_name(getattr(self, name)))

    @property
    def name(self) -> str:
        """What to call it in a message."""
        return self.path if self.pictured else f"{self.path or repr(self.label)}, take {self.index + 1}"


@dataclass(frozen=True)
class ReadOptions:
    """What files can't say for themselves: column names, what their paths mean, and a rate when there is no clock.

    `channels`, if known, is how many there should be. It settles whether the first of unnamed columns is a clock.
    """

    columns: Sequence[str] = ()
    pattern: str = ""
    rate_hz: float | None = None
    channels: int = 0


def is_silent(label: str) -> bool:
    """A name in parentheses, such as (rest), is learned so that it can be met with silence."""
    return label.startswith("(") and label.endswith(")")


def clean_name(name: str) -> str:
    """One spelling for each name (macOS decomposes Hangul and accents in paths), fit to print and to speak."""
    name = " ".join(unicodedata.normalize("NFC", str(name)).split())
    if len(name) > MAX_TRANSCRIPT and " " in name:
        raise InputError(f"the transcript {name[:20]!r}... is over {MAX_TRANSCRIPT} characters; split the recording")
    if max(map(len, name.split(" "))) > MAX_LABEL:
        raise InputError(f"the name {name[:20]!r}... is longer than {MAX_LABEL} characters; shorten it")
    if any(unicodedata.category(letter) in ("Cc", "Cs") or letter == "\ufffd" for letter in name):
        raise InputError(f"the name {name!r} holds control characters or is not UTF-8; retype it, or save as UTF-8")
    return name
