"""A record of one model version's labels and of what each sign looks like. It outlives the version's file."""

import hashlib

import msgspec

from edge.store.documents import Document

Vectors = dict[str, bytes]
"""A little-endian float16 vector for each label that has one."""


class Vocabulary(Document, frozen=True):
    """`prototypes` can be compared directly with another vocabulary's only if `feature_space` is equal and not empty.

    `postures` have the usual level of each of `posture_channels`.
    """

    labels: tuple[str, ...] = ()
    feature_space: str = ""
    prototypes: Vectors = msgspec.field(default_factory=dict)
    posture_channels: tuple[str, ...] = ()
    postures: Vectors = msgspec.field(default_factory=dict)

    def compute_digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]
