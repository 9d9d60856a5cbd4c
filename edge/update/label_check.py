"""Whether a new version gives signs the wrong labels, by the present version's prototypes and the wearers' takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from edge.recognizers.base import Recognizer
from edge.recognizers.signs.model import SignRecognizer
from edge.recordings.takes import Take, is_silent
from edge.workflows.label_matching import LabelMatch
from firmware_bridge.errors import InputError
from firmware_bridge.frames import listed

MAX_TAKES, MIN_TAKES, MIN_SIGNS = 60, 4, 3
FOLD_COUNT = 3
MIN_KEPT_FRACTION = 0.5
"""Of a wearer's takes that the present version gets right, a new one must get this fraction."""


class TakeResult(NamedTuple):
    """Whether each version gives one take its label, which is the present version's."""

    wearer: str
    label: str
    is_present_right: bool
    is_new_right: bool


def score_takes(
    wearer: str, takes: Sequence[Take], present: Recognizer, new: Recognizer, match: LabelMatch
) -> list[TakeResult]:
    """Score those of `takes` that are of signs which both base models have. Neither learns a take before its test."""
    takes = [take for take in takes if take.label in match.mapping and not is_silent(take.label)][-MAX_TAKES:]
    relabelled = [replace(take, label=match.mapping[take.label]) for take in takes]
    try:
        scores = zip(takes, _cross_validate(present, takes), _cross_validate(new, relabelled), strict=True)
    except InputError:  # takes of another glove tell nothing
        return []
    return [TakeResult(wearer, take.label, *results) for take, *results in scores]


def find_label_fault(match: LabelMatch, results: Sequence[TakeResult]) -> str:
    """Return why the new version's labels are wrong, or "" if nothing shows that they are."""
    for wearer in dict.fromkeys(result.wearer for result in results):
        known = [result for result in results if result.wearer == wearer and result.is_present_right]
        kept_count = sum(result.is_new_right for result in known)
        is_enough = len(known) >= MIN_TAKES and len({result.label for result in known}) >= MIN_SIGNS
        if is_enough and kept_count < MIN_KEPT_FRACTION * len(known):
            return f"it recognizes {kept_count} of {len(known)} takes of {wearer}'s that the present version does"
    if not match.disputed or _is_correction([result for result in results if result.label in match.disputed]):
        return ""
    examples = [f"{label} as {target or 'another sign'}" for label, target in match.disputed.items()]
    return (
        f"its labels contradict the present version's, for it would say {listed(examples, 4)}; "
        "if the present version is the wrong one, its maker must recall it"
    )


def _is_correction(results: Sequence[TakeResult]) -> bool:
    """Whether most takes of the disputed signs show that the new version is right and the present one wrong."""
    return 2 * sum(result.is_new_right and not result.is_present_right for result in results) > len(results)


def _cross_validate(model: Recognizer, takes: Sequence[Take]) -> list[bool]:
    """Return whether each take gets its label. A model of signs is first calibrated with other signs' takes."""
    labels = list(dict.fromkeys(take.label for take in takes))
    is_right = [False] * len(takes)
    for fold in range(min(FOLD_COUNT, len(labels))):
        held_out = labels[fold::FOLD_COUNT]
        others = [take for take in takes if take.label not in held_out]
        fitted = model.adapt(others) if isinstance(model, SignRecognizer) else model
        for index, take in enumerate(takes):
            if take.label in held_out:
                is_right[index] = fitted.recognize(take.frames).best == take.label
    return is_right
