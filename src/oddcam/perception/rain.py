"""Taking rain and snow out of the picture."""

import cv2
import numpy as np

from oddcam.arrays import Bools, Pixels

_THIN = np.ones((5, 5), np.uint8)  # drops and flakes are narrower
_SQUARE = np.ones((3, 3), np.uint8)
_LEAST_CONTRAST = 12
_BLOCK = 32  # pixels
_WIDESPREAD = 0.15  # of the blocks
_LINGERING = 2.0  # seconds


class Rain:
    """Drops are thin, bright and new. So is a small mover, which is why they must be all over."""

    def __init__(self) -> None:
        self._before: Pixels | None = None
        self._dry_for = _LINGERING

    def removed_from(self, pixels: Pixels, elapsed: float) -> Pixels | None:
        """Nothing, unless it rains."""
        before, self._before = self._before, pixels
        if before is None:
            return None
        self._dry_for = 0.0 if _shows_drops(pixels, before) else self._dry_for + elapsed
        if self._dry_for >= _LINGERING:
            return None
        return np.asarray(cv2.min(pixels, cv2.max(_solid(pixels), before)), np.uint8)


def _shows_drops(pixels: Pixels, before: Pixels) -> bool:
    has_specks = _blocks_with(cv2.subtract(pixels, cv2.dilate(before, _SQUARE)), 2)
    if np.count_nonzero(has_specks) < _WIDESPREAD * has_specks.size:
        return False
    has_specks &= ~_blocks_with(cv2.absdiff(_solid(pixels), _solid(before)), 24)
    return bool(np.count_nonzero(has_specks) >= _WIDESPREAD * has_specks.size)


def _solid(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.morphologyEx(pixels, cv2.MORPH_OPEN, _THIN), np.uint8)


def _blocks_with(difference: cv2.typing.MatLike, least_pixels: int) -> Bools:
    counts = cv2.integral(cv2.threshold(difference, _LEAST_CONTRAST, 1, cv2.THRESH_BINARY)[1])
    corners = counts[::_BLOCK, ::_BLOCK]
    return np.asarray(np.diff(np.diff(corners, axis=0), axis=1) >= least_pixels)
