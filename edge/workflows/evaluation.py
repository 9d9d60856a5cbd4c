"""Measuring recipes on folds, and comparing them."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

from edge.recognizers.base import Recognition, Recognizer
from edge.recognizers.sentences.model import SentenceRecognizer
from edge.recognizers.tasks import TaskRecipe
from edge.recordings.takes import Note, Take, is_silent, warn
from edge.workflows.folds import Fold
from edge.workflows.training import train_model
from edge.workflows.transcripts import Pair, SentenceFigures, Transcribed, pair_up

UNKNOWN_EVERY = 5


@dataclass(frozen=True)
class Confusion:
    truth: str
    guess: str
    count: int


@dataclass(frozen=True)
class Result:
    """Percentages are of top guesses, whether or not they would be said; for sentences, they are word accuracies.

    `spread` is the folds' standard deviation. `calibration_error` is how far confidence is from accuracy, on average.
    """

    recipe: str
    takes: int
    accuracy: float
    mean: float
    spread: float | None
    said: float
    right_when_said: float | None
    confidence: float
    calibration_error: float
    unknown_rejected: float | None
    microseconds_per_sign: float
    folds: list[float]
    runs: list[float]
    signers: dict[str, float]
    confusion: list[Confusion]
    sentences: list[SentenceFigures]

    def worst(self, count: int) -> list[Confusion]:
        return [cell for cell in self.confusion if cell.truth != cell.guess][:count]


@dataclass(frozen=True)
class Comparison:
    """A two-sided paired t-test. `t` and `p` are None with one pair, or if all pairs differ by the same amount."""

    recipe: str
    baseline: str
    paired_by: str
    pairs: int
    difference: float
    t: float | None
    p: float | None


@dataclass(frozen=True)
class Evaluation:
    split: str
    results: list[Result]
    comparisons: list[Comparison]


def evaluate(
    split: str,
    plans: Sequence[tuple[TaskRecipe, Sequence[Fold]]],
    advance: Callable[[], None] = lambda: None,
    note: Note = warn,
) -> Evaluation:
    """Train and test each recipe on its folds, calling `advance` after each. Each is compared with the first.

    The folds are the same but for how each recipe sees pictures.
    """
    results = [_measure(recipe, folds, advance, note) for recipe, folds in plans]
    return Evaluation(split, results, [compare(result, results[0]) for result in results[1:]])


def compare(result: Result, baseline: Result) -> Comparison:
    from scipy.stats import ttest_rel  # slow to import

    by_fold = len(result.folds) > 1
    ours, theirs = (each.folds if by_fold else list(each.signers.values()) for each in (result, baseline))
    differences = [a - b for a, b in zip(ours, theirs, strict=True)]
    t = p = None
    if len(differences) > 1 and stdev(differences) > 1e-9:
        t, p = map(float, ttest_rel(ours, theirs))
    return Comparison(
        result.recipe, baseline.recipe, "fold" if by_fold else "signer", len(ours), fmean(differences), t, p
    )


def calibration_error(answers: Sequence[tuple[float, bool]]) -> float:
    """Of confidences, each with whether it was right: the mean gap within each tenth of the scale, in percent."""
    gaps: dict[int, float] = defaultdict(float)
    for confidence, right in answers:
        gaps[min(int(10 * confidence), 9)] += confidence - right
    return 100 * sum(map(abs, gaps.values())) / len(answers)


def _unknown_rejected(recipe: TaskRecipe, fold: Fold) -> float | None:
    """The fold is trained again without some signs, and shown every take of those."""
    left_out = {*sorted({take.label for take in fold.train})[UNKNOWN_EVERY // 2 :: UNKNOWN_EVERY]}
    if recipe.task == "sentences" or not left_out:
        return None
    takes = [take for take in fold.train if take.label not in left_out and not take.frames.blank]
    if len({take.label for take in takes}) < 2:
        return None
    model, unknown = train_model(takes, recipe), [take for take in (*fold.train, *fold.test) if take.label in left_out]
    return 100 * fmean(not model.recognize(take.frames).text for take in unknown)


@dataclass(frozen=True)
class _Answer:
    """`pairs` sets each sign beside the top guess at it, or for sentences beside what was said."""

    take: Take
    recognition: Recognition
    pairs: list[Pair]
    seconds: float


def _measure(recipe: TaskRecipe, folds: Sequence[Fold], advance: Callable[[], None], note: Note) -> Result:
    by_fold: list[list[_Answer]] = []
    transcribed: dict[str, list[Transcribed]] = defaultdict(list)
    for fold in folds:
        model = train_model([take for take in fold.train if not take.frames.blank], recipe, note)
        by_fold.append([_answer(model, take) for take in fold.test])
        if isinstance(model, SentenceRecognizer):
            known = {take.signer for take in fold.train}
            for each in [*by_fold[-1], *(_answer(model, take) for take in fold.familiar)]:
                group = "seen" if each.take.signer in known else "unseen"
                transcribed[group].append(Transcribed.score(model, each.take, each.recognition.text))
        advance()
    answers = [answer for fold in by_fold for answer in fold]
    by_signer, by_run = defaultdict(list), defaultdict(list)
    for fold, own in zip(folds, by_fold, strict=True):
        for answer in own:
            by_signer[answer.take.signer].append(answer)
            by_run[fold.run].append(answer)
    said, accuracies = [answer for answer in answers if answer.recognition.text], list(map(_accuracy, by_fold))
    cells = Counter(pair for answer in answers for pair in answer.pairs)
    return Result(
        recipe=recipe.name,
        takes=len(answers),
        accuracy=_accuracy(answers),
        mean=fmean(accuracies),
        spread=stdev(accuracies) if len(accuracies) > 1 else None,
        said=100 * len(said) / len(answers),
        right_when_said=_accuracy(said) if said else None,
        confidence=100 * fmean(answer.recognition.confidence for answer in answers),
        calibration_error=calibration_error(
            [(each.recognition.confidence, _accuracy([each]) == 100) for each in answers]
        ),
        unknown_rejected=_unknown_rejected(recipe, folds[0]),
        microseconds_per_sign=1e6 * median(answer.seconds / _signs(answer) for answer in answers),
        folds=accuracies,
        runs=list(map(_accuracy, by_run.values())),
        signers={signer: _accuracy(by_signer[signer]) for signer in sorted(by_signer)},
        confusion=[Confusion(truth, guess, count) for (truth, guess), count in cells.most_common()],
        sentences=[SentenceFigures.of(*group) for group in sorted(transcribed.items())],
    )


def _answer(model: Recognizer, take: Take) -> _Answer:
    began = time.perf_counter()
    recognition = model.recognize(take.frames)
    seconds = time.perf_counter() - began
    if isinstance(model, SentenceRecognizer):
        return _Answer(take, recognition, pair_up(take.label.split(), recognition.text.split()), seconds)
    best = recognition.best or (take.label if is_silent(take.label) else "")
    return _Answer(take, recognition, [(take.label, best)], seconds)


def _signs(answer: _Answer) -> int:
    return sum(bool(signed) for signed, _ in answer.pairs)


def _accuracy(answers: Sequence[_Answer]) -> float:
    errors = sum(signed != said for answer in answers for signed, said in answer.pairs)
    return 100 * (1 - errors / sum(map(_signs, answers)))
