"""Cut detection, for recorders that join motion-triggered clips into one file."""

import cv2
import numpy as np

from oddcam.arrays import Pixels

_REACH = np.ones((5, 5), np.uint8)  # pixels at half size that an outline moves between frames
_LEAST_AREA = 30  # pixels at half size; about one small walker
_STEADY = 0.8  # usual overlap, under which frames are too far apart to show a cut
_CUT = 0.55  # overlap
_RATE = 0.1  # of the moving average, a frame


class CutDetector:
    """The view stays the same at such a cut, but what was in front of it is suddenly elsewhere."""

    def __init__(self) -> None:
        self._before: tuple[Pixels, Pixels] | None = None
        self._usual = 0.0
        self._frames = 0

    def is_cut(self, mask: Pixels) -> bool:
        near = np.asarray(cv2.dilate(mask, _REACH), np.uint8)
        before, self._before = self._before, (mask, near)
        if before is None:
            return False
        area = cv2.countNonZero(mask) + cv2.countNonZero(before[0])
        if area < _LEAST_AREA:
            return False
        overlap = (cv2.countNonZero(mask & before[1]) + cv2.countNonZero(before[0] & near)) / area
        is_cut = overlap < _CUT and self._usual > _STEADY
        self._frames += 1
        self._usual += max(_RATE, 1 / self._frames) * (overlap - self._usual)
        return is_cut
