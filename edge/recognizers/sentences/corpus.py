"""Takes and their transcripts, made ready to learn from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from edge.features.descriptor import Descriptor
from edge.recognizers.sentences.recipe import SentenceRecipe
from edge.recognizers.sentences.rests import brief_rests, find_rests
from edge.recognizers.sentences.steps import Stepper, in_context
from edge.recordings.lists import words_of
from edge.recordings.takes import Note, Take
from firmware_bridge.arrays import Flags, Floats
from firmware_bridge.errors import InputError
from firmware_bridge.frames import listed

STEPS_PER_SIGN, LONGEST_STEP_S = 16, 0.1
FEWEST_STEPS_PER_SIGN = 2.5

Marked = tuple[Take, Floats, Flags]
"""A take, its conformed values, and which of them are rest."""


@dataclass(frozen=True, eq=False)
class Sentence:
    """`wearing` is a signer and a session. `resting` marks the steps that are surely rest."""

    transcript: tuple[int, ...]
    wearing: tuple[str, str]
    values: Floats
    contexts: Floats
    resting: Flags


@dataclass(frozen=True, eq=False)
class Corpus:
    labels: tuple[str, ...]
    stepper: Stepper
    sentences: list[Sentence]

    @classmethod
    def prepare(cls, takes: Sequence[Take], recipe: SentenceRecipe, note: Note) -> Corpus:
        frames, ours = [take.frames for take in takes], recipe.discriminative
        descriptor = Descriptor.fit(frames, recipe.meanings, "limbs" if ours else "key", False, ours, each_frame=True)
        values = list(map(descriptor.conform, frames))
        rests = find_rests(descriptor, values, [(take.signer, take.session) for take in takes])
        usual = np.median([(~rest).sum() / len(take.label.split()) for rest, take in zip(rests, takes, strict=True)])
        hop = int(np.clip(round(usual / STEPS_PER_SIGN), 1, descriptor.frames_in(LONGEST_STEP_S)))
        kept = list(_fitting(zip(takes, values, rests, strict=True), descriptor, hop, note))
        labels = sorted({sign for take, _, _ in kept for sign in take.label.split()})
        if lost := sorted({sign for take in takes for sign in take.label.split()} - {*labels}):
            note(f"skipped the signs {listed(lost)}: no take of them is left")
        if len(labels) < 2:
            raise InputError("training needs two signs or more, in takes long enough for them; check the labels")
        stepper = Stepper.fit(descriptor, hop, [own for _, own, _ in kept], compact=ours)
        numbers, sentences = {label: number for number, label in enumerate(labels)}, []
        for take, own, rest in kept:
            transcript, contexts = tuple(numbers[sign] for sign in take.label.split()), in_context(stepper.steps(own))
            resting = np.asarray(rest[: hop * len(contexts)].reshape(-1, hop).all(axis=1))
            sentences.append(Sentence(transcript, (take.signer, take.session), own, contexts, resting))
        return cls(tuple(labels), stepper, sentences)

    def phrases(self, lines: Sequence[str], note: Note) -> list[list[int]]:
        """The user's phrases as transcripts, in any letter case. A sign with no examples parts its phrase in two."""
        numbers = {spelled: n for spell in (_bare, str) for n, spelled in enumerate(map(spell, self.labels))}
        signs = [sign for line in lines for sign in (*words_of(line), "")]
        found = [numbers.get(sign, numbers.get(_bare(sign), -1)) if sign else -1 for sign in signs]
        if unknown := sorted({sign for sign, number in zip(signs, found, strict=True) if sign and number < 0}):
            note(f"skipped {listed(unknown)} in the phrases: no take has {'them' if len(unknown) > 1 else 'it'}")
        return [list(run) for known, run in groupby(found, lambda number: number >= 0) if known]


def _fitting(takes: Iterable[Marked], descriptor: Descriptor, hop: int, note: Note) -> Iterator[Marked]:
    """Those that have room for their transcripts, with long rests cut short."""
    for take, values, rest in takes:
        needed = FEWEST_STEPS_PER_SIGN * len(take.label.split())
        if len(values) // hop < needed:
            note(f"skipped {take.name}: its transcript, {take.label}, is too long for {len(take.frames)} frames")
        elif (~rest).sum() < (needed + 1) * hop:  # so not all of that can be rest
            yield take, values, np.zeros_like(rest)
        else:
            brief = brief_rests(descriptor, rest)
            yield take, values[brief], rest[brief]


def _bare(sign: str) -> str:
    return sign.casefold().rstrip(".?!")
