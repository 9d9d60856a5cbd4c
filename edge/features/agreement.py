"""Whether takes of one sign look like each other, judged with no model."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from edge.features.finder import Found
from edge.features.reach import reach_of
from firmware_bridge.arrays import Doubles

STEPS, SLACK = 12, 2
"""Takes are compared in this many steps, each with the nearest of the other's that is within so many."""
APART, ODDER = 0.12, 2.0
"""An odd take is this share of the range from its nearest fellow, and so many times the others' distance."""
UNLIKE = 0.35
"""This far from all of them, it is odd whatever they are to each other."""


def odd_one(takes: Sequence[Found]) -> int | None:
    """The number of the take that disagrees with its fellows, if there are three or more and one does."""
    if len(takes) < 3:
        return None
    reach = reach_of([frames for take in takes for frames in (take.rest, take.sign)])[takes[0].watched]
    reach = np.max([reach, *(take.scale for take in takes)], axis=0)
    steps = [_steps(take.sign.values[:, take.watched].astype(float)) / reach for take in takes]
    distances = np.full((len(takes), len(takes)), np.inf)
    for one, other in combinations(range(len(takes)), 2):
        distances[one, other] = distances[other, one] = _distance(steps[one], steps[other])
    nearest = distances.min(axis=1)
    odd = int(nearest.argmax())
    return odd if nearest[odd] > min(max(APART, ODDER * np.median(np.delete(nearest, odd))), UNLIKE) else None


def _steps(values: Doubles) -> Doubles:
    parts = np.array_split(np.ma.masked_invalid(np.repeat(values, STEPS, axis=0)), STEPS)
    return np.array([np.ma.mean(part, axis=0).filled(np.nan) for part in parts])


def _distance(one: Doubles, other: Doubles) -> float:
    """A value that only one has counts as half the range, and one that neither has not at all."""
    one, other = one[:, None], other[None]
    apart = np.where(np.isnan(one) != np.isnan(other), 0.5, np.nan_to_num(one - other))
    costs = (apart**2).sum(axis=2) / np.maximum((np.isfinite(one) | np.isfinite(other)).sum(axis=2), 1)
    costs[abs(np.arange(STEPS)[:, None] - np.arange(STEPS)) > SLACK] = np.inf
    return float(np.sqrt((costs.min(axis=0).mean() + costs.min(axis=1).mean()) / 2))
