"""Burned-in clocks and captions, which change while the scene does not."""

import cv2
import numpy as np

from oddcam.arrays import Pixels
from oddcam.perception.light import over
from oddcam.video.halving import shrunk

BAND = 0.14  # of the height, at the top and at the bottom, where cameras write
_STROKE = np.ones((5, 5), np.uint8)  # pixels; strokes are narrower
_CONTRAST = 45  # grey levels; lettering is made to be read
_LETTER = np.ones((5, 7), np.uint8)  # pixels at half size


def lettering(luma: Pixels) -> Pixels:
    """A mask, at half size, of what lies among thin and strong strokes along the two edges."""
    strokes, band = np.zeros_like(luma), round(BAND * len(luma))
    for rows in slice(band), slice(-band, None):
        pale, dark = (
            cv2.morphologyEx(luma[rows], each, _STROKE)
            for each in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
        )
        strokes[rows] = over(cv2.max(pale, dark), _CONTRAST)
    return over(cv2.dilate(shrunk(strokes, 2), _LETTER), 0)
