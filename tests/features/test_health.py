"""Sensors that are stuck or in another unit, on simulated and real gloves."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import edge
from edge import Frames, Notice, Recovered, Sign, Take, Trouble
from edge.features.augment import Augmenter
from edge.runtime.loop import Loop
from edge.runtime.steering import Steering
from edge.workflows.own_models import from_nothing
from edge.workflows.repertoire import Repertoire
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner, invented_sign
from tests.sensor_faults import freeze_channels, scale_channels, scale_takes
from tests.support import handsay, said, simulated_takes, write_npz

FLEX, ACCELEROMETER, GYROSCOPE = slice(0, 5), slice(5, 8), slice(8, 11)
MIDDLE = 2
LABELS = ["hello", "two", "yes", "stop", "thanks"]
STREAM = SimulatedSigner(80).perform(LABELS).frames
TAKES = simulated_takes(signers=3, repeats=1, first=81)
RADIANS_PER_DEGREE = np.pi / 180


def run_loop(model, frames):
    """Return the words and the other events, with `frames` arriving a tenth of a second at a time."""
    loop = Loop(Steering(Repertoire({"model": model})), "glove")
    events = [event for start in range(0, len(frames), 10) for event in loop.step(frames[start : start + 10])]
    events += loop.finish()
    words = [event.text for event in events if isinstance(event, Sign)]
    return words, [event for event in events if isinstance(event, Trouble | Recovered | Notice)]


@pytest.fixture(scope="module")
def personal_model():
    return from_nothing(simulated_takes(signers=1, repeats=3, labels=LABELS, first=80), pytest.fail)


@pytest.fixture(scope="module")
def model_without_baseline(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "old.handsay"
    edge.save(model.with_descriptor(replace(model.descriptor, baseline=None)), path)
    return edge.load(path)


@pytest.fixture(scope="module")
def sentence_model():
    return edge.train(simulated_takes(signers=4, repeats=2, labels=LABELS), edge.SentenceRecipe(lessons=30_000, side=8))


@pytest.fixture(params=["model", "personal_model", "model_without_baseline", "sentence_model"])
def any_model(request):
    return request.getfixturevalue(request.param)


def test_healthy_stream_has_no_fault(any_model):
    words, events = run_loop(any_model, STREAM)
    assert (set(words), events) == (set(LABELS), [])


@pytest.mark.parametrize(
    ("columns", "factor", "expected"),
    [
        (GYROSCOPE, RADIANS_PER_DEGREE, "gyro_x, gyro_y, gyro_z by 57.3"),
        (ACCELEROMETER, 9.80665, "acc_x, acc_y, acc_z by 0.102"),
        (ACCELEROMETER, 1000, "acc_x, acc_y, acc_z by 0.001"),
    ],
)
def test_known_unit_is_converted_and_announced(any_model, columns, factor, expected):
    words, events = run_loop(any_model, scale_channels(STREAM, columns, factor))
    assert words == said(any_model, STREAM)
    assert events[-1] == Notice("units", f"Converting to the model's units: multiplying {expected}.")


def test_degrees_and_g_are_converted_for_model_trained_in_si_units():
    takes = scale_takes(simulated_takes(signers=4, repeats=2), GYROSCOPE, RADIANS_PER_DEGREE)
    assert run_loop(edge.train(scale_takes(takes, ACCELEROMETER, 9.81)), STREAM)[0] == LABELS


def test_conversion_precedes_calibration_and_mirroring(model):
    calibrated = model.adapt(simulated_takes(signers=1, repeats=1, first=80)).mirrored().mirrored()
    converted = scale_channels(scale_channels(STREAM, ACCELEROMETER, 9.81), GYROSCOPE, RADIANS_PER_DEGREE)
    assert calibrated.descriptor.remap.offset[ACCELEROMETER].any()
    assert said(calibrated, converted) == LABELS


@pytest.mark.parametrize(
    ("columns", "factor", "name"),
    [(GYROSCOPE, 131, "gyro_x"), (ACCELEROMETER, 16384, "acc_x"), (FLEX, 4, "thumb"), (FLEX, 1 / 1023, "thumb")],
)
@pytest.mark.parametrize("fixture_name", ["model", "personal_model", "sentence_model"])
def test_unknown_unit_is_named_and_silent(request, fixture_name, columns, factor, name):
    words, events = run_loop(request.getfixturevalue(fixture_name), scale_channels(STREAM, columns, factor))
    assert (words, [event.kind for event in events]) == ([], ["units"])
    assert name in events[0].message


def test_take_in_radians_is_right_or_names_the_gyroscope(model):
    results = [(model.recognize(take.frames), take.label) for take in scale_takes(TAKES, GYROSCOPE, RADIANS_PER_DEGREE)]
    assert all(result.text == label or (not result.text and "gyro_z" in result.fault) for result, label in results)
    assert {result.text for result, _ in results} >= {"yes", "thanks"}


def test_angles_in_degrees_are_converted_and_radians_are_named():
    def add_angles(frames, full_turn):
        x, y, z = frames.values[:, ACCELEROMETER].T
        angles = np.c_[np.arcsin(x.clip(-1, 1)), np.arctan2(y, z)] * full_turn / (2 * np.pi)
        return Frames(frames.times, np.c_[frames.values[:, FLEX], angles], (*frames.channels[FLEX], "pitch", "roll"))

    labels = ["yes", "thanks", "two"]
    takes, stream = simulated_takes(signers=4, repeats=2, labels=labels), SimulatedSigner(80).perform(labels).frames
    in_radians, in_degrees = (
        edge.train([replace(take, frames=add_angles(take.frames, turn)) for take in takes]) for turn in (2 * np.pi, 360)
    )
    assert run_loop(in_radians, add_angles(stream, 360))[0] == labels
    assert run_loop(in_radians, freeze_channels(add_angles(stream, 2 * np.pi), 5, -1134, 100)) == (labels, [])
    words, (fault,) = run_loop(in_degrees, add_angles(stream, 2 * np.pi))
    assert (words, fault.kind, "pitch, roll" in fault.message) == ([], "units", True)


@pytest.mark.parametrize("rate_hz", [15, 30, 200])
def test_other_frame_rate_is_no_fault(model, rate_hz):
    assert run_loop(model, SimulatedSigner(80, rate_hz).perform(LABELS).frames)[1] == []


def test_conversion_does_not_depend_on_batching(model):
    frames, whole, single = scale_channels(STREAM, GYROSCOPE, RADIANS_PER_DEGREE), model.stream(), model.stream()
    assert whole.push(frames) == [
        sign for index in range(len(frames)) for sign in single.push(frames[index : index + 1])
    ]


@pytest.mark.parametrize("level", [0, 300, 720, 1023])
def test_stuck_finger_is_left_out_and_signs_that_need_it_are_silent(model, level):
    frames = SimulatedSigner(80).perform(["yes", "one", "two", "thanks", "hello", "help"]).frames
    words, (fault,) = run_loop(model, freeze_channels(frames, MIDDLE, level))
    assert words == ["yes", "thanks", "hello", "help"]
    assert fault == Trouble("stuck", "no change in middle; check the wires")


@pytest.mark.parametrize("finger", range(5))
def test_take_with_stuck_finger_is_never_wrong(model, finger):
    results = [(model.recognize(freeze_channels(take.frames, finger, 300)), take.label) for take in TAKES]
    assert all(result.text in ("", label) and "no change" in result.fault for result, label in results)
    assert np.mean([result.text == label for result, label in results]) > 0.6


@pytest.mark.parametrize(
    ("fixture_name", "columns"),
    [
        *product(["model", "personal_model", "sentence_model"], [GYROSCOPE, slice(1, 3)]),
        ("model_without_baseline", GYROSCOPE),
    ],
)
def test_stream_is_silent_while_more_than_a_finger_is_stuck(request, fixture_name, columns):
    any_model = request.getfixturevalue(fixture_name)
    signer = SimulatedSigner(80)
    parts = [signer.idle(15), *(signer.perform(LABELS).frames for _ in range(2))]
    frames = Frames.at_rate(np.concatenate([part.values for part in parts]), 100, STREAM.channels)
    stuck_rows = slice(300, len(parts[0]) + len(parts[1]) - 60)
    frames = freeze_channels(frames, columns, frames.values[300, columns], stuck_rows)
    assert run_loop(any_model, frames[: stuck_rows.stop])[0] == []
    words, events = run_loop(any_model, frames)
    assert set(words) == set(LABELS)
    assert (events[0].kind, events[-1]) == ("stuck", Recovered("stuck"))


def test_finger_that_clips_in_training_may_rest_at_its_limit():
    def clip_fingers(frames):
        return replace(frames, values=np.c_[frames.values[:, FLEX].clip(min=360), frames.values[:, 5:]])

    takes = [replace(take, frames=clip_fingers(take.frames)) for take in simulated_takes(signers=4, repeats=2)]
    result = edge.train(takes).recognize(clip_fingers(SimulatedSigner(80).take("stop")))
    assert (result.text, result.fault) == ("stop", "")


def test_fist_is_no_fault_for_a_vocabulary_of_open_hands():
    model = from_nothing(simulated_takes(signers=1, repeats=3, labels=["hello", "thanks"], first=80), pytest.fail)
    assert run_loop(model, STREAM)[1] == []


def test_taught_sign_widens_the_range_of_a_flex_sensor_without_offset():
    def remove_offset(frames):
        return replace(frames, values=frames.values - np.float32([300] * 5 + [0] * 6))

    takes = simulated_takes(signers=3, repeats=2, labels=["hello", "stop", "thanks"])
    base = edge.train([replace(take, frames=remove_offset(take.frames)) for take in takes])
    signer = SimulatedSigner(80)
    signer.signs["tea"] = invented_sign(1)
    taught = base.adapt([Take(remove_offset(signer.take("tea")), "tea") for _ in range(3)])
    result = taught.recognize(remove_offset(signer.take("tea")))
    assert (result.text, result.fault) == ("tea", "")


@pytest.mark.parametrize("factor", [4, 5 / 1023])
def test_teaching_on_another_scale_does_not_end_the_fault(model, factor):
    taught = model.adapt(scale_takes(simulated_takes(1, 3, ["hello"], first=80), FLEX, factor))
    words, events = run_loop(taught, scale_channels(STREAM, FLEX, factor))
    assert (words, events[-1].kind) == ([], "units")


def test_teaching_with_a_stuck_finger_does_not_end_its_detection(model):
    takes = simulated_takes(1, 3, ["hello"], first=80)
    taught = model.adapt([replace(take, frames=freeze_channels(take.frames, MIDDLE, 300)) for take in takes])
    assert said(taught, freeze_channels(SimulatedSigner(80).perform(["one", "yes"]).frames, MIDDLE, 300)) == ["yes"]


def test_scale_is_checked_again_after_a_reconnection():
    def keep_unnamed_flex(frames):
        return Frames.at_rate(frames.values[:, FLEX], 100)

    takes = simulated_takes(signers=3, repeats=2, labels=["no", "one", "two"])
    stream = edge.train([replace(take, frames=keep_unnamed_flex(take.frames)) for take in takes]).stream()
    stream.push(keep_unnamed_flex(STREAM))
    assert not stream.health.faults
    stream.reset()
    assert stream.push(keep_unnamed_flex(scale_channels(STREAM, FLEX, 4))) == []
    assert list(stream.health.faults) == ["units"]


def test_quiet_glove_on_a_table_is_no_fault_even_if_it_is_pushed(model):
    random = np.random.default_rng(0)
    values = random.normal([450] * 5 + [0, 0, 1, 0, 0, 0], [2] * 5 + [0.005] * 3 + [0.06] * 3, (500, 11))
    assert run_loop(model, Frames.at_rate(values, 100, STREAM.channels))[1] == []
    values[:, 5] += 0.3 * np.sin(np.arange(500) / 8)
    events = run_loop(model, Frames.at_rate(values, 100, STREAM.channels))[1]
    assert not [event for event in events if isinstance(event, Notice)]


def test_one_corrupt_acceleration_converts_nothing(model):
    assert run_loop(model, freeze_channels(STREAM, 5, -1134, 50))[1] == []


def test_old_model_goes_on_while_fingers_rest_at_their_limit(model_without_baseline):
    frames = SimulatedSigner(80).perform(["thanks"] * 8).frames
    words, events = run_loop(model_without_baseline, freeze_channels(frames, slice(1, 5), 300, slice(150, None)))
    assert (words, events[0].kind) == (["thanks"] * 8, "stuck")


@pytest.mark.parametrize(("has_rested", "expected"), [(False, []), (True, ["two"])])
def test_suspected_finger_is_left_out_unless_it_has_rested_before(model_without_baseline, has_rested, expected):
    signer = SimulatedSigner(80)
    values = np.concatenate([signer.idle(20).values, signer.perform(["two"]).frames.values])
    frames = freeze_channels(Frames.at_rate(values, 100, STREAM.channels), MIDDLE, 300, slice(800, None))
    frames = freeze_channels(frames, MIDDLE, 300, slice(100, 300 if has_rested else 100))
    words, events = run_loop(model_without_baseline, frames)
    assert (words, events[0].kind) == (expected, "stuck")


def test_fault_names_the_glove_of_a_left_handed_wearer():
    def duplicate_glove(frames):
        names = [f"{side}_{name}" for side in ("left", "right") for name in frames.channels[FLEX]]
        return Frames(frames.times, np.tile(frames.values[:, FLEX], 2), names)

    takes = [replace(take, frames=duplicate_glove(take.frames)) for take in simulated_takes(2, 2, ["no", "one"])]
    result = edge.train(takes).mirrored().recognize(freeze_channels(takes[0].frames, MIDDLE, 300))
    assert result.fault == "no change in left_middle; check the wires"


@pytest.mark.parametrize("options", [[], ["--stream"]])
def test_recognize_command_names_the_fault(tmp_path, options):
    path = write_npz(tmp_path / "take.npz", scale_takes(TAKES[:1], ACCELEROMETER, 16384))
    result = handsay("recognize", path, "--model", "sim-glove", "--json", *options)
    assert json.loads(result.stdout)["text"] == ""
    assert "acc_x, acc_y, acc_z are not on the scale" in result.stderr


def test_real_takes_give_no_false_fault_and_no_new_error_in_other_units(data):
    takes = edge.read(data / "glove-asl.npz")
    signers = sorted({take.signer for take in takes})
    model = edge.train([take for take in takes[::2] if take.signer in signers[2::5]])
    test_takes = [take for take in takes[::7] if take.signer in signers[3::5]]
    expected = [model.recognize(take.frames) for take in test_takes]
    assert np.mean([bool(result.fault) for result in expected]) < 0.01

    in_g = [model.recognize(take.frames) for take in scale_takes(test_takes, slice(12, 21), 1 / 9.80665)]
    assert [result.text for result in in_g] == [result.text for result in expected]
    in_degrees = [model.recognize(take.frames) for take in scale_takes(test_takes, slice(9, 12), 180 / np.pi)]
    is_changed = [result.text not in ("", clean.text) for result, clean in zip(in_degrees, expected, strict=True)]
    assert np.mean(is_changed) == 0
    assert np.mean([bool(result.text) for result in in_degrees]) > 0.2


def test_every_sign_of_the_built_in_model_survives_a_conversion():
    frames = scale_channels(SimulatedSigner(99).perform(list(SIGNS)).frames, GYROSCOPE, RADIANS_PER_DEGREE)
    assert said(edge.load("sim-glove"), frames) == list(SIGNS)


def test_augmenter_breaks_one_flex_sensor_in_a_tenth_of_takes(model):
    take = model.descriptor.conform(SimulatedSigner(80).take("no"))
    augmenter = Augmenter(model.descriptor, [take], 1, np.random.default_rng(0))
    copies = np.array([augmenter.inject_sensor_fault(take.copy()) for _ in range(2000)])
    is_changed = (copies != take).any(axis=1)
    is_dropped = np.isnan(copies).any(axis=(1, 2))
    assert is_changed.sum(axis=1).max() == 1
    assert is_changed.any(axis=0).tolist() == [True] * 5 + [False] * 6
    assert (is_changed.any(axis=1).mean(), is_dropped.mean()) == pytest.approx((0.1, 0.05), abs=0.015)
