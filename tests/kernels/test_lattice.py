"""The decoder against the paper's equations, written out as they are printed."""

from itertools import product

import numpy as np
import pytest

from edge.kernels.alignment import align
from edge.kernels.lattice import NEXT, SKIP, STAY, best_ending
from edge.recognizers.sentences.bigram import Bigram
from edge.recognizers.sentences.decoder import Decoder, build_graph
from edge.recognizers.sentences.words import GLIDE, PAUSE, Words

NEVER = 10_000


def random_lattice(seed, steps=26):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 5, random.integers(2, 6))
    words = Words(lengths, np.log(random.dirichlet([3, 3, 1], 2 + lengths.sum())))
    bigram = Bigram.fit(random.integers(len(lengths), size=(4, 3)).tolist(), len(lengths))
    scores = (3 * random.standard_normal((steps, len(words.moves)))).astype(np.float32)
    is_open = random.random(steps) < random.choice([0.3, 0.6, 1])
    is_open[0] = True
    return words, bigram, scores, is_open


def isolated_viterbi(words, states, scores):
    """The log chance of these steps in one left-to-right model, from its first state to leaving its last."""
    moves, best = words.moves[states].astype(float), np.r_[0, np.full(len(states) - 1, -np.inf)]
    for t, row in enumerate(scores):
        if t:
            best = np.array(
                [max(best[j - k] + moves[j - k, k] for k in (STAY, NEXT, SKIP) if k <= j) for j in range(len(states))]
            )
        best = best + row[states]
    return best[-1] + moves[-1, NEXT]


def lattice_viterbi(words, bigram, scores, is_open):
    """Equations 6 to 11, in logarithms. Returns P*, and the words of the best path with their first steps.

    The pause is one more word. An edge's last segments may be a glide, which is dropped.
    """
    at = [*np.flatnonzero(is_open), len(scores)]
    T, pause = len(at) - 1, len(words.lengths)
    states = [list(range(*words.starts[q : q + 2])) for q in range(pause)] + [[PAUSE]]
    P = np.transpose([bigram.into(q) for q in range(pause + 1)])

    def b(t, t1, q):
        def glide(m):
            return isolated_viterbi(words, [GLIDE], scores[at[m] : at[t1]]) if m < t1 else 0

        return max(isolated_viterbi(words, states[q], scores[at[t] : at[m]]) + glide(m) for m in range(t + 1, t1 + 1))

    L = [(t, t1, q) for t in range(T) for t1 in range(t + 1, T + 1) for q in range(pause + 1)]
    delta, psi = {}, {}
    for t, t1, q in L:
        if t == 0:  # (6) and (7), after the pause that every stream starts in
            delta[t, t1, q], psi[t, t1, q] = words.moves[[PAUSE, GLIDE], NEXT].max() + P[pause, q] + b(0, t1, q), None
        else:  # (8) and (9)
            psi[t, t1, q] = before = max((edge for edge in L if edge[1] == t), key=lambda e: delta[e] + P[e[2], q])
            delta[t, t1, q] = delta[before] + P[before[2], q] + b(t, t1, q)
        if t == 0 and q == pause:  # or that pause simply goes on
            goes_on = (
                words.moves[PAUSE, STAY] + b(0, t1, q),
                words.moves[PAUSE, NEXT] + glide_only(words, scores[: at[t1]]),
            )
            delta[t, t1, q] = max(
                delta[t, t1, q], *goes_on, words.moves[GLIDE, STAY] + glide_only(words, scores[: at[t1]])
            )

    def ending(edge):
        return delta[edge] + (P[edge[2], pause] if edge[2] != pause else 0)

    edge = max((edge for edge in L if edge[1] == T), key=ending)  # (10) and (11)
    best, path = ending(edge), []
    while edge:
        path, edge = [(edge[2], at[edge[0]])] * (edge[2] != pause) + path, psi[edge]
    return best, path


def glide_only(words, scores):
    return isolated_viterbi(words, [GLIDE], scores)


def decode(graph, scores, is_open, batch, beam=1e6, rest=NEVER, patience=NEVER):
    decoder, words = Decoder(graph, beam, rest, patience), []
    for start in range(0, len(scores), batch):
        words += decoder.advance(scores[start : start + batch], is_open[start : start + batch])
    return words + decoder.finish(), decoder


