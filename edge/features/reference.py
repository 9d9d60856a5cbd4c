"""A tracker on the signer's back or chest, from which the hands' trackers are measured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.features.channels import Channel, tracker_columns
from edge.features.stored import Stored, indexes
from edge.kernels.sensors import relative_to
from firmware_bridge.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Reference(Stored):
    """The arguments of `relative_to`."""

    own: Indices
    trackers: Indices

    @classmethod
    def fit(cls, channels: Sequence[Channel]) -> Reference | None:
        trackers = tracker_columns([channel.name for channel in channels])
        own = np.array(trackers.pop("reference", [-1] * 6))
        for part in (own[:3], own[3:]):
            if any(channels[column].kind != "reference" for column in part):
                part[:] = -1
        return cls(own, np.array(list(trackers.values()))) if own.max() >= 0 and trackers else None

    def reads_within(self, count: int) -> bool:
        return (
            self.own.shape == (6,)
            and indexes(self.own, count, lowest=-1)
            and indexes(self.trackers, count, 6, lowest=-1)
        )

    def apply(self, values: Floats, periods: Floats) -> Floats:
        return relative_to(values, self.own, self.trackers, periods)
