"""Bringing each frame to the light and the position of a learned background."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.perception.background import BackgroundModel, GainOffset
from oddcam.perception.rain import Rain
from oddcam.perception.stabilising import camera_motion, displacement, stabilised
from oddcam.perception.stills import NEUTRAL, Still
from oddcam.perception.tampering import MOVED
from oddcam.video.footage import Frame
from oddcam.video.framing import Framing
from oddcam.video.halving import shrunk
from oddcam.video.picture import Scaler

_POOR_FIT = 0.15  # share of the cells, from which the other backgrounds are tried
_BETTER_FIT = 0.7  # times the misfit that another must have, so that the choice does not flutter
_GAIN_JUMP = 1.18  # between two frames; exposure control is slower


class Aligned(NamedTuple):
    pixels: Pixels
    half: Pixels
    fit: GainOffset
    moved: float  # share of the view's longer side
    is_relit: bool
    still: Still | None  # of a frame that has its picture


class Aligner:
    def __init__(self, backgrounds: list[BackgroundModel]) -> None:
        self.backgrounds = backgrounds
        self.background = backgrounds[0]
        self._rain, self._scaler = Rain(), Scaler()
        self._latest: Pixels | None = None
        self._gain: float | None = None

    def align(self, frame: Frame, recent: Pixels | None, elapsed: float) -> Aligned:
        """`recent` is the scene as it has lately been, at half size."""
        half, before = shrunk(frame.pixels, 2), self.background
        fit = self._fit(shrunk(half, 4).astype(np.float32), frame.picture is not None)
        jump = fit.gain / (self._gain or fit.gain)
        is_relit = self.background is not before or not 1 / _GAIN_JUMP < jump < _GAIN_JUMP
        pixels, half, self._gain = fit.applied(frame.pixels), fit.applied(half), fit.gain
        affine, moved = self._camera_motion(half, None if is_relit else recent), 0.0
        if affine is not None:
            outside = self._latest
            if outside is None:
                outside = np.asarray(cv2.resize(self.background.picture, pixels.shape[::-1]), "B")
            pixels, moved = stabilised(pixels, affine, outside), displacement(affine, pixels.shape)
            half = shrunk(pixels, 2)
        self._latest = pixels
        if not frame.is_still and (dry := self._rain.removed_from(pixels, elapsed)) is not None:
            pixels, half = dry, shrunk(dry, 2)
        still = None
        if frame.picture:
            chroma = self.background.white_balanced(chroma_of(frame, self._scaler), fit.gain)
            if affine is not None:
                chroma = stabilised(chroma, affine * np.array([1, 1, 0.5], np.float32), chroma)
            still = Still(pixels, chroma)
        return Aligned(pixels, half, fit, moved, is_relit, still)

    def switch_to(self, background: BackgroundModel) -> None:
        self.background, self._gain = background, math.inf  # which counts as a change of light

    def _fit(self, coarse: Floats, may_choose: bool) -> GainOffset:
        fit = self.background.gain_offset(coarse)
        is_first = self._gain is None
        if len(self.backgrounds) > 1 and (is_first or (may_choose and fit.misfit > _POOR_FIT)):
            fits = {each: each.gain_offset(coarse) for each in self.backgrounds}
            best = min(fits, key=lambda each: fits[each].misfit)
            if is_first or fits[best].misfit < _BETTER_FIT * fit.misfit:
                self.background, fit = best, fits[best]
        return fit

    def _camera_motion(self, half: Pixels, recent: Pixels | None) -> Floats | None:
        learned, corners = self.background.picture, self.background.corners
        if recent is None:
            return camera_motion(learned, half, corners)
        affine = camera_motion(recent, half, corners)
        if affine is not None and displacement(affine, tuple(2 * n for n in half.shape)) >= MOVED:
            # It may be the recent background that is out of place, if it was taken during a jolt.
            return camera_motion(learned, half, corners)
        return affine


def chroma_of(frame: Frame, scaler: Scaler) -> Pixels:
    """At half the frame's size. Neutral, if the frame has no picture."""
    height, width = (side // 2 for side in frame.pixels.shape)
    if frame.picture is None:
        return np.full((height, width, 2), NEUTRAL, np.uint8)
    return Framing((width, height), frame.crop).chroma(frame.picture, scaler)
