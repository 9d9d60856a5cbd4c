"""The recognizer of isolated signs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, get_args

import msgspec
import numpy as np

from edge.features.descriptor import Descriptor
from edge.features.health import HEALTHY, assess_take
from edge.features.mirror import Across
from edge.features.stored import require
from edge.recognizers.base import NOTHING, DescribedModel, Recognition, check_lesson
from edge.recognizers.signs.calibration import FEWEST_SIGNERS, FEWEST_SIGNS, Postures
from edge.recognizers.signs.classifier import Classifier, Match
from edge.recognizers.signs.confidence import Confidence
from edge.recognizers.signs.gate import Gate
from edge.recognizers.signs.gate_training import fit_gate
from edge.recognizers.signs.irdml import Metric
from edge.recognizers.signs.recipe import Recipe
from edge.recognizers.signs.spotter import Spotter
from edge.recognizers.signs.training import Lesson, Trial
from edge.recordings.takes import Take, is_silent
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames

TAUGHT_THRESHOLD = 0.7
"""The most that is asked of a taught sign. The threshold was found for signs that the metric was made for."""
MIRROR_GAIN = 0.8
"""Takes are read in a mirror if that brings them to within this share of their distance from their signs."""


@dataclass(frozen=True, eq=False)
class SignRecognizer(DescribedModel):
    """Calibration pays only if training was calibrated too, and then a wearer without it fares worse. So a second
    classifier and its confidence wait in `once_calibrated`, and take the place of the first.
    """

    task: ClassVar[str] = "signs"

    labels: tuple[str, ...]
    classifier: Classifier
    confidence: Confidence
    gate: Gate
    provenance: dict[str, Any]
    postures: Postures | None = None
    once_calibrated: tuple[Classifier, Confidence] | None = None
    taught: tuple[str, ...] = ()

    def check(self) -> None:
        super().check()
        for classifier in (self.classifier, *(self.once_calibrated or ())[:1]):
            require(len(self.labels) == len(classifier.metric.references) == len(self.gate.tempo.lengths), "the labels")
            require(self.gate.probe.shape[1] == classifier.extractor.width, "the gate")
        require(not self.postures or self.postures.reads_within(len(self.channels)), "the postures")

    @classmethod
    def fit(cls, takes: Sequence[Take], recipe: Recipe) -> SignRecognizer:
        """Learn from labelled takes that share their channels.

        A trial without some signers settles how long to learn, how sure to be and what a whole sign looks like.
        Then the classifier is learned again from everyone.
        """
        lesson = Lesson.prepare(takes, recipe)
        trial = Trial.run(lesson)
        descriptor, signers = lesson.extractor.descriptor, [take.signer for take in takes]
        training = {
            "rate": f"{descriptor.rate_hz:g} Hz" if descriptor.timed else "unknown, so frames are taken one for one",
            "takes": len(takes),
            "signers": len(set(signers)),
            "sessions": len({(take.signer, take.session) for take in takes}),
            "held_out_takes": int(lesson.held_out.sum()),
            "held_out_accuracy": trial.accuracy and round(trial.accuracy, 3),
            "irdml_stage": trial.stage,
        }
        provenance = {"recipe": msgspec.to_builtins(recipe), "training": training}
        classifier, gate, second = lesson.learn(trial.stage), fit_gate(lesson, trial), None
        postures = Postures.fit(descriptor.channels, lesson.labels, lesson.values, lesson.signs)
        if postures and recipe.calibrate and len(set(signers)) >= FEWEST_SIGNERS:
            lesson = lesson.calibrated(postures, signers)
            again = Trial.run(lesson)
            second = lesson.learn(again.stage), again.confidence
        model = cls(lesson.labels, classifier, trial.confidence, gate, provenance, postures, second)
        return model.fit_baseline(takes)

    @property
    def descriptor(self) -> Descriptor:
        return self.classifier.extractor.descriptor

    @property
    def metric(self) -> Metric:
        """L, the references and their L·r table."""
        return self.classifier.metric

    def recognize(self, take: Frames) -> Recognition:
        if take.blank:
            return NOTHING
        values, diagnosis = self.descriptor.conform_and_diagnose(take)
        health = assess_take(self.descriptor, diagnosis).with_missing_channel(self.descriptor.lost(values))
        recognition = self._judge(self.classifier.classify(values, health.excluded_column))
        if not health.is_usable:
            return Recognition("", recognition.best, 0.0, health.fault_message)
        return recognition if health is HEALTHY else replace(recognition, fault=health.fault_message)

    def stream(self) -> Spotter:
        return Spotter(self.classifier, self.gate, self.labels, self._judge)

    def warm_up(self) -> None:
        still = Frames.at_rate(np.zeros((self.gate.tempo.windows[-1], len(self.channels))), None)
        self.recognize(still)
        self.stream().push(still)

    def with_descriptor(self, descriptor: Descriptor) -> SignRecognizer:
        return replace(self, classifier=self.classifier.reading(descriptor))

    def adapt(self, takes: Sequence[Take], without: Collection[str] = ()) -> SignRecognizer:
        """Takes of three known signs or more calibrate it. Then each new sign gets the mean of its takes as its
        reference, and each known sign's reference moves towards its takes.
        """
        check_lesson(takes)
        kept = [label for label in self.labels if label not in without]
        known = [take for take in takes if take.label in kept and not is_silent(take.label)]
        model = self._calibrated(known) if len({take.label for take in known}) >= FEWEST_SIGNS else self
        return model._with_signs(kept, takes)

    def _calibrated(self, takes: Sequence[Take]) -> SignRecognizer:
        signs = [self.labels.index(take.label) for take in takes]

        def distance(model: SignRecognizer) -> float:
            features = model.classifier.extractor.matrix([model.descriptor.conform(take.frames) for take in takes])
            return float(model.classifier.distances(features)[np.arange(len(signs)), signs].mean())

        mirrors = [self.mirrored(across) for across in get_args(Across)]
        if self.descriptor.remap:  # it may have been mirrored about the wrong axis
            mirrors.append(mirrors[0].mirrored("y"))
        model = min([self, *mirrors], key=lambda each: distance(each) / (1 if each is self else MIRROR_GAIN))
        trained = [take for take in takes if self.postures and take.label in self.postures.labels]
        if not self.postures or len({take.label for take in trained}) < FEWEST_SIGNS:
            return model
        values = [model.descriptor.conform(take.frames) for take in trained]
        descriptor = model.descriptor.remapped(self.postures.remap(values, [take.label for take in trained]))
        classifier, confidence = self.once_calibrated or (self.classifier, self.confidence)
        return replace(self, classifier=classifier.reading(descriptor), confidence=confidence, once_calibrated=None)

    def _with_signs(self, kept: list[str], takes: Sequence[Take]) -> SignRecognizer:
        labels = tuple(dict.fromkeys([*kept, *(take.label for take in takes)]))
        if len(labels) < 2:
            raise InputError("a model needs two signs or more, and that would leave fewer; teach another first")
        rows = np.array([self.labels.index(label) for label in kept] + [-1] * (len(labels) - len(kept)))
        extractor, values = self.classifier.extractor, [self.descriptor.conform(take.frames) for take in takes]
        signs = np.array([labels.index(take.label) for take in takes], np.int64)
        lesson = rows, (features := extractor.matrix(values)), signs
        return replace(
            self,
            labels=labels,
            taught=tuple(label for label in labels if label in self.taught or label not in kept),
            classifier=self.classifier.adapted(*lesson).reading(self.descriptor.extend_baseline(values)),
            gate=self.gate.adapted(extractor, rows, values, features, signs),
            once_calibrated=self.once_calibrated
            and (self.once_calibrated[0].adapted(*lesson), self.once_calibrated[1]),
        )

    def _judge(self, match: Match) -> Recognition:
        if is_silent(label := self.labels[match.sign]):
            return NOTHING
        confidence = match.discount * self.confidence(self.classifier.forgiving(match.sign, match.evidence))
        threshold = min(self.confidence.threshold, TAUGHT_THRESHOLD if label in self.taught else 1)
        return Recognition(label if confidence >= threshold else "", label, confidence)
