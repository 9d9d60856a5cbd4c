"""Slow, plain versions of the kernels and of the iRDML paper's equations, in double precision."""

from itertools import groupby

import numpy as np


def resample(times, values, columns, periods, at):
    out = np.full((len(at), len(columns)), np.nan)
    for k, (column, period) in enumerate(zip(columns, periods, strict=True)):
        for i, time in enumerate(at if column >= 0 else ()):
            position = np.interp(time, times, np.arange(len(times)))
            pair, share = values[[int(np.floor(position)), int(np.ceil(position))], column], position % 1
            if np.isnan(pair).any():
                out[i, k] = pair[int(share >= 0.5)]
            else:
                out[i, k] = np.interp(share, [0, 1], np.unwrap(pair, period=period) if period else pair)
    return out


def fill_and_scale(rows, reach, centre, gain, weight, knee):
    z = (np.where(np.isfinite(rows), rows, np.nan) - centre) * gain
    out = weight * np.clip(z / np.sqrt(1 + knee * abs(z)), -5, 5)
    for column in out.T:
        known = np.flatnonzero(~np.isnan(column))
        for missing, run in groupby(range(len(column)), np.isnan(column).__getitem__):
            run = list(run)
            if missing:
                column[run] = np.interp(run, known, column[known]) if len(known) and len(run) <= reach else 0
    return out


def shifted(rows, by):
    return rows[np.clip(np.arange(len(rows)) + by, 0, len(rows) - 1)]


def speeds(rows, lag):
    return np.linalg.norm(shifted(rows, lag) - shifted(rows, -lag), axis=1)


def active_span(speed, margin):
    if not speed.any():
        return 0, len(speed)
    shares = np.cumsum(speed**2) / np.sum(speed**2)
    return max(np.argmax(shares >= 0.01) - margin, 0), min(np.argmax(shares > 0.99) + 1 + margin, len(speed))


def even_steps(speed, steps, path_share):
    path, time = np.r_[0, np.cumsum(speed[1:] + speed[:-1])], np.linspace(0, 1, len(speed))
    progress = path_share * path / path[-1] + (1 - path_share) * time if path[-1] else time
    return np.interp(np.linspace(0, 1, steps), progress, np.arange(len(speed)))


def sample(rows, positions, blur):
    radii = np.maximum(1, blur * (shifted(positions, 1) - shifted(positions, -1)) / 2)
    weights = np.maximum(0, 1 - abs(np.arange(len(rows)) - positions[:, None]) / radii[:, None])
    return weights / weights.sum(axis=1, keepdims=True) @ rows


def describe_sensors(values, plain, angles, headings, quaternions, periods):
    from scipy.spatial.transform import Rotation

    parts = [values[:, plain]]
    for column in [*angles, *headings]:
        turn = np.exp(2j * np.pi * values[:, column] / periods[column])
        if column in headings:
            turn /= np.exp(1j * np.angle(np.nansum(turn)))
        parts.append(np.c_[turn.imag, turn.real])
    parts += [Rotation.from_quat(values[:, [x, y, z, w]]).inv().apply([0, 0, 1]) for w, x, y, z in quaternions]
    return np.hstack(parts)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def to_body_frame(points, body):
    """Points are [frame, joint, axis], here and below."""
    origin, up, right = body @ np.nanmean(points, axis=0)
    right = unit(right - unit(up) * (right @ unit(up)))
    return (points - origin) / np.linalg.norm(up) @ np.c_[right, unit(up), np.cross(right, unit(up))]


def hand_activity(hand):
    sizes = np.linalg.norm(hand[:, 9, :2] - hand[:, 0, :2], axis=1)
    travel = np.nansum(np.linalg.norm(np.diff(hand[:, 9, :2], axis=0), axis=1))
    return travel / np.nanmean(sizes) + np.mean(~np.isnan(sizes))


def describe_hand(hand, reaches):
    fingers = [[0, *range(first, first + 4)] for first in (1, 5, 9, 13, 17)]
    bones = np.concatenate([np.diff(hand[:, finger], axis=1) for finger in fingers], axis=1)
    size = np.linalg.norm(bones, axis=2).sum(axis=1)
    spans = [np.linalg.norm(hand[:, a] - hand[:, b], axis=1) / size for a, b in reaches]
    normal = unit(np.cross(hand[:, 5] - hand[:, 0], hand[:, 17] - hand[:, 0]))
    return np.column_stack([unit(bones).reshape(len(hand), -1), *spans, normal, ~np.isnan(size)])


def describe_points(points, placed, offsets, pairs, hands, reaches):
    return np.column_stack(
        [points[:, joint] for joint in placed]
        + [points[:, a] - points[:, b] for a, b in offsets]
        + [np.linalg.norm(points[:, a] - points[:, b], axis=1) for a, b in pairs]
        + [describe_hand(points[:, hand], reaches) for hand in hands]
    )


def fragments(steps, count, is_shape):
    parts = []
    for fragment in np.split(steps, count):
        shapes = fragment[:, is_shape]
        parts += [fragment[:, ~is_shape].ravel(), shapes[((shapes - shapes.mean(axis=0)) ** 2).sum(axis=1).argmin()]]
    return np.concatenate(parts)


def pool_columns(steps, windows):
    travel = abs(np.diff(steps, axis=0)).sum(axis=0) / len(steps)
    return np.r_[(windows @ steps).ravel(), 2 * np.sqrt(travel), 2 * np.sqrt(steps.std(axis=0))]


def contexts(steps, lag):
    before, after = shifted(steps, -lag), shifted(steps, lag)
    return np.hstack([steps, 1.5 * (after - before), after + before - 2 * steps, steps - steps.mean(axis=0)]).T


def pool_units(context, taps, weights, ramp):
    units = np.maximum(np.einsum("uk,ukt->ut", weights[:, :-1], context[taps]) + weights[:, -1:], 0)
    early, late = (2 * (units * window).mean(axis=1) for window in (1 - ramp, ramp))
    return np.r_[2 * np.sqrt(early), 2 * np.sqrt(late), units.max(axis=1)]


def nearest(table, point):
    distances = ((table.astype(float) - point) ** 2).sum(axis=1)
    return distances.argmin(), *np.sort(distances)[:2]


def irdml_loss(M, references, samples, classes, margin=1):
    """Equation 6."""

    def d(x, r):
        return (x - r) @ M @ (x - r)

    loss = 0
    for x, own in zip(samples, classes, strict=True):
        others = np.delete(references, own, axis=0)
        loss += d(x, references[own]) + sum(max(0, margin + d(x, references[own]) - d(x, r)) for r in others)
    return loss


def numerical_gradient(function, at, step=1e-6):
    gradient = np.zeros_like(at)
    for index in np.ndindex(at.shape):
        nudge = np.zeros_like(at)
        nudge[index] = step
        gradient[index] = (function(at + nudge) - function(at - nudge)) / (2 * step)
    return gradient
