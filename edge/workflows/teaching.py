"""Changing what a wearer's model knows: teaching, calibrating and forgetting."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import msgspec

from edge.recognizers.base import Recognizer, all_in
from edge.recognizers.signs.calibration import FEWEST_SIGNS
from edge.recognizers.signs.model import SignRecognizer
from edge.recordings.takes import REST, Note, Take, clean_name, ignore_note, is_silent
from edge.store.profile import ActionName, Change, Choices, Profile
from edge.workflows.assignments import assign, resolve_assignments
from edge.workflows.exchange import Remarks
from edge.workflows.own_models import (
    MIN_DUPLICATE_CONFIDENCE,
    Untaught,
    find_relabeler,
    from_nothing,
    is_own,
    open_relabeler,
    shelf_of,
    wearers_model,
)
from edge.workflows.prompter import Prompter
from edge.workflows.relabeling import Relabeler
from edge.workflows.training import usable_takes
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, listed

TAKES, POSTURES = 3, 6

Meaning = tuple[str, ActionName | None]
"""What a sign says, or else does."""


@dataclass(frozen=True)
class Teacher:
    """For one wearer and one model. Every change is stored before the method returns."""

    profile: Profile
    name: str
    note: Note

    def model(self) -> Recognizer | None:
        """As it is now. None for an own model with no signs."""
        try:
            return wearers_model(self.profile, self.name, self.note)
        except Untaught:
            return None

    def own_takes(self) -> list[Take]:
        return self._open_relabeler().lessons.takes

    def teach(
        self,
        signs: Sequence[str],
        prompter: Prompter,
        more: bool = False,
        others: Sequence[Recognizer] = (),
        learned: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Unless they are `more`, a sign's takes replace what was known of it. `others` run beside this model."""
        model = self.model()
        for number, sign in enumerate(signs):
            found = prompter.takes(sign, TAKES)
            takes = [self._take(each.sign, sign) for each in found]
            rests = [self._take(each.rest, REST) for each in found if is_own(self.name) and not each.rest.blank]
            replaced = (sign,) if model and sign in model.labels and not more else ()
            self._open_relabeler().add_change(Change(shelf_of(self.name), replaced), takes + rests)
            learned(sign)
            if other := _taken_for([*filter(None, [model]), *others], takes, signs[number + 1 :]):
                self.note(f"{sign} is hard to tell from {other}; make one of them differently, or forget it")
            if number + 1 < len(signs):
                model = model.adapt(takes, replaced) if model else self.model()
                prompter.start_afresh()

    def teach_from(self, takes: Sequence[Take], remarks: Remarks) -> int:
        """Takes of known signs calibrate the model, and the others add signs. Returns how many were not stored already.

        An old export neither doubles the wearer's takes, nor forgets a sign that they have taught since.
        """
        model, relabeler = self.model(), self._open_relabeler()
        lessons = relabeler.lessons
        digest = self.profile.save_vocabulary(remarks.vocabulary) if remarks.vocabulary and relabeler.vocabulary else ""

        def translate(label: str) -> str:
            """An export has the labels of the version that it was made with."""
            return relabeler.identify_sign(label, digest, label in remarks.own_signs).label

        stored = {(take.label, take.frames.values.tobytes()) for take in lessons.takes + lessons.calibration}
        takes = [take for take in takes if (translate(take.label), take.frames.values.tobytes()) not in stored]
        taught_labels = {take.label for take in lessons.takes}
        forgets = tuple(sorted(label for label in {*remarks.forgets} if translate(label) not in taught_labels))
        if model:
            model.adapt(takes, forgets)  # what it can't learn from is not stored
        else:
            from_nothing(takes, self.note)
        if takes or {*map(translate, forgets)} - lessons.forgotten:
            change = Change(shelf_of(self.name), forgets, vocabulary=digest, own_signs=remarks.own_signs)
            (self.profile.add if digest else relabeler.add_change)(change, takes)
        for sign in sorted({*remarks.says, *remarks.does}, key=lambda sign: translate(sign) == sign):
            assign(self.profile, translate(sign), clean_name(remarks.says.get(sign, "")), remarks.does.get(sign))
        return len(takes)

    def postures(self, chosen: Sequence[str] = ()) -> list[str]:
        """The signs to calibrate with: those chosen, or the most telling, held shapes if there are enough."""
        if is_own(self.name):
            raise InputError(f"{self.name} was made from your own takes; to refresh a sign, teach it with --more")
        if not isinstance(model := self.model(), SignRecognizer) or not model.postures or model.view:
            raise InputError(f"only a glove's model of signs is calibrated, and {self.name} is none; teach it instead")
        replaced = self._open_relabeler().lessons.forgotten
        usable = [sign for sign in model.postures.labels if sign in {*model.labels} - replaced and not is_silent(sign)]
        if chosen and ({*chosen} - {*usable} or len({*chosen}) < min(FEWEST_SIGNS, len(usable))):
            raise InputError(f"calibrate with {FEWEST_SIGNS} or more of these signs: {listed(usable, 100)}")
        held = [sign for sign in usable if model.gate.tempo.held[model.labels.index(sign)]]
        return list(chosen) or model.postures.most_telling(held if len(held) >= POSTURES else usable, POSTURES)

    def calibrate(self, signs: Sequence[str], prompter: Prompter) -> None:
        takes = [self._take(prompter.take(sign, n, len(signs)).sign, sign) for n, sign in enumerate(signs, 1)]
        model = self.model()
        assert model
        fitted = model.adapt(takes)
        if 2 * len(wrong := [take.label for take in takes if fitted.recognize(take.frames).best != take.label]) >= len(
            takes
        ):
            raise InputError(
                f"{listed(wrong)} looked like other signs, so nothing was changed; check them and try again"
            )
        self._open_relabeler().add_change(Change(shelf_of(self.name), calibrates=True), takes)

    def forget(self, sign: str) -> None:
        model = self.model()
        if not model or sign not in model.labels:
            raise InputError(f"{self.name} has no sign {sign}; handsay signs lists them")
        if not is_own(self.name):
            model.adapt([], [sign])  # it may refuse
        relabeler = self._open_relabeler()
        unshadowed = [label for label, own_label in relabeler.lessons.shadowed.items() if own_label == sign]
        relabeler.add_change(Change(shelf_of(self.name), (sign,)))
        if unshadowed:
            self.note(
                f"{shelf_of(self.name)} has its own {unshadowed[0]}, which is in use now; forget it to remove it."
            )

    def is_own_sign(self, sign: str) -> bool:
        """Whether all that is known of it comes from the wearer's takes."""
        lessons = (relabeler := self._open_relabeler()).lessons
        is_trained = sign in relabeler.labels and sign not in lessons.forgotten
        return not is_trained and any(take.label == sign for take in lessons.takes)

    def rename(self, sign: str, name: str) -> None:
        """One of the wearer's own. The rests that follow its takes go with it."""
        moved, owner = [], ""
        for take in self.own_takes():
            if (owner := owner if take.label == REST else take.label) == sign:
                moved.append(take if take.label == REST else replace(take, label=name))
        choices = resolve_assignments(self.profile, [self.name], self.note)
        assign(self.profile, name, choices.says.get(sign, ""), choices.does.get(sign))
        self._open_relabeler().add_change(Change(shelf_of(self.name), (sign,)), usable_takes(moved, self.note))

    def _open_relabeler(self) -> Relabeler:
        return open_relabeler(self.profile, self.name, self.note)

    def _take(self, frames: Frames, label: str) -> Take:
        return Take(frames.from_zero(), label, self.profile.name, str(date.today()))


