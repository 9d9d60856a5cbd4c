"""Kernels that turn a take, resampled to a fixed number of steps, into one vector."""

import numpy as np

from edge.kernels.jit import finite_kernel
from firmware_bridge.arrays import Flags, Floats, Indices

TAPS = 8
UNIT_STEPS = 32
"""The length of a context. As a constant, it lets a whole unit compile to a few vector instructions."""
CONTEXTS = 4
"""What a unit may read of a column: its value, velocity, acceleration, and distance from its mean."""
POOLS = 3
VELOCITY_GAIN = np.float32(1.5)


@finite_kernel
def fragments(steps: Floats, count: int, is_shape: Flags) -> Floats:
    """The iRDML paper's fragments: for each, the whole trajectory and then the hand shape of its typical step.

    The typical step is the one nearest to the fragment's mean shape.
    """
    length, width = len(steps) // count, steps.shape[1]
    out = np.empty(count * length * width, np.float32)
    mean = np.empty(width, np.float32)
    n = 0
    for first in range(0, count * length, length):
        mean[:] = 0
        for t in range(first, first + length):
            for k in range(width):
                if is_shape[k]:
                    mean[k] += steps[t, k] / length
                else:
                    out[n] = steps[t, k]
                    n += 1
        typical, least = first, 0.0
        for t in range(first, first + length):
            distance = 0.0
            for k in range(width):
                distance += (steps[t, k] - mean[k]) ** 2 if is_shape[k] else 0.0
            if t == first or distance < least:
                typical, least = t, distance
        for k in range(width):
            if is_shape[k]:
                out[n] = steps[typical, k]
                n += 1
    return out[:n]


@finite_kernel
def with_differences(steps: Floats) -> Floats:
    """Every step's position, then the differences between successive steps."""
    flat, width = steps.ravel(), steps.shape[1]
    out = np.empty(2 * len(flat) - width, np.float32)
    for n in range(len(flat)):
        out[n] = flat[n]
        if n >= width:
            out[len(flat) + n - width] = flat[n] - flat[n - width]
    return out


@finite_kernel
def pool_columns(steps: Floats, windows: Floats, out: Floats) -> None:
    """Each column's mean under each window, then the roots of its mean step and of its standard deviation."""
    count, width = steps.shape
    out[:] = 0
    pooled = out.reshape((len(windows) + 2, width))
    travel, spread, mean = pooled[len(windows)], pooled[len(windows) + 1], np.zeros(width, np.float32)
    for t in range(count):
        for w in range(len(windows)):
            weight = windows[w, t]
            if weight > 0:
                for k in range(width):
                    pooled[w, k] += weight * steps[t, k]
        before = max(t - 1, 0)
        for k in range(width):
            mean[k] += steps[t, k] / np.float32(count)
            travel[k] += abs(steps[t, k] - steps[before, k])
    for t in range(count):
        for k in range(width):
            spread[k] += (steps[t, k] - mean[k]) ** 2
    for k in range(width):
        travel[k] = np.float32(2) * np.sqrt(travel[k] / np.float32(count))
        spread[k] = np.float32(2) * np.sqrt(np.sqrt(spread[k] / np.float32(count)))


@finite_kernel
def contexts(steps: Floats, lag: int) -> Floats:
    """Each column's value, velocity, acceleration and distance from its mean, as rows over time."""
    count, width = steps.shape
    out = np.empty((CONTEXTS * width, count), np.float32)
    padded = np.empty(count + 2 * lag, np.float32)
    before, now, after = padded, padded[lag:], padded[2 * lag :]
    for k in range(width):
        mean = np.float32(0)
        for t in range(count):
            now[t] = steps[t, k]
            mean += steps[t, k]
        mean /= np.float32(count)
        for t in range(lag):
            before[t], now[count + t] = steps[0, k], steps[count - 1, k]
        for t in range(count):
            out[k, t] = now[t]
        for t in range(count):
            out[width + k, t] = VELOCITY_GAIN * (after[t] - before[t])
        for t in range(count):
            out[2 * width + k, t] = after[t] + before[t] - now[t] - now[t]
        for t in range(count):
            out[3 * width + k, t] = now[t] - mean
    return out


@finite_kernel
def pool_units(context: Floats, taps: Indices, weights: Floats, ramp: Floats, out: Floats) -> None:
    """Run rectified units along time, and keep each one's early mean, late mean (both rooted) and peak.

    A unit is a weighted sum of TAPS rows of `context`, plus the last of its weights. `ramp` rises from early to late.
    """
    units, scale = len(taps), np.float32(2 / UNIT_STEPS)
    for u in range(units):
        total = late = np.float32(0)
        peak = np.int32(0)
        for t in range(UNIT_STEPS):
            value = weights[u, TAPS]
            for tap in range(TAPS):
                value += weights[u, tap] * context[np.uint64(taps[u, tap]), t]  # unsigned: no wraparound to check
            value = value if value > 0 else np.float32(0)
            total += value
            late += ramp[t] * value
            # Floats that aren't negative sort as their bits do, and LLVM vectorizes only the integer maximum.
            peak = max(peak, np.float32(value).view(np.int32))
        out[u], out[units + u], out[2 * units + u] = total - late, late, np.int32(peak).view(np.float32)
    for n in range(2 * units):
        out[n] = np.float32(2) * np.sqrt(abs(out[n]) * scale)
