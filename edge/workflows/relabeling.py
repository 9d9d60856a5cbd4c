"""Reading a wearer's profile in the labels of a model's present version.

Stored labels are never rewritten. Each change and assignment names the vocabulary that it was made in, and is
translated from that one, so the result doesn't depend on the updates and rollbacks in between.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import msgspec

from edge.recordings.takes import REST, Note, Take
from edge.store.profile import Change, Profile
from edge.store.vocabulary import Vocabulary
from edge.workflows.label_matching import LabelMatch, match_labels, normalize_label
from firmware_bridge.errors import InputError


class SignId(NamedTuple):
    """A trained sign by its present label, or else a sign that the present version lacks by its stored one."""

    label: str
    is_trained: bool


class _StoredTake(NamedTuple):
    sign: SignId
    take: Take
    change: Change


@dataclass(frozen=True)
class Lessons:
    """What counts of all that one model was taught, in the labels of its present version."""

    takes: list[Take]
    calibration: list[Take]
    forgotten: set[str]
    """What the model must forget before it learns the takes. It includes `shadowed`."""
    own_labels: set[str]
    """Signs that are the wearer's own and no trained sign, even if one has the same label."""
    shadowed: dict[str, str]
    """Each trained sign that is left out, and the wearer's own that has its name."""
    unused_calibration: set[str]
    """The stored labels of calibration takes whose signs are gone or shadowed."""
    newer_labels: dict[str, set[str]]
    """For each sign that the wearer defined, the trained signs that were added after it."""


@dataclass(frozen=True)
class Relabeler:
    """For one wearer and one model. `vocabulary` is None for a model with no base, whose labels never change."""

    profile: Profile
    model_key: str
    vocabulary: Vocabulary | None
    note: Note
    _matches: dict[str, LabelMatch] = field(default_factory=dict)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.vocabulary.labels if self.vocabulary else ()

    def identify_sign(self, label: str, vocabulary_digest: str, is_own: bool) -> SignId:
        """Return the sign that `label` meant in the vocabulary with this digest."""
        if not self.vocabulary:
            return SignId(label, is_trained=True)
        present_label = None if is_own else self.get_mapping(vocabulary_digest).get(label)
        return SignId(present_label or label, is_trained=bool(present_label))

    def get_mapping(self, vocabulary_digest: str) -> dict[str, str]:
        """Return the present label of each sign of that vocabulary. An empty digest is the present vocabulary's."""
        return self._match_vocabulary(vocabulary_digest).mapping

    def _match_vocabulary(self, digest: str) -> LabelMatch:
        if digest not in self._matches:
            match = LabelMatch({label: label for label in self.labels})
            if self.vocabulary and digest not in ("", self.vocabulary.compute_digest()):
                try:
                    match = match_labels(self.profile.read_vocabulary(digest), self.vocabulary)
                except (InputError, OSError) as error:
                    self.note(f"{self.profile.name}'s signs are matched with {self.model_key}'s by name alone: {error}")
            self._matches[digest] = match
        return self._matches[digest]

    @cached_property
    def lessons(self) -> Lessons:
        stored, forgotten_signs = self._replay_changes()
        taught = [each for each in stored if not each.change.calibrates]
        newer_labels = {
            sign.label: {*self.labels} - {*self.get_mapping(change.vocabulary).values()}
            for sign, _, change in reversed(taught)
            if sign.label != REST and (not sign.is_trained or sign in forgotten_signs)
        }
        own_labels = {each.sign.label for each in taught if not each.sign.is_trained}
        shadowed = {label: label for label in own_labels.intersection(self.labels)} | {
            label: own_label
            for own_label in sorted(own_labels)
            for label in newer_labels.get(own_label, ())
            if normalize_label(label) == normalize_label(own_label)
        }
        takes, calibration, unused_calibration = list[Take](), list[Take](), set[str]()
        for sign, take, change in stored:
            is_usable = sign.is_trained and sign.label not in shadowed
            if is_usable:
                (calibration if change.calibrates else takes).append(replace(take, label=sign.label))
            elif change.calibrates:
                unused_calibration.add(take.label)
            else:  # it defines a sign of the wearer's own, under the name that they know it by
                takes.append(take)
                own_labels.add(take.label)
        shadowed |= {label: label for label in own_labels.intersection(self.labels)}
        forgotten = {sign.label for sign in forgotten_signs if sign.is_trained or sign.label not in self.labels}
        return Lessons(
            takes, calibration, forgotten | {*shadowed}, own_labels, shadowed, unused_calibration, newer_labels
        )

    def add_change(self, change: Change, takes: Sequence[Take] = ()) -> None:
        """Store a change whose labels are those of the present version."""
        if self.vocabulary:
            labels = [*change.forgets, *(take.label for take in takes)]
            digest = self.profile.save_vocabulary(self.vocabulary)
            change = msgspec.structs.replace(change, vocabulary=digest, own_signs=self._find_shadowing(labels))
        self.profile.add(change, takes)

    def _find_shadowing(self, labels: Iterable[str]) -> tuple[str, ...]:
        return tuple(label for label in sorted({*labels}) if label in self.labels and label in self.lessons.own_labels)

    def _replay_changes(self) -> tuple[list[_StoredTake], set[SignId]]:
        """Return the takes that no later change forgets, and every sign that was ever forgotten."""
        sessions: list[list[_StoredTake]] = []
        forgotten = set[SignId]()
        for change in self.profile.choices().changes_to(self.model_key):
            forgets = {self.identify_sign(each, change.vocabulary, each in change.own_signs) for each in change.forgets}
            forgets |= {self._identify_take(label, change) for label in change.forgets}
            sessions = [[each for each in session if each.sign not in forgets] for session in sessions]
            forgotten |= forgets
            takes = self.profile.read_takes(change, self.note)
            sessions.append([_StoredTake(self._identify_take(take.label, change), take, change) for take in takes])
        # Rests go with their sign.
        sessions = [session for session in sessions if any(each.take.label != REST for each in session)]
        return [each for session in sessions for each in session], forgotten

    def _identify_take(self, label: str, change: Change) -> SignId:
        """A take of a sign that has since been given another movement is no take of the trained sign."""
        is_redefined = label in self._match_vocabulary(change.vocabulary).redefined
        return self.identify_sign(label, change.vocabulary, is_own=is_redefined or label in change.own_signs)
