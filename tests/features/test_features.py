import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from edge import Frames, HandsayError
from edge.features.channels import Channel, infer_channels
from edge.features.descriptor import Descriptor
from edge.features.skeleton import HAND_JOINTS

RANDOM = np.random.default_rng


def meanings(names, low=0, high=1000, overrides=None):
    values = np.linspace([low] * len(names), [high] * len(names), 200, dtype=np.float32)
    return infer_channels(names, values, overrides or {})


def described(names, *takes, joints="limbs"):
    frames = [Frames.at_rate(take.reshape(len(take), -1), 30, names) for take in takes]
    descriptor = Descriptor.fit(frames[:1], {}, joints, either_hand=True, robust=True)
    return [descriptor.describe(descriptor.conform(each)) for each in frames]


@pytest.mark.parametrize(
    ("kind", "names"),
    {
        "flex": ["flex_1", "Flex2", "left_thumb", "indexBend", "f3"],
        "inertial": ["ACCx", "GYRy", "accel_z", "ax", "ACCx_body", "left.gyro.x", "roll_rate", "ACCz_world"],
        "quaternion": ["Qw", "quat_x", "q3"],
        "position": ["x", "right_y", "pos_z"],
        "landmark": ["right.index_tip.x", "body.nose.y"],
        "ignored": ["mag_x", "temperature", "ACCx_world"],
        "other": ["col1", "Data7", "엄지"],
    }.items(),
)
def test_kinds_come_from_names(kind, names):
    assert [channel.kind for channel in meanings(names)] == [kind] * len(names)


@pytest.mark.parametrize(
    ("low", "high", "period"), [(0, 1, 1), (-0.9, 0.9, 2 * math.pi), (-180, 180, 360), (0, 4095, 0)]
)
def test_the_period_comes_from_the_range(low, high, period):
    assert meanings(["left_roll"], low, high) == (Channel("left_roll", "angle" if period else "other", "left", period),)


def test_yaw_drifts_unless_it_belongs_to_a_position_tracker():
    kinds = [channel.kind for channel in meanings(["left_yaw", "right_yaw", "right_x"], 0, 360)]
    assert kinds == ["heading", "angle", "position"]


def test_a_stuck_sensor_is_ignored():
    assert meanings(["flex1"], 5, 5)[0].kind == "ignored"


def test_overrides():
    assert meanings(["col1"], overrides={"COL1": "angle:1024"}) == (Channel("col1", "angle", "", 1024),)
    for overrides, complaint in [({"col2": "flex"}, "no channel col2"), ({"col1": "bendy"}, "choose from flex")]:
        with pytest.raises(HandsayError, match=complaint):
            meanings(["col1"], overrides=overrides)


def test_the_way_a_glove_faces_makes_no_difference():
    attitude, flex = Rotation.from_rotvec(RANDOM(0).normal(0, 0.3, (20, 3))), RANDOM(1).random(20)
    takes = [
        np.c_[(Rotation.from_euler("z", turn, degrees=True) * attitude).as_quat(), (60 * flex + turn) % 360, flex]
        for turn in (0, 330)
    ]
    assert_allclose(*described(["qx", "qy", "qz", "qw", "yaw", "flex"], *takes), atol=1e-3)


def test_where_a_skeleton_stands_its_size_and_its_angle_make_no_difference():
    joints = ["body.head"] + [
        f"{side}.{name}" for side in ("left", "right") for name in ("shoulder", "elbow", "hand", "hip")
    ]
    body = RANDOM(0).normal(size=(9, 3)) + RANDOM(1).normal(0, 0.1, (20, 9, 3))
    moved = 1.3 * body @ Rotation.from_rotvec([0.1, 0.9, 0]).as_matrix() + [2, 0, 1]
    names = [f"{joint}.{axis}" for joint in joints for axis in "xyz"]
    assert_allclose(*described(names, body, moved), atol=1e-2)
    assert described(names, body, joints="pairs")[0].shape == (20, 10)  # the paper's five joints
    assert described(names, body, joints="key")[0].shape == (20, 15)


def test_a_left_handed_take_is_mirrored():
    names = [f"{side}.{joint}.{axis}" for side in ("right", "left") for joint in HAND_JOINTS for axis in "xyz"]
    hands = RANDOM(0).random((20, 2, 21, 3))
    hands[:, 1] = np.nan
    hands[..., 0] -= np.nanmean(hands[..., 0])
    assert_allclose(*described(names, hands, hands[:, ::-1] * [-1, 1, 1]), atol=1e-2)
