"""Asking a person for takes, and finding them in what a source gives."""

import math
from collections.abc import Callable, Iterator
from typing import Protocol

from edge.features.agreement import odd_one
from edge.features.finder import Found, TakeFinder
from edge.recordings.takes import Note
from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.errors import ChannelError, HandsayError
from firmware_bridge.frames import Frames
from firmware_bridge.source import HEADER_S, Fault, Item, Remark

POLL_S, SETTLE_S, PATIENCE_S = 0.1, 1.0, 60.0
COUNTDOWN_S, MOST_RETAKES = 3, 3
ASKING = "Sign {}, then rest again"


class Feed(Protocol):
    """What `Intake` offers."""

    @property
    def exhausted(self) -> bool: ...

    def take(self, seconds: float) -> Item | None: ...


class Onlooker(Protocol):
    """One who shows more than lines of text. With one, each take is counted down to."""

    def prompt(self, message: str) -> None: ...

    def count(self, seconds: int) -> None: ...

    def taken(self, take: Frames) -> None: ...


class NoTake(HandsayError):
    """The person stopped signing, or the source ended."""


class Prompter:
    """Every prompt goes to `show`. `check` raises ChannelError for channels that won't do."""

    def __init__(
        self,
        feed: Feed,
        show: Note,
        check: Callable[[tuple[str, ...]], object] = lambda _: None,
        clock: Clock = SYSTEM_CLOCK,
        onlooker: Onlooker | None = None,
    ) -> None:
        self._feed, self._show, self._check, self._clock = feed, show, check, clock
        self._onlooker = onlooker
        self._channels: tuple[str, ...] = ()
        self._finder: TakeFinder | None = None

    def start_afresh(self) -> None:
        """After a pause in the prompting: whatever the hand did meanwhile is no take."""
        while self._feed.take(0) is not None:
            pass
        self._finder = None

    def takes(self, name: str, count: int) -> list[Found]:
        """One that disagrees with its fellows is asked for again, a few times at most."""
        found, retakes = list[Found](), 0
        while len(found) < count:
            found.append(self.take(name, len(found) + 1, count))
            found = [each for each in found if each.sign.channels == found[-1].sign.channels]
            if len(found) == count and (odd := odd_one(found)) is not None:
                if (retakes := retakes + 1) > MOST_RETAKES:
                    self._show(f"The takes of {name} still differ, so it may often go unsaid.")
                else:
                    self._show(f"Take {odd + 1} was unlike the others, so once more.")
                    del found[odd]
        return found

    def take(self, name: str, number: int, count: int, interrupted: Callable[[], None] = lambda: None) -> Found:
        """`interrupted` is called often, and may raise."""
        prompt, due, said, left = f"{ASKING.format(name)} ({number} of {count}).", None, "", 0
        for frames in self._frames(interrupted):
            if is_fresh := not self._finder or frames.channels != self._channels:
                self._finder, self._channels, due, said = TakeFinder(frames.channels), frames.channels, None, ""
            if due is None:
                due = frames.times[0] + (wait := COUNTDOWN_S if self._onlooker else SETTLE_S * is_fresh)
                if wait:
                    self._show("Rest your hand.")
            if self._onlooker and left != (left := max(math.ceil(due - frames.times[-1]), 0)):
                self._onlooker.count(left)
            assert self._finder
            if (found := self._finder.push(frames)) and not left:
                if self._onlooker:
                    self._onlooker.taken(found.sign)
                return found
            wanted = "Now rest your hand." if said and self._finder.is_holding else prompt
            if frames.times[-1] >= due and wanted != said and (not said or wanted != prompt):
                self._show(said := wanted)
        raise NoTake(f"saw no sign in {PATIENCE_S:.0f} s; rest the hand, sign, and bring it back to the same rest")

    def _frames(self, interrupted: Callable[[], None]) -> Iterator[Frames]:
        deadline, misfit_until, fault = self._clock.now() + PATIENCE_S, math.inf, None
        while self._clock.now() < deadline:
            interrupted()
            if self._feed.exhausted:
                raise NoTake("the source ended before the take was whole; start it again, and repeat this command")
            match item := self._feed.take(POLL_S):
                case Frames() if len(item):
                    try:
                        self._check(item.channels)
                    except ChannelError as error:
                        if self._clock.now() > (misfit_until := min(misfit_until, self._clock.now() + HEADER_S)):
                            raise ChannelError(
                                f"the source does not fit the model: {error}; or start afresh with handsay wearer NAME"
                            ) from None
                    else:
                        fault = None
                        yield item
                case Remark():
                    self._show(item.message)
                case Fault() if item != fault:
                    self._finder, fault = None, item
                    self._show(item.message)
        if fault:
            raise NoTake(fault.message)
