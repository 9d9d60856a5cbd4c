"""Simulated sensor faults, added to takes."""

from dataclasses import replace

import numpy as np

from edge import Frames


def scale_channels(frames, columns, factor):
    values = frames.values.copy()
    values[:, columns] *= factor
    return replace(frames, values=values)


def scale_takes(takes, columns, factor):
    return [replace(take, frames=scale_channels(take.frames, columns, factor)) for take in takes]


def freeze_channels(frames, columns, level, rows=slice(None)):
    values = frames.values.copy()
    values[rows, columns] = level
    return replace(frames, values=values)


def add_channel(takes, name, make_column):
    def extend(take):
        frames = take.frames
        return Frames(frames.times, np.c_[frames.values, make_column(take)], (*frames.channels, name))

    return [replace(take, frames=extend(take)) for take in takes]


def add_drifting_heading(takes, degrees_per_s):
    """Takes of one sign are recorded back to back, so they share a drift rate. That is what a model would learn."""
    random = np.random.default_rng(0)
    rates = {key: random.normal(0, degrees_per_s) for key in sorted({(take.signer, take.label) for take in takes})}

    def make_heading(take):
        drift = rates[take.signer, take.label] * take.frames.times + random.normal(0, 0.003, len(take.frames)).cumsum()
        return (random.uniform(0, 360) + drift) % 360 - 180

    return add_channel(takes, "yaw", make_heading)
