"""What a model must pass before it is published or installed. As a program: a Trial in, a Verdict out."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from edge.recognizers.base import Recognizer, all_in, check_channels
from edge.recordings.takes import Note, ignore_note, is_silent
from edge.store.catalog import named_models
from edge.store.model_file import read_model
from edge.store.profile import Profile
from edge.update.label_check import TakeResult, find_label_fault, score_takes
from edge.update.profile_impact import describe_losses, open_readable_profiles, prepare_profiles
from edge.update.trial import Trial, Verdict
from edge.workflows.label_matching import LabelMatch, match_labels
from edge.workflows.own_models import open_relabeler, read_base, wearers_model
from edge.workflows.prototypes import extract_vocabulary
from edge.workflows.repertoire import ModelFailure, blaming
from firmware_bridge.errors import ChannelError, InputError
from firmware_bridge.frames import Frames, are_unnamed, channel_key, listed

PROBE_FRAMES, PROBE_SCALES = 120, (0.01, 1.0, 300.0)


def exercise(model: Recognizer) -> None:
    """Run made-up frames of all sizes through every path. Raises if it fails, or answers nonsense."""
    model.warm_up()
    random, names = np.random.default_rng(0), [channel.name for channel in model.channels]
    for scale in PROBE_SCALES:
        frames = Frames.at_rate(scale * random.normal(0, 0.1, (PROBE_FRAMES, len(names))).cumsum(0), None, names)
        for answer in (model.recognize(frames), all_in(model.stream(), frames)):
            if not 0 <= answer.confidence <= 1:
                raise InputError(f"it answers with a confidence of {answer.confidence}")


def judge(trial: Trial) -> Verdict:
    present = None
    with suppress(KeyError, InputError, OSError):
        present = read_model(named_models()[trial.name])
    try:
        with blaming(trial.name):
            exercise(model := read_model(Path(trial.path)))
    except ModelFailure as failure:
        return Verdict("broken", str(failure.__cause__).replace(trial.path, "it"))
    if reason := _misfit(model, present, trial):
        return Verdict("unfit", reason)
    return _judge_for_wearers(model, present, trial)


def _judge_for_wearers(model: Recognizer, present: Recognizer | None, trial: Trial) -> Verdict:
    notes: list[str] = []
    profiles = open_readable_profiles(notes.append)
    if present:
        notes += prepare_profiles(profiles, trial.name)
        match = match_labels(extract_vocabulary(present), extract_vocabulary(model))
        results = [result for profile in profiles for result in _score_wearer(profile, trial, match)]
        if reason := find_label_fault(match, results):
            return Verdict("unfit", reason)
        notes += _describe_match(match, present)
    for profile in profiles:
        messages: list[str] = []
        unlearned_before = _find_unlearned_signs(profile, trial.name, ignore_note) if present else None
        unlearned = _find_unlearned_signs(profile, trial.path, messages.append)
        if unlearned_before is not None and len(unlearned) > len(unlearned_before):
            return Verdict(
                "unfit", f"it can't learn {profile.name}'s own signs {listed(unlearned, 6)} from their takes"
            )
        notes += [f"For {profile.name}: {message}." for message in messages]
    known_losses = describe_losses(profiles, trial.name)
    notes += [loss for loss in describe_losses(profiles, trial.path) if loss not in known_losses]
    return Verdict("sound", notes=tuple(notes))


def _misfit(model: Recognizer, present: Recognizer | None, trial: Trial) -> str:
    """Without a source to go by, or one that names its channels, only those of the present version are sure."""
    names = [channel.name for channel in model.channels]
    if trial.on_camera or (present and present.view):
        return "" if model.view else f"it reads {listed(names, 6)}, which a camera doesn't give"
    if trial.channels:
        try:
            check_channels(model, trial.channels)
        except ChannelError as error:
            return str(error).rpartition(";")[0]
    if present and (not trial.channels or are_unnamed(trial.channels)):
        known = [channel.name for channel in present.channels]
        if list(map(channel_key, known)) != list(map(channel_key, names)):
            return (
                f"it reads {listed(names, 12)}, and the present version {listed(known, 12)}; "
                "if the glove has and names these, update while handsay runs with it"
            )
    return ""


def _score_wearer(profile: Profile, trial: Trial, match: LabelMatch) -> list[TakeResult]:
    """Score both versions on the wearer's takes of trained signs."""
    lessons = open_relabeler(profile, trial.name, ignore_note).lessons
    takes = [take for take in lessons.takes + lessons.calibration if take.label not in lessons.own_labels]
    present, new = (read_base(name, profile.choices().hand) for name in (trial.name, trial.path))
    return score_takes(profile.name, takes, present, new, match)


def _find_unlearned_signs(profile: Profile, model_name: str, note: Note) -> list[str]:
    """Return the wearer's signs that this model can't learn. It leaves their model in the cache, ready for the swap."""
    labels = wearers_model(profile, model_name, note).labels
    taught = {take.label for take in open_relabeler(profile, model_name, ignore_note).lessons.takes}
    return sorted(label for label in taught if label not in labels and not is_silent(label))


def _describe_match(match: LabelMatch, present: Recognizer) -> Iterator[str]:
    if renamed := [f"{label} to {target}" for label, target in match.mapping.items() if label != target]:
        yield f"It renames {listed(renamed, 12)}."
    if dropped := [label for label in present.labels if label not in match.mapping and not is_silent(label)]:
        yield f"It drops {listed(dropped, 12)}."


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(judge(msgspec.json.decode(sys.stdin.buffer.read(), type=Trial))))
