"""Real takes as a left-handed signer would have made them, worked out apart from the product's own mirror."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation


def left_handed(take, across=1, middle=0.0):
    """`across` numbers the IMU's axis that runs across the knuckles. Places are reflected about x = `middle`."""
    frames = take.frames
    column = dict(zip(frames.channels, frames.values.T.copy(), strict=True))
    mirror = np.diag(np.where(np.arange(3) == across, -1.0, 1.0))

    def reflect(names, matrix):
        column.update(zip(names, matrix @ [column[name] for name in names], strict=True))

    if "Qw" in column:
        names = ["Qx", "Qy", "Qz", "Qw"]
        turns = Rotation.from_quat(np.transpose([column[name] for name in names])).as_matrix()
        column.update(zip(names, Rotation.from_matrix(mirror @ turns @ mirror).as_quat(canonical=True).T, strict=True))
        reflect([f"GYR{axis}" for axis in "xyz"], -mirror)
        for suffix in ("", "_body", "_world"):
            reflect([f"ACC{axis}{suffix}" for axis in "xyz"], mirror)
    else:
        other = {name: name.replace("left", "@").replace("right", "left").replace("@", "right") for name in column}
        column = {name: column[other[name]] for name in column}
        for name in column:
            if name.endswith(("_roll", "_yaw")):
                column[name] = 1 - column[name]
            elif name.endswith(("_x", ".x")):
                column[name] = 2 * middle - column[name]
    return replace(take, frames=replace(frames, values=np.transpose(list(column.values()))))
