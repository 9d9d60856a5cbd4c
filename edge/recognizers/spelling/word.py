"""A word being spelled: its holds and strokes, and the letters that they come to."""

from __future__ import annotations

import math
from bisect import bisect
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from firmware_bridge.arrays import Doubles

LEAST_HOLD_S = 0.11
PASSING_SHARE, LONGEST_PASSING_S = 0.4, 0.5
"""A hold with less than this share of the word's usual poise was only passed through, unless it lasted long."""
ALIKE = 0.45
"""Holds that share this much of their chances are one hold, read in two ways."""
BOUNCE, RUN_UP_S = 0.4, 0.25
"""How far the hand must stray, in palms, to double a letter. It starts out before it counts as moving."""
SETTLING_S = 0.35
"""A hold that begins this soon after a stroke is its end."""
POISED_S = (0.65, 0.5, 0.35)
"""The poised time that a word of one, two, or more different letters needs. Signs pass through letter shapes too."""
HELD_SHARE, LEAST_CHANCE = 0.4, 0.4
STROKE_POISED_S = 0.8
"""What a stroke counts for. A neat one is a word by itself."""
MOST_HOLDS = 64


@dataclass(frozen=True)
class Hold:
    """One letter's time. `evidence` is the chance of each letter, summed over `seconds`.

    `poised` is those seconds, less the more the hand wavered.
    """

    start: float
    end: float
    seconds: float
    evidence: Doubles
    poised: float
    drawn: bool = False

    @property
    def chances(self) -> Doubles:
        return self.evidence / self.seconds

    @property
    def letter(self) -> int:
        return int(self.evidence.argmax())

    def __add__(self, later: Hold) -> Hold:
        return Hold(
            self.start,
            later.end,
            self.seconds + later.seconds,
            self.evidence + later.evidence,
            self.poised + later.poised,
            self.drawn,
        )


class Word:
    """Which holds count is decided afresh as the word grows, since each is judged by the others.

    `preludes` has, for each letter that is drawn, the letters that its first shape passes for.
    """

    def __init__(self, preludes: Mapping[int, set[int]]) -> None:
        self._preludes = preludes
        self.holds: list[Hold] = []
        self._track: deque[tuple[float, Doubles, float]] = deque(maxlen=4096)
        self._strays: dict[tuple[float, float], bool] = {}
        self._drawn_at = -math.inf

    def visit(self, time: float, place: Doubles, palm: float) -> None:
        """Note where the hand is, held or not."""
        self._track.append((time, place, palm))

    def shapes_of(self, letter: int) -> set[int]:
        return {letter, *self._preludes.get(letter, ())}

    def hold(self, moment: Hold) -> None:
        last = self.holds[-1] if self.holds else None
        unbroken = last and last.end >= moment.start
        if (
            last
            and last.drawn
            and moment.letter in self.shapes_of(last.letter)
            and (unbroken or moment.start - self._drawn_at < SETTLING_S)
        ):
            self.holds[-1] = replace(last, end=moment.end)
        elif last and unbroken and last.letter == moment.letter and not last.drawn:
            self.holds[-1] += moment
        else:
            self.holds.append(moment)
        if len(self.holds) > MOST_HOLDS:
            self.holds = self._without_passing(self.holds[:-1]) + self.holds[-1:]

    def draw(self, stroke: Hold) -> None:
        """A stroke takes the place of what was held during it."""
        self.holds, self._drawn_at = [*(each for each in self.holds if each.start < stroke.start), stroke], stroke.end

    def letters(self) -> list[Hold]:
        letters: list[Hold] = []
        for hold in self._without_passing(self.holds):
            while letters and not letters[-1].drawn and letters[-1].letter in self._preludes.get(hold.letter, ()):
                # From its first shape to its last is the letter too, if a turn of the wrist hid the path.
                first = letters.pop()
                hold = replace(hold, start=first.start, poised=max(hold.poised, STROKE_POISED_S))
                if letters and self._bounced(letters[-1], first):  # the one before is a letter of its own
                    break
            letters.append(hold)
        return letters

    def _without_passing(self, holds: list[Hold]) -> list[Hold]:
        """Drops the briefest first, so that a hold which flickered is whole before it is judged."""
        holds = self._joined(holds)
        while held := [each for each in holds if not each.drawn]:
            *_, second, longest = 0, *sorted(each.poised for each in held)
            usual = max(second, longest / 4)  # one letter, often the last, may be held far longer than the rest
            passing = [
                each
                for each in held
                if each.seconds < (LONGEST_PASSING_S if each.poised < PASSING_SHARE * usual else LEAST_HOLD_S)
            ]
            if not passing:
                break
            briefest = min(passing, key=lambda each: each.poised)
            holds = self._joined([each for each in holds if each is not briefest])
        return holds

    def _joined(self, holds: list[Hold]) -> list[Hold]:
        joined = holds[:1]
        for hold in holds[1:]:
            last = joined[-1]
            alike = last.letter == hold.letter or np.minimum(last.chances, hold.chances).sum() > ALIKE
            if (
                alike
                and not hold.drawn
                and (last.drawn or not self._strayed(max(last.start, last.end - RUN_UP_S), hold.start))
            ):
                joined[-1] += hold
            else:
                joined.append(hold)
        return joined

    def _bounced(self, earlier: Hold, later: Hold) -> bool:
        """Whether these are one letter twice, in one place."""
        times, places, palms = zip(*self._track, strict=True)
        one, other = (min(bisect(times, (each.start + each.end) / 2), len(times) - 1) for each in (earlier, later))
        return earlier.letter == later.letter and math.dist(places[one], places[other]) < BOUNCE * palms[one]

    def _strayed(self, start: float, end: float) -> bool:
        if (start, end) not in self._strays:
            between = [(place, palm) for time, place, palm in self._track if start <= time <= end]
            self._strays[start, end] = any(math.dist(between[0][0], place) > BOUNCE * palm for place, palm in between)
        return self._strays[start, end]


def confidence(letters: list[Hold]) -> float:
    """The geometric mean of the letters' chances."""
    return float(np.exp(np.mean([np.log(each.chances.max()) for each in letters])))


def is_spelled(letters: list[Hold]) -> bool:
    """Whether these letters look like spelling, and not like a sign or a fidget."""
    held = sum(each.seconds for each in letters)
    # A repeated letter adds nothing, since many signs tap one shape twice.
    poised = {each.letter: each.poised * each.chances.max() for each in sorted(letters, key=lambda each: each.poised)}
    spare = sum(poised.values()) / POISED_S[min(len(poised), len(POISED_S)) - 1]
    steady = held >= HELD_SHARE * (letters[-1].end - letters[0].start) or spare > 2
    return spare >= 1 and steady and confidence(letters) >= LEAST_CHANCE
