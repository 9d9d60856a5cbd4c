"""More hands made from a few: other people's, turned and tracked differently."""

import numpy as np

from edge.kernels.geometry import BONES
from edge.kernels.shapes import facing, palm_length
from firmware_bridge.arrays import Doubles, Indices

BLEND, BONE, JITTER = 0.6, 0.08, 0.015
TURN = np.radians([15, 20, 12])
STRETCH = np.array([0.1, 0.1, 0.2])


def vary(hands: Doubles, classes: Indices, count: int, random: np.random.Generator) -> tuple[Doubles, Indices]:
    """About `count` variations of [hand, joint, axis], the same number for each class, and their classes."""
    from scipy.spatial.transform import Rotation  # slow to import, and only training needs it

    alike = np.array([(hand - hand.mean(axis=0)) * (facing(hand), 1, 1) / palm_length(hand) for hand in hands])
    kinds = np.unique(classes)
    drawn = [random.choice(np.flatnonzero(classes == kind), (-(-count // len(kinds)), 2)) for kind in kinds]
    own, partner = np.concatenate(drawn).T
    varied = _blend(alike[own], alike[partner], random.uniform(0, BLEND, (len(own), 1, 1)))
    bones = (varied[:, BONES[:, 1]] - varied[:, BONES[:, 0]]) * random.normal(1, BONE, (len(own), len(BONES), 1))
    for number, (parent, joint) in enumerate(BONES):
        varied[:, joint] = varied[:, parent] + bones[:, number]
    varied = varied @ Rotation.from_rotvec(random.normal(0, TURN, (len(own), 3))).as_matrix()
    varied = varied * random.normal(1, STRETCH, (len(own), 1, 3)) + random.normal(0, JITTER, varied.shape)
    varied[:, :, 2] *= hands[:, :, 2].any()  # flat hands stay flat
    return varied, classes[own]


def _blend(hands: Doubles, partners: Doubles, shares: Doubles) -> Doubles:
    """Each partner is first turned, or mirrored, to lie as its hand does."""
    left, _, right = np.linalg.svd(partners.transpose(0, 2, 1) @ hands)
    return np.asarray(hands + shares * (partners @ left @ right - hands))
