"""Which sign is likely after which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edge.features.stored import Stored, indexes, require
from firmware_bridge.arrays import Floats, Indices

LEAST_SURPRISE = 0.15
"""At least this share of what follows a sign is left for anything, however often one phrase was recorded."""
PAUSE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Bigram(Stored):
    """Log chances, laid out as `Graph` says. The last word is the pause, which begins and ends each sentence."""

    rows: Indices
    followers: Indices
    follows: Floats
    backoff: Floats
    alone: Floats

    def check(self) -> None:
        count, rows = len(self.alone), self.rows
        require(self.backoff.shape == self.alone.shape == (count,) and rows.shape == (count + 1,), "the bigram")
        require(rows[0] == 0 and (np.diff(rows) >= 0).all() and self.follows.shape == (rows[-1],), "the bigram")
        require(indexes(self.followers, count) and self.followers.shape == self.follows.shape, "the bigram")

    @classmethod
    def fit(cls, sentences: Iterable[Sequence[int]], words: int) -> Bigram:
        """Witten-Bell smoothing towards all signs alike. A sentence counts once, however many its takes."""
        pairs = Counter(pair for each in set(map(tuple, sentences)) for pair in pairwise((words, *each, words)))
        before, after, counts = np.reshape(sorted((*pair, count) for pair, count in pairs.items()), (-1, 3)).T.astype(
            int
        )
        kinds, totals = np.bincount(before, minlength=words + 1), np.bincount(before, counts, words + 1)
        spare = np.where(kinds, np.maximum(kinds / np.maximum(kinds + totals, 1), LEAST_SURPRISE), 1)
        alone = np.r_[np.full(words, (1 - PAUSE_SHARE) / words), PAUSE_SHARE]
        follows = (1 - spare[before]) * counts / totals[before] + spare[before] * alone[after]
        return cls(np.r_[0, kinds.cumsum()], after, np.log(follows), np.log(spare), np.log(alone))

    def into(self, word: int) -> Floats:
        """The log chance of this word after each."""
        chances, seen = self.backoff + self.alone[word], np.flatnonzero(self.followers == word)
        chances[np.searchsorted(self.rows, seen, "right") - 1] = self.follows[seen]
        return np.asarray(chances)
