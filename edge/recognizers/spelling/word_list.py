"""The user's words, which settle close calls between letters."""

import heapq
import math
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from firmware_bridge.arrays import Doubles

CLOSE = 0.25
"""A letter is in the running if it has this share of the top one's chance. A confident letter has no rival."""
READINGS = 256


class WordList:
    def __init__(self, words: Iterable[str] = ()) -> None:
        self._words = frozenset(map(_plain, words))

    def read(self, chances: Sequence[Doubles], labels: Sequence[str]) -> str:
        """The likeliest reading that is a listed word, or else the likeliest of all."""
        readings = [(0.0, "")]
        for each in chances:
            rivals = np.flatnonzero(each >= CLOSE * each.max()).tolist()
            longer = ((cost - math.log(each[n]), text + labels[n]) for cost, text in readings for n in rivals)
            readings = heapq.nsmallest(READINGS if self._words else 1, longer)
        return next((text for _, text in readings if _plain(text) in self._words), readings[0][1])


def _plain(word: str) -> str:
    """As it is spelled on the hand: with no case, accents, tone marks or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word).casefold()))
