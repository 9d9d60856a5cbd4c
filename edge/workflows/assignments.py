"""What a wearer's signs say or do. A phrase or an action follows its sign when a model's version relabels it."""

from collections.abc import Iterable

from msgspec.structs import replace

from edge.recordings.takes import Note, ignore_note
from edge.store.catalog import named_models
from edge.store.profile import ActionName, Assignment, Choices, Profile
from edge.workflows.own_models import find_relabeler, shelf_of
from edge.workflows.relabeling import Relabeler


def assign(profile: Profile, sign: str, says: str = "", does: ActionName | None = None) -> None:
    """With neither a phrase nor an action, the sign says its name."""
    recorded = [_build_assignment(relabeler, sign, says, does) for relabeler in _open_relabelers(profile, sign)]

    def is_superseded(old: Assignment) -> bool:
        vocabularies = [new.vocabulary for new in recorded if new.model == old.model]
        return old.sign == sign and (not vocabularies or old.vocabulary in vocabularies)

    def edit(choices: Choices) -> Choices:
        kept = [each for each in choices.assignments if not is_superseded(each)]
        return replace(_set_meaning(choices, sign, says, does), assignments=(*kept, *recorded))

    profile.update(edit)


def resolve_assignments(profile: Profile, model_names: Iterable[str], note: Note) -> Choices:
    """Return the profile's choices, with `says` and `does` keyed by the present labels of these models."""
    choices = profile.choices()
    for name in model_names:
        if any(each.model == shelf_of(name) for each in choices.assignments):
            choices = _apply_assignments(choices, find_relabeler(profile, name, note))
    return choices


def find_present_label(relabeler: Relabeler, assignment: Assignment) -> str | None:
    """Return the label of the sign that `assignment` was made for, or None if the wearer doesn't have it now."""
    sign = relabeler.identify_sign(assignment.sign, assignment.vocabulary, assignment.is_own)
    if sign.is_trained and sign.label not in relabeler.lessons.shadowed:
        return sign.label
    return assignment.sign if assignment.sign in relabeler.lessons.own_labels else None


def record_vocabulary(relabeler: Relabeler) -> None:
    """Tie the changes and assignments that name no vocabulary to the present one, before another replaces it."""
    profile, model_key = relabeler.profile, relabeler.model_key
    if not (vocabulary := relabeler.vocabulary):
        return

    def edit(choices: Choices) -> Choices:
        changes = [
            replace(change, vocabulary=profile.save_vocabulary(vocabulary))
            if change.model == model_key and not change.vocabulary
            else change
            for change in choices.changes
        ]
        recorded_signs = {each.sign for each in choices.assignments if each.model == model_key}
        unrecorded = [
            _build_assignment(relabeler, sign, choices.says.get(sign, ""), choices.does.get(sign))
            for sign in sorted({*choices.says, *choices.does} - recorded_signs)
        ]
        return replace(choices, changes=tuple(changes), assignments=(*unrecorded, *choices.assignments))

    if edit(choices := profile.choices()) != choices:
        profile.update(edit)


def _apply_assignments(choices: Choices, relabeler: Relabeler) -> Choices:
    assignments = [each for each in choices.assignments if each.model == relabeler.model_key]
    if not relabeler.vocabulary:
        return choices
    digest = relabeler.vocabulary.compute_digest()
    if all(each.vocabulary == digest and not (each.is_own and each.sign in relabeler.labels) for each in assignments):
        return choices  # no label can have changed, so no takes need to be read
    present_labels = [find_present_label(relabeler, each) for each in assignments]
    for assignment, label in zip(assignments, present_labels, strict=True):
        is_label_in_use = assignment.sign in relabeler.labels or assignment.sign in relabeler.lessons.own_labels
        if label != assignment.sign and is_label_in_use and _was_in_model(relabeler, assignment):
            choices = _set_meaning(choices, assignment.sign, "", None)  # the label is now another sign's
    for assignment, label in zip(assignments, present_labels, strict=True):
        if label:
            choices = _set_meaning(choices, label, assignment.says, assignment.does)
    return choices


def _was_in_model(relabeler: Relabeler, assignment: Assignment) -> bool:
    """False if the assignment was for another model's sign, since each is recorded for several models."""
    changes = relabeler.profile.choices().changes_to(relabeler.model_key)
    return not assignment.is_own or any(assignment.sign in change.forgets for change in changes)


def _set_meaning(choices: Choices, sign: str, says: str, does: ActionName | None) -> Choices:
    phrases = {name: phrase for name, phrase in choices.says.items() if name != sign}
    actions = {name: action for name, action in choices.does.items() if name != sign}
    return replace(
        choices, says=phrases | ({sign: says} if says else {}), does=actions | ({sign: does} if does else {})
    )


def _build_assignment(relabeler: Relabeler, sign: str, says: str, does: ActionName | None) -> Assignment:
    assert relabeler.vocabulary
    is_own = sign not in relabeler.labels or sign in relabeler.lessons.own_labels
    digest = relabeler.profile.save_vocabulary(relabeler.vocabulary)
    return Assignment(relabeler.model_key, digest, sign, is_own, says, does)


def _open_relabelers(profile: Profile, sign: str) -> list[Relabeler]:
    """Return one for each readable model that has this sign, or that the profile already refers to."""
    choices = profile.choices()
    used_keys = {change.model for change in choices.changes} | {each.model for each in choices.assignments}
    relabelers = (find_relabeler(profile, key, ignore_note) for key in sorted({*named_models(), *used_keys}))
    return [each for each in relabelers if each.vocabulary and (sign in each.labels or each.model_key in used_keys)]
