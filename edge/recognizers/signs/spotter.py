"""The live path: frames in, signs out, with no button."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from edge.features.health import HEALTHY, SensorHealth
from edge.features.hops import Hops
from edge.kernels.timeline import has_strayed
from edge.recognizers.base import RUNNERS_UP, Recognition, Spotted
from edge.recognizers.signs.classifier import Classifier, Match
from edge.recognizers.signs.gate import Candidate, Gate
from edge.recognizers.signs.picker import RELEASE, Picker
from edge.recordings.takes import is_silent
from firmware_bridge.frames import Frames

Judge = Callable[[Match], Recognition]

HOP_S = 0.05
PATIENCE_S = 0.15
DOZE_HOPS, STILL, TREMOR_S = 8, 0.5, 0.3
"""A hand is still while no described column moves by this share of its usual spread, in its mean over this long."""


class Spotter:
    """Every hop, tries windows of each plausible length that end now; the gate scores them and the picker chooses."""

    def __init__(self, classifier: Classifier, gate: Gate, labels: Sequence[str], judge: Judge) -> None:
        self._classifier, self._gate, self._labels, self._judge = classifier, gate, labels, judge
        self._is_sure = partial(_is_sure, judge)  # a method, held by the picker, would keep a replaced model alive
        self._descriptor = classifier.extractor.descriptor
        self._hop = self._descriptor.frames_in(HOP_S)
        self._hops = Hops(self._descriptor, self._hop, gate.tempo.windows[-1])
        self._assumed_health = HEALTHY
        self._forget()

    def reset(self) -> list[Spotted]:
        self._hops.reset()
        self._forget()
        return []

    @property
    def health(self) -> SensorHealth:
        return self._hops.monitor.health.with_missing_channel(self._missing_channel)

    @property
    def guess(self) -> str:
        return sign.recognition.best if (sign := self.under_way) else ""

    @property
    def under_way(self) -> Spotted | None:
        return next(iter(self._spotted(self._picker.pending)), None)

    def push(self, frames: Frames) -> list[Spotted]:
        spotted = []
        for unbroken in self._hops.push(frames):
            if not unbroken:
                self._forget()
            elif not self._dozes():
                spotted += self._settled(self._weigh())
        return spotted

    def flush(self) -> list[Spotted]:
        spotted = self._settled(self._weigh() if self._hops.now % self._hop else None)
        spotted += self._settled(self._picker.settle())
        self.reset()
        return spotted

    def _forget(self) -> None:
        self._picker = Picker(self._descriptor.frames_in(PATIENCE_S), self._is_sure)
        self._missing_channel, self._is_idle = "", False
        self._posture, self._still_since = np.zeros(len(self._descriptor.is_shape), np.float32), 0

    def _dozes(self) -> bool:
        """While every window holds the same rest, and that is nothing like a sign, a few hops tell all there is."""
        now, latest = self._hops.now, self._hops.recent[-self._descriptor.frames_in(TREMOR_S) :]
        if has_strayed(self._descriptor.describe(latest), self._posture, STILL):
            self._still_since = now
        is_still = now - self._still_since >= self._gate.tempo.windows[-1]
        return self._is_idle and is_still and now % (DOZE_HOPS * self._hop) > 0

    def _weigh(self) -> Candidate | None:
        shortest, recent, now = self._gate.tempo.windows[0], self._hops.recent, self._hops.now
        health = self._hops.monitor.health
        if health != self._assumed_health:  # the pending sign was found in values that are now read differently
            self._assumed_health, self._picker.pending = health, None
        candidates: Iterable[Candidate] = ()
        if 2 * len(recent) >= shortest:
            self._missing_channel = self._descriptor.lost(recent[-shortest:])
            has_values = not (self._missing_channel or self._descriptor.lost(recent)) and np.isfinite(recent).any()
            if has_values and health.is_usable:
                candidates = self._gate.candidates(self._classifier, recent, now, health.excluded_column)
        scored = [(self._gate.odds.log_odds(each.cues), each) for each in candidates]
        settled = self._picker.step(now, scored)
        self._is_idle = not self._picker.pending and not any(
            score > RELEASE and self._is_sure(each) for score, each in scored
        )
        return settled

    def _settled(self, candidate: Candidate | None) -> list[Spotted]:
        if not candidate:
            return []
        order = self._classifier.distances(candidate.match.features[None])[0].argsort().tolist()
        others = (self._labels[sign] for sign in order if sign != candidate.sign and not is_silent(self._labels[sign]))
        return [replace(sign, others=tuple(islice(others, RUNNERS_UP))) for sign in self._spotted(candidate)]

    def _spotted(self, candidate: Candidate | None) -> list[Spotted]:
        """None for rest, which has no name."""
        if not candidate or not (recognition := self._judge(candidate.match)).best:
            return []
        start, end, now = map(self._hops.time_of, (candidate.start, candidate.stop - 1, self._hops.now - 1))
        return [Spotted(recognition, start, end, now)]


def _is_sure(judge: Judge, candidate: Candidate) -> bool:
    return bool(judge(candidate.match).text)
