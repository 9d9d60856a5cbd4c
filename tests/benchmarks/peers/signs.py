"""Whole signs and sentences."""

import numpy as np

import edge
from edge.kernels.lattice import NEXT, SKIP, STAY
from edge.workflows.folds import by_group
from tests.benchmarks import datasets
from tests.benchmarks.peers.rivals import agreeing, scored, theirs
from tests.benchmarks.peers.stopwatch import per_call

MOST_TESTED = 150


def equal_length(takes, length):
    """The peers' input, [take, channel, frame] with no gaps. Making it is not counted against them."""
    arrays = [edge.frame_features(np.nan_to_num(take.frames.values), length).reshape(length, -1).T for take in takes]
    return np.array(arrays)


def one_sign():
    for name in datasets.NAMES:
        train, test, model = datasets.first_takes(name), datasets.folds(name)[0].test, datasets.first_model(name)
        test = [test[number] for number in np.random.default_rng(0).permutation(len(test))[:MOST_TESTED]]
        ours = per_call(lambda take, model=model: edge.recognize(model, take).best, test)
        length, labels = int(np.median([len(take.frames) for take in train])), [take.label for take in train]
        peers = theirs("one_sign", train=equal_length(train, length), labels=labels, test=equal_length(test, length))
        size = f"{name}, {len(model.labels)} signs, {len(model.channels)} channels"
        yield scored(size, ours, peers, [take.label for take in test])


def as_matrix(graph):
    """Start and transition scores between the graph's states, with every boundary open."""
    moves, firsts, glides = np.full((len(graph.emits),) * 2, -np.inf), graph.starts[:-1], graph.starts[1:] - 1
    for word, (first, glide) in enumerate(zip(firsts, glides, strict=True)):
        onward = graph.backoff[word] + graph.alone
        onward[graph.followers[slice(*graph.rows[word : word + 2])]] = graph.follows[
            slice(*graph.rows[word : word + 2])
        ]
        for state in range(first, glide + 1):
            for move in (STAY, NEXT, SKIP)[: 2 if state == glide - 1 else min(glide - state, 3) or 1]:
                moves[state, state + move] = graph.moves[state, move]
            if state >= glide - 1:
                moves[state, firsts] = np.maximum(moves[state, firsts], graph.moves[state, NEXT] + onward)
    return moves[-2:].max(axis=0), moves


def decoding(name, model, takes):
    lattices = [model.lattice(take.frames)[0] for take in takes]
    graph, (start, moves) = model.graph, as_matrix(model.graph)
    wide = [scores[:, graph.emits].astype(float) for scores in lattices]
    endings = np.full(len(graph.emits), -1e9)
    for back in (1, 2):
        endings[graph.starts[1:] - back] = graph.endings + graph.moves[graph.starts[1:] - back, NEXT]
    for scores in wide:
        scores[-1] += endings
    offsets, firsts = np.cumsum([*map(len, wide)])[:-1], graph.starts[:-2].tolist()
    peers = theirs("viterbi", start=np.exp(start), moves=np.exp(moves), scores=np.concatenate(wide), offsets=offsets)
    peers["hmmlearn"]["answers"] = [
        str([firsts.index(s) for t, s in enumerate(path) if s in firsts and (t == 0 or path[t - 1] != s)])
        for path in peers["hmmlearn"]["answers"]
    ]

    def decode(scores):
        search = model.decoder()
        return search.advance(scores, np.ones(len(scores), bool)) + search.finish()

    ours = per_call(decode, lattices)
    ours["answers"] = [str([each.word for each in words]) for words in ours["answers"]]
    return agreeing(f"{name}, {len(graph.emits)} states", ours, peers)


def sentence_decoding():
    """Every boundary is open, as it is for the peer."""
    recipe, copycat = edge.SentenceRecipe(lessons=200_000), by_group(datasets.read("sentences-copycat"), "signer", 5)[0]
    yield decoding("sentences-copycat", edge.train(copycat.train, recipe), copycat.test)
    boston = datasets.read("sentences-boston")
    yield decoding("sentences-boston", edge.train(boston[::2], recipe), boston[1::2])
