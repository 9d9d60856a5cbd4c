"""Changing a wearer's profile, for the commands and the page alike. It works with or without a running `run`."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import replace

from edge.recognizers.base import Recognizer, check_channels
from edge.recordings.takes import Note, ReadOptions, warn
from edge.runtime.config import read_config
from edge.runtime.messages import Prompt, Reload, State
from edge.runtime.remote import Remote, ask
from edge.runtime.setup import completed, models_in_use, remember_hookup, source_names, source_options
from edge.runtime.sources import open_sources
from edge.store.catalog import named_models, within_reach
from edge.store.model_file import load_model
from edge.store.profile import Hand, Sense
from edge.store.wearers import Hookup, open_profile, remember
from edge.vision.view import View
from edge.workflows import teaching
from edge.workflows.assignments import assign
from edge.workflows.exchange import read_lesson, remarks_in
from edge.workflows.own_models import OWN_MODELS, full_name, is_own, shelf_of
from edge.workflows.prompter import Onlooker, Prompter
from edge.workflows.repertoire import Repertoire
from edge.workflows.teaching import Meaning, Teacher
from firmware_bridge.errors import HandsayError, InputError
from firmware_bridge.intake import Intake

HOLD = "Hold a still shape for a second"


class Studio:
    """The source is the one stated, or else the running recognizer's, or else the last that was taught with."""

    def __init__(
        self,
        stated: Hookup | None = None,
        wearer: str = "",
        models: Sequence[str] = (),
        config_file: Path | None = None,
        note: Note = warn,
        onlooker: Onlooker | None = None,
    ) -> None:
        self.note, self._onlooker = note, onlooker
        stated, config = stated or Hookup(), read_config(config_file)
        self._remote = Remote.serving(stated)
        state = self._remote.state if self._remote else None
        self.hookup = state.hookup if state else completed(stated, config)
        self.profile = open_profile(wearer or (state.wearer if state else ""))
        self._models = models or (state.models if state else config.model)

    @cached_property
    def repertoire(self) -> Repertoire:
        """What is in use."""
        return models_in_use(self.hookup, self.profile, self._models, self.note)

    def teacher(self, model: str = "", signs: Sequence[str] = ()) -> Teacher:
        """For the model named; or else the one in use that has most of these signs, any of signs, or the own one."""
        if not model:
            teachable = {name: each for name, each in self.repertoire.models.items() if each.task != "sentences"}
            having = [name for name, each in teachable.items() if 2 * len({*signs} & {*each.labels}) > len(signs)]
            of_signs = [name for name, each in teachable.items() if each.task == "signs"]
            model = [*having, *of_signs, OWN_MODELS[self.hookup.sense]][0]
        return Teacher(self.profile, full_name(model), self.note)

    def teach(
        self,
        signs: Sequence[str],
        learned: Note,
        model: str = "",
        more: bool = False,
        meaning: Meaning = ("", None),
        resume: bool = False,
    ) -> None:
        """`learned` is told of each sign as it is stored. To `resume` is to skip those that were taught already."""
        signs = list(map(self.repertoire.known_as, signs))
        teacher = self.teacher(model, signs)
        if resume and (done := {take.label for take in teacher.own_takes()} & {*signs}):
            self.note(f"Skipping the {len(done)} that {self.profile.name} has taught; name one to teach it again.")
            signs = [sign for sign in signs if sign not in done]

        def stored(sign: str) -> None:
            if any(meaning):
                assign(self.profile, sign, *meaning)
            self._remember(teacher)
            learned(f"Learned {sign}, for {self.profile.name} in {teacher.name}.")

        if signs:
            with self._changing(teacher), self.prompter(teacher) as prompter:
                self.note(f"Teaching {teacher.name}. {HOLD}, and come back to the same rest each time.")
                teacher.teach(signs, prompter, more, self._beside(teacher), stored)

    def teach_from(self, data: Sequence[Path], model: str = "", reading: ReadOptions = ReadOptions()) -> str:
        """An export goes back to the model that it came from, if that is here."""
        known = {name: name for name in (*named_models(), *OWN_MODELS.values())}
        known |= {shelf_of(name): name for name in self.repertoire.models}
        remarks = remarks_in(data)
        teacher = self.teacher(model or known.get(remarks.model, ""))
        takes = read_lesson(data, teacher.model(), reading, self.note)
        if is_own(teacher.name):  # recordings tell for themselves whether they are of a camera
            teacher = self.teacher(OWN_MODELS["camera" if View.giving(takes[0].frames.channels) else "glove"])
        with self._changing(teacher):
            count = teacher.teach_from(takes, remarks)
            self._remember(teacher, live=False)
        others = f" The other {len(takes) - count} were there already." * (count < len(takes))
        return f"Learned from {count} takes, for {self.profile.name} in {teacher.name}.{others}"

    def calibrate(self, signs: Sequence[str] = (), model: str = "") -> str:
        postures = (teacher := self.teacher(model)).postures(signs)
        with self._changing(teacher), self.prompter(teacher) as prompter:
            self.note(f"Calibrating with {', '.join(postures)}. {HOLD}.")
            teacher.calibrate(postures, prompter)
            self._remember(teacher)
        return f"Calibrated {teacher.name} for {self.profile.name}."

    def forget(self, sign: str, model: str = "") -> str:
        sign = self.repertoire.known_as(sign)
        with self._changing(teacher := self.teacher(model, [sign])):
            teacher.forget(sign)
        return f"Forgot {sign}."

    def bring_back(self, sign: str = "") -> str:
        with self._changing():
            return (
                f"Brought back {', '.join(teaching.bring_back(self.profile, self.repertoire.known_as(sign)).forgets)}."
            )

    def assign(self, sign: str, meaning: Meaning) -> str:
        sign = self.repertoire.known_as(sign)
        if not self._is_in_use(sign):
            raise InputError(
                f"there is no sign {sign} in use; handsay signs lists them, and --model names another model"
            )
        with self._changing():
            assign(self.profile, sign, *meaning)
        return f"{sign} {f'does {meaning[1]}' if meaning[1] else f'says {meaning[0] or sign}'}."

    def rename(self, sign: str, name: str, model: str = "") -> str:
        """A trained sign has no takes to give another name, so it is made to say that name."""
        sign = self.repertoire.known_as(sign)
        if name == sign:
            return f"{sign} keeps its name."
        if self._is_in_use(name):
            raise InputError(f"there is a sign {name} already; forget it first, or choose another name")
        if not (teacher := self.teacher(model, [sign])).is_own_sign(sign):
            return f"A trained sign keeps its name, but now {self.assign(sign, (name, None))}"
        with self._changing(teacher):
            teacher.rename(sign, name)
        return f"Renamed {sign} to {name}."

    def switch_wearer(self, name: str, hand: Hand | None = None) -> str:
        """A new wearer has the same glove, and so the same models."""
        models, self.profile = open_profile().choices().models, open_profile(name, may_be_new=True)
        self.profile.update(lambda old: replace(old, hand=hand or old.hand, models=old.models or models))
        remember(wearer=self.profile.name)
        if (state := self._tell_running()) and state.wearer != self.profile.name:
            self.note(f"The running recognizer was started for {state.wearer}, and keeps to them.")
        return f"{self.profile.name} is the wearer now."

    def _is_in_use(self, sign: str) -> bool:
        return any(sign in known for known in self.repertoire.signs.values())

    def _beside(self, teacher: Teacher) -> list[Recognizer]:
        """The other models that run with this one."""
        models = {shelf_of(name): model for name, model in self.repertoire.models.items()}
        is_in_use = models.pop(shelf_of(teacher.name), None) or is_own(teacher.name)
        return list(models.values()) if is_in_use else []

    @contextmanager
    def prompter(self, teacher: Teacher | None = None) -> Iterator[Prompter]:
        model = teacher.model() if teacher else None
        if model and model.task == "sentences":
            raise InputError(
                "a model of sentences learns only by training; without --model, teach signs to run beside it"
            )
        needs = Repertoire({"": model} if model else {})
        source = self._remote or open_sources(source_names(self.hookup), needs, source_options(self.hookup), self.note)

        @cache
        def check(channels: tuple[str, ...]) -> None:
            if model:
                check_channels(model, channels)

        def show(prompt: str) -> None:
            if prompt:
                (self._onlooker.prompt if self._onlooker else self.note)(prompt)
            if self._remote:
                with suppress(HandsayError, OSError):  # if it has gone, the frames will say so
                    ask(Prompt(prompt))

        with closing(Intake(source)) as intake:
            try:
                yield Prompter(intake, show, check, onlooker=self._onlooker)
            finally:
                show("")

    def _remember(self, teacher: Teacher, live: bool = True) -> None:
        """So that a plain `run` has what was taught. Recordings don't displace models that are of another glove."""
        if live:
            remember_hookup(self.hookup)
        if is_own(teacher.name):
            return
        sense: Sense = "camera" if (model := load_model(teacher.name)).view else "glove"
        if live or sense != self.hookup.sense or self.repertoire.fits(model):
            chosen = {model.task: within_reach(teacher.name, self.note)}
            self.profile.update(
                lambda old: replace(old, models=old.models | {sense: old.models.get(sense, {}) | chosen})
            )

    @contextmanager
    def _changing(self, teacher: Teacher | None = None) -> Iterator[None]:
        """Afterwards, even if interrupted, the model is made here and a running recognizer is told to take it up."""
        before = self.profile.choices()
        try:
            yield
        finally:
            if self.profile.choices() != before:
                model, state = teacher and teacher.model(), self._tell_running()
                if teacher and model and state:
                    is_running = shelf_of(teacher.name) in map(shelf_of, state.models)
                    if not is_running or teacher.profile.name != state.wearer:
                        running = f"{', '.join(state.models)} for {state.wearer}"
                        self.note(f"The running recognizer has {running}, so it won't show this.")

    def _tell_running(self) -> State | None:
        try:
            return ask(Reload()) if Remote.find() else None
        except HandsayError as error:
            self.note(f"The change is stored, but the running recognizer didn't take it up: {error}")
            return None
