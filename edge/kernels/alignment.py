"""Constrained Viterbi: the best path through one chain of states."""

import numpy as np

from edge.kernels.jit import kernel
from firmware_bridge.arrays import Doubles, Floats, Indices


@kernel
def align(scores: Floats, chain: Indices, moves: Doubles, first: Doubles, last: Doubles) -> tuple[Indices, float]:
    """Each step's place in the chain, and the path's score, which is -inf if the steps are too few.

    Place n emits `scores[t, chain[n]]`, and `moves[n, k]` is the score of coming to it from place n - k.
    `first` and `last` are the scores of starting and ending at each place.
    """
    steps, places = len(scores), len(chain)
    best, came = first.copy(), np.zeros((steps, places), np.uint8)
    for t in range(steps):
        for n in range(places - 1, -1, -1):
            if t > 0:
                best[n] += moves[n, 0]
                for k in range(1, min(moves.shape[1], n + 1)):
                    if best[n - k] + moves[n, k] > best[n]:
                        best[n], came[t, n] = best[n - k] + moves[n, k], k
            best[n] += scores[t, chain[n]]
    path, place = np.empty(steps, np.int64), int((best + last).argmax())
    total = best[place] + last[place]
    for t in range(steps - 1, -1, -1):
        path[t] = place
        place -= came[t, place]
    return path, float(total)