@pytest.mark.parametrize("seed", range(40))
def test_the_decoder_equals_equations_6_to_11_whole_or_streamed(seed):
    words, bigram, scores, is_open = random_lattice(seed, steps=16)
    best, path = lattice_viterbi(words, bigram, scores, is_open)
    graph = build_graph(words, bigram, 1.0, 0.0)
    whole, decoder = decode(graph, scores, is_open, len(scores))
    assert [(each.word, each.start) for each in whole] == path
    assert best_ending(graph, decoder._search)[1] == pytest.approx(best, abs=1e-3)
    assert decode(graph, scores, is_open, 1)[0] == whole


@pytest.mark.parametrize("seed", range(10))
def test_words_settled_by_agreement_are_those_of_the_whole_best_path(seed):
    words, bigram, scores, is_open = random_lattice(seed, steps=60)
    is_open &= np.random.default_rng(seed).random(60) < 22 / is_open.sum()
    is_open[0] = True
    decoded = decode(build_graph(words, bigram, 1.0, 0.0), scores, is_open, 7)[0]
    assert [each.word for each in decoded] == [word for word, _ in lattice_viterbi(words, bigram, scores, is_open)[1]]
    assert decoded[0].settled_at < 60


def test_an_endless_tie_is_settled_in_bounded_memory():
    words, bigram = Words.lasting([4, 4]), Bigram.fit([], 2)
    scores = np.full((3000, len(words.moves)), -9, np.float32)
    scores[0::2, [2, 4]] = scores[1::2, [3, 5]] = 0  # the two words are alike
    decoded, decoder = decode(build_graph(words, bigram, 1.0, 0.0), scores, np.ones(3000, bool), 100, patience=20)
    assert len(decoded) == 1500
    assert max(each.settled_at - each.end for each in decoded) <= 20
    assert decoder._search.ring.shape == (40, 3)


def test_the_bigram_sums_to_one_and_rules_nothing_out():
    bigram = Bigram.fit([[0, 1, 2]] * 50 + [[0, 1]], 4)
    chances = np.exp([bigram.into(word) for word in range(5)]).T
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.min() > 0.02
    assert chances[0].argmax() == 1
    assert chances[4].argmax() == 0


def test_no_sign_is_a_gain_however_likely_in_however_large_a_vocabulary():
    graph = build_graph(Words.lasting([5] * 3000), Bigram.fit([[1, 2], [2, 1]], 3000), 5.0, 6.0)
    assert graph.alone.max() < graph.follows.max() <= 0


@pytest.mark.parametrize("seed", range(5))
def test_alignment_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    scores, chain, moves = (
        random.normal(size=(6, 3)).astype(np.float32),
        np.array([0, 2, 1, 0]),
        random.normal(size=(4, 3)),
    )
    first, last = np.array([0, -1, -np.inf, -np.inf]), np.array([-np.inf, -np.inf, -1, 0])

    def total(path):
        jumps = np.diff(path)
        if not ((jumps >= 0) & (jumps < 3)).all():
            return -np.inf
        return first[path[0]] + last[path[-1]] + scores[range(6), chain[path]].sum() + moves[path[1:], jumps].sum()

    best = max(map(np.array, product(range(4), repeat=6)), key=total)
    path, score = align(scores, chain, moves, first, last)
    assert (path.tolist(), score) == (best.tolist(), pytest.approx(total(best), abs=1e-5))


def test_a_transcript_is_aligned_with_its_pauses_and_glides_left_out():
    words, states = Words.lasting([4, 5]), [PAUSE, PAUSE, GLIDE, 4, 5, 5, 6, GLIDE, GLIDE, 2, 3, 4, 6, PAUSE]
    scores = np.float32(-20) * (1 - np.eye(7, dtype=np.float32)[states])
    alignment = words.align([1, 0, 1], scores)[0]
    assert (alignment.states.tolist(), alignment.spans()) == (states, [(3, 7), (9, 11), (11, 13)])
    assert words.align([1, 0, 1], scores[:5]) == (None, -np.inf)
