"""Preparing wearers' profiles for a change of version, and naming what the change costs them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from edge.recognizers.signs.calibration import FEWEST_SIGNS
from edge.recordings.takes import Note, ignore_note
from edge.store.profile import Profile
from edge.store.wearers import open_stored_profiles
from edge.workflows.assignments import find_present_label, record_vocabulary
from edge.workflows.own_models import find_duplicate_signs, find_relabeler, read_base
from edge.workflows.relabeling import Relabeler
from firmware_bridge.errors import InputError
from firmware_bridge.frames import listed


def open_readable_profiles(note: Note) -> list[Profile]:
    """Return each wearer's profile. One that can't be read is named and skipped."""
    profiles = []
    for profile in open_stored_profiles():
        try:
            profile.choices()
            profiles.append(profile)
        except (InputError, OSError) as error:
            note(f"Skipped the wearer {profile.name}: {error}.")
    return profiles


def prepare_profiles(profiles: Sequence[Profile], model_name: str) -> list[str]:
    """Record the present version's vocabulary in the profiles. Return a sentence for each that can't be written."""
    failures = []
    for profile in profiles:
        try:
            record_vocabulary(find_relabeler(profile, model_name, ignore_note))
        except (InputError, OSError) as error:
            failures.append(f"For {profile.name}, signs are matched by name alone: {error}.")
    return failures


def describe_losses(profiles: Sequence[Profile], model_name: str) -> list[str]:
    """Return a sentence for each part of a profile that this model, a name or a path, leaves unused."""
    sentences = []
    for profile in profiles:
        if (relabeler := find_relabeler(profile, model_name, ignore_note)).vocabulary:
            losses = [
                *_describe_hidden_signs(relabeler, model_name),
                *_describe_calibration(relabeler),
                *_describe_unused_assignments(relabeler),
                *_describe_unmatched_deletions(relabeler),
            ]
            sentences += [f"For {profile.name}, {loss}." for loss in losses]
    return sentences


def _describe_hidden_signs(relabeler: Relabeler, model_name: str) -> Iterator[str]:
    model_key, lessons = relabeler.model_key, relabeler.lessons
    for label, own_label in sorted(lessons.shadowed.items()):
        yield f"{model_key}'s {label} is off, as their own {own_label} has that name; rename or forget theirs to get it"
    with suppress(InputError):
        duplicates = find_duplicate_signs(read_base(model_name, relabeler.profile.choices().hand), lessons)
        for label, own_label in sorted(duplicates.items()):
            yield f"{model_key}'s {label} is off, as it looks like their own {own_label}; forget theirs to get it"


def _describe_calibration(relabeler: Relabeler) -> Iterator[str]:
    lessons = relabeler.lessons
    if unused := listed(sorted(lessons.unused_calibration), 12):
        labels = {take.label for take in lessons.calibration + lessons.takes} - lessons.own_labels - lessons.forgotten
        if len(labels) >= FEWEST_SIGNS:
            yield f"the calibration goes on without {unused}"
        else:
            yield f"the calibration is off without {unused}; run handsay calibrate again"


def _describe_unused_assignments(relabeler: Relabeler) -> Iterator[str]:
    assignments = relabeler.profile.choices().assignments
    latest = {each.sign: each for each in assignments if each.model == relabeler.model_key and not each.is_own}
    for sign, assignment in sorted(latest.items()):
        if (assignment.says or assignment.does) and not find_present_label(relabeler, assignment):
            yield f"the {'action' if assignment.does else 'phrase'} of {sign} is unused, as that sign is gone"


def _describe_unmatched_deletions(relabeler: Relabeler) -> Iterator[str]:
    """A forgotten sign that matches none may have been dropped, or renamed and changed beyond recognition."""
    for change in relabeler.profile.choices().changes_to(relabeler.model_key):
        mapping = relabeler.get_mapping(change.vocabulary)
        added = sorted({*relabeler.labels} - {*mapping.values(), *relabeler.lessons.forgotten})
        unmatched = {*change.forgets} - {*mapping, *change.own_signs}
        if added and unmatched and not change.takes:
            with suppress(InputError, OSError):
                if missing := sorted(unmatched & {*relabeler.profile.read_vocabulary(change.vocabulary).labels}):
                    yield f"the forgotten {listed(missing, 6)} is gone, unless it is back as {listed(added, 6)}"
