"""Making a fine map coarser without losing its peaks."""

import numpy as np

from oddcam.arrays import Floats, Ints

_MOST_CELLS = 128  # along a side


def cell_of(pixels: int, cells: int) -> Ints:
    """The cell that each of a row of pixels lies in, with the cells stretched over them."""
    return ((np.arange(pixels) + 0.5) * cells / pixels).astype(int)


def pooled(heat: Floats) -> Floats:
    """At most 128 cells a side, each the highest of those that it stands for."""
    for axis, length in enumerate(heat.shape):
        if length > _MOST_CELLS:
            starts = np.searchsorted(cell_of(length, _MOST_CELLS), np.arange(_MOST_CELLS))
            heat = np.maximum.reduceat(heat, starts, axis)
    return heat
