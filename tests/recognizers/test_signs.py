"""Training and recognition, on simulated signers unless a test asks for `data`."""

from dataclasses import replace

import numpy as np
import pytest

import edge
from edge import Frames, HandsayError, Take
from edge.recognizers.signs.recipe import RECIPES
from edge.recognizers.tasks import find_recipe
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner
from tests.support import said, simulated_takes

STRANGERS = simulated_takes(signers=3, repeats=1, first=50)


def accuracy(model, takes):
    return np.mean([edge.recognize(model, take).best == take.label for take in takes])


@pytest.mark.parametrize("recipe", [name for name in RECIPES if name != "default"])
def test_each_of_the_papers_recipes_learns(recipe):
    model = edge.train(simulated_takes(signers=5, repeats=2), recipe)
    assert accuracy(model, STRANGERS) >= 0.9
    assert model.provenance["recipe"]["name"] == recipe


def test_strangers_are_recognized_and_said(model):
    assert [edge.recognize(model, take).text for take in STRANGERS] == [take.label for take in STRANGERS]


@pytest.mark.parametrize("rate_hz", [30, 250])
def test_a_model_trained_at_100_hz_works_at_other_rates(model, rate_hz):
    signer = SimulatedSigner(50, rate_hz)
    assert [edge.recognize(model, signer.take(label)).text for label in SIGNS] == list(SIGNS)
    assert said(model, signer.perform(list(SIGNS)).frames) == list(SIGNS)


def test_channel_order_extra_channels_and_bare_arrays_change_nothing(model):
    take = STRANGERS[0].frames
    shuffled = Frames(
        take.times, np.c_[take.values[:, ::-1], take.times], (*map(str.upper, take.channels[::-1]), "spare")
    )
    assert edge.recognize(model, shuffled) == edge.recognize(model, take.values) == edge.recognize(model, take)


def test_missing_channels_are_named(model):
    take = STRANGERS[0].frames
    with pytest.raises(HandsayError, match="missing channels thumb, index"):
        edge.recognize(model, Frames(take.times, take.values[:, 2:], take.channels[2:]))


@pytest.mark.parametrize(
    "values", [np.zeros((0, 11)), np.full((9, 11), np.nan), np.zeros((1, 11)), np.full((9, 11), 3e38)]
)
def test_takes_with_no_sign_in_them_are_not_said(model, values):
    recognition = edge.recognize(model, values)
    assert (recognition.text, 0 <= recognition.confidence < 0.5) == ("", True)


def test_training_is_repeatable_and_skips_bad_takes_by_name():
    takes = simulated_takes(signers=2, repeats=2, labels=["yes", "no"])
    frames = takes[0].frames
    bad = [
        Take(frames[:0], "yes", path="empty.csv"),
        Take(frames, path="unlabelled.csv"),
        Take(Frames(frames.times, frames.values[:, 1:], frames.channels[1:]), "yes", path="narrow.csv"),
    ]
    with pytest.warns(UserWarning, match="skipped") as caught:
        model = edge.train(bad + takes)
    assert [str(warning.message)[:52] for warning in caught] == [
        "skipped empty.csv, take 1: it is empty",
        "skipped unlabelled.csv, take 1: it has no label",
        "skipped narrow.csv, take 1: missing channels thumb (",
    ]
    assert np.array_equal(model.metric.table, edge.train(takes).metric.table)


def test_a_column_that_numbers_the_signs_is_refused():
    def numbered(take):
        number = np.full(len(take.frames), list(SIGNS).index(take.label))
        return replace(take, frames=Frames.at_rate(np.c_[take.frames.values, number], 100))

    with pytest.raises(HandsayError, match="--meaning col12=ignored"):
        edge.train(list(map(numbered, STRANGERS)))


def test_arrays_are_not_takes():
    for call in (lambda: edge.train([np.zeros((9, 2))]), lambda: Take(np.zeros((9, 2)), "x")):
        with pytest.raises(HandsayError, match=r"Frames\.at_rate"):
            call()


