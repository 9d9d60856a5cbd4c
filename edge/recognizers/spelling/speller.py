"""The live path: frames in, spelled words out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.features.health import HEALTHY
from edge.recognizers.base import RUNNERS_UP, Recognition, Spotted
from edge.recognizers.spelling.classifier import ShapeClassifier
from edge.recognizers.spelling.posture import Posture, Raised
from edge.recognizers.spelling.shapes import Seen
from edge.recognizers.spelling.strokes import Drawn, Pen, Stroke
from edge.recognizers.spelling.word import STROKE_POISED_S, Hold, Word, confidence, is_spelled
from edge.recognizers.spelling.word_list import WordList
from firmware_bridge.arrays import Doubles
from firmware_bridge.frames import Frames
from firmware_bridge.timing import GAP_S

UNTIMED_RATE_HZ = 30.0
LONGEST_FRAME_S = 0.25
IS_LETTER = 0.4
GONE_S, PAUSE_S, LOWERED = 0.4, 1.2, 2.0
"""A word ends when the hand has been out of sight, or has held no letter, this long; or sinks by this many palms."""
LINGER_S, FIRST_LINGER_S = 1.5, 3.0
"""It also ends on a letter held this long, and more than twice as long as any before it."""
LET_GO_S = 0.15
"""That letter may begin another word once the hand has been out of it for this long."""
MOST_LETTERS = 40


class Speller:
    """`labels` are the classifier's letters, then those that are only drawn."""

    health = HEALTHY

    def __init__(
        self, classifier: ShapeClassifier, strokes: Sequence[Stroke], labels: Sequence[str], words: WordList
    ) -> None:
        self._classifier, self._strokes, self._labels, self._words = classifier, strokes, labels, words
        numbers = {label: number for number, label in enumerate(labels)}
        self._preludes = {numbers[each.label]: {numbers.get(name, -1) for name in each.begins_as} for each in strokes}
        self._count = 0
        self.reset()

    def reset(self) -> list[Spotted]:
        self._posture, self._pens = Posture(), [Pen(stroke) for stroke in self._strokes]
        self._word = Word(self._preludes)
        self._letters: list[Hold] = []
        self._time = self._seen_at = self._stroke_end = -math.inf
        self._level, self._unlettered_s = math.inf, 0.0
        self._lingering: set[int] = set()
        return []

    @property
    def guess(self) -> str:
        return "".join(self._labels[each.letter] for each in self._letters)

    @property
    def under_way(self) -> Spotted | None:
        if not (letters := self._letters):
            return None
        best = self._words.read([each.chances for each in letters], self._labels)
        recognition = Recognition(best if is_spelled(letters) else "", best, confidence(letters))
        return Spotted(recognition, letters[0].start, letters[-1].end, self._time)

    def push(self, frames: Frames) -> list[Spotted]:
        shapes, spotted = self._classifier.shapes, []
        times = frames.times if frames.timed else (self._count + np.arange(len(frames))) / UNTIMED_RATE_HZ
        self._count += len(frames)
        for time, hands, face in zip(times.tolist(), shapes.hands(frames), shapes.faces(frames), strict=True):
            if not 0 <= time - self._time <= GAP_S:
                self.reset()
                self._time = time - 1 / UNTIMED_RATE_HZ
            spotted += self._step(time, hands, face)
        return spotted

    def flush(self) -> list[Spotted]:
        for drawn in filter(None, [pen.lift(self._time) for pen in self._pens]):
            self._draw(drawn)
        spotted = self._finish()
        self.reset()
        return spotted

    def held_within(self, start: float, end: float) -> float:
        """The seconds between these times for which a letter of the word was held, each times its chance."""
        return sum(
            float(each.evidence.max()) * max(min(each.end, end) - max(each.start, start), 0) / (each.end - each.start)
            for each in self._letters
            if each.end > each.start
        )

    def cede(self, start: float, end: float) -> list[Spotted]:
        """A sign was made between these times. What was held before it is a word, and what since begins the next."""
        word, self._letters = self._word, [each for each in self._letters if each.start < start]
        spotted = self._finish()
        word.holds = [each for each in word.holds if each.start >= start and each.end > end]
        self._word, self._letters = word, word.letters()
        return spotted

    def _step(self, time: float, hands: list[Seen], face: Doubles) -> list[Spotted]:
        raised = self._posture.step(time, hands, face)
        hand = raised.hand if raised else None
        before, self._time = self._time, time
        for pen in self._pens:
            if drawn := pen.follow(time, hand if raised and raised.free else None):
                self._draw(drawn)
        if raised:
            self._seen_at = time
            self._word.visit(time, raised.hand.place, raised.hand.palm)
            if raised.free and raised.still and time > before:
                self._hold(before, time, raised)
        drawing = any(pen.is_drawing(time) for pen in self._pens)
        lowered = bool(hand and hand.place[1] > self._level + LOWERED * hand.palm)
        paused = bool(self._word.holds) and time - (self._letters or self._word.holds)[-1].end > PAUSE_S
        if time - self._seen_at > GONE_S or ((lowered or paused) and not drawing) or len(self._letters) > MOST_LETTERS:
            self._lingering = set()
            return self._finish()
        if self._lingers() and not drawing:
            self._lingering = self._word.shapes_of(self._letters[-1].letter)
            return self._finish()
        return []

    def _hold(self, start: float, end: float, raised: Raised) -> None:
        chances = np.zeros(len(self._labels))
        chances[: len(self._classifier.letters)] = self._classifier.chances(raised.hand.measured)
        seconds, is_letter = min(end - start, LONGEST_FRAME_S), chances.sum() >= IS_LETTER
        self._unlettered_s = 0 if is_letter else self._unlettered_s + seconds
        if self._lingering and self._unlettered_s > LET_GO_S and not self._letters:
            self._word, self._lingering = Word(self._preludes), set()
        if not is_letter:
            return
        self._word.hold(Hold(start, end, seconds, seconds * chances, seconds * raised.poise))
        self._level = raised.hand.place[1]
        self._letters = self._word.letters()
        if self._letters and self._letters[0].letter in self._lingering:  # it has been said already
            del self._letters[0]

    def _draw(self, drawn: Drawn) -> None:
        self._stroke_end = drawn.end
        seconds = max(drawn.end - drawn.start, 0.1)
        evidence = seconds * drawn.chance * (np.array(self._labels) == drawn.label)
        self._word.draw(Hold(drawn.start, drawn.end, seconds, evidence, STROKE_POISED_S, drawn=True))
        self._letters, self._level, self._lingering = self._word.letters(), math.inf, set()

    def _lingers(self) -> bool:
        if not self._letters:
            return False
        *earlier, last = (each.seconds for each in self._letters)
        last = max(last, self._letters[-1].end - self._stroke_end) if self._letters[-1].drawn else last
        return last > (max(LINGER_S, 2 * max(earlier)) if earlier else FIRST_LINGER_S)

    def _finish(self) -> list[Spotted]:
        word = self.under_way
        word = word and replace(word, others=self._respellings(word.recognition.best))
        self._letters, self._word, self._level = [], Word(self._preludes), math.inf
        return [word] if word else []

    def _respellings(self, best: str) -> tuple[str, ...]:
        """The likeliest words that differ from the letters read by one at most."""
        chances, read = np.array([each.chances for each in self._letters]), [each.letter for each in self._letters]
        odds = chances / chances.max(axis=1, keepdims=True)
        places, letters = np.unravel_index(np.argsort(-odds, None)[: len(read) + RUNNERS_UP], odds.shape)
        words = (
            "".join(self._labels[each] for each in (*read[:place], letter, *read[place + 1 :]))
            for place, letter in zip(places.tolist(), letters.tolist(), strict=True)
            if odds[place, letter] > 0
        )
        return tuple(word for word in dict.fromkeys(words) if word != best)[:RUNNERS_UP]
