from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser

import pytest

import edge
from edge import HandsayError
from edge.recognizers.signs.recipe import RECIPES
from edge.workflows.evaluation import calibration_error, compare, evaluate
from edge.workflows.folds import at_random, by_group, fixed
from edge.workflows.report import as_page
from tests.support import simulated_takes

TAKES = simulated_takes(signers=5, repeats=2, labels=["yes", "no", "one"])
MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def evaluation():
    """Signer 4's two takes of yes are labelled as something that was never trained."""
    test = [
        replace(take, label=MARKUP) if (take.signer, take.label) == ("signer4", "yes") else take for take in TAKES[18:]
    ]
    return evaluate("a fixed split", [(RECIPES[name], fixed(TAKES[:18], test)) for name in ("default", "paper-means")])


@pytest.mark.parametrize(("field", "most", "count"), [("signer", 10, 5), ("signer", 2, 2), ("session", 10, 2)])
def test_folds_share_no_group_and_test_every_take_once(field, most, count):
    folds = by_group(TAKES, field, most)
    assert len(folds) == count
    assert sorted(id(take) for fold in folds for take in fold.test) == sorted(map(id, TAKES))
    for fold in folds:
        assert not {getattr(take, field) for take in fold.train} & {getattr(take, field) for take in fold.test}


def test_random_folds_are_seeded_stratified_and_redrawn():
    def drawn(seed):
        return [list(map(id, fold.test)) for fold in at_random(TAKES, 5, 2, seed)]

    assert drawn(0) == drawn(0) != drawn(1)
    assert drawn(0)[:5] != drawn(0)[5:]
    for fold in at_random(TAKES, 5, 2, 0):
        assert Counter(take.label for take in fold.test) == {"yes": 2, "no": 2, "one": 2}


def test_splits_that_would_leak_are_refused():
    with pytest.raises(HandsayError, match="two signers or more"):
        by_group(TAKES[:6], "signer", 10)
    with pytest.raises(HandsayError, match="names no signer"):
        by_group([*TAKES, replace(TAKES[0], signer="")], "signer", 10)
    with pytest.raises(HandsayError, match="among the training takes"):
        fixed(TAKES, TAKES[-1:])


def test_the_figures(evaluation):
    result = evaluation.results[0]
    assert (result.takes, result.spread) == (12, None)
    assert result.signers == pytest.approx({"signer3": 100, "signer4": 400 / 6})
    assert result.accuracy == pytest.approx(1000 / 12)
    assert [(cell.truth, cell.guess, cell.count) for cell in result.worst(5)] == [(MARKUP, "yes", 2)]
    assert (evaluation.comparisons[0].paired_by, evaluation.comparisons[0].pairs) == ("signer", 2)


def test_the_paired_t_test(evaluation):
    # Differences of 1, 2 and 3 have mean 2 and standard error 1/√3; with two degrees of freedom p = 1 - t/√(t² + 2).
    ours, theirs = (replace(evaluation.results[0], folds=folds) for folds in ([81, 92, 73], [80, 90, 70]))
    comparison = compare(ours, theirs)
    assert (comparison.difference, comparison.t, comparison.p) == pytest.approx((2, 12**0.5, 1 - (12 / 14) ** 0.5))
    assert compare(ours, ours).p is None


def test_the_page_draws_the_matrix_and_keeps_labels_as_text(evaluation):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(as_page(evaluation))
    assert "script" not in tags
    assert MARKUP in texts
    assert tags.count("rect") == sum(len(result.confusion) for result in evaluation.results)


def test_calibration_error_is_the_mean_gap_between_confidence_and_accuracy():
    honest = [(0.75, True)] * 3 + [(0.75, False)]
    assert calibration_error(honest) == pytest.approx(0)
    assert calibration_error(honest + [(1.0, False)] * 2 + [(0.0, True)] * 2) == pytest.approx(50)


def test_unknown_signs_are_left_out_of_training_and_counted():
    takes, recipe = simulated_takes(4, 1), edge.Recipe(units=64)
    fold = by_group(takes, "signer", 4)[0]
    (result,) = evaluate("test", [(recipe, [fold])]).results
    model = edge.train([take for take in fold.train if take.label not in ("no", "two")], recipe)
    silent = [not edge.recognize(model, take).text for take in takes if take.label in ("no", "two")]
    assert result.unknown_rejected == 100 * sum(silent) / 8 > 0
    assert result.calibration_error < 20
