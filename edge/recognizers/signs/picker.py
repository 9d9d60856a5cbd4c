"""Choosing, among overlapping candidates, the ones to say."""

from collections.abc import Callable, Sequence

from edge.recognizers.signs.gate import Candidate

THRESHOLD = -0.5
"""The log odds above which a candidate is a sign."""
CLEAR_GAIN = 0.5
"""How much better a candidate must be to prolong the wait for its own sign, or to overturn an unsure one."""
CERTAIN, HURRY = 3.0, 0.3
"""A moving sign that scores above the first waits only this share of the usual time for a better one."""
RELEASE = -2.0
"""A hold has been let go when no candidate for it scores above this."""
OVERLAP, REPEAT = 0.3, 3
"""The share of a sign that may lie within the one before. The same sign again must be so many waits later."""


class Picker:
    """Keeps the best candidate until `patience` frames pass with none better. A held sign is settled once.

    A settled sign uses up its frames, unless it was not `sure`: then a clearly better reading may still claim them.
    """

    def __init__(self, patience: int, sure: Callable[[Candidate], bool]) -> None:
        self.pending: Candidate | None = None
        self._patience, self._sure = patience, sure
        self._score = self._score_when_due_was_set = 0.0
        self._due = 0.0
        self._last: Candidate | None = None
        self._said: Candidate | None = None
        self._holding = False
        self._used_until = 0
        self._score_to_reuse = 0.0

    def step(self, now: int, scored: Sequence[tuple[float, Candidate]]) -> Candidate | None:
        """Weigh the candidates that end at frame `now`. Returns a sign when one is settled."""
        if self._last and self._holding:
            holds = [candidate.sign for score, candidate in scored if candidate.held and score > RELEASE]
            self._holding = bool(holds)
            if self._last.sign in holds:
                self._used_until = now
        for score, candidate in scored:
            if score > (self._score if self.pending else THRESHOLD) and self._may_claim(score, candidate):
                same = self.pending and self.pending.sign == candidate.sign
                if not same or score > self._score_when_due_was_set + CLEAR_GAIN:
                    wait = self._patience * (HURRY if score > CERTAIN and not candidate.held else 1)
                    self._due, self._score_when_due_was_set = now + wait, score
                self.pending, self._score = candidate, score
        return self.settle() if now >= self._due else None

    def settle(self) -> Candidate | None:
        """Give up waiting for better."""
        settled, self.pending = self.pending, None
        if settled:
            self._last, self._holding, self._used_until = settled, settled.held, settled.stop
            self._said = settled if self._sure(settled) else self._said
            self._score_to_reuse = float("inf") if self._said is settled else self._score + CLEAR_GAIN
        return settled

    def _may_claim(self, score: float, candidate: Candidate) -> bool:
        if self._said and not self._follows(candidate, self._said, self._said.stop):
            return False
        return not self._last or self._follows(candidate, self._last, self._used_until) or score > self._score_to_reuse

    def _follows(self, candidate: Candidate, earlier: Candidate, until: int) -> bool:
        again = earlier.sign == candidate.sign
        return until - candidate.start <= (
            -REPEAT * self._patience if again else OVERLAP * (candidate.stop - candidate.start)
        )
