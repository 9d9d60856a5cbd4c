"""A sensor baseline for a model file that was saved without one, estimated from its scaling."""

from dataclasses import replace

import numpy as np

from edge.features.baseline import SensorBaseline
from edge.features.descriptor import Descriptor
from edge.features.units import (
    DEGREES_PER_RADIAN,
    Accelerometer,
    Gyroscope,
    find_gravity_unit,
    fit_angle_sensors,
    group_inertial_columns,
)

MIN_GRAVITY_CENTRE_FRACTION = 0.4
"""Of the accelerometer's root mean square. Acceleration without gravity is centred on 0."""
DEGREE_SPREADS = (5.0, 400.0)
"""A gyroscope with a spread in this range reads °/s. A smaller one may be rad/s, or °/s on a still hand."""
NOISE_FLOOR_PER_SPREAD = 0.2


def add_estimated_baseline(descriptor: Descriptor) -> Descriptor:
    """Return `descriptor` with the units that its scaling shows, unless it has a baseline or only reads a camera."""
    channels, scaling = descriptor.channels, descriptor.scaling
    if descriptor.baseline or not scaling or not any(channel.is_sensor for channel in channels):
        return descriptor
    plain = descriptor.sensors.plain
    centres, spreads = np.zeros((2, len(channels)))
    centres[plain] = scaling.centre[: len(plain)]
    gains = scaling.gain[: len(plain)]
    spreads[plain] = np.divide(1, gains, out=np.zeros_like(gains), where=gains > 0)

    accelerometers, gyroscopes = [], []
    for side in sorted({channel.side for channel in channels}):
        groups = group_inertial_columns(channels, side, gyroscopes=False)
        if not groups or len(axes := groups[0]) != 3:
            continue
        magnitude = float(np.linalg.norm([centres[axes], spreads[axes]]))
        gravity = find_gravity_unit(magnitude)
        if not gravity or np.linalg.norm(centres[axes]) < MIN_GRAVITY_CENTRE_FRACTION * magnitude:
            continue
        accelerometers.append(Accelerometer(np.concatenate(groups), axes, gravity))
        groups = group_inertial_columns(channels, side, gyroscopes=True)
        if groups and DEGREE_SPREADS[0] < (spread := float(spreads[groups[0]].max())) < DEGREE_SPREADS[1]:
            noise_floor = NOISE_FLOOR_PER_SPREAD * spread
            gyroscopes.append(Gyroscope(np.concatenate(groups), groups[0], axes, DEGREES_PER_RADIAN, noise_floor))

    baseline = SensorBaseline(
        kinds=tuple(channel.kind for channel in channels),
        ranges=np.zeros((4, len(channels)), np.float32),
        always_jitters=np.zeros(len(channels), bool),
        accelerometers=tuple(accelerometers),
        gyroscopes=tuple(gyroscopes),
        angle_sensors=fit_angle_sensors(channels, []),
        is_estimated=True,
    )
    return replace(descriptor, baseline=baseline)
