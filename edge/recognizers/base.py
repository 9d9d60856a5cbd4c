"""The interface that every recognizer has."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

import numpy as np

from edge.features.baseline_migration import add_estimated_baseline
from edge.features.channels import Channel
from edge.features.descriptor import Descriptor
from edge.features.health import SensorHealth
from edge.features.mirror import Across
from edge.features.stored import Arrays, Stored, put_together, require, take_apart
from edge.recordings.takes import Take, clean_name
from edge.vision.view import View
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames


@dataclass(frozen=True)
class Recognition:
    """`text` is what would be said, and empty when unsure. `best` is the top guess regardless.

    `fault` names the sensors that were stuck, missing or in an unknown unit, if any were.
    """

    text: str
    best: str
    confidence: float
    fault: str = ""


NOTHING = Recognition("", "", 0.0)
RUNNERS_UP = 3


@dataclass(frozen=True)
class Spotted:
    """A sign in a stream. It lasted from `start` to `end`, and was settled at `t`, all in the frames' seconds.

    `others` are the runners-up, the likeliest first, where the recognizer has any.
    """

    recognition: Recognition
    start: float
    end: float
    t: float
    others: tuple[str, ...] = ()


def joined(spotted: Sequence[Spotted]) -> Recognition:
    """All that was found in one recording. The confidence is the least among what is said."""
    every = [sign.recognition for sign in spotted]
    said = [recognition for recognition in every if recognition.text]
    if not every:
        return NOTHING
    text, best = " ".join(each.text for each in said), " ".join(each.best for each in every)
    return Recognition(text, best, min(each.confidence for each in said or every))


class Stream(Protocol):
    """Recognition of endless frames, in bounded memory. The result doesn't depend on how they are batched."""

    @property
    def guess(self) -> str:
        """The sign that seems to be under way, or nothing."""

    @property
    def under_way(self) -> Spotted | None:
        """What would be settled if the frames ended now."""

    @property
    def health(self) -> SensorHealth:
        """The state of the sensors that the model reads."""

    def push(self, frames: Frames) -> list[Spotted]:
        """The signs that these frames settle."""

    def flush(self) -> list[Spotted]:
        """The frames are over: settle what is left, and start afresh."""

    def reset(self) -> list[Spotted]:
        """The frames broke off: settle what is known to be whole, drop what is half made, and start afresh."""


def all_in(stream: Stream, recording: Frames) -> Recognition:
    return joined(stream.push(recording) + stream.flush())


class Recognizer(Protocol):
    """An immutable model. Each kind also has a `fit` class method, which takes takes and its own kind of recipe."""

    task: ClassVar[str]

    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def channels(self) -> tuple[Channel, ...]: ...

    @property
    def rate_hz(self) -> float: ...

    @property
    def view(self) -> View | None:
        """What it needs made of a picture. None if it reads something other than a camera."""

    @property
    def provenance(self) -> dict[str, Any]:
        """The recipe and a summary of the training, for people to read. Recognition never depends on it."""

    def recognize(self, take: Frames) -> Recognition:
        """The one sign in a recording."""

    def stream(self) -> Stream: ...

    def warm_up(self) -> None:
        """Load or compile every kernel that recognition uses, so that no frame waits for one."""

    def adapt(self, takes: Sequence[Take], without: Collection[str] = ()) -> Recognizer:
        """A new model that has forgotten some signs, and then learned from these takes, without retraining."""

    def mirrored(self) -> Recognizer:
        """The same for a signer of the other hand."""

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        """The whole model as JSON and arrays."""

    @classmethod
    def from_parts(cls, description: dict[str, Any], arrays: Arrays) -> Recognizer: ...


Kind = TypeVar("Kind", bound="Model")
Described = TypeVar("Described", bound="DescribedModel")


class Model(Stored):
    """What the recognizers share."""

    if TYPE_CHECKING:

        @property
        def labels(self) -> tuple[str, ...]: ...

    def check(self) -> None:
        clean = all(label and label == clean_name(label) for label in self.labels)
        require(clean and len(set(self.labels)) == len(self.labels), "the labels")

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        return take_apart(self)

    @classmethod
    def from_parts(cls: type[Kind], description: dict[str, Any], arrays: Arrays) -> Kind:
        return put_together(cls, description, arrays)


class DescribedModel(Model):
    """One that reads any channels, through a descriptor."""

    @property
    def descriptor(self) -> Descriptor:
        raise NotImplementedError

    def with_descriptor(self: Described, descriptor: Descriptor) -> Described:
        raise NotImplementedError

    @classmethod
    def from_parts(cls: type[Described], description: dict[str, Any], arrays: Arrays) -> Described:
        model = put_together(cls, description, arrays)
        descriptor = add_estimated_baseline(model.descriptor)
        return model if descriptor is model.descriptor else model.with_descriptor(descriptor)

    def fit_baseline(self: Described, takes: Sequence[Take]) -> Described:
        """Return this model with the sensors' normal behaviour measured from `takes`."""
        return self.with_descriptor(self.descriptor.fit_baseline([take.frames for take in takes]))

    @property
    def channels(self) -> tuple[Channel, ...]:
        return self.descriptor.channels

    @property
    def rate_hz(self) -> float:
        return self.descriptor.rate_hz

    @property
    def view(self) -> View | None:
        return View.giving([channel.name for channel in self.channels if channel.kind != "ignored"])

    def mirrored(self: Described, across: Across = "y") -> Described:
        return self.with_descriptor(self.descriptor.remapped(self.descriptor.mirror(across)))


def check_lesson(takes: Sequence[Take]) -> None:
    if unfit := [take.name for take in takes if not take.label or take.frames.blank]:
        raise InputError(f"{unfit[0]} has no label or no measurements, so nothing can be learned from it")


def check_channels(model: Recognizer, channels: tuple[str, ...]) -> None:
    """Raise ChannelError unless a source of these channels would do for it."""
    model.stream().push(Frames.at_rate(np.empty((0, len(channels))), None, channels))
