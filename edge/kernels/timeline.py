"""Kernels that move signals along the time axis."""

import math

import numpy as np

from edge.kernels.jit import finite_kernel, kernel, measured
from firmware_bridge.arrays import Doubles, Floats, Indices

SAME_TIME = 1e-6
LIMIT = np.float32(5)
STILL_SHARE = 0.01
"""The share of a take's motion energy that may be cut from each end as stillness."""


@kernel
def ticks(origin: float, rate_hz: float, start: int, stop: int) -> Doubles:
    """The times of frames `start` to `stop` on an even clock."""
    out = np.empty(stop - start)
    for n in range(len(out)):
        out[n] = origin + (start + n) / rate_hz
    return out


@kernel
def resample(times: Doubles, values: Floats, columns: Indices, periods: Floats, at: Doubles) -> Floats:
    """The chosen columns (-1 gives NaN) at rising times `at`, by linear interpolation.

    A column with a period goes the short way round. Beside a NaN, the nearer frame is taken as it is.
    """
    out = np.empty((len(at), len(columns)), np.float32)
    before, last = 0, len(times) - 1
    for i in range(len(at)):
        while before < last and times[before + 1] <= at[i] + SAME_TIME:
            before += 1
        for k in range(len(columns)):
            out[i, k] = values[before, np.uint64(columns[k])] if columns[k] >= 0 else np.nan
        if before == last or at[i] <= times[before] + SAME_TIME:
            continue
        share = np.float32((at[i] - times[before]) / (times[before + 1] - times[before]))
        for k in range(len(columns)):
            if columns[k] >= 0:
                after = values[before + 1, np.uint64(columns[k])]
                change = after - out[i, k]
                if periods[k] > 0:
                    change -= periods[k] * np.rint(change / periods[k])
                if measured(change):
                    out[i, k] += share * change
                elif share >= 0.5:
                    out[i, k] = after
    return out


@kernel
def fill_and_scale(rows: Floats, reach: int, centre: Floats, gain: Floats, weight: Floats, knee: float) -> None:
    """In place: centre, scale, compress and weigh each column, and fill what was not measured.

    A scaled value z becomes z / sqrt(1 + knee·|z|), so outliers grow only as a root, and stops at LIMIT.
    Gaps of up to `reach` frames are bridged, or at either end held. Longer ones become zero, the column's centre.
    """
    count, width = rows.shape
    known, seen = np.empty((count, width), np.bool_), np.zeros(width, np.int32)
    for t in range(count):
        for k in range(width):
            value = (rows[t, k] - centre[k]) * gain[k]
            finite = measured(value)
            value /= np.sqrt(np.float32(1) + np.float32(knee) * abs(value))
            rows[t, k] = weight[k] * min(max(value, -LIMIT), LIMIT) if finite else np.float32(0)
            known[t, k] = finite
            seen[k] += finite
    for k in range(width):
        before = -1
        for after in range(count + 1 if 0 < seen[k] < count else 0):
            if after < count and not known[after, k]:
                continue
            if 0 < after - before - 1 <= reach:
                a, b = rows[before if before >= 0 else after, k], rows[after if after < count else before, k]
                for t in range(before + 1, after):
                    rows[t, k] = a + (b - a) * (t - before) / (after - before)
            before = after


@kernel
def first_lost(values: Floats, columns: Indices, share: float) -> int:
    """The first of these columns that is not finite in more than this share of the frames, or -1."""
    missing = np.zeros(values.shape[1], np.int32)
    for t in range(len(values)):
        for k in range(len(missing)):
            missing[k] += not measured(values[t, k])
    for column in columns:
        if missing[column] > share * len(values):
            return int(column)
    return -1


@finite_kernel
def speeds(rows: Floats, lag: int) -> Doubles:
    """The distance between the frames `lag` before and after each frame."""
    count, width = rows.shape
    out = np.empty(count)
    for t in range(count):
        before, after = rows[max(t - lag, 0)], rows[min(t + lag, count - 1)]
        total = np.float32(0)
        for k in range(width):
            total += (after[k] - before[k]) ** 2
        out[t] = math.sqrt(total)
    return out


