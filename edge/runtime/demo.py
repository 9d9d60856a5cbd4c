"""The simulated signers of `handsay demo`."""

import re
import zlib
from collections import deque
from collections.abc import Iterator
from itertools import cycle

from edge.outputs.events import Event, Notice, Output
from edge.workflows.prompter import ASKING
from firmware_bridge.frames import Frames
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner, invented_sign


class Pupil:
    """Signs without end, and does as the prompts say. For a name that is new, they make up a sign and then use it.

    As an output, it reads the prompts and passes every event on to `screen`.
    """

    def __init__(self, signer: SimulatedSigner, script: tuple[str, ...], screen: Output) -> None:
        self._signer, self._script, self._screen = signer, script, screen
        self._asked, self._learned = deque[str](maxlen=1), deque[str](maxlen=1)
        self._is_prompted = False

    def show(self, event: Event) -> None:
        if isinstance(event, Notice) and event.kind == "prompt":
            self._is_prompted = bool(event.message)
            if asked := re.match(re.escape(ASKING).replace(r"\{\}", "(.+)"), event.message):
                self._asked.append(asked[1])
        self._screen.show(event)

    def close(self) -> None:
        self._screen.close()

    def perform(self) -> Iterator[Frames]:
        script, signs = cycle(self._script), self._signer.signs
        while True:
            if self._asked:
                self._learned.append(name := self._asked.pop())
                signs[name] = SIGNS.get(name) or invented_sign(zlib.crc32(name.encode()))
                yield self._signer.perform([name], rest_s=0).frames
            elif self._is_prompted:
                yield self._signer.perform([], rest_s=0).frames
            else:
                yield self._signer.perform([next(script)], 0).frames
                yield from (
                    self._signer.perform([name], 0).frames for name in [*self._learned] if not self._is_prompted
                )
