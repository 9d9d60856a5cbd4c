"""Extracting each sign's prototype from a model, in features that don't depend on the learned metric."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edge.features.descriptor import Descriptor
from edge.features.reduction import Reduction, class_means
from edge.recognizers.base import Recognizer
from edge.recognizers.sentences.model import SentenceRecognizer
from edge.recognizers.signs.model import SignRecognizer
from edge.recognizers.spelling.model import SpellingRecognizer
from edge.store.vocabulary import Vectors, Vocabulary
from firmware_bridge.arrays import Floats
from firmware_bridge.frames import channel_key


def extract_vocabulary(model: Recognizer) -> Vocabulary:
    if isinstance(model, SignRecognizer):
        return _extract_signs(model)
    if isinstance(model, SpellingRecognizer):
        return _extract_shapes(model)
    if isinstance(model, SentenceRecognizer):
        return _extract_words(model)
    return Vocabulary(labels=model.labels)


def _extract_signs(model: SignRecognizer) -> Vocabulary:
    """A prototype is the class mean of the features. Their random units are equal in models of one recipe and seed."""
    likeness, summary, postures = model.classifier.likeness, model.classifier.extractor.summary, model.postures
    units = summary.pooling.taps.tolist() if summary.pooling else None
    return Vocabulary(
        labels=model.labels,
        feature_space=_identify_space(model.descriptor, summary.kind, summary.steps, likeness.columns.tolist(), units),
        prototypes=_encode_vectors(model.labels, likeness.means),
        posture_channels=tuple(channel_key(model.channels[n].name) for n in postures.columns) if postures else (),
        postures=_encode_vectors(postures.labels, postures.means) if postures else {},
    )


def _extract_shapes(model: SpellingRecognizer) -> Vocabulary:
    """A prototype is the mean of a class's support vectors. Drawn letters have none."""
    shapes, svm = model.classifier.shapes, model.classifier.svm
    means = _invert_projection(shapes.reduction, class_means(svm.support.T, svm.classes))
    prototypes = _encode_vectors(model.classifier.names, means)
    return Vocabulary(
        labels=model.labels,
        feature_space=f"{shapes.kind} shapes, {'2D' if shapes.flat else '3D'}",
        prototypes={label: prototypes[label] for label in model.classifier.letters},
    )


def _extract_words(model: SentenceRecognizer) -> Vocabulary:
    """A prototype is the mean step that a word's states emit."""
    feature_map = model.scorer.map
    steps = _invert_projection(model.scorer.projection, (feature_map.units @ feature_map.weights).T)
    states = _invert_projection(model.stepper.reduction, steps[:, : model.stepper.width])
    means = np.array([states[start:stop].mean(axis=0) for start, stop in pairwise(model.words.starts)])
    return Vocabulary(
        labels=model.labels,
        feature_space=_identify_space(model.descriptor, model.task),
        prototypes=_encode_vectors(model.labels, means),
    )


def _identify_space(descriptor: Descriptor, *settings: object) -> str:
    """Empty for features that include principal components of images, which each training learns anew."""
    if descriptor.appearance:
        return ""
    channels = [(channel_key(channel.name), channel.kind) for channel in descriptor.channels]
    return hashlib.sha256(repr((channels, descriptor.is_shape.tolist(), settings)).encode()).hexdigest()[:16]


def _invert_projection(projection: Reduction | None, rows: Floats) -> Floats:
    """The least-squares inverse, up to an offset that all rows share."""
    return np.asarray(rows @ np.linalg.pinv(projection.basis).T, np.float32) if projection else rows


def _encode_vectors(labels: Sequence[str], rows: Floats) -> Vectors:
    centred = rows - rows.mean(axis=0)
    scaled = (centred / (abs(centred).max() or 1)).astype("<f2")
    return {label: row.tobytes() for label, row in zip(labels, scaled, strict=True)}
