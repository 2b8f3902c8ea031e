"""The quickest test of whether a picture has changed, which comes before all other work on it."""

from functools import cached_property

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.perception.lettering import lettering
from oddcam.perception.light import over
from oddcam.perception.segmentation import LEAST_CHANGE
from oddcam.video.halving import shrunk

_MARGIN = 0.75  # of the least change that could make a thing
_CAPTION = 0.005  # share of the view that a clock's digits change


class Reference:
    def __init__(self, pixels: Pixels, watched: Floats | None) -> None:
        """`watched` is a mask on the grid of cells."""
        self._pixels, self._watched = pixels, watched
        self._half = shrunk(pixels, 2)
        self._limit = cv2.LUT(self._half, (LEAST_CHANGE * _MARGIN).astype(np.uint8))

    def matches(self, pixels: Pixels) -> bool:
        if pixels is self._pixels:
            return True
        changed = over(cv2.absdiff(shrunk(pixels, 2), self._half), self._limit)
        if count := cv2.countNonZero(changed):
            return count < changed.size * self._may_change and not (changed & self._counts).any()
        return True

    @property
    def _may_change(self) -> float:
        """The share of the view beyond which it is not worth looking where."""
        return _CAPTION if self._watched is None else 1.0

    @cached_property
    def _counts(self) -> Pixels:
        """A mask of all but a burned-in clock, and what is ignored."""
        mask = ~lettering(self._pixels)
        if self._watched is not None:
            mask &= cv2.resize(self._watched.astype("B") * 255, mask.shape[::-1], interpolation=0)
        return mask
