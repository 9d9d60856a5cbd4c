"""All that a wearer can say with one source: the models, and what each sign stands for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from edge.recognizers.base import Recognizer
from edge.recognizers.ensemble import Ensemble
from edge.recognizers.spelling.model import SpellingRecognizer
from edge.recordings.takes import Note, is_silent
from edge.store.profile import ActionName, Profile
from edge.vision.view import View
from edge.workflows.assignments import resolve_assignments
from edge.workflows.own_models import Untaught, wearers_model
from firmware_bridge.errors import ChannelError, HandsayError, InputError
from firmware_bridge.frames import NOMINAL_RATE_HZ, Frames, are_unnamed, channel_key


class ModelFailure(HandsayError):
    """This model raised what no model should. That is its cause."""

    def __init__(self, model: str, cause: Exception) -> None:
        super().__init__(f"{model} failed to run ({cause!r}); train it again, or report this")
        self.model = model


@contextmanager
def blaming(model: str) -> Iterator[None]:
    """For whatever goes wrong, unless it is the device's own trouble."""
    try:
        yield
    except (OSError, MemoryError):
        raise
    except Exception as error:
        raise ModelFailure(model, error) from error


@dataclass(frozen=True)
class Repertoire:
    """`models` go by the names that they were asked for by."""

    models: Mapping[str, Recognizer]
    says: Mapping[str, str] = field(default_factory=dict)
    does: Mapping[str, ActionName] = field(default_factory=dict)
    wearer: str = ""

    @classmethod
    def of(cls, profile: Profile, names: Sequence[str], note: Note) -> Repertoire:
        """An own model that has no signs is left out."""
        models = {}
        for name in names:
            with suppress(Untaught):
                models[name] = wearers_model(profile, name, note)
        choices = resolve_assignments(profile, models, note)
        return cls(models, choices.says, choices.does, profile.name)

    def beside(self, other: Repertoire) -> Repertoire:
        return replace(self, models={**self.models, **other.models})

    def fits(self, model: Recognizer) -> bool:
        """Whether one source could serve it and all of these."""
        return all(_same_source(model, each) for each in self.models.values())

    def known_as(self, name: str) -> str:
        """The sign that is meant by a name typed in another letter case."""
        known = {sign for model in self.models.values() for sign in model.labels}
        alike = [sign for sign in known if sign.casefold() == name.casefold()]
        return alike[0] if len(alike) == 1 else name

    def with_words(self, words: Sequence[str]) -> Repertoire:
        """With a list of words for the models that spell."""
        spellers = {name: model for name, model in self.models.items() if isinstance(model, SpellingRecognizer)}
        if not spellers:
            raise InputError(f"--words is for a spelling model, and {' and '.join(self.models)} can't spell")
        return replace(
            self, models={**self.models, **{name: each.with_words(words) for name, each in spellers.items()}}
        )

    @property
    def signs(self) -> dict[str, list[str]]:
        """Each model's."""
        return {name: [each for each in model.labels if not is_silent(each)] for name, model in self.models.items()}

    @property
    def phrases(self) -> list[str]:
        """What the signs say."""
        return [text for signs in self.signs.values() for text in self.texts(signs)]

    def texts(self, signs: Sequence[str]) -> tuple[str, ...]:
        """What these say. Those that do something say nothing."""
        return tuple(self.says.get(sign, sign) for sign in signs if sign not in self.does)

    @property
    def width(self) -> int:
        """How many channels a source of bare numbers should have; 0 if there is no telling."""
        return next((len(model.channels) for model in self.models.values()), 0)

    @property
    def rate_hz(self) -> float:
        return next((model.rate_hz for model in self.models.values()), NOMINAL_RATE_HZ)

    @property
    def view(self) -> View | None:
        """One that serves every model. None if any reads something other than a camera."""
        views = [view for model in self.models.values() if (view := model.view)]
        return View.uniting(views) if len(views) == len(self.models) else None

    def stream(self) -> Ensemble:
        return Ensemble(list(self.models.values()), self.does)

    def warm_up(self) -> None:
        for name, model in self.models.items():
            with blaming(name):
                model.warm_up()

    def retry(self, frames: Sequence[Frames]) -> None:
        """Raise ModelFailure if one of the models fails on these frames by itself."""
        for name, model in self.models.items():
            with blaming(name), suppress(ChannelError):
                stream = model.stream()
                for batch in frames:
                    stream.push(batch)
                stream.flush()


def _same_source(one: Recognizer, other: Recognizer) -> bool:
    if one.view or other.view:
        return bool(one.view and other.view)
    fewer, more = sorted((tuple(channel.name for channel in each.channels) for each in (one, other)), key=len)
    if are_unnamed(fewer) or are_unnamed(more):
        return len(fewer) == len(more)
    return {*map(channel_key, fewer)} <= {*map(channel_key, more)}
