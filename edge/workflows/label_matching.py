"""Which sign of one model version is which sign of another, by name and by prototype."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from edge.store.vocabulary import Vectors, Vocabulary
from firmware_bridge.arrays import Doubles, Indices

MIN_TOLERANCE, MAX_TOLERANCE, TOLERANCE_FACTOR = 0.12, 0.35, 3.0
"""Prototypes of one sign are within this factor of the median cosine distance of matches, clipped to this range."""
SMALL_VOCABULARY_SIZE, SMALL_VOCABULARY_TOLERANCE = 16, 0.2
"""Among few signs, two that are merely similar are close, so a renamed one must be closer than this."""
MAX_RUNNER_UP_RATIO = 0.8
"""A match's distance over that of the next nearest prototype."""
NAME_OVERRIDE_FACTOR, INDIRECT_NAME_OVERRIDE_FACTOR = 3.0, 5.0
"""A match outranks an equal name only if the equally named prototype is this many times further away: within one
feature space, and across two."""
REDEFINED_FACTOR, MIN_REDEFINED_DISTANCE = 6.0, 0.5
"""A sign has a new movement if its prototype moved this many times further than the median one, and at least so far."""
MAX_MEAN_RANK, MIN_RANKED_LABELS = 0.3, 10
"""The fraction of prototypes that are nearer than the equally named one: about 0.5 for shuffled labels."""
MIN_POSTURE_CHANNELS, MIN_STANDARDIZING_ANCHORS = 3, 4
SPREAD_FLOOR = 0.2
"""This fraction of the mean spread is added to each column's, so that one of noise alone is not scaled up."""
MIN_ANCHORS, MIN_ANCHORS_WITHOUT_POSTURES = 6, 20
"""Across feature spaces, prototypes are compared by their similarities to the signs whose names both versions have."""


@dataclass(frozen=True)
class LabelMatch:
    """`mapping` has the new label of each old sign that is still there.

    `disputed` has old labels that both versions use, but for different signs, each with the label that the new version
    gives to that sign, or "" if none is clear. One version is mislabelled, so in `mapping` these keep their names.

    `redefined` has old labels whose name stays, but for a clearly different movement.
    """

    mapping: dict[str, str]
    disputed: dict[str, str] = field(default_factory=dict)
    redefined: frozenset[str] = frozenset()


def normalize_label(label: str) -> str:
    """Return what `THANK_YOU`, `Thank-you` and `thank you` have in common."""
    return label.casefold().replace("_", " ").replace("-", " ")


def match_labels(old: Vocabulary, new: Vocabulary) -> LabelMatch:
    by_name = _match_names(old.labels, new.labels)
    old_labels, new_labels = list(old.prototypes), list(new.prototypes)
    same_label_pairs = {
        row: new_labels.index(by_name[label])
        for row, label in enumerate(old_labels)
        if by_name.get(label) in new_labels
    }
    if old == new or (distances := _compute_distances(old, new, same_label_pairs)) is None:
        return LabelMatch(by_name)
    is_direct = _share_feature_space(old, new)
    factor = NAME_OVERRIDE_FACTOR if is_direct else INDIRECT_NAME_OVERRIDE_FACTOR
    moves = list(_find_moves(distances, same_label_pairs, factor))
    conflicts = [
        (row, column) for row, column in moves if row in same_label_pairs and column in same_label_pairs.values()
    ]
    renames = _select_renames(
        [move for move in moves if move not in conflicts], distances, is_direct, len(same_label_pairs)
    )
    disputed, renamed = ({old_labels[row]: new_labels[column] for row, column in each} for each in (conflicts, renames))
    unmoved = {label: target for label, target in by_name.items() if target not in renamed.values()}
    ranks = {
        old_labels[row]: float(np.mean(np.delete(distances[row], column) <= distances[row, column]))
        for row, column in same_label_pairs.items()
        if old_labels[row] in unmoved.keys() - renamed
    }
    if len(ranks) >= MIN_RANKED_LABELS and np.mean(list(ranks.values())) > MAX_MEAN_RANK:
        return LabelMatch(by_name, disputed | {label: "" for label in ranks if ranks[label] and label not in disputed})
    kept = {
        old_labels[row]: distances[row, column] for row, column in same_label_pairs.items() if old_labels[row] in ranks
    }
    limit = max(REDEFINED_FACTOR * np.median([*kept.values()]), MIN_REDEFINED_DISTANCE) if kept else np.inf
    redefined = frozenset(label for label in kept if kept[label] > limit and label not in disputed)
    return LabelMatch(unmoved | renamed, disputed, redefined)


def _match_names(old_labels: Sequence[str], new_labels: Sequence[str]) -> dict[str, str]:
    """Equal labels, and of the others those that only one on each side is equal to once normalized."""
    equal = {label: label for label in old_labels if label in new_labels}
    unique = []
    for labels in (old_labels, new_labels):
        keys = {label: normalize_label(label) for label in labels if label not in equal}
        counts = Counter(keys.values())
        unique.append({key: label for label, key in keys.items() if counts[key] == 1})
    return equal | {label: unique[1][key] for key, label in unique[0].items() if key in unique[1]}


