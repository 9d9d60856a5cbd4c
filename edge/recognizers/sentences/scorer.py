"""Steps to each state's score, and to the chance of a boundary."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.features.reduction import Reduction
from edge.features.stored import Stored, require
from edge.kernels.recurrent import affine
from edge.recognizers.sentences.feature_map import FeatureMap
from edge.recognizers.sentences.srn import BOUNDARIES, LEFT, RIGHT, SRN
from edge.recognizers.sentences.steps import BEHIND, CONTEXT, with_changes
from firmware_bridge.arrays import Floats

WORST = -15.0
"""No one step counts for more than this against a state."""


@dataclass(frozen=True, eq=False)
class Scorer(Stored):
    """The map sees steps through `projection`, if there is one.

    A rectified network reads the steps, and scores the states too, less their log `priors`. Any other reads the bits of
    the map's best units.
    """

    projection: Reduction | None
    map: FeatureMap
    network: SRN | None
    priors: Floats
    map_weight: float
    network_weight: float

    def check(self) -> None:
        require(self.priors.shape == self.map.weights.shape[1:], "the states")
        require(not self.projection or len(self.projection.basis) == len(self.map.units), "the projection")
        if network := self.network:
            require(len(network.exit) == BOUNDARIES + len(self.priors) * network.rectified, "the network's outputs")
            require(network.rectified or network.entry.shape[1] == 2 * self._bits, "the network's inputs")

    def reads(self, width: int) -> bool:
        """Whether it fits steps of this many columns."""
        network, seen = (
            self.network,
            self.projection.basis.shape[1] / CONTEXT if self.projection else len(self.map.units),
        )
        return seen == width and not (network and network.rectified and network.entry.shape[1] != CONTEXT * width)

    @property
    def _bits(self) -> int:
        return (len(self.map.weights) - 1).bit_length()

    def start(self) -> Floats:
        return self.network.start() if self.network else np.zeros(0, np.float32)

    def inputs(self, contexts: Floats, rectified: bool) -> Floats:
        """What a network reads. The paper's has the bits of this step's best unit, and of the next step's."""
        if rectified:
            return with_changes(contexts)
        units = [self.map.best_units(map_samples(self.projection, np.roll(contexts, -n, axis=1))) for n in (0, 1)]
        bits = np.transpose(units)[:, :, None] >> np.arange(self._bits) & 1
        return bits.reshape(len(contexts), 2 * self._bits).astype(np.float32)

    def score(self, contexts: Floats, state: Floats) -> tuple[Floats, Floats]:
        """[step, state], with each step's best at 0; and each step's chances of being a sign's first and its last."""
        scores, edges = np.zeros((len(contexts), len(self.priors)), np.float32), np.ones((len(contexts), 2), np.float32)
        if self.map_weight:
            scores += self.map_weight * self.map.scores(map_samples(self.projection, contexts))
        if network := self.network:
            odds = network.run(self.inputs(contexts, network.rectified), state)
            chances = np.exp(odds[:, :BOUNDARIES] - odds[:, :BOUNDARIES].max(axis=1, keepdims=True))
            edges[:] = chances[:, [LEFT, RIGHT]] / chances.sum(axis=1, keepdims=True)
            if network.rectified:
                scores += self.network_weight * (odds[:, BOUNDARIES:] - self.priors)
        return np.maximum(scores - scores.max(axis=1, keepdims=True), WORST), edges


def map_samples(projection: Reduction | None, contexts: Floats) -> Floats:
    if projection:
        return affine(projection.basis, -projection.offset, with_changes(contexts))
    return np.ascontiguousarray(contexts[:, BEHIND])


def boundary_chances(edges: Floats, last_before: float = 1.0) -> Floats:
    """Of a boundary just before each step: that it is a sign's first, or the one before it a sign's last."""
    chances = np.roll(edges[:, 1], 1)
    chances[:1] = last_before
    return np.maximum(edges[:, 0], chances)
