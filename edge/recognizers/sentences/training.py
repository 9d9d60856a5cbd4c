"""From aligned takes to a scorer: the map's last EM step, then the recurrent network."""

from dataclasses import replace

import numpy as np

from edge.recognizers.sentences.corpus import Corpus
from edge.recognizers.sentences.embedded import Embedded
from edge.recognizers.sentences.recipe import SentenceRecipe
from edge.recognizers.sentences.rehearsal import Rehearsal
from edge.recognizers.sentences.scorer import Scorer, boundary_chances, map_samples
from edge.recognizers.sentences.srn import BOUNDARIES, LEFT, RIGHT, SRN, Learner
from edge.recognizers.sentences.words import SHARED, Words

STREAM_STEPS = 30_000
MOST_REPEATS = 150
"""A small corpus gets fewer lessons than the recipe says."""
RATE, PAPER_RATE, DROPOUT = 4e-3, 2e-2, 0.15
REALIGN_AT = 0.35
PRIOR_SHARE = 0.7
UNITS_PER_STATE = 6
"""A map with fewer tells states apart poorly, and beside the network it counts for less."""


def fit_scorer(corpus: Corpus, recipe: SentenceRecipe) -> tuple[Words, Scorer, float]:
    """The words, their scorer, and the chance of a boundary from which it counts as open."""
    random, embedded = np.random.default_rng(recipe.seed), Embedded(corpus)
    projection, feature_map = embedded.fit_map(recipe, random)
    steps = len(embedded.states)
    rehearsal = Rehearsal(corpus, embedded.alignments, recipe.augment, random)
    contexts, targets = rehearsal.stream(min(4 * STREAM_STEPS, 10 * steps))
    counts = np.bincount(targets[:, 1], minlength=len(embedded.words.moves)) + 1
    samples, even = map_samples(projection, contexts), np.full_like(feature_map.weights, 1 / recipe.side**2)
    feature_map = replace(feature_map, weights=even).reestimated(samples, targets[:, 1], move_units=False)
    feature_map = feature_map.reaching(samples[targets[:, 1] >= SHARED])
    priors = PRIOR_SHARE * np.log(counts / counts.sum()).astype(np.float32)
    resolution = min(recipe.side**2 / (UNITS_PER_STATE * len(counts)), 1) if recipe.network == "features" else 1
    scorer = Scorer(projection, feature_map, None, priors, resolution * recipe.map_weight, recipe.network_weight)
    if recipe.network == "none":
        return embedded.words, scorer, 0.0

    wide = recipe.network == "features"
    shape = (
        scorer.inputs(contexts[:1], wide).shape[1],
        recipe.hidden,
        wide * recipe.state_units,
        BOUNDARIES + wide * len(counts),
    )
    lessons = min(recipe.lessons, MOST_REPEATS * steps)
    learner = Learner(
        SRN.untrained(*shape, wide, random), lessons, RATE if wide else PAPER_RATE, DROPOUT * wide, random
    )
    while learner.progress < 1:
        before = learner.progress
        learner.learn(scorer.inputs(contexts, wide), targets)
        scorer = replace(scorer, network=learner.network)
        if wide and before < REALIGN_AT <= learner.progress:
            embedded.realign(scorer.score(each.contexts, scorer.start())[0] for each in corpus.sentences)
            rehearsal = Rehearsal(corpus, embedded.alignments, recipe.augment, random)
        contexts, targets = rehearsal.stream(min(STREAM_STEPS, lessons))
    chances = boundary_chances(scorer.score(contexts, scorer.start())[1])
    true = (targets[1:, 0] == LEFT) | (targets[:-1, 0] == RIGHT)
    within_a_step = np.maximum(chances[1:], np.maximum(chances[:-1], np.roll(chances[1:], -1)))
    return embedded.words, scorer, float(np.quantile(within_a_step[true], 1 - recipe.recall))
