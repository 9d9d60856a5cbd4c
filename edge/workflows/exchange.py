"""A wearer's takes as a data set. One more array in it, which other readers ignore, says what the signs stand for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from edge.recognizers.base import Recognizer
from edge.recordings.npz import pack_npz, read_remark
from edge.recordings.takes import Note, ReadOptions, Take
from edge.store.atomic import check_replaceable, write_atomically
from edge.store.profile import ActionName, Profile
from edge.store.vocabulary import Vocabulary
from edge.vision.view import View
from edge.workflows.assignments import resolve_assignments
from edge.workflows.inputs import load_takes
from edge.workflows.own_models import find_relabeler
from edge.workflows.training import usable_takes
from firmware_bridge.errors import InputError


class Remarks(msgspec.Struct, frozen=True):
    """`forgets` names the trained signs that were forgotten, or replaced by these takes for this `model`.

    All labels are those of `vocabulary`, but for `own_signs`, which are the wearer's own whatever it has.
    """

    forgets: tuple[str, ...] = ()
    says: dict[str, str] = {}
    does: dict[str, ActionName] = {}
    model: str = ""
    vocabulary: Vocabulary | None = None
    own_signs: tuple[str, ...] = ()


def export_takes(profile: Profile, model: str, output: Path, note: Note) -> int:
    """Returns how many there were. The model may go unnamed if only one was taught."""
    if output.suffix.lower() != ".npz":
        raise InputError(f"takes are written as an .npz; name the file {output.stem}.npz")
    check_replaceable(output, ".npz")
    names = [model] if model else dict.fromkeys(change.model for change in profile.choices().changes)
    relabelers = {name: find_relabeler(profile, name, note) for name in names}
    taught = {name: each for name, each in relabelers.items() if each.lessons.takes or each.lessons.calibration}
    if not taught:
        raise InputError(f"{profile.name} has no takes{f' for {model}' * bool(model)}; teach a sign first")
    if len(taught) > 1:
        raise InputError(
            f"{profile.name} has takes for {len(taught)} models; choose one of {', '.join(taught)} with --model"
        )
    model, relabeler = taught.popitem()
    lessons, choices = relabeler.lessons, resolve_assignments(profile, [model], note)
    takes = usable_takes(lessons.takes + lessons.calibration, note)
    forgets, own_signs = tuple(sorted(lessons.forgotten - {*lessons.shadowed})), tuple(sorted(lessons.own_labels))
    remarks = Remarks(forgets, choices.says, choices.does, relabeler.model_key, relabeler.vocabulary, own_signs)
    write_atomically(output, pack_npz(takes, msgspec.json.encode(remarks).decode()), private=True, shared=False)
    return len(takes)


def read_lesson(data: Sequence[Path], model: Recognizer | None, reading: ReadOptions, note: Note) -> list[Take]:
    """Recordings for this model to learn from."""
    reading = replace(reading, channels=len(model.channels) if model else 0)
    return usable_takes(load_takes(data, reading, model.view if model else View(), note), note)


def remarks_in(paths: Sequence[Path]) -> Remarks:
    """Of a file that was exported, if that is all there is."""
    if len(paths) != 1 or paths[0].suffix.lower() != ".npz" or not paths[0].is_file():
        return Remarks()
    try:
        return msgspec.json.decode(read_remark(paths[0]) or "{}", type=Remarks)
    except InputError:  # reading its takes will say why
        return Remarks()
    except msgspec.MsgspecError as error:
        raise InputError(f"the remark in {paths[0]} is damaged ({error}); export it again") from None
