"""Channels that only drift or jitter in training."""

import numpy as np
import pytest

import edge
from tests.sensor_faults import add_channel, add_drifting_heading
from tests.support import simulated_takes

HELD_SIGNS = ("one", "two", "stop")


def compute_accuracy(model, takes):
    return 100 * np.mean([model.recognize(take.frames).best == take.label for take in takes])


def test_drifting_heading_costs_real_held_letters_at_most_one_point(data):
    letters = [take for take in edge.read(data / "glove-asl.npz") if len(take.label) == 1 and take.label not in "jz"]
    signers = sorted({take.signer for take in letters})

    def evaluate(takes):
        accuracies = []
        for training_signer in signers[4::10]:
            model = edge.train([take for take in takes if take.signer == training_signer])
            accuracies.append(compute_accuracy(model, [take for take in takes[::3] if take.signer != training_signer]))
        return np.mean(accuracies)

    assert evaluate(add_drifting_heading(letters, 2)) >= evaluate(letters) - 1


def test_heading_is_used_only_if_signs_turn_it():
    takes = simulated_takes(signers=1, repeats=3, labels=("hello", "stop"))
    turning = add_channel(takes, "yaw", lambda take: 100 + take.frames.values[:, 10].cumsum() / take.frames.rate_hz)
    drifting = add_drifting_heading(takes, 5)
    assert [edge.train(each).channels[-1].kind for each in (turning, drifting)] == ["heading", "ignored"]


@pytest.mark.parametrize(
    ("name", "level", "noise", "meanings"),
    [("yaw", 90, 0.01, {"yaw": "heading"}), ("roll", 40, 0.01, {}), ("flex_6", 500, 0.01, {}), ("col", 0, 1, {})],
)
def test_idle_channel_is_not_scaled_to_unit_spread(name, level, noise, meanings):
    random = np.random.default_rng(0)
    takes = add_channel(
        simulated_takes(signers=1, repeats=3, labels=HELD_SIGNS),
        name,
        lambda take: (
            level + HELD_SIGNS.index(take.label) * take.frames.times * 0.3 + random.normal(0, noise, len(take.frames))
        ),
    )
    descriptor = edge.train(takes, edge.Recipe(meanings=meanings)).descriptor
    rows = np.concatenate([descriptor.describe(descriptor.conform(take.frames)) for take in takes])
    spreads = rows.std(axis=0) / np.maximum(descriptor.scaling.weight, 1e-9)
    is_idle = descriptor.sensors.sources == len(descriptor.channels) - 1
    assert spreads[is_idle].max() < 0.3 < spreads[descriptor.names.index("middle")]
