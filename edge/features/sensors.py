"""Which of a glove's channels are read in which way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.features.channels import Channel, Kind
from edge.features.stored import Stored, indexes
from edge.kernels.sensors import describe_sensors
from firmware_bridge.arrays import Flags, Floats, Indices
from firmware_bridge.columns import words


@dataclass(frozen=True, eq=False)
class Sensors(Stored):
    """The channels of each kind that `describe_sensors` reads."""

    plain: Indices
    angles: Indices
    headings: Indices
    quaternions: Indices

    @classmethod
    def fit(cls, channels: Sequence[Channel]) -> Sensors:
        def of(*kinds: Kind) -> list[int]:
            return [column for column, channel in enumerate(channels) if channel.kind in kinds]

        quaternions = _whole_quaternions({column: channels[column] for column in of("quaternion")})
        loose = [column for column in of("quaternion") if column not in quaternions]
        plain = of("flex", "position", "inertial", "other") + loose
        return cls(np.array(plain), np.array(of("angle")), np.array(of("heading")), quaternions)

    def reads_within(self, count: int) -> bool:
        single = (self.plain, self.angles, self.headings)
        return all(indexes(columns, count) for columns in single) and indexes(self.quaternions, count, 4)

    @cached_property
    def sources(self) -> Indices:
        """For each column that `describe` fills, the channel that it comes from."""
        parts = self.plain, self.angles.repeat(2), self.headings.repeat(2), self.quaternions[:, 0].repeat(3)
        return np.concatenate(parts)

    def made_from(self, channels: Sequence[Channel], *kinds: Kind) -> Flags:
        """For each column that `describe` fills, whether it comes from a channel of these kinds."""
        return np.array([channels[column].kind in kinds for column in self.sources], bool)

    def describe(self, values: Floats, periods: Floats, out: Floats) -> None:
        """Fill the first columns of `out`."""
        describe_sensors(values, self.plain, self.angles, self.headings, self.quaternions, periods, out)


def _whole_quaternions(parts: dict[int, Channel]) -> Indices:
    """The columns of w, x, y and z, for each set of channels whose names differ only in those, or in 0 to 3."""
    sets: dict[tuple[str, str], dict[str, int]] = {}
    for column, channel in parts.items():
        name = "".join(words(channel.name)).removesuffix(channel.side)
        sets.setdefault((channel.side, name[:-1]), {})[name[-1:]] = column
    whole = [[each[axis] for axis in axes] for each in sets.values() for axes in ("wxyz", "0123") if {*each} == {*axes}]
    return np.array(whole, np.int64).reshape(-1, 4)
