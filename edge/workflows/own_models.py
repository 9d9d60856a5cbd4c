"""A model as one wearer has it: the base, their hand, and all that they have taught it."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from edge.recognizers.base import Recognizer
from edge.recognizers.signs.fillers import FROM_NOTHING, filled_out
from edge.recognizers.signs.model import SignRecognizer
from edge.recordings.paths import file_name
from edge.recordings.takes import Note, Take, is_silent
from edge.store.atomic import make_folder
from edge.store.catalog import ModelError, find_model
from edge.store.installed import installed, withdraw
from edge.store.model_file import load_model, read_model, save_model
from edge.store.places import SUFFIX
from edge.store.profile import Hand, Profile, Sense
from edge.store.wearers import open_profile
from edge.workflows.prototypes import extract_vocabulary
from edge.workflows.relabeling import Lessons, Relabeler
from edge.workflows.training import usable_takes
from firmware_bridge.errors import InputError

OWN_MODELS: dict[Sense, str] = {"glove": "my-glove", "camera": "my-camera"}
"""These have no base. They are trained on the wearer's takes alone."""
MIN_DUPLICATE_CONFIDENCE = 0.7
"""A sign can't be told from one that a model takes it for with at least this confidence."""


class Untaught(InputError):
    """An own model that has no signs yet."""


def is_own(model: object) -> bool:
    return model in OWN_MODELS.values()


def shelf_of(model: str) -> str:
    """What a profile files a model's takes under. Every version of a base has the same."""
    return Path(model).name.removesuffix(SUFFIX)


def full_name(model: str) -> str:
    """One that means the same in any folder."""
    return str(Path(model).absolute()) if Path(model).is_file() else model


def open_relabeler(profile: Profile, name: str, note: Note) -> Relabeler:
    """Return the view of `profile` in the present labels of the model `name`. Raises ModelError if it is unreadable."""
    return Relabeler(profile, shelf_of(name), None if is_own(name) else extract_vocabulary(load_model(name)), note)


def find_relabeler(profile: Profile, name: str, note: Note) -> Relabeler:
    """The same for a name that may be only a profile's key. If no such model can be read, labels stay as stored."""
    taught = [each for by_task in profile.choices().models.values() for each in by_task.values()]
    for candidate in (name, *(each for each in taught if shelf_of(each) == shelf_of(name))):
        with contextlib.suppress(InputError, OSError):
            return open_relabeler(profile, candidate, note)
    return Relabeler(profile, shelf_of(name), None, note)


def chosen_model(name: str, wearer: str | None, note: Note) -> Recognizer:
    """As it was trained, unless a wearer is named. An empty name is the present wearer, and so is an own model's."""
    if wearer is None and not is_own(name):
        return _rolling_back(name, lambda: load_model(name), note)
    return wearers_model(open_profile(wearer or ""), name, note)


def wearers_model(profile: Profile, name: str, note: Note) -> Recognizer:
    return _rolling_back(name, lambda: _wearers_model(profile, name, note), note)


def _rolling_back(name: str, load: Callable[[], Recognizer], note: Note) -> Recognizer:
    """An installed version that fails to load gives way to the one before."""
    while True:
        try:
            return load()
        except (ModelError, FileNotFoundError) as error:
            if Path(name).is_file() or not (version := installed().current.get(name)):
                raise
            note(withdraw(version, f"it failed to load ({error})" if version.is_intact() else ""))


def _wearers_model(profile: Profile, name: str, note: Note) -> Recognizer:
    """It is made anew whenever the base or the wearer's takes have changed, and otherwise read from a cache."""
    base, choices = None if is_own(name) else find_model(name), profile.choices()
    changes = choices.changes_to(shelf_of(name))
    if base and not changes:
        return read_base(base, choices.hand)
    key = hashlib.sha256(msgspec.json.encode([changes, choices.hand]) + (base.read_bytes() if base else b""))
    cached = profile.folder / "cache" / file_name(shelf_of(name)) / f"{key.hexdigest()[:32]}{SUFFIX}"
    with contextlib.suppress(InputError, OSError):
        return read_model(cached)
    complaints: list[str] = []
    lessons = open_relabeler(profile, name, complaints.append).lessons
    if base:
        model = _taught(read_base(base, choices.hand), lessons, complaints.append)
    elif all(is_silent(take.label) for take in lessons.takes):
        raise Untaught(f"{profile.name} has not taught {name} any sign yet; teach one with handsay teach NAME")
    else:
        model = from_nothing(lessons.takes, complaints.append)
    for complaint in complaints:
        note(complaint)
    if not complaints:  # what was left out is tried again, and named again, the next time
        _cache(model, cached)
    return model


def from_nothing(takes: Sequence[Take], note: Note) -> SignRecognizer:
    takes = usable_takes(takes, note)
    model = SignRecognizer.fit(filled_out(takes), FROM_NOTHING).fit_baseline(takes)
    training = {"takes": sum(not is_silent(take.label) for take in takes)}
    return replace(model, confidence=model.confidence.lenient(), provenance=model.provenance | {"training": training})


def read_base(name: str | Path, hand: Hand) -> Recognizer:
    """Return the model as it was trained, mirrored for a left hand."""
    model = load_model(name)
    return model.mirrored() if hand == "left" else model


def find_duplicate_signs(base: Recognizer, lessons: Lessons) -> dict[str, str]:
    """Return each trained sign that was added after one of the wearer's own and would be said for it, with that one."""
    candidates = {label: newer - lessons.forgotten for label, newer in lessons.newer_labels.items()}
    if not any(candidates.values()):
        return {}
    model, duplicates = base.adapt(lessons.calibration), dict[str, str]()
    for own_label in filter(candidates.get, candidates):
        answers = [model.recognize(take.frames) for take in lessons.takes if take.label == own_label]
        counts = Counter(answer.text for answer in answers if answer.confidence >= MIN_DUPLICATE_CONFIDENCE)
        duplicates |= {label: own_label for label in candidates[own_label] if 2 * counts[label] > len(answers)}
    return duplicates


def _taught(model: Recognizer, lessons: Lessons, note: Note) -> Recognizer:
    """A new version of the base may read other channels, or be of another kind. It must work all the same."""
    try:
        return model.adapt(
            lessons.takes + lessons.calibration, lessons.forgotten | {*find_duplicate_signs(model, lessons)}
        )
    except InputError as error:
        note(f"the wearer's own takes are kept, but not used with this model: {error}")
        return model


def _cache(model: Recognizer, path: Path) -> None:
    with contextlib.suppress(InputError, OSError):  # on a full or read-only disk it is made each time
        for old in make_folder(path.parent).iterdir():
            old.unlink()
        save_model(model, path)
