"""Several models on one stream of frames. A stretch of signing goes to one of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from edge.features.health import SensorHealth, merge_health
from edge.recognizers.base import Recognizer, Spotted, Stream
from edge.recognizers.spelling.speller import Speller
from firmware_bridge.frames import Frames

Mode = Literal["both", "signs", "letters"]

SHARED = 0.3
"""Two readings are rivals if they share this much of the shorter."""
HELD = 0.5
"""Spelling holds letters for only part of its time, so it needs only this share of a sign's worth."""
PATIENCE_S, STALE_S = 0.8, 0.3
"""How long a rival may keep a sign waiting, and how lately it must have grown."""


class Ensemble:
    """Of rival readings, that one wins which explains more: its confidence times its seconds.

    A word being spelled contests only the sign's own stretch, and if it loses, it ends where the sign began. `mode`
    silences one kind of model, but for the signs in `always`.
    """

    def __init__(self, models: Sequence[Recognizer], always: Collection[str] = ()) -> None:
        self.mode: Mode = "both"
        self._members = [(model.stream(), model.task == "spelling") for model in models]
        self._always, self._mixed = always, len({spells for _, spells in self._members}) > 1
        self._waiting: list[tuple[Stream, Spotted]] = []
        self._said: list[tuple[Stream, Spotted]] = []
        self._now = 0.0

    @property
    def guess(self) -> str:
        guesses = (guess for stream, spells in self._members if self._is_heard(guess := stream.guess, spells))
        return max(guesses, key=len, default="") or (self._waiting[0][1].recognition.best if self._waiting else "")

    @property
    def under_way(self) -> Spotted | None:
        return next((sign for _, sign in (*self._waiting, *self._brewing())), None)

    @property
    def health(self) -> SensorHealth:
        return merge_health([stream.health for stream, _ in self._members])

    def push(self, frames: Frames) -> list[Spotted]:
        if len(self._members) == 1:
            return self._members[0][0].push(frames)
        spotted = []
        for number in range(len(frames)):
            frame, self._now = frames[number : number + 1], frames.times.item(number)
            spotted += self._settle([stream.push(frame) for stream, _ in self._members])
        return spotted

    def flush(self) -> list[Spotted]:
        return self._end([stream.flush() for stream, _ in self._members])

    def reset(self) -> list[Spotted]:
        return self._end([stream.reset() for stream, _ in self._members])

    def _end(self, found: list[list[Spotted]]) -> list[Spotted]:
        spotted = found[0] if len(found) == 1 else self._settle(found)
        self._said = []
        return spotted

    def _is_heard(self, name: str, spells: bool) -> bool:
        return not self._mixed or self.mode != ("signs" if spells else "letters") or name in self._always

    def _heard(self, found: Sequence[Sequence[Spotted]]) -> list[tuple[Stream, Spotted]]:
        """On the frames' clock, since a model that was trained without one keeps its own."""
        return [
            (stream, replace(sign, start=sign.start + self._now - sign.t, end=sign.end + self._now - sign.t))
            for (stream, spells), signs in zip(self._members, found, strict=True)
            for sign in signs
            if self._is_heard(sign.recognition.best, spells)
        ]

    def _brewing(self) -> list[tuple[Stream, Spotted]]:
        return self._heard([[sign] if (sign := stream.under_way) else [] for stream, _ in self._members])

    def _settle(self, found: list[list[Spotted]]) -> list[Spotted]:
        self._waiting += self._heard(found)
        spotted = []
        for entry in sorted(self._waiting, key=lambda each: -_worth(each[1])):
            sign, rivals = entry[1], _rivals(entry, self._brewing())
            is_spelled = any(rival.recognition.text and _spells_through(owner, sign) for owner, rival in rivals)
            if not (is_spelled or _rivals(entry, self._said)):
                if any(self._may_win(*rival, sign) for rival in rivals) or self._is_outdone(entry):
                    continue
                spotted.append(replace(sign, t=self._now))
                if sign.recognition.text:
                    self._said = [*self._said[-7:], entry]
                    spellers = [each for each, _ in self._members if isinstance(each, Speller) and each is not entry[0]]
                    spotted += [
                        word
                        for each in spellers
                        for word in each.cede(sign.start, sign.end)
                        if self._is_heard("", True)
                    ]
            self._waiting.remove(entry)
        return sorted(spotted, key=lambda sign: sign.start)

    def _is_outdone(self, entry: tuple[Stream, Spotted]) -> bool:
        return any(_worth(rival) > _worth(entry[1]) for _, rival in _rivals(entry, self._waiting))

    def _may_win(self, owner: Stream, rival: Spotted, sign: Spotted) -> bool:
        growing = self._now - rival.end < STALE_S and self._now - sign.end < PATIENCE_S
        if isinstance(owner, Speller):
            return growing and _spells_through(owner, sign)
        return growing or _worth(rival) > _worth(sign)


def _spells_through(owner: Stream, sign: Spotted) -> bool:
    return isinstance(owner, Speller) and owner.held_within(sign.start, sign.end) >= HELD * _worth(sign)


def _worth(sign: Spotted) -> float:
    return sign.recognition.confidence * (sign.end - sign.start) * bool(sign.recognition.text)


def _rivals(entry: tuple[Stream, Spotted], others: Sequence[tuple[Stream, Spotted]]) -> list[tuple[Stream, Spotted]]:
    stream, sign = entry
    return [
        (owner, other)
        for owner, other in others
        if owner is not stream
        and min(sign.end, other.end) - max(sign.start, other.start)
        >= SHARED * min(sign.end - sign.start, other.end - other.start)
    ]
