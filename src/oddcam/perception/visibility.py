"""Tamper detection: whether the camera can see the learned view, and if not, why."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.features.structure import agreement, has_structure, local_agreement, structure_of
from oddcam.perception.background import MOST_GAIN, BackgroundModel
from oddcam.perception.light import SQUARE
from oddcam.video.footage import Frame

Fault = Literal["covered", "partly covered", "dark", "blurred", "frozen", "moved"]
WORDS: dict[Fault, str] = {
    "covered": "the camera is covered, or sees nothing",
    "partly covered": "most of the view is covered",
    "dark": "the picture is black: the camera is covered, or has no light",
    "blurred": "the picture is out of focus",
    "frozen": "the picture is frozen",
    "moved": "the camera has been moved: the view is not the learned one",
}

MOVED = 0.04  # of the view's width; a camera shakes less
SAME_VIEW = 0.27  # share of the learned edges that must be seen
_BLOCKS = 8, 6  # across and down
_BLOCK_LOST, _BLOCK_INTACT = 0.2, 0.5  # share of a block's edges that are seen
_MOSTLY = 0.5  # share of the view
_SOME = 0.12  # share of the blocks with edges, that a turned camera does not match by chance
_OUT_OF_FOCUS = 0.45  # fine detail that is left, relative to coarse
_DARK = 28  # grey level
_NIGHTFALL = 180.0  # seconds; dusk takes longer to take two thirds of the light
_DAYTIME = range(9, 16)  # hours in which it is not night wherever people live
_GREY = range(100, 157)  # grey levels of a stream that has lost packets
_GREY_FOR = 5.0  # seconds until its next keyframe
# Seconds before it is said. Something large may pass close by, and a lens may hunt for focus.
_PATIENCE: dict[Fault, float] = {"partly covered": 3.0, "blurred": 4.0, "frozen": 0.0}
_USUAL_PATIENCE = 1.5


class Blindness(NamedTuple):
    fault: Fault
    is_alarm: bool  # it has lasted, and is not just the night

    @property
    def words(self) -> str:
        return WORDS[self.fault]


class ViewMonitor:
    def __init__(self) -> None:
        self.blindness: Blindness | None = None
        self._since = 0.0
        self._light: deque[tuple[float, float]] = deque()  # times and brightnesses
        self._is_night = False

    def check(
        self,
        frame: Frame,
        half: Pixels,
        moved: float,
        backgrounds: Sequence[BackgroundModel],
        clock: float,
    ) -> None:
        """`half` has the gain and the position of the first of `backgrounds`."""
        brightness, edges = cv2.mean(frame.pixels)[0], structure_of(half)
        fault: Fault | None = "moved"
        if moved < MOVED:
            faults = (view_fault(half, edges, brightness, each) for each in backgrounds)
            fault = next(faults)
            fault = None if fault is None or None in faults else fault
        is_falling = self._is_falling(brightness, clock)
        if fault is None:
            self.blindness, self._is_night = None, False
            return
        if not has_structure(structure_of(frame.pixels)):
            fault = "covered"
        if brightness < _DARK:
            fault = "dark"
        if self.blindness is None:
            self._since = clock
            is_dim = np.median(frame.pixels[::4, ::4]) < _DARK
            self._is_night = bool(is_dim) and self._may_be_night(frame, is_falling)
        hour = frame.wall_clock.hour if frame.wall_clock else None
        self._is_night &= hour not in _DAYTIME or frame.is_still
        patience = _PATIENCE.get(fault, _USUAL_PATIENCE)
        if fault == "covered" and round(brightness) in _GREY:
            patience = _GREY_FOR
        was_alarm = self.blindness is not None and self.blindness.is_alarm
        is_alarm = was_alarm or (clock - self._since >= patience and not self._is_night)
        self.blindness = Blindness("dark" if self._is_night else fault, is_alarm)

    def _is_falling(self, brightness: float, clock: float) -> bool:
        light = self._light
        light.append((clock, brightness))
        while clock - light[0][0] > _NIGHTFALL:
            light.popleft()
        return brightness < _DARK * 2 and max(each for _, each in light) > 3 * brightness

    def _may_be_night(self, frame: Frame, is_falling: bool) -> bool:
        is_watched_long = self._light[-1][0] - self._light[0][0] > 1
        return frame.is_still or (not is_falling and (is_watched_long or bool(frame.wall_clock)))


def view_fault(
    half: Pixels, edges: Floats, brightness: float, known: BackgroundModel
) -> Fault | None:
    if not has_structure(known.edges):  # a plain view can only tell that it went black
        return None if MOST_GAIN * (brightness + 1) >= known.brightness else "dark"
    seen, has_edges = local_agreement(known.edges, edges, _BLOCKS)
    is_lost = has_edges & (seen < _BLOCK_LOST)
    intact = np.count_nonzero(has_edges & (seen > _BLOCK_INTACT)) / max(has_edges.sum(), 1)
    if agreement(known.edges, edges) < SAME_VIEW and intact < _SOME:
        return "blurred" if _coarse_likeness(half, known.picture) > 0.8 else "moved"
    # A plain block, such as the sky, shares the fate of the blocks around it.
    lost, judged = (cv2.GaussianBlur(each.astype("f"), (0, 0), 1) for each in (is_lost, has_edges))
    if np.where(has_edges, is_lost, lost > judged / 2).mean() >= _MOSTLY and intact >= _SOME:
        return "partly covered"
    if _detail(half) < _OUT_OF_FOCUS * _detail(known.picture):
        return "blurred"
    return "moved" if agreement(known.edges, edges) < SAME_VIEW else None


def _coarse_likeness(one: Pixels, other: Pixels) -> float:
    """The correlation of what is left of two pictures when both are far out of focus."""
    small = (cv2.resize(each, (24, 16), interpolation=cv2.INTER_AREA) for each in (one, other))
    ours, theirs = (cv2.Laplacian(cv2.blur(each, (3, 3)), cv2.CV_32F).ravel() for each in small)
    return float(ours @ theirs) / math.sqrt(float(ours @ ours) * float(theirs @ theirs) + 1)


def _detail(half: Pixels) -> float:
    """The strongest curvature relative to the strongest slope. Light changes both alike."""
    fine = cv2.convertScaleAbs(cv2.Laplacian(half, cv2.CV_16S))
    coarse = cv2.morphologyEx(half, cv2.MORPH_GRADIENT, SQUARE, iterations=3)
    fine_level, coarse_level = (np.quantile(each.ravel()[::5], 0.97) for each in (fine, coarse))
    return float(fine_level) / (float(coarse_level) + 1)
