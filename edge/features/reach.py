"""How far each channel can go, judged from a few takes in which most fingers hardly moved."""

from collections.abc import Sequence

import numpy as np

from edge.features.channels import landmark_parts, named_kind
from firmware_bridge.arrays import Doubles, Indices, column_quantile, column_range
from firmware_bridge.columns import words
from firmware_bridge.frames import Frames

LIKE_NOISE = 4.0
"""Channels of no known kind are fellows if their noise is within this factor."""


def reach_of(takes: Sequence[Frames]) -> Doubles:
    """For each channel, the widest range among its fellows: those of the same unit and kind of sensor."""
    values, names = np.concatenate([take.values for take in takes]).astype(float), takes[0].channels
    noise, family = column_quantile(abs(np.diff(values, axis=0)), 0.5), families(names)
    is_known = np.array([named_kind(name) != "other" for name in names])
    alike = (noise[:, None] <= LIKE_NOISE * noise) & (noise <= LIKE_NOISE * noise[:, None])
    return np.asarray((((family[:, None] == family) & (alike | is_known)) * column_range(values)).max(axis=1))


def families(names: Sequence[str]) -> Indices:
    return np.unique(list(map(_family, names)), return_inverse=True)[1]


def _family(name: str) -> str:
    kind = named_kind(name)
    if kind == "landmark" and (parts := landmark_parts(name)):
        return parts[0] + parts[2]
    return "".join(words(name)).translate(str.maketrans("", "", "xyz")) if kind == "inertial" else kind