@finite_kernel
def active_span(speed: Doubles, margin: int) -> tuple[int, int]:
    """The frames that hold nearly all the motion energy, and `margin` more each side.

    Noise spreads its energy evenly, so a held shape keeps its whole length and no threshold is needed.
    """
    total = 0.0
    for value in speed:
        total += value * value
    start, stop, passed = 0, len(speed), 0.0
    for t in range(len(speed)):
        if passed < STILL_SHARE * total:
            start = t
        passed += speed[t] * speed[t]
        if passed > (1 - STILL_SHARE) * total:
            stop = t + 1
            break
    return max(start - margin, 0), min(stop + margin, len(speed))


@finite_kernel
def even_steps(speed: Doubles, steps: int, path_share: float) -> Doubles:
    """Fractional frame numbers, evenly spaced in a blend of path length (`path_share`) and time."""
    last = len(speed) - 1
    path = 0.0
    for t in range(last):
        path += speed[t] + speed[t + 1]
    per_path = path_share / path if path > 0 else 0.0
    per_frame = (1 - per_path * path) / max(last, 1)
    out = np.full(steps, float(last))
    step, progress = 0, 0.0
    for t in range(last):
        advance = per_frame + per_path * (speed[t] + speed[t + 1])
        while step < steps - 1 and step / (steps - 1) < progress + advance:
            out[step] = t + (step / (steps - 1) - progress) / advance
            step += 1
        progress += advance
    return out


@finite_kernel
def sample(rows: Floats, positions: Doubles, blur: float) -> Floats:
    """Rows at fractional frame numbers, averaged over `blur` times their spacing. With 0, linear interpolation."""
    count, width = rows.shape
    steps = len(positions)
    out = np.zeros((steps, width), np.float32)
    for i in range(steps):
        spacing = (positions[min(i + 1, steps - 1)] - positions[max(i - 1, 0)]) / 2
        radius, total = max(1.0, blur * spacing), np.float32(0)
        first, last = max(math.ceil(positions[i] - radius), 0), min(math.floor(positions[i] + radius), count - 1)
        for t in range(first, last + 1):
            weight = np.float32(1 - abs(t - positions[i]) / radius)
            total += weight
            for k in range(width):
                out[i, k] += weight * rows[t, k]
        for k in range(width):
            out[i, k] /= total
    return out


@kernel
def hold_over(values: Floats, reach: int) -> Floats:
    """Each value that was not measured becomes the last one that was, if that is at most `reach` frames old."""
    out, ages = values.copy(), np.full(values.shape[1], reach)
    for t in range(len(values)):
        for k in range(values.shape[1]):
            ages[k] = 0 if measured(values[t, k]) else ages[k] + 1
            if 0 < ages[k] <= reach:
                out[t, k] = out[t - 1, k]
    return out


@finite_kernel
def pool_hops(rows: Floats, hop: int, gain: float) -> Floats:
    """For each whole hop after the first row: each column's mean, then `gain` times its mean change from row to row."""
    width = rows.shape[1]
    out = np.zeros(((len(rows) - 1) // hop, 2 * width), np.float32)
    for step in range(len(out)):
        for t in range(1 + step * hop, 1 + (step + 1) * hop):
            for k in range(width):
                out[step, k] += rows[t, k] * np.float32(1 / hop)
            for k in range(width):
                out[step, width + k] += abs(rows[t, k] - rows[t - 1, k]) * np.float32(gain / hop)
    return out


@kernel
def has_strayed(rows: Floats, anchor: Floats, reach: float) -> bool:
    """Whether the mean of any column is beyond reach of the anchor. If so, the anchor moves there."""
    means = np.zeros(len(anchor), np.float32)
    for row in rows:
        for column in range(len(anchor)):
            means[column] += row[column] / len(rows)
    for column in range(len(anchor)):
        if abs(means[column] - anchor[column]) > reach:
            for each in range(len(anchor)):
                anchor[each] = means[each]
            return True
    return False
