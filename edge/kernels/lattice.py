"""The paper's lattice Viterbi (its equations 6 to 11), by passing tokens.

A token is the best path into one state. Tokens enter and leave words only where the gate is open, so the best exit of
word q at t' is the paper's best δ(t, t', q) over t, in time linear in the steps. All gates open make a plain HMM.

Each word ends in one more state, which may be skipped: the glide to the next, whose steps belong to no sign. The last
word is the pause. A token that leaves a word is kept in a ring, where those after it find their history.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.jit import finite_kernel, lean_kernel
from firmware_bridge.arrays import Doubles, Flags, Floats, Indices

DEAD = -1e30
"""The score of no path."""
STAY, NEXT, SKIP = range(3)

TOKEN = np.dtype(
    [("score", "f8"), ("fit", "f8"), ("word", "i8"), ("start", "i8"), ("end", "i8"), ("before", "i8"), ("depth", "i8")]
)
"""A path in `word`, made in steps `start` to `end` with the summed emissions `fit`. `depth` words came earlier, the
last of them kept under the number `before`."""
Tokens = NDArray[np.void]


class Graph(NamedTuple):
    """Word w has the states `starts[w]` to `starts[w + 1]`. Everything is a weighted logarithm.

    After word w, word `followers[n]` scores `follows[n]` for n from `rows[w]` to `rows[w + 1]`, and any word q at least
    `backoff[w] + alone[q]`. `endings[w]` is the score of ending after it.
    """

    starts: Indices
    emits: Indices
    moves: Floats
    rows: Indices
    followers: Indices
    follows: Floats
    backoff: Floats
    alone: Floats
    endings: Floats


class Search(NamedTuple):
    """`counts` is the steps taken and the words settled. `ring` is [step, exit], over twice `patience`.

    The best path's first unsettled word is settled when it is over and all agree on it, or after `rest` steps of pause,
    or when it has lasted or waited for `patience` steps.
    """

    tokens: Tokens
    active: Flags
    ring: Tokens
    counts: Indices
    beam: float
    rest: int
    patience: int


@lean_kernel
def _leaving(graph: Graph, tokens: Tokens, word: int) -> tuple[int, float]:
    """The better way out of a word, from its last state or from its glide: that state, and the score."""
    glide = graph.starts[word + 1] - 1
    direct, glided = (
        tokens[glide - 1]["score"] + graph.moves[glide - 1, NEXT],
        tokens[glide]["score"] + graph.moves[glide, NEXT],
    )
    return (glide - 1, direct) if direct >= glided else (glide, glided)


@lean_kernel
def _keep_exits(graph: Graph, search: Search, exits: Tokens) -> int:
    """Fill `exits` with the best tokens that can leave their words. Returns how many."""
    count = 0
    for word in range(len(search.active)):
        if search.active[word]:
            state, score = _leaving(graph, search.tokens, word)
            slot = count
            if score > DEAD / 2 and count == len(exits):
                slot = 0
                for other in range(count):
                    slot = other if exits[other]["score"] < exits[slot]["score"] else slot
            if score > DEAD / 2 and (slot == count or score > exits[slot]["score"]):
                exits[slot] = search.tokens[state]
                exits[slot]["score"] = score
                count += slot == count
    return count


@lean_kernel
def _best_entries(graph: Graph, exits: Tokens, scores: Doubles, sources: Indices) -> None:
    """For each word, the best score of coming to it, and from which exit. Equations 8 and 9."""
    best, source = DEAD, 0
    for slot in range(len(exits)):
        if exits[slot]["score"] + graph.backoff[exits[slot]["word"]] > best:
            best, source = exits[slot]["score"] + graph.backoff[exits[slot]["word"]], slot
    for word in range(len(scores)):
        scores[word], sources[word] = best + graph.alone[word], source
    for slot in range(len(exits)):
        word = exits[slot]["word"]
        for n in range(graph.rows[word], graph.rows[word + 1]):
            if exits[slot]["score"] + graph.follows[n] > scores[graph.followers[n]]:
                scores[graph.followers[n]], sources[graph.followers[n]] = exits[slot]["score"] + graph.follows[n], slot


@lean_kernel
def _move_within(graph: Graph, search: Search, emissions: Floats, is_open: bool) -> float:
    """Take every token one step on inside its word. Returns the best score."""
    tokens, moves, best, now = search.tokens, graph.moves, DEAD, search.counts[0]
    for word in range(len(search.active)):
        if not search.active[word]:
            continue
        first, glide = graph.starts[word], graph.starts[word + 1] - 1
        for state in range(glide, first - 1, -1):
            here, near, far = np.uint64(state), np.uint64(max(state - 1, 0)), np.uint64(max(state - 2, 0))
            stay = tokens[here]["score"] + moves[here, STAY]
            step = tokens[near]["score"] + moves[near, NEXT] if first < state < glide + is_open else DEAD
            skip = tokens[far]["score"] + moves[far, SKIP] if first + 1 < state < glide else DEAD
            score = max(stay, step, skip)
            if score > DEAD / 2:
                tokens[here] = tokens[here if stay >= max(step, skip) else near if step >= skip else far]
                token, emission = tokens[here], emissions[np.uint64(graph.emits[here])]
                token["score"], best = score + emission, max(best, score + emission)
                if state < glide:
                    token["fit"] += emission
                    token["end"] = now + 1
    return best


@lean_kernel
def _enter(graph: Graph, search: Search, emissions: Floats, scores: Doubles, sources: Indices, best: float) -> float:
    """Start each word whose entry is within the beam, and better than what is in its first state."""
    now, pause = search.counts[0], len(search.active) - 1
    for word in range(len(scores)):
        token, emission = search.tokens[graph.starts[word]], emissions[graph.emits[graph.starts[word]]]
        score = scores[word] + emission
        if score > best - search.beam and score > token["score"] and score > DEAD / 2:
            left = search.ring[now % len(search.ring), sources[word]]
            was_sign = left["word"] != pause
            token["before"] = now * search.ring.shape[1] + sources[word] if was_sign else left["before"]
            token["score"], token["fit"], token["depth"] = score, emission, left["depth"] + was_sign
            token["word"], token["start"], token["end"] = word, now, now + 1
            search.active[word], best = True, max(best, score)
    return best


@lean_kernel
def _first_unsettled(search: Search, state: int) -> tuple[int, int]:
    """That word of a token's path, or -1; and its number in the ring, or -1 if the token is still in it."""
    token, settled, (length, width) = search.tokens[state], search.counts[1], search.ring.shape
    if token["depth"] <= settled:
        return token["word"] if token["depth"] == settled and token["word"] < len(search.active) - 1 else -1, -1
    number = token["before"]
    for _ in range(token["depth"] - settled - 1):
        number = search.ring[number // width % length, number % width]["before"]
    return search.ring[number // width % length, number % width]["word"], number


@lean_kernel
def _prune(graph: Graph, search: Search, floor: float) -> int:
    """Drop the tokens under `floor`. Returns the best state."""
    leader, top = 0, DEAD
    for word in range(len(search.active)):
        if search.active[word]:
            alive = False
            for state in range(graph.starts[word], graph.starts[word + 1]):
                token = search.tokens[np.uint64(state)]
                alive |= token["score"] > floor
                token["score"] = token["score"] if token["score"] > floor else DEAD
                if token["score"] > top:
                    leader, top = state, token["score"]
            search.active[word] = alive
    return leader


@lean_kernel
def _agree(graph: Graph, search: Search, wanted: int, insist: bool) -> bool:
    """Whether this is every token's first unsettled word. To `insist` is to drop those for which it isn't."""
    for word in range(len(search.active)):
        for state in range(graph.starts[word], graph.starts[word + 1] if search.active[word] else 0):
            if search.tokens[state]["score"] > DEAD and _first_unsettled(search, state)[0] != wanted:
                if not insist:
                    return False
                search.tokens[state]["score"] = DEAD
    return True


@lean_kernel
def _drop_stale(search: Search) -> None:
    """Drop the tokens whose unsettled history is in the older half of the ring, which is soon to be written over."""
    oldest = (search.counts[0] - search.patience) * search.ring.shape[1]
    for state in range(len(search.tokens)):
        if search.tokens[state]["score"] > DEAD and 0 <= _first_unsettled(search, state)[1] < oldest:
            search.tokens[state]["score"] = DEAD


@lean_kernel
def _settle(graph: Graph, search: Search, leader: int, settled: Tokens) -> int:
    """Move the best path's words to `settled` for as long as they are final. Returns how many."""
    token, now, (length, width) = search.tokens[leader], search.counts[0], search.ring.shape
    resting = token["word"] == len(search.active) - 1 and token["end"] - token["start"] >= search.rest
    for count in range(len(settled)):
        word, number = _first_unsettled(search, leader)
        done = token if number < 0 else search.ring[number // width % length, number % width]
        is_over = done["end"] < now
        overdue = now - (done["end"] if is_over else done["start"]) >= search.patience
        if word < 0 or not (is_over or overdue) or not _agree(graph, search, word, resting or overdue):
            return count
        settled[count] = done
        settled[count]["before"] = now
        search.counts[1] += 1
    return len(settled)


@finite_kernel
def advance(graph: Graph, search: Search, emissions: Floats, gates: Flags, settled: Tokens) -> tuple[int, int]:
    """Take these steps. `gates[t]` is whether the boundary just before step t is open.

    Words go to `settled`, with `before` set to the step at which they were. Returns their count, and the best state.
    """
    scores, sources = np.empty(len(search.active)), np.empty(len(search.active), np.int64)
    count = leader = 0
    for t in range(len(emissions)):
        exits = search.ring[search.counts[0] % len(search.ring)]
        leaving = _keep_exits(graph, search, exits) if gates[t] else 0
        best = _move_within(graph, search, emissions[t], gates[t])
        if leaving:
            _best_entries(graph, exits[:leaving], scores, sources)
            best = _enter(graph, search, emissions[t], scores, sources, best)
        search.counts[0] += 1
        leader = _prune(graph, search, max(best - search.beam, DEAD / 2))
        count += _settle(graph, search, leader, settled[count:])
        if search.counts[0] % search.patience == 0:
            _drop_stale(search)
    return count, leader


@finite_kernel
def best_ending(graph: Graph, search: Search) -> tuple[int, float]:
    """The state of the best path that ends here, and its score. Equations 10 and 11."""
    leader, top = 0, DEAD
    for word in range(len(search.active)):
        state, score = _leaving(graph, search.tokens, word)
        if score + graph.endings[word] > top:
            leader, top = state, score + graph.endings[word]
    return leader, top
