"""The search for the best sentence, a few steps at a time and in bounded memory."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from edge.kernels.lattice import DEAD, TOKEN, Graph, Search, advance, best_ending
from edge.recognizers.sentences.bigram import Bigram
from edge.recognizers.sentences.words import GLIDE, PAUSE, Words
from firmware_bridge.arrays import Flags, Floats

TAPER_FROM = 3.2
"""The surprise of one sign among about twenty."""
MOST_EXITS = 64
"""The words that may end at one step."""


class Decoded(NamedTuple):
    """A word made in steps `start` to `end`. `fit` is its states' mean score, which is 0 at best."""

    word: int
    start: int
    end: int
    fit: float
    settled_at: int


def build_graph(words: Words, bigram: Bigram, weight: float, sign_cost: float) -> Graph:
    """The weight magnifies how a sign's chance differs from that of any sign, and not the size of the vocabulary.

    Chances differ more in a large one, so there it is tapered. No sign is ever a gain, or chains of them would pay.
    """
    weight = min(weight, 1 + (weight - 1) * TAPER_FROM / -bigram.alone.item(0))
    sign_cost += (weight - 1) * bigram.alone.item(0)
    chains = [*map(range, words.starts, words.starts[1:]), [PAUSE]]
    emits = np.array([state for chain in chains for state in (*chain, GLIDE)])
    costs = np.r_[np.full(len(words.lengths), sign_cost, np.float32), np.float32(0)]
    endings = np.r_[bigram.into(len(words.lengths))[:-1], np.float32(0)]
    return Graph(
        starts=np.cumsum([0] + [len(chain) + 1 for chain in chains]),
        emits=emits,
        moves=words.moves[emits],
        rows=bigram.rows.copy(),
        followers=bigram.followers.copy(),
        follows=np.minimum(weight * bigram.follows - costs[bigram.followers], 0),
        backoff=weight * bigram.backoff,
        alone=np.minimum(weight * bigram.alone - costs, 0),
        endings=weight * endings,
    )


class Decoder:
    """It starts in a pause. `rest` and `patience` are as `Search` says."""

    def __init__(self, graph: Graph, beam: float, rest: int, patience: int) -> None:
        words, tokens = len(graph.alone), np.zeros(len(graph.emits), TOKEN)
        tokens["score"][:-2], tokens["word"], tokens["before"] = DEAD, words - 1, -1
        ring = np.zeros((2 * patience, min(words, MOST_EXITS)), TOKEN)
        self._graph, self._leader = graph, len(tokens) - 2
        self._search = Search(
            tokens, np.arange(words) == words - 1, ring, np.zeros(2, np.int64), float(beam), rest, patience
        )

    def advance(self, scores: Floats, open_before: Flags) -> list[Decoded]:
        """The words that these steps settle. A word may start or end only where the boundary is open."""
        if len(scores) == 0:
            return []
        settled = np.empty(len(scores) + len(self._search.ring), TOKEN)
        count, self._leader = advance(self._graph, self._search, scores, open_before, settled)
        return [_decoded(token, token["before"]) for token in settled[:count]]

    def unsettled(self) -> list[Decoded]:
        """The rest of the best path so far, with the word that it is in."""
        return self._path_to(self._leader)

    def finish(self) -> list[Decoded]:
        """The rest of the best path that ends here."""
        state, score = best_ending(self._graph, self._search)
        return self._path_to(state) if score > DEAD / 2 else self.cut_short()

    def cut_short(self) -> list[Decoded]:
        """The rest of the best path so far, less the word that it is in, unless it is in that word's last state."""
        at_end = self._graph.emits[min(self._leader + 1, len(self._graph.emits) - 1)] == GLIDE
        return [each for each in self.unsettled() if at_end or each.end < self._search.counts[0]]

    def _path_to(self, state: int) -> list[Decoded]:
        (now, settled), kept, token = self._search.counts, self._search.ring.reshape(-1), self._search.tokens[state]
        path = [token] if token["depth"] >= settled and token["word"] < len(self._graph.alone) - 1 else []
        while token["depth"] > settled:
            path.append(token := kept[token["before"] % len(kept)])
        return [_decoded(each, now) for each in reversed(path)]


def _decoded(token: Any, now: int) -> Decoded:
    start, end = int(token["start"]), int(token["end"])
    return Decoded(int(token["word"]), start, end, float(token["fit"]) / (end - start), int(now))