def _find_moves(
    distances: Doubles, same_label_pairs: dict[int, int], override_factor: float
) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each clear match between prototypes of different names."""
    nearest = [(row, int(column)) for row, column in enumerate(distances.argmin(axis=1))]
    mutual = [(row, column) for row, column in nearest if distances[:, column].argmin() == row]
    median = np.median([distances[pair] for pair in mutual])
    tolerance = np.clip(TOLERANCE_FACTOR * median, MIN_TOLERANCE, MAX_TOLERANCE)
    for row, column in mutual:
        distance = distances[row, column]
        runner_up = min(np.sort(distances[row])[1], np.sort(distances[:, column])[1])
        equally_named = [distances[pair] for pair in same_label_pairs.items() if pair[0] == row or pair[1] == column]
        overrides_names = min(equally_named, default=np.inf) > max(override_factor * distance, tolerance)
        if distance <= tolerance and distance < MAX_RUNNER_UP_RATIO * runner_up and overrides_names:
            yield row, column


def _select_renames(
    moves: list[tuple[int, int]], distances: Doubles, is_direct: bool, anchor_count: int
) -> list[tuple[int, int]]:
    """Keep the moves that are sure. A false one gives a phrase to another sign, while a missed one is reported."""
    if min(distances.shape) < SMALL_VOCABULARY_SIZE:
        moves = [move for move in moves if distances[move] < SMALL_VOCABULARY_TOLERANCE]
    # Postures alone confuse signs of one hand shape, but not many at once.
    return moves if is_direct or max(anchor_count, len(moves)) >= MIN_ANCHORS else []


def _compute_distances(old: Vocabulary, new: Vocabulary, same_label_pairs: dict[int, int]) -> Doubles | None:
    """Return the cosine distance from each old prototype to each new one, or None if they can't be compared.

    `same_label_pairs` has the column of each row's equally named prototype. These pairs are the anchors.
    """
    if min(len(old.prototypes), len(new.prototypes)) < 2:
        return None
    old_labels, new_labels = list(old.prototypes), list(new.prototypes)
    old_rows, new_rows = _decode_vectors(old.prototypes, old_labels), _decode_vectors(new.prototypes, new_labels)
    anchors = np.array([*same_label_pairs.items()], int).reshape(-1, 2).T

    def compare(old_rows: Doubles, new_rows: Doubles) -> Doubles:
        return 1 - _standardize(old_rows, anchors[0]) @ _standardize(new_rows, anchors[1]).T

    if _share_feature_space(old, new):
        return compare(old_rows, new_rows)
    estimates, trusted = [], anchors
    channels = [channel for channel in old.posture_channels if channel in new.posture_channels]
    if len(channels) >= MIN_POSTURE_CHANNELS:
        estimates.append(compare(_get_postures(old, channels), _get_postures(new, channels)))
        # A mislabelled anchor would distort every distance.
        trusted = anchors[:, estimates[0][anchors[0], anchors[1]] <= MAX_TOLERANCE]
    if trusted.shape[1] >= (MIN_ANCHORS if estimates else MIN_ANCHORS_WITHOUT_POSTURES):
        estimates.append(compare(_relate_to_anchors(old_rows, trusted[0]), _relate_to_anchors(new_rows, trusted[1])))
    return np.asarray(np.mean(estimates, axis=0)) if estimates else None


def _share_feature_space(old: Vocabulary, new: Vocabulary) -> bool:
    sizes = {len(vector) for vocabulary in (old, new) for vector in vocabulary.prototypes.values()}
    return bool(old.feature_space) and old.feature_space == new.feature_space and len(sizes) == 1


def _decode_vectors(vectors: Vectors, labels: Sequence[str]) -> Doubles:
    """Return a row for each of `labels`. One that has no vector gets zeros, which is the mean."""
    zeros = bytes(len(next(iter(vectors.values()))))
    return np.array([np.frombuffer(vectors.get(label, zeros), "<f2") for label in labels], float)


def _get_postures(vocabulary: Vocabulary, channels: Sequence[str]) -> Doubles:
    columns = [vocabulary.posture_channels.index(channel) for channel in channels]
    return _decode_vectors(vocabulary.postures, list(vocabulary.prototypes))[:, columns]


def _relate_to_anchors(rows: Doubles, anchors: Indices) -> Doubles:
    """Return each row's cosine similarity to each anchor but itself, which would match any equally named row."""
    unit_rows = _standardize(rows, anchors)
    return np.asarray((unit_rows @ unit_rows.T - np.eye(len(rows)))[:, anchors])


def _standardize(rows: Doubles, anchors: Indices) -> Doubles:
    """Return unit rows of standardized columns. The anchors' statistics ignore added and dropped signs."""
    sample = rows[anchors] if len(anchors) >= MIN_STANDARDIZING_ANCHORS else rows
    spread = sample.std(axis=0)
    scaled = (rows - sample.mean(axis=0)) / (spread + SPREAD_FLOOR * spread.mean() + 1e-9)
    return np.asarray(scaled / (np.linalg.norm(scaled, axis=1, keepdims=True) + 1e-9))
