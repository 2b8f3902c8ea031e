"""Deraining: taking rain and snow out of the picture.

A drop is thin, and brightens a pixel for one frame. So the picture is clipped to the brighter of
its morphological opening and the frame before: a white top-hat, joined with a temporal minimum.
"""

import cv2
import numpy as np

from oddcam.arrays import Bools, Pixels

_OPENING = np.ones((5, 5), np.uint8)  # pixels; drops and flakes are narrower, and people wider
_JITTER = np.ones((3, 3), np.uint8)  # pixels; a bright edge that trembles within this is no drop
_LEAST_CONTRAST = 12  # grey levels; sensor noise and a codec's ringing are fainter
_BLOCK = 32  # pixels; about a walker, so that one mover touches few blocks
_SPECK_AREA = 2  # pixels of a block; one alone may be noise
_MOVER_AREA = 24  # pixels of a block that change though opened, which shows a solid mover there
_WIDESPREAD = 0.15  # share of the blocks; insects and distant movers are in fewer
_CHECK_EVERY = 0.25  # seconds, while it is dry
_LINGERING = 2.0  # seconds; light rain misses some frames, and the filter must not flutter


class Rain:
    """Drops are thin, bright and new. So is a small mover, which is why they must be all over."""

    def __init__(self) -> None:
        self._before: Pixels | None = None
        self._dry_for, self._unchecked = _LINGERING, _CHECK_EVERY

    def removed_from(self, pixels: Pixels, elapsed: float) -> Pixels | None:
        """Nothing, unless it rains."""
        before, self._before = self._before, pixels
        if before is None:
            return None
        self._unchecked += elapsed
        self._dry_for += elapsed
        if self._dry_for < _LINGERING or self._unchecked >= _CHECK_EVERY:
            self._unchecked = 0.0
            self._dry_for *= not _shows_drops(pixels, before)
        if self._dry_for >= _LINGERING:
            return None
        return np.asarray(cv2.min(pixels, cv2.max(_opened(pixels), before)), np.uint8)


def _shows_drops(pixels: Pixels, before: Pixels) -> bool:
    has_specks = _blocks_with(cv2.subtract(pixels, cv2.dilate(before, _JITTER)), _SPECK_AREA)
    if np.count_nonzero(has_specks) < _WIDESPREAD * has_specks.size:
        return False
    has_specks &= ~_blocks_with(cv2.absdiff(_opened(pixels), _opened(before)), _MOVER_AREA)
    return bool(np.count_nonzero(has_specks) >= _WIDESPREAD * has_specks.size)


def _opened(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.morphologyEx(pixels, cv2.MORPH_OPEN, _OPENING), np.uint8)


def _blocks_with(difference: cv2.typing.MatLike, least_pixels: int) -> Bools:
    counts = cv2.integral(cv2.threshold(difference, _LEAST_CONTRAST, 1, cv2.THRESH_BINARY)[1])
    corners = counts[::_BLOCK, ::_BLOCK]
    return np.asarray(np.diff(np.diff(corners, axis=0), axis=1) >= least_pixels)
