"""Telling cheaply which parts of a scene have changed."""

from __future__ import annotations

from dataclasses import dataclass

from edge.kernels.change import cell_means, changed_cells
from firmware_bridge.arrays import Doubles, Flags, Pixels

CELLS = 64
"""Along the longer side."""


@dataclass(frozen=True)
class Glance:
    """A picture's mean colour in each cell of a coarse grid."""

    cells: Pixels
    cells_per_pixel: float

    @classmethod
    def at(cls, picture: Pixels) -> Glance:
        scale = CELLS / max(picture.shape[:2])
        rows, columns = (max(round(side * scale), 1) for side in picture.shape[:2])
        return cls(cell_means(picture, rows, columns), scale)

    def changed_since(self, before: Glance) -> Flags:
        return changed_cells(self.cells, before.cells)

    def around(self, points: Doubles, margin: float) -> tuple[slice, slice]:
        """The rows and columns of the cells within `margin` pixels of the box around these points."""
        low, high = points[:, :2].min(axis=0) - margin, points[:, :2].max(axis=0) + margin
        left, top, right, bottom = (max(int(edge * self.cells_per_pixel), 0) for edge in (*low, *high))
        return slice(top, bottom + 1), slice(left, right + 1)
