"""A live device's clock, which wraps, resets and is sometimes garbled, to seconds that never go back."""

from collections import Counter
from collections.abc import Iterator

from firmware_bridge.timing import GAP_S, longest_step

WRAPS = (2**16, 2**32)

Row = list[float]


class DeviceClock:
    """A row whose tick is out of line waits for the next. Either that goes on from it, and the clock has jumped; or the
    tick was garbled, and the row is dropped. After a jump the seconds carry on beyond a gap.
    """

    def __init__(self, unit: float, usual_step_s: float, seconds: float, mishaps: Counter[str]) -> None:
        self.seconds, self._unit, self._mishaps = seconds, unit, mishaps
        self._longest = longest_step(usual_step_s)
        self._tick: float | None = None
        self._doubted: Row | None = None

    def stamp(self, rows: list[Row]) -> Iterator[Row]:
        """The rows that count, each with seconds in place of the tick that it ends in."""
        for row in rows:
            step = 0.0 if self._tick is None else self._step(self._tick, row[-1])
            if doubted := self._doubted:
                self._doubted = None
                if step is None and (step := self._step(doubted[-1], row[-1])) is not None:
                    self._mishaps["gaps"] += 1
                    yield self._advance(doubted, 2 * GAP_S)
                else:
                    self._mishaps["bad lines"] += 1
            if step is None:
                self._doubted = row
            else:
                yield self._advance(row, step)

    def _step(self, before: float, tick: float) -> float | None:
        steps = ((tick - before + wrap) * self._unit for wrap in (0, *WRAPS))
        return next((step for step in steps if 0 <= step <= self._longest), None)

    def _advance(self, row: Row, step: float) -> Row:
        self._tick, self.seconds = row[-1], self.seconds + step
        return [*row[:-1], self.seconds]
