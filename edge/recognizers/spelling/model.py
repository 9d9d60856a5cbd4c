"""The recognizer of hand shapes and spelled words."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from edge.features.channels import Channel
from edge.features.stored import require
from edge.kernels.shapes import match_ending
from edge.recognizers.base import NOTHING, Model, Recognition, all_in, check_lesson
from edge.recognizers.spelling.classifier import ShapeClassifier
from edge.recognizers.spelling.recipe import SpellingRecipe
from edge.recognizers.spelling.shapes import view_for
from edge.recognizers.spelling.speller import UNTIMED_RATE_HZ, Speller
from edge.recognizers.spelling.strokes import Stroke
from edge.recognizers.spelling.training import Examples, class_name, fit_classifier
from edge.recognizers.spelling.word import LEAST_CHANCE
from edge.recognizers.spelling.word_list import WordList
from edge.recordings.takes import Take
from edge.vision.view import View
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames

VARIATIONS_WHEN_ADAPTING = 200
"""For each label shown."""


@dataclass(frozen=True, eq=False)
class SpellingRecognizer(Model):
    task: ClassVar[str] = "spelling"

    classifier: ShapeClassifier
    strokes: tuple[Stroke, ...]
    words: tuple[str, ...]
    provenance: dict[str, Any]

    def check(self) -> None:
        super().check()
        require(not self.strokes or self.classifier.shapes.kind == "landmarks", "the strokes")

    @classmethod
    def fit(cls, takes: Sequence[Take], recipe: SpellingRecipe) -> SpellingRecognizer:
        """Learn from labelled takes that share their channels, each of one held shape."""
        classifier, accuracy = fit_classifier(takes, recipe)
        svm = classifier.svm
        training = {
            "takes": len(takes),
            "signers": len({take.signer for take in takes}),
            "held_out_accuracy": accuracy and round(accuracy, 3),
            "svm": f"{svm.kernel}, cost {svm.cost:g}, gamma {svm.gamma:g}, {svm.starts[-1]} support vectors",
        }
        return cls(classifier, recipe.strokes, (), {"recipe": msgspec.to_builtins(recipe), "training": training})

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.classifier.letters, *(stroke.label for stroke in self.strokes)]))

    @property
    def channels(self) -> tuple[Channel, ...]:
        return self.classifier.shapes.channels

    @property
    def rate_hz(self) -> float:
        return UNTIMED_RATE_HZ

    @property
    def view(self) -> View:
        return view_for(self.classifier.shapes.kind, self.classifier.shapes.segmentation)

    def with_words(self, words: Iterable[str]) -> SpellingRecognizer:
        """The same model, with a list of words that settles close calls."""
        return replace(self, words=tuple(words))

    def recognize(self, take: Frames) -> Recognition:
        """The words spelled in a video. For a photo, or a clip too short for a word, the letter that it shows."""
        if len(take) > 1 and (spelled := all_in(self.stream(), take)).text:
            return spelled
        each_frame = [
            max((self.classifier.chances(hand.measured) for hand in hands), key=np.max)
            for hands in self.classifier.shapes.hands(take)
            if hands
        ]
        if not each_frame:
            return NOTHING
        chances = np.mean(each_frame, axis=0)
        best, chance = self.labels[chances.argmax()], float(chances.max())
        was_refused = take.timed and take.times[-1] - take.times[0] > 1
        return Recognition(best if chance >= LEAST_CHANCE and not was_refused else "", best, chance)

    def stream(self) -> Speller:
        return Speller(self.classifier, self.strokes, self.labels, self._word_list)

    def warm_up(self) -> None:
        names = [channel.name for channel in self.channels]
        self.recognize(Frames.at_rate(np.random.default_rng(0).random((1, len(names))), None, names))
        if self.strokes:
            match_ending(np.eye(3, 2), np.eye(2), 0.0, 1.0)

    def adapt(self, takes: Sequence[Take], without: Collection[str] = ()) -> SpellingRecognizer:
        """New labels become new shapes, and known ones gain these examples."""
        check_lesson(takes)
        if not (takes or without):
            return self
        shown, shapes = dict.fromkeys(class_name(take.label) for take in takes), self.classifier.shapes
        kept = [name for name in self.classifier.names if name not in without]
        names = tuple(dict.fromkeys([*kept, *shown]))
        if len(names) < 2:
            raise InputError("a model needs two shapes or more, and that would leave fewer; teach another first")
        samples = []
        if takes:
            examples = Examples.gather(shapes, takes, names)
            samples.append(examples.features(shapes, VARIATIONS_WHEN_ADAPTING * len(shown), seed=0))
        strokes = tuple(stroke for stroke in self.strokes if stroke.label not in without)
        return replace(self, classifier=self.classifier.adapted(kept, names, *samples), strokes=strokes)

    def mirrored(self) -> SpellingRecognizer:
        """It reads either hand as it is."""
        return self

    @cached_property
    def _word_list(self) -> WordList:
        return WordList(self.words)
