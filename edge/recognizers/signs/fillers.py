"""Making a handful of takes from one sitting enough to train on.

They show neither how a sign varies from day to day, nor what else a hand can do. So each is varied as on other days,
and the vocabulary is filled up with made-up signs that are never said.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.features.channels import named_kind
from edge.features.reach import families, reach_of
from edge.recognizers.signs.recipe import Recipe
from edge.recordings.takes import REST, Take
from firmware_bridge.arrays import Doubles, Flags, column_quantile

FROM_NOTHING = Recipe(name="from nothing", augment=False, robust=False, units=512, shrinkage=1.0)
VOCABULARY, FEWEST_FILLERS, DAYS = 24, 6, 4
DAY_OFFSET, DAY_GAIN, DAY_PACE = 0.08, 0.14, 0.12
"""Standard deviations. An offset is a share of the widest range among a channel's fellows."""
STRAY, STRAYING, SWING_SHARE = 0.45, 0.6, 0.5
"""How far a filler's channels are moved, the share of them that are, and the share of fillers that get a new motion."""
JOINT_SHARE = 0.15
"""A hand's landmarks move together, but for this share."""


def filled_out(takes: Sequence[Take]) -> list[Take]:
    """Takes that share their channels, with the made-up ones."""
    maker = _Maker(takes, np.random.default_rng(0))
    signs = [[take for take in takes if take.label == label] for label in dict.fromkeys(take.label for take in takes)]
    for number in range(max(VOCABULARY - len(signs), FEWEST_FILLERS)):
        signs.append(maker.filler(signs[number][:3], f"(filler {number + 1})"))
    return [maker.on_day(take, day) for sign in signs for take in sign for day in range(DAYS)]


class _Maker:
    def __init__(self, takes: Sequence[Take], random: np.random.Generator) -> None:
        self._random, names = random, takes[0].frames.channels
        self._centre = column_quantile(np.concatenate([take.frames.values for take in takes]).astype(float), 0.5)
        self._reach = reach_of([take.frames for take in takes])
        rests = np.array([take.frames.values.mean(axis=0) for take in takes if take.label == REST], float)
        self._drift = np.nan_to_num(rests.std(axis=0)) if len(rests) else 0
        self._is_landmark: Flags = np.array([named_kind(name) == "landmark" for name in names])
        self._is_level: Flags = np.array([named_kind(name) not in ("angle", "heading") for name in names])
        self._families = families(names)

    def on_day(self, take: Take, day: int) -> Take:
        frames, random = take.frames, self._random
        if day:
            gain = random.normal(0, DAY_GAIN, len(self._centre)) * (self._is_level & ~self._is_landmark)
            values = frames.values + gain * (frames.values - self._centre) + DAY_OFFSET * self._shift()
            values += self._drift * random.normal(0, 1, len(gain))
            frames = replace(
                frames, times=frames.times * random.lognormal(0, DAY_PACE), values=values.astype(np.float32)
            )
        return replace(take, frames=frames, signer="", session=str(day))

    def filler(self, takes: Sequence[Take], label: str) -> list[Take]:
        """These takes of one sign, all changed in the same way."""
        random = self._random
        offset, swing = (STRAY * self._shift(STRAYING) for _ in range(2))
        turns, phase = random.uniform(0.4, 2.5) * (random.random() < SWING_SHARE), random.random()
        made = []
        for take in takes:
            wave = np.sin(2 * np.pi * (phase + np.linspace(0, turns, len(take.frames))))[:, None]
            values = take.frames.values + offset + wave * swing / 2
            made.append(Take(replace(take.frames, values=values.astype(np.float32)), label))
        return made

    def _shift(self, share: float = 1.0) -> Doubles:
        random, count = self._random, len(self._reach)
        own = random.normal(0, 1, count) * (random.random(count) < share)
        shared = random.normal(0, 1, count)[self._families]
        return np.asarray(self._reach * np.where(self._is_landmark, shared + JOINT_SHARE * own, own))
