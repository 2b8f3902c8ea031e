"""The shapes of what moves, cut into patches."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddcam.arrays import Floats, Ints, Pixels
from oddcam.perception.grid import CELL, spread
from oddcam.video.halving import shrunk

PATCH = 12  # pixels at half size, each way
_MOST_PATCHES = 96
_AROUND = (9, 9)


def places_that_move(weight: Floats) -> Ints:
    places = np.flatnonzero(spread(weight, 0.7) > 0.3)
    if len(places):
        places = places[sum(np.divmod(places, weight.shape[1])) % 2 == 0]  # patches overlap widely
    return places[:: max(1, -(-len(places) // _MOST_PATCHES))]


def silhouettes(half: Pixels, empty: Pixels, lately: Pixels) -> Pixels:
    """How far each pixel is from the `empty` scene, whatever a lamp or a cloud does to part of it.

    The scene as it has `lately` been is ragged, so it stands in only where it fits much better,
    as it does on a parked car.
    """
    change = cv2.addWeighted(half, 0.5, empty, -0.5, 128)
    light = cv2.resize(cv2.medianBlur(shrunk(change, 8), 7), half.shape[::-1])
    from_empty, from_lately = cv2.absdiff(change, light), cv2.absdiff(half, lately) // 2
    fits_better = 2 * cv2.blur(from_lately, _AROUND) < cv2.blur(from_empty, _AROUND)
    return np.asarray(cv2.copyTo(from_lately, fits_better.view("B"), from_empty), np.uint8)


def patches_at(half: Pixels, places: Ints) -> Pixels:
    """(places, PATCH²)."""
    stride = CELL // 2
    padded = cv2.copyMakeBorder(half, *((PATCH - stride) // 2,) * 4, cv2.BORDER_REPLICATE)
    windows = sliding_window_view(np.asarray(padded, np.uint8), (PATCH, PATCH))[::stride, ::stride]
    return windows[np.divmod(places, windows.shape[1])].reshape(len(places), -1)
