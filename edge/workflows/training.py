"""Training a model on whatever takes are fit for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from edge.recognizers.base import Recognizer
from edge.recognizers.tasks import TaskRecipe, fit
from edge.recordings.takes import Note, Take, warn
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, channel_key, match_channels


def train_model(takes: Sequence[Take], recipe: TaskRecipe, note: Note = warn) -> Recognizer:
    return fit(usable_takes(takes, note), recipe, note)


def usable_takes(takes: Sequence[Take], note: Note = warn, misses: bool = False) -> list[Take]:
    """The takes with a label, measurements and the channels that most takes have, in one channel order.

    With `misses`, pictures in which no hand was found stay too: in a test they are errors of ours.
    """
    if not any(take.label for take in takes):
        raise InputError("no take has a label; add a labels array or a label column, or use --pattern")
    layouts = Counter(take.frames.channels for take in takes if not take.frames.blank)
    if not layouts:
        raise InputError("every take is empty or shows no hand; check the recordings")
    votes: Counter[frozenset[str]] = Counter()
    for layout, count in layouts.items():
        votes[frozenset(map(channel_key, layout))] += count
    channels = max(layouts, key=lambda layout: (votes[frozenset(map(channel_key, layout))], layouts[layout]))
    usable = []
    for take in takes:
        try:
            usable.append(_in_order(take, channels, misses))
        except InputError as error:
            note(f"skipped {take.name}: {error}")
    if not usable:
        raise InputError("no take has both a label and measurements; check the recordings")
    return usable


def _in_order(take: Take, channels: tuple[str, ...], misses: bool) -> Take:
    frames = take.frames
    if frames.blank and not (take.pictured and misses):
        raise InputError("no hand was found in it" if take.pictured else "it is empty")
    if not take.label:
        raise InputError("it has no label")
    if frames.channels == channels:
        return take
    columns = match_channels(frames.channels, channels, channels)
    return replace(take, frames=Frames(frames.times, frames.values[:, columns], channels, frames.timed))
