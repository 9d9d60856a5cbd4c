"""The live path: frames in, words out as they become final."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from edge.features.health import SensorHealth
from edge.features.hops import Hops
from edge.recognizers.base import Recognition, Spotted
from edge.recognizers.sentences.decoder import Decoded
from edge.recognizers.sentences.scorer import boundary_chances
from edge.recognizers.sentences.steps import AHEAD, BEHIND, CONTEXT
from firmware_bridge.arrays import Floats
from firmware_bridge.frames import Frames

if TYPE_CHECKING:
    from edge.recognizers.sentences.model import SentenceRecognizer

LEAST_CONFIDENCE = 0.02


class Transcriber:
    def __init__(self, model: SentenceRecognizer) -> None:
        self._model, self._stepper = model, model.stepper
        self._hops = Hops(model.stepper.descriptor, model.stepper.hop, model.stepper.memory)
        self._begin(0)

    def reset(self) -> list[Spotted]:
        spotted = self._break_off(0)
        self._hops.reset()
        return spotted

    @property
    def health(self) -> SensorHealth:
        return self._hops.monitor.health.with_missing_channel(self._missing_channel)

    @property
    def guess(self) -> str:
        """The words that are not final yet."""
        return " ".join(self._model.labels[each.word] for each in self._decoder.unsettled())

    @property
    def under_way(self) -> Spotted | None:
        return next(iter(self._spotted(self._decoder.unsettled())), None)

    def push(self, frames: Frames) -> list[Spotted]:
        spotted = []
        for unbroken in self._hops.push(frames):
            recent = self._hops.recent
            if not unbroken:
                spotted += self._break_off(0)
            elif (lost := self._stepper.lost(recent)) or not self._hops.monitor.health.is_intact:
                spotted += self._break_off(self._hops.now, lost)
            else:
                self._missing_channel = ""
                spotted += self._take(self._stepper.steps(recent, len(recent) - self._stepper.hop)[0])
        return spotted

    def flush(self) -> list[Spotted]:
        spotted = self._catch_up() + self._spotted(self._decoder.finish())
        self._hops.reset()
        self._begin(0)
        return spotted

    def _begin(self, first_frame: int, lost: str = "") -> None:
        self._decoder, self._state = self._model.decoder(), self._model.scorer.start()
        self._steps: deque[Floats] = deque(maxlen=CONTEXT)
        self._first_frame, self._last_chance, self._missing_channel = first_frame, 1.0, lost

    def _break_off(self, next_frame: int, lost: str = "") -> list[Spotted]:
        """Words that were over are kept, and the one under way is dropped."""
        spotted = self._catch_up() + self._spotted(self._decoder.cut_short())
        self._begin(next_frame, lost)
        return spotted

    def _catch_up(self) -> list[Spotted]:
        """Take the steps that were waiting for those after them."""
        return [word for _ in range(AHEAD if self._steps else 0) for word in self._take(self._steps[-1])]

    def _take(self, step: Floats) -> list[Spotted]:
        self._steps += [step] * (1 if self._steps else BEHIND + 1)
        if len(self._steps) < CONTEXT:
            return []
        scores, edges = self._model.scorer.score(np.array([self._steps]), self._state)
        is_open, self._last_chance = boundary_chances(edges, self._last_chance) >= self._model.opens_at, edges.item(1)
        return self._spotted(self._decoder.advance(scores, is_open))

    def _spotted(self, words: Iterable[Decoded]) -> list[Spotted]:
        def time_of(step: int, back: int) -> float:
            return self._hops.time_of(self._first_frame + step * self._stepper.hop - back)

        now = self._hops.time_of(self._hops.now - 1)
        return [
            Spotted(judge(self._model.labels, each), time_of(each.start, 0), time_of(each.end, 1), now)
            for each in words
        ]


def judge(labels: tuple[str, ...], word: Decoded) -> Recognition:
    """The confidence is how likely its states were, against the likeliest at each step."""
    confidence = math.exp(word.fit)
    return Recognition(labels[word.word] if confidence >= LEAST_CONFIDENCE else "", labels[word.word], confidence)
