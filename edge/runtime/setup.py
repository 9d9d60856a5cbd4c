"""Which source and which models a command uses: what it is told, or else what was last taught with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import asdict, replace

from edge.recordings.lists import read_words
from edge.recordings.takes import Note, ReadOptions
from edge.runtime.config import Config, UpdateSettings, read_config
from edge.runtime.sources import SIMULATED_MODEL, SourceOptions, open_sources
from edge.store.catalog import find_model
from edge.store.installed import Version, installed
from edge.store.places import SERVICE_HOME, home
from edge.store.profile import Profile
from edge.store.wearers import Hookup, habits, open_profile, remember
from edge.vision.view import Mounting
from edge.workflows.own_models import OWN_MODELS, full_name, is_own
from edge.workflows.repertoire import Repertoire
from firmware_bridge.errors import InputError
from firmware_bridge.serial_source import DEFAULT_BAUD
from firmware_bridge.source import Source

UNATTENDED_SOURCE = "serial:auto"


@dataclass(frozen=True)
class Plan:
    """All that a session is made from."""

    repertoire: Repertoire
    settings: Config
    hookup: Hookup = field(default_factory=Hookup)
    versions: tuple[Version, ...] = ()

    @property
    def wiring(self) -> object:
        """What can't change within a session."""
        needs = self.repertoire.view if self.hookup.sense == "camera" else bool(self.repertoire.models)
        return replace(self.settings, model=(), words="", update=UpdateSettings()), self.hookup, needs

    def open_source(self, note: Note) -> Source:
        options = source_options(self.hookup, most_hands=1 if self.settings.one_hand else 2)
        return open_sources(source_names(self.hookup), self.repertoire, options, note)


@dataclass(frozen=True)
class Wishes:
    """What `run` was told. Each of the `options` that is set outranks the configuration's key of that name."""

    stated: Hookup
    config: Path | None
    wearer: str
    options: Mapping[str, object]

    def plan(self, note: Note, patient: bool) -> Plan:
        """If `patient`, a missing model or source is something to wait for."""
        settings = replace(read_config(self.config), **{key: value for key, value in self.options.items() if value})
        hookup = completed(self.stated, settings)
        if patient and not hookup.sources:
            hookup = replace(hookup, sources=(UNATTENDED_SOURCE,))
        named = [name for name in settings.model if not patient or is_own(name) or _exists(name, note)]
        repertoire = models_in_use(hookup, open_profile(self.wearer), named, note)
        if settings.words and repertoire.models:
            repertoire = repertoire.with_words(read_words(Path(settings.words)))
        versions = tuple(version for name, version in installed().current.items() if name in repertoire.models)
        return Plan(repertoire, settings, hookup, versions)


def completed(stated: Hookup, config: Config) -> Hookup:
    """What is stated outranks the configuration, and that what is remembered. A glove's options are no camera's."""
    configured = config.hookup
    if stated.sources and configured.sources and stated.sense != configured.sense:
        configured = Hookup(chips=configured.chips)
    told = _over(stated, configured)
    return _over(told, next((each for each in habits().hookups if told.sources in (None, each.sources)), told))


def remember_hookup(hookup: Hookup) -> None:
    """But not a recording for the service, which would play it at every boot."""
    if hookup.sources and not (home() == SERVICE_HOME and hookup.sources[0].lower().startswith("replay:")):
        remember(hookups=(hookup, *(each for each in habits().hookups if each.sense != hookup.sense)))


def source_names(hookup: Hookup) -> tuple[str, ...]:
    if not hookup.sources:
        raise InputError("say where the signs come from, as in --source serial:auto or --source camera")
    return hookup.sources


def source_options(hookup: Hookup, most_hands: int = 2) -> SourceOptions:
    reading = ReadOptions(hookup.columns or (), rate_hz=hookup.rate)
    mounting = Mounting(hookup.rotate or 0, bool(hookup.mirrored))
    return SourceOptions(reading, hookup.baud or DEFAULT_BAUD, mounting, hookup.chips or (), most_hands)


def models_in_use(hookup: Hookup, profile: Profile, named: Sequence[str], note: Note) -> Repertoire:
    """Those named, or else the usual ones; and the wearer's own signs, if they are of the same channels."""
    sense = hookup.sense
    if not named and "+".join(hookup.sources or ()).lower() == "sim":
        named = [SIMULATED_MODEL]
    elif not named:
        usual = ({"spelling": "asl-alphabet"} if sense == "camera" else {}) | profile.choices().models.get(sense, {})
        named = [name for name in usual.values() if _exists(name, note)]
    repertoire = Repertoire.of(profile, list(map(full_name, named)), note)
    own = Repertoire.of(profile, [OWN_MODELS[sense]], note) if OWN_MODELS[sense] not in named else None
    return repertoire.beside(own) if own and all(map(repertoire.fits, own.models.values())) else repertoire


def _over(upper: Hookup, lower: Hookup) -> Hookup:
    return replace(lower, **{name: value for name, value in asdict(upper).items() if value is not None})


def _exists(model: str, note: Note) -> bool:
    try:
        return bool(find_model(model))
    except InputError:
        note(f"{model} is gone, or has not come yet. Any takes are kept, and will apply to a model of that file name.")
        return False
