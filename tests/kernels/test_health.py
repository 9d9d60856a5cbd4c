from itertools import takewhile

import numpy as np
import pytest

from edge.kernels import health

ACCELEROMETER, GYROSCOPE = np.array([4, 0, 2]), np.array([1, 3])


def make_values(seed, frame_count):
    random = np.random.default_rng(seed)
    values = random.normal(0, 1, (frame_count, 8)).cumsum(axis=0).astype(np.float32)
    values[:, 5], values[:, 6], values[: frame_count // 2, 7] = 3, np.nan, -2
    values[random.random(frame_count) < 0.03, seed % 5] = np.nan
    return values


def split_blocks(rows, block_frames):
    return [rows[start : start + block_frames] for start in range(0, len(rows) - block_frames + 1, block_frames)]


def measure_channel_naively(column, lag_frames, block_frames):
    finite = column[np.isfinite(column)]
    differences = [
        column[t - lag_frames] - 2 * column[t] + column[t + lag_frames]
        for t in range(lag_frames, len(column) - lag_frames)
    ]
    noises = [
        np.abs(block).mean() for block in split_blocks(differences, block_frames) if np.mean(np.equal(block, 0)) <= 0.5
    ]
    return (
        abs(finite).mean() if len(finite) else np.nan,
        min((noise for noise in noises if noise > 0), default=np.nan),
        len(list(takewhile(lambda value: value == column[-1], column[::-1]))),
    )


@pytest.mark.parametrize(("seed", "frame_count"), list(enumerate([1, 8, 9, 40, 151])))
def test_measure_channels_matches_naive_version(seed, frame_count):
    values = make_values(seed, frame_count)
    expected = np.transpose([measure_channel_naively(column, 2, 5) for column in values.T.astype(float)])
    np.testing.assert_allclose(health.measure_channels(values, 2, 5), expected, rtol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_compute_geometric_mean_norm_matches_naive_version(seed):
    values = make_values(seed, 90)
    expected = np.exp(np.nanmean(np.log(np.linalg.norm(values[:, ACCELEROMETER], axis=1))))
    assert health.compute_geometric_mean_norm(values, ACCELEROMETER) == pytest.approx(expected, rel=1e-5)
    assert np.isnan(health.compute_geometric_mean_norm(values, np.array([6])))


@pytest.mark.parametrize(("seed", "frame_count"), list(enumerate([1, 9, 10, 64, 200])))
def test_measure_rotation_matches_naive_version(seed, frame_count):
    values = make_values(seed, frame_count)
    blocks = split_blocks(values.astype(float), 5)
    directions = [(total := block[:, ACCELEROMETER].sum(axis=0)) / np.linalg.norm(total) for block in blocks]
    speeds = [np.linalg.norm(block[:, GYROSCOPE], axis=1).sum() for block in blocks]
    expected = np.zeros(2)
    for index in range(1, len(blocks)):
        tilt, speed = np.linalg.norm(directions[index] - directions[index - 1]), np.mean(speeds[index - 1 : index + 1])
        if tilt > health.MIN_BLOCK_TILT and np.isfinite(speed):
            expected += tilt, speed
    np.testing.assert_allclose(health.measure_rotation(values, ACCELEROMETER, GYROSCOPE, 5), expected, rtol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_find_outliers_matches_naive_version(seed):
    random = np.random.default_rng(seed)
    levels, noise_floors = random.random((2, 200), np.float32)
    levels[::7], noise_floors[::5] = np.nan, np.nan
    bounds = (random.random((3, 2, 200)) * 0.3 + [[0], [0.7]]).astype(np.float32)
    was_confirmed = random.random(200) < 0.5
    statistics = np.array([levels, levels, noise_floors])
    is_outside = (statistics < bounds[:, 0]) | (statistics > bounds[:, 1])
    is_outlier, is_confirmed = health.find_outliers(levels, noise_floors, bounds, was_confirmed)
    np.testing.assert_array_equal(is_outlier, is_outside[0] | (is_outside.any(axis=0) & ~was_confirmed))
    np.testing.assert_array_equal(is_confirmed, was_confirmed | (~is_outside.any(axis=0) & np.isfinite(noise_floors)))
