"""Ways to split takes into those to train on and those to test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from operator import not_

import numpy as np

from edge.recordings.takes import Take
from firmware_bridge.errors import InputError


@dataclass(frozen=True)
class Fold:
    train: Sequence[Take]
    test: Sequence[Take]
    run: int = 0
    """Which drawing of random folds it belongs to."""
    familiar: Sequence[Take] = ()
    """More takes to test, apart from the others: of signers who are trained on."""


def by_group(takes: Sequence[Take], field: str, most: int) -> list[Fold]:
    """Folds that share no signer, or no session. The largest groups are dealt first, in turn."""
    groups = [getattr(take, field) for take in takes]
    sizes = Counter(groups)
    if len(sizes) < 2:
        others = "--split session or random" if field == "signer" else "--split random"
        raise InputError(f"splitting by {field} needs two {field}s or more; name them with --pattern, or use {others}")
    if "" in sizes:
        unknown = takes[groups.index("")].name
        raise InputError(
            f"{unknown} names no {field}, so it could leak into its own test; name it, or use --split random"
        )
    turn = {name: rank % most for rank, name in enumerate(sorted(sizes, key=lambda name: (-sizes[name], name)))}
    return _folds(takes, [turn[group] for group in groups])


def at_random(takes: Sequence[Take], count: int, repeats: int, seed: int) -> list[Fold]:
    """Folds with every sign spread evenly, shuffled afresh for each repeat. A signer is on both sides."""
    random, folds = np.random.default_rng(seed), []
    for run in range(repeats):
        order = np.lexsort((random.permutation(len(takes)), np.array([take.label for take in takes])))
        folds += _folds(takes, (np.argsort(order) % count).tolist(), run)
    return folds


def with_familiar(fold: Fold) -> Fold:
    """The same, with every tenth training take kept back, unless that would leave one of its signs with few."""
    counts = Counter(sign for take in fold.train for sign in take.label.split())
    order = np.random.default_rng(0).permutation(len(fold.train))
    kept = [
        place % 10 == 0 and min(counts[sign] for sign in take.label.split()) > 4
        for place, take in zip(order, fold.train, strict=True)
    ]
    return replace(fold, train=list(compress(fold.train, map(not_, kept))), familiar=list(compress(fold.train, kept)))


def fixed(train: Sequence[Take], test: Sequence[Take]) -> list[Fold]:
    trained = {take.frames.values.tobytes() for take in train if not take.frames.blank}
    if shared := next((take for take in test if take.frames.values.tobytes() in trained), None):
        raise InputError(f"{shared.name} is among the training takes too; keep the test takes apart")
    return [Fold(train, test)]


def _folds(takes: Sequence[Take], turns: list[int], run: int = 0) -> list[Fold]:
    pairs = list(zip(takes, turns, strict=True))
    return [
        Fold([take for take, turn in pairs if turn != fold], [take for take, turn in pairs if turn == fold], run)
        for fold in sorted(set(turns))
    ]