def bring_back(profile: Profile, sign: str = "") -> Change:
    """Undo the last forgetting or replacing, of this sign or of any. A sign has its present label or its stored one."""
    undone = []

    def is_forgotten_by(change: Change) -> bool:
        if not sign or sign in change.forgets:
            return True
        relabeler = find_relabeler(profile, change.model, ignore_note)
        return sign in map(relabeler.get_mapping(change.vocabulary).get, change.forgets)

    def edit(choices: Choices) -> Choices:
        changes = list(choices.changes)
        for number, change in reversed(list(enumerate(changes))):
            if change.forgets and not change.undone and is_forgotten_by(change):
                undone.append(change)
                changes[number] = msgspec.structs.replace(change, undone=True)
                return msgspec.structs.replace(choices, changes=tuple(changes))
        raise InputError(
            f"{profile.name} has not forgotten or replaced {sign or 'any sign'}, so there is no undoing it"
        )

    profile.update(edit)
    return undone[0]


def _taken_for(models: Sequence[Recognizer], takes: Sequence[Take], to_come: Sequence[str]) -> str:
    """The other sign, if any, that most of these takes were recognized as before they were taught."""
    for model in models:
        answers = [all_in(model.stream(), take.frames) for take in takes]
        sure = Counter(each.text for each in answers if each.confidence >= MIN_DUPLICATE_CONFIDENCE)
        for name, count in sure.items():
            if 2 * count > len(takes) and name not in ("", takes[0].label, *to_come):
                return name
    return ""
