"""Fitting a model to a wearer's glove and hand."""

from dataclasses import replace

import numpy as np
import pytest

import edge
from edge.features.channels import infer_channels
from edge.features.mirror import mirror_of
from edge.recognizers.signs.logistic import Logistic
from edge.workflows.folds import by_group
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.left_hand import left_handed
from tests.support import said


def accuracy(model, takes):
    return np.mean([model.recognize(take.frames).best == take.label for take in takes])


@pytest.fixture(scope="module")
def glove(data):
    fold = by_group(edge.read(data / "glove-asl.npz"), "signer", 5)[0]
    return edge.train(fold.train[::3]), fold.test


def calibrated_accuracy(model, takes):
    figures = []
    for signer in sorted({take.signer for take in takes}):
        own = [take for take in takes if take.signer == signer]
        shown = [next(take for take in own if take.label == label) for label in "ablywp"]
        figures.append(accuracy(model.adapt(shown), [take for take in own if take.label not in [*"ablywp"]]))
    return np.mean(figures)


def test_six_postures_help_real_strangers(glove):
    model, takes = glove
    assert calibrated_accuracy(model, takes) > accuracy(model, [t for t in takes if t.label not in [*"ablywp"]]) + 0.02


def test_a_left_handed_glove_is_as_accurate_as_a_right_handed_one(glove):
    model, takes = glove
    mirrored = list(map(left_handed, takes))
    assert accuracy(model, mirrored) < accuracy(model, takes) - 0.1
    assert accuracy(model.mirrored(), mirrored) == pytest.approx(accuracy(model, takes), abs=0.002)


@pytest.mark.parametrize("stated", ["right", "left"])
@pytest.mark.parametrize("across", [0, 1, None])
def test_calibration_finds_the_hand_and_the_axis(glove, stated, across):
    model, takes = glove
    own = [take for take in takes if take.signer == takes[0].signer]
    worn = own if across is None else [left_handed(take, across) for take in own]
    start = model.mirrored() if stated == "left" else model
    assert accuracy(start.adapt(worn[::40]), worn) == pytest.approx(accuracy(model.adapt(own[::40]), own), abs=0.01)


@pytest.mark.parametrize("name", ["glove-auslan-days", "skeleton-isl"])
def test_two_hands_change_places_for_a_left_handed_signer(data, name):
    takes = edge.read(data / f"{name}.npz")
    model, tests = edge.train(takes[::7], edge.Recipe(augment=False, calibrate=False)), takes[1::7]
    assert accuracy(model.mirrored(), list(map(left_handed, tests))) == pytest.approx(accuracy(model, tests), abs=0.01)


def test_what_a_mirror_turns_round():
    flipped = "ay acc_y gx gyro_z roll yaw yaw_rate qx qz q1 x accel_y_raw".split()  # noqa: SIM905
    kept = "ax acc_z gy gyro_y pitch pitch_rate qw qy q0 y ring little flex_1 gravity_x".split()  # noqa: SIM905
    channels = infer_channels(flipped + kept, np.eye(len(flipped + kept), dtype=np.float32), {})
    assert mirror_of(channels).gain.tolist() == [-1] * len(flipped) + [1] * len(kept)
    sided = infer_channels(["l_ring", "r_ring", "Left Little", "Right Little"], np.eye(4, dtype=np.float32), {})
    assert mirror_of(sided).sources.tolist() == [1, 0, 3, 2]


def test_a_calibration_and_a_taught_sign_are_saved_with_the_model(model, tmp_path):
    signer = SimulatedSigner(77)

    def worn(frames):
        return replace(frames, values=frames.values + ([150] * 5 + [0] * 6))

    lesson = [edge.Take(worn(signer.take(label)), label) for label in ("one", "stop", "yes", "help")]
    lesson += [edge.Take(worn(signer.take("water")), "agua") for _ in range(3)]
    edge.save(model.adapt(lesson, without=["water"]), tmp_path / "m.handsay")
    frames = worn(signer.perform(["two", "water", "no"]).frames)
    assert "two" not in said(model, frames)
    assert said(edge.load(tmp_path / "m.handsay"), frames) == ["two", "agua", "no"]


def test_twenty_minutes_of_drift_and_tremor_are_silent():
    assert said(edge.load("sim-glove"), SimulatedSigner(5).idle(1200)) == []


def test_a_cue_never_counts_against_its_direction():
    random = np.random.default_rng(0)
    cues = random.normal(size=(2000, 2))
    truth = random.logistic(size=2000) < cues @ [2, 1]
    weights = Logistic.fit_monotone(cues, truth, np.ones(2000), (1, -1)).weights
    assert (weights[0] > 1, weights[1]) == (True, 0)
