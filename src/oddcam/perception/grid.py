"""The grid of cells that `fusion` keeps its maps on."""

from functools import lru_cache

import numpy as np

from oddcam.arrays import Floats

CELL = 8  # pixels of the analysed frame, each way


def spread(maps: Floats, across: float, down: float | None = None) -> Floats:
    """A Gaussian blur of the last two axes, in cells. Outside the frame there is nothing."""
    rows, columns = maps.shape[-2:]
    return np.asarray(_blur(rows, down or across) @ maps @ _blur(columns, across))


@lru_cache(maxsize=64)
def _blur(length: int, sigma: float) -> Floats:
    cells = np.arange(length)
    weights = np.exp(-0.5 * ((cells[:, None] - cells) / sigma) ** 2) / (sigma * (2 * np.pi) ** 0.5)
    # Products of tiny weights would be denormal numbers, which are very slow.
    return np.asarray(np.where(weights < 1e-4, 0, weights), np.float32)


def over_a_walker(maps: Floats) -> Floats:
    """Averaged over a window the size of a small walker, in which swinging limbs cancel."""
    return spread(maps, 1.0, 1.3)
