"""An evaluation as tables of plain text, for the terminal and the page alike."""

from dataclasses import dataclass
from statistics import fmean, stdev

from edge.workflows.evaluation import Evaluation

WORST = 8


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def tabulate(evaluation: Evaluation) -> list[Table]:
    results = evaluation.results
    names = [result.recipe for result in results]
    signers = [
        [signer or "(unnamed)", *(_figure(each.signers[signer]) for each in results)] for signer in results[0].signers
    ]
    overall = [
        [
            each.recipe,
            *map(
                _figure,
                (each.accuracy, each.mean, each.spread, each.said, each.right_when_said, each.microseconds_per_sign),
            ),
        ]
        for each in results
    ]
    sureness = [
        [each.recipe, *map(_figure, (each.confidence, each.calibration_error, each.unknown_rejected))]
        for each in results
    ]
    worst = [
        [each.recipe, cell.truth or "(nothing)", cell.guess or "(nothing)", str(cell.count)]
        for each in results
        for cell in each.worst(WORST)
    ]
    tests = [
        [
            each.recipe,
            each.baseline,
            f"{each.difference:+.1f}",
            f"{each.pairs} by {each.paired_by}",
            _figure(each.t),
            _figure(each.p, ".2g"),
        ]
        for each in evaluation.comparisons
    ]
    runs = [
        [str(number), *map(_figure, row)]
        for number, row in enumerate(zip(*(each.runs for each in results), strict=True), 1)
    ]
    if len(runs) > 1:
        runs.append(["mean ± SD", *(f"{fmean(each.runs):.2f} ± {stdev(each.runs):.2f}" for each in results)])
    sentences = [(each.recipe, group) for each in results for group in each.sentences]
    words = [
        [
            name,
            each.signers,
            str(each.signs),
            _figure(each.word_accuracy),
            *map(str, (each.substitutions, each.insertions, each.deletions)),
            *map(_figure, (each.sentences_right, each.isolated_right)),
        ]
        for name, each in sentences
    ]
    boundaries = [
        [name, each.signers, *map(_figure, (each.segment_recall, each.boundary_precision, each.open_boundaries))]
        for name, each in sentences
    ]
    tables = [
        Table("Accuracy by signer, %", ["signer", *names], signers),
        Table("Worst confusions", ["recipe", "signed", "taken for", "times"], worst),
        Table(
            f"{results[0].takes} test takes, {evaluation.split}, %",
            ["recipe", "accuracy", "fold mean", "spread", "said", "right if said", "µs a sign"],
            overall,
        ),
        Table("Confidence, %", ["recipe", "mean", "calibration error", "unknown signs rejected"], sureness),
        Table("Sentences", ["recipe", "signers", "signs", "words, %", "S", "I", "D", "whole, %", "isolated, %"], words),
        Table("Boundaries, %", ["recipe", "signers", "segment recall", "precision", "open"], boundaries),
        Table("Accuracy of each run of folds, %", ["run", *names], runs if len(runs) > 1 else []),
        Table("Paired t-test", ["recipe", "against", "difference", "pairs", "t", "p"], tests),
    ]
    return [table for table in tables if table.rows]


def _figure(value: float | None, style: str = ".1f") -> str:
    return "-" if value is None else format(value, style)