@pytest.mark.parametrize("name", ["flex", "right.wrist.x"])
def test_takes_in_which_nothing_varies_are_refused(name):
    with pytest.raises(HandsayError, match="no channel varies"):
        edge.train([Take(Frames.at_rate(np.ones((9, 1)), 50, [name]), label) for label in "abab"])


def test_one_sign_is_too_few():
    with pytest.raises(HandsayError, match="two signs or more"):
        edge.train(simulated_takes(signers=1, repeats=2, labels=["yes"]))


def test_one_take_of_five_unnamed_flex_values_with_no_clock_is_enough():
    def bare(take):
        return replace(take, frames=Frames.at_rate(take.frames.values[:, :5], None))

    takes = list(map(bare, simulated_takes(signers=1, repeats=3, labels=["one", "two", "no"])))
    model = edge.train(takes[:3])
    assert accuracy(model, takes[3:]) == 1
    timed = Frames.at_rate(takes[5].frames.values, 100)
    assert edge.recognize(model, timed) == edge.recognize(model, takes[5])


def test_adapting_adds_a_sign_and_leaves_the_rest_alone():
    base = edge.train(simulated_takes(signers=4, repeats=2, labels=[label for label in SIGNS if label != "water"]))
    taught = base.adapt(simulated_takes(signers=1, repeats=3, labels=["water"], first=50))
    assert (taught.labels, np.array_equal(taught.metric.table[:-1], base.metric.table)) == (
        (*base.labels, "water"),
        True,
    )
    assert accuracy(taught, STRANGERS[:10]) == 1
    assert said(taught, SimulatedSigner(50).perform(["yes", "water"]).frames) == ["yes", "water"]


def test_adapting_a_known_sign_moves_it_towards_the_wearer(model):
    take = STRANGERS[0]
    assert edge.recognize(model.adapt([take] * 3), take).confidence > edge.recognize(model, take).confidence


def test_models_are_immutable(model):
    with pytest.raises(ValueError, match="read-only"):
        model.metric.L[0, 0] = 1
    with pytest.raises(AttributeError):
        model.labels = ()


def test_a_recipe_file_changes_its_base(tmp_path):
    (path := tmp_path / "mine.toml").write_text('base = "paper"\niterations = 2\n[meanings]\ncol1 = "flex"\n')
    recipe = find_recipe(str(path))
    assert (recipe.name, recipe.features, recipe.iterations, recipe.meanings) == (
        "mine",
        "fragments",
        2,
        {"col1": "flex"},
    )


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("itrations = 2", "itrations"), ("iterations = -1", "iterations"), ("steps = 20", "32 steps"), ("=", "line 1")],
)
def test_a_bad_recipe_names_its_mistake(tmp_path, content, complaint):
    (path := tmp_path / "mine.toml").write_text(content)
    with pytest.raises(HandsayError, match=complaint):
        find_recipe(str(path))


def test_real_takes_from_later_days(data):
    takes = edge.read(data / "glove-auslan-days.npz")
    first = takes[0].session
    model = edge.train([take for take in takes if take.session == first])
    later = [take for take in takes if take.session != first]
    assert accuracy(model, later) > 0.9
    assert accuracy(model, [replace(take, frames=take.frames[::3]) for take in later]) > 0.85


def test_real_skeletons_of_an_unseen_actor(data):
    takes = edge.read(data / "skeleton-hdm05.npz")
    model = edge.train([take for take in takes if take.signer != takes[0].signer])
    assert accuracy(model, [take for take in takes if take.signer == takes[0].signer]) > 0.9


def test_held_out_accuracy_is_a_fraction_of_the_held_out_takes():
    takes = [edge.Take(take.frames, take.label) for take in simulated_takes(signers=1, repeats=4)]
    takes += [edge.Take(take.frames, "one again") for take in simulated_takes(1, 12, ["one"])[8:]]  # so that some fail
    training = edge.train(takes).provenance["training"]
    right_count = training["held_out_accuracy"] * training["held_out_takes"]
    assert right_count == pytest.approx(round(right_count), abs=0.01)
    assert right_count < training["held_out_takes"]
