"""Statistics that show a sensor to be stuck, or in another unit."""

import math

import numpy as np

from edge.kernels.jit import kernel, measured
from firmware_bridge.arrays import Flags, Floats, Indices

MIN_BLOCK_TILT = 0.04
"""Radians. A smaller change in the direction of gravity between two blocks is noise."""


@kernel
def measure_channels(values: Floats, lag_frames: int, block_frames: int) -> Floats:
    """Return an array of shape (3, channels): each channel's level, noise floor and final run length.

    The level is the mean absolute value of the finite frames. The noise floor is the mean absolute second difference
    at `lag_frames`, in the block of `block_frames` where that is smallest; a block in which most are zero is skipped.
    Each is NaN if it is undefined. The run length counts the equal values at the end.
    """
    frame_count, channel_count = values.shape
    result = np.zeros((3, channel_count), np.float32)
    levels, noise_floors, run_lengths = result[0], result[1], result[2]
    totals, counts = np.zeros(channel_count, np.float32), np.zeros(channel_count, np.float32)
    for t in range(frame_count):
        row, previous_row = values[t], values[max(t - 1, 0)]
        for k in range(channel_count):
            is_finite = measured(row[k])
            totals[k] += abs(row[k]) if is_finite else np.float32(0)
            counts[k] += is_finite
            run_lengths[k] = (run_lengths[k] if row[k] == previous_row[k] else np.float32(0)) + is_finite
    for k in range(channel_count):
        levels[k], noise_floors[k] = totals[k] / counts[k], np.nan
    for start in range(lag_frames, frame_count - lag_frames - block_frames + 1, block_frames):
        for k in range(channel_count):
            totals[k] = counts[k] = 0
        for t in range(start, start + block_frames):
            before, row, after = values[t - lag_frames], values[t], values[t + lag_frames]
            for k in range(channel_count):
                difference = abs(before[k] + after[k] - np.float32(2) * row[k])
                totals[k] += difference
                counts[k] += difference > 0
        for k in range(channel_count):
            noise = totals[k] / block_frames
            if 2 * counts[k] >= block_frames and measured(noise) and not noise >= noise_floors[k]:
                noise_floors[k] = noise
    return result


@kernel
def find_outliers(levels: Floats, noise_floors: Floats, bounds: Floats, is_confirmed: Flags) -> tuple[Flags, Flags]:
    """Return which channels are outside their bounds, and which are confirmed to be normal from now on.

    `bounds` has shape (3, 2, channels): the lower and upper limit of the level at any time, then of the level and of
    the noise floor until a channel `is_confirmed`. One window within all of them confirms it. NaN is within any.
    """
    is_outlier, confirmed = np.zeros(len(levels), np.bool_), is_confirmed.copy()
    for k in range(len(levels)):
        level, noise_floor = levels[k], noise_floors[k]
        is_outlier[k] = level < bounds[0, 0, k] or level > bounds[0, 1, k]
        if not confirmed[k]:
            is_outlier[k] |= level < bounds[1, 0, k] or level > bounds[1, 1, k]
            is_outlier[k] |= noise_floor < bounds[2, 0, k] or noise_floor > bounds[2, 1, k]
            confirmed[k] = noise_floor > 0 and not is_outlier[k]
    return is_outlier, confirmed


@kernel
def _compute_norm(row: Floats, columns: Indices) -> float:
    total = 0.0
    for column in columns:
        total += row[column] * row[column]
    return math.sqrt(total)


@kernel
def compute_geometric_mean_norm(values: Floats, columns: Indices) -> float:
    """Return the geometric mean of the finite, positive lengths of the vector in `columns`, or NaN if there are none.

    One corrupt value hardly moves it.
    """
    total, count = 0.0, 0.0
    for t in range(len(values)):
        norm = _compute_norm(values[t], columns)
        if measured(norm) and norm > 0:
            total, count = total + math.log(norm), count + 1
    return math.exp(total / count)


@kernel
def measure_rotation(
    values: Floats, accelerometer: Indices, gyroscope: Indices, block_frames: int
) -> tuple[float, float]:
    """Return how far gravity turned between blocks of `block_frames`, and the gyroscope's summed speed meanwhile.

    The first is in radians, and the second in the gyroscope's unit times frames. `accelerometer` has three columns.
    """
    tilt_sum = speed_sum = 0.0
    last_x = last_y = last_z = last_speed = math.nan
    for start in range(0, len(values) - block_frames + 1, block_frames):
        x = y = z = speed = 0.0
        for t in range(start, start + block_frames):
            row = values[t]
            x, y, z = x + row[accelerometer[0]], y + row[accelerometer[1]], z + row[accelerometer[2]]
            speed += _compute_norm(row, gyroscope)
        length = math.sqrt(x * x + y * y + z * z)
        x, y, z = x / length, y / length, z / length
        tilt = math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2 + (z - last_z) ** 2)
        if tilt > MIN_BLOCK_TILT and measured(speed + last_speed):
            tilt_sum, speed_sum = tilt_sum + tilt, speed_sum + (speed + last_speed) / 2
        last_x, last_y, last_z, last_speed = x, y, z, speed
    return tilt_sum, speed_sum
