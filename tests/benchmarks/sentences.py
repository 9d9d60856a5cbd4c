"""Sentences: training time, delay, and a large vocabulary."""

import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

import edge
from edge.recognizers.sentences import decoder
from edge.recognizers.sentences.bigram import Bigram
from edge.recognizers.sentences.feature_map import FeatureMap
from edge.recognizers.sentences.srn import BOUNDARIES, SRN
from edge.recognizers.sentences.words import GLIDE, PAUSE, Words
from edge.workflows.folds import by_group
from edge.workflows.transcripts import pair_up
from tests.benchmarks.datasets import read
from tests.support import HANDSAY

VOCABULARY, STEPS_HZ, SLIP_SHARE = 5000, 15, 0.35


def errors(signed, said):
    return sum(a != b for a, b in pair_up([*map(str, signed)], [*map(str, said)]))


def delay(model, takes):
    """From a sign's end, by constrained Viterbi, to its word being final, in a stream that goes on."""
    delays, step_s = [], model.stepper.hop / model.rate_hz
    stream, began = model.stream(), 0.0
    ends, final = [], []
    for take in takes:
        transcript = [model.labels.index(sign) for sign in take.label.split()]
        spans = model.words.align(transcript, model.lattice(take.frames)[0])[0].spans()
        ends += [
            (sign, began + step_s * start, began + step_s * stop)
            for sign, (start, stop) in zip(take.label.split(), spans, strict=True)
        ]
        final += stream.push(replace(take.frames, times=take.frames.times + began))
        began += len(take.frames) / model.rate_hz
    for word in final:
        delays += [
            word.t - end
            for sign, start, end in ends
            if sign == word.recognition.text and start < (word.start + word.end) / 2 < end
        ]
    print(
        f"{len(delays)} right words of {len(ends)}: final {1e3 * np.median(delays):.0f} ms after their end, "
        f"90% by {1e3 * np.quantile(delays, 0.9):.0f}"
    )


def large(model):
    """Synthetic models. Each state favours one unit of a map; some steps slip to any other, as a stranger's would.

    The network is untrained and has no weight, but is run at its full size. Every boundary is open.
    """
    random, recipe = np.random.default_rng(0), edge.SentenceRecipe()
    words, phrases = Words.lasting(random.uniform(8, 18, VOCABULARY)), random.integers(VOCABULARY, size=(20_000, 5))
    units, own = model.scorer.map.units, random.integers(recipe.side**2, size=len(words.moves))
    weights = np.full((units.shape[1], len(own)), SLIP_SHARE / units.shape[1], np.float32)
    weights[own, np.arange(len(own))] += 1 - SLIP_SHARE
    network = SRN.untrained(
        model.scorer.network.entry.shape[1], recipe.hidden, recipe.state_units, BOUNDARIES + len(own), True, random
    )
    feature_map = FeatureMap(units, weights, 1e-3, 1e6)
    scorer = replace(
        model.scorer, map=feature_map, network=network, priors=np.zeros(len(own)), map_weight=1.0, network_weight=0.0
    )
    labels, bigram = tuple(map(str, range(VOCABULARY))), Bigram.fit(phrases.tolist(), VOCABULARY)
    model = replace(model, labels=labels, words=words, bigram=bigram, scorer=scorer, opens_at=0.0)
    signed, states = np.r_[phrases[:40], random.integers(VOCABULARY, size=(40, 5))], []
    for sentence in signed:
        states += [PAUSE] * 8
        for word in sentence:
            states += [
                *np.arange(*words.starts[word : word + 2]).repeat(random.integers(1, 3, words.lengths[word])),
                GLIDE,
            ]
    shown = np.where(
        random.random(len(states)) < SLIP_SHARE, random.integers(units.shape[1], size=len(states)), own[states]
    )
    samples, context = np.ascontiguousarray(units.T[shown]), np.zeros((1, 4, model.stepper.width), np.float32)
    results = []
    for beam, exits in ((model.beam, decoder.MOST_EXITS), (1e6, VOCABULARY + 1)):
        with mock.patch.object(decoder, "MOST_EXITS", exits):
            search, state, said, scoring, decoding = replace(model, beam=beam).decoder(), scorer.start(), [], 0, 0
        for sample in samples:
            began = time.process_time()
            with mock.patch("edge.recognizers.sentences.scorer.map_samples", return_value=sample[None]):
                scores = scorer.score(context, state)[0]
            scored = time.process_time()
            said += search.advance(scores, np.ones(1, bool))
            scoring, decoding = scoring + scored - began, decoding + time.process_time() - scored
        results.append([each.word for each in said + search.finish()])
        lasts = len(samples) / STEPS_HZ
        print(
            f"{VOCABULARY} signs, {len(own)} states, beam {beam:g}: "
            f"scoring {scoring / lasts:.3f} and search {decoding / lasts:.3f} "
            f"of real time at {STEPS_HZ} steps a second; "
            f"word accuracy {1 - errors(signed.ravel(), results[-1]) / signed.size:.1%}"
        )
    print(f"The beam changes {errors(*results)} of {len(results[1])} words")


def training():
    with tempfile.TemporaryDirectory() as folder:
        data, began = read("sentences-copycat")[0].path, time.monotonic()
        subprocess.run(
            [HANDSAY, "train", data, "--task", "sentences", "-o", Path(folder, "m.handsay")],
            check=True,
            capture_output=True,
        )
        print(f"handsay train on all of sentences-copycat: {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    fold = by_group(read("sentences-copycat"), "signer", 5)[0]
    copycat = edge.train(fold.train, task="sentences")
    delay(copycat, fold.test)
    large(copycat)
    training()
