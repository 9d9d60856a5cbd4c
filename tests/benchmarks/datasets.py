"""The public data sets, from the folder that HANDSAY_DATA names, and the splits that the figures use."""

import os
from functools import cache
from pathlib import Path

import edge
from edge.workflows.folds import Fold, by_group

SIGNER_FOLDS = {"glove-asl": 5, "glove-auslan-signers": 5, "skeleton-isl": 10, "hands-wlasl": 5, "skeleton-hdm05": 5}
MOST_TAKES = 3500
NAMES = [*SIGNER_FOLDS, "glove-auslan-days"]


def folder():
    return Path(os.environ["HANDSAY_DATA"])


def read(name):
    return edge.read(folder() / f"{name}.npz")


def folds(name):
    """By signer; or, for the one signer of glove-auslan-days, the first day against the other eight."""
    takes = read(name)
    if name in SIGNER_FOLDS:
        return by_group(takes, "signer", SIGNER_FOLDS[name])
    first = min(take.session for take in takes)
    return [Fold([take for take in takes if take.session == first], [take for take in takes if take.session != first])]


def first_takes(name):
    """The first fold's training takes, thinned to what every peer can train on."""
    takes = folds(name)[0].train
    return takes[:: 1 + len(takes) // MOST_TAKES]


@cache
def first_model(name):
    return edge.train(first_takes(name))
