"""Insects and threads of a web. Lit by the camera's own lamp, they are bright blurs."""

import cv2
import numpy as np

from oddcam.arrays import Pixels
from oddcam.geometry import Rect
from oddcam.perception.light import SQUARE, over

_STRAND_LENGTH, _STRAND_WIDTH = 0.15, 0.04  # at least and at most, of the view's longer side
_SLENDER = 8  # length over width; people are stouter
_SMALLEST = 16  # pixels at half size; less has no outline to judge
_LARGEST = 0.02  # share of the view
# The share of an insect's outline that may be sharp, where it crosses things that are. More is
# allowed if one has just been seen nearby.
_BLURRED, _BLURRED_AGAIN = 0.55, 0.85
_COASTING = 3  # frames for which any bright blob in its way is taken for it
_FLIGHT = 0.1  # of the view's longer side, that it covers between frames


class InsectFinder:
    def __init__(self) -> None:
        self._latest: list[Rect] = []
        self._unconfirmed = 0  # frames

    def step(self, is_brighter: Pixels, beside_edge: Pixels) -> Pixels | None:
        """A mask of them, with a margin, from masks of the bright changes and the sharp edges."""
        earlier, self._latest = self._latest, []
        if cv2.countNonZero(is_brighter) < _SMALLEST:
            return None
        side = max(is_brighter.shape)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(is_brighter)
        owners, area = np.asarray(labels, np.int32), stats[:, cv2.CC_STAT_AREA]
        length = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
        is_found = length > np.maximum(_STRAND_LENGTH * side, _SLENDER * area / length)
        is_found &= area < _STRAND_WIDTH * side * length
        outline = np.flatnonzero(is_brighter > cv2.erode(is_brighter, SQUARE))
        sharp, every = (
            np.bincount(owners.ravel()[outline], weights, len(area))
            for weights in (beside_edge.ravel()[outline] > 0, None)
        )
        self._unconfirmed += 1
        for label in np.flatnonzero((area >= _SMALLEST) & (area < _LARGEST * is_brighter.size)):
            box = Rect.at(*stats[label, :4].tolist())
            is_expected = any(box.distance(each) < _FLIGHT * side for each in earlier)
            is_blurred = sharp[label] < (_BLURRED_AGAIN if is_expected else _BLURRED) * every[label]
            self._unconfirmed *= not is_blurred
            if is_blurred or (is_expected and self._unconfirmed <= _COASTING):
                is_found[label] = True
                self._latest.append(box)
        is_found[0] = False
        if not is_found.any():
            return None
        return over(cv2.dilate(is_found.view("B").take(owners), SQUARE, iterations=2), 0)
