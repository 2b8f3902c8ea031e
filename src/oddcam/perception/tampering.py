"""Tamper detection on one picture: whether it shows the learned view, and if not, why."""

from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels
from oddcam.features.structure import (
    FAINTEST,
    STRUCTURE_SIZE,
    agreement,
    best_shift,
    has_structure,
    mean_product,
    middle,
    structure_of,
)
from oddcam.geometry import Rect
from oddcam.perception.grid import spread

Fault = Literal["covered", "partly covered", "dark", "night", "blurred", "frozen", "moved"]

MOVED = 0.04  # of the view's width; a camera shakes less
MOST_GAIN = 8.0  # a picture that is darker by more than this shows only noise
_BLOCKS = 24, 16  # across and down
_NEAR, _FAR = 1.0, 3.0  # blocks: the sigmas of the windows in which edges are compared
_FAR_WEIGHT = 0.1  # so that the far window decides only where the view is plain, as the sky is
_LOST = (
    0.17  # share of a window's edges that are seen; chance reaches less, and a crowd leaves more
)
_ROUGHLY_ALIKE = 0.42  # mean cosine in a window; a shaken picture has few sharp matches, but this
_INTACT = 0.35  # share of its edges, where nothing is in the way
_MOSTLY = 0.47  # share of the view that is lost; a train or a close visitor hides less
_SOME = 0.06  # share of the view that is intact; another view matches less by chance
_SAME_VIEW = 0.27  # agreement of the whole; two different views reach about half of this
_WELL_ALIGNED = 0.6  # agreement, above which the camera cannot have turned
_BETTER_SHIFTED = 1.5  # times the agreement in place, that a turned view has where it went
_FOUND_AGAIN = 0.45  # agreement there; a cover's rim matches some long edge by less
_OUT_OF_FOCUS = 0.5  # of the learned sharpness; a low bitrate leaves more
_ALIKE_WHEN_BLURRED = 0.4  # correlation of the coarsest detail
_STRONGEST = 0.9  # quantile of the blocks; a bare room has edges in few of them
_FEATURELESS = 0.3  # of the learned view's contrast at edges; what touches the lens is a blur
_BAR = 12  # grey level, up to which a letterbox's bars are black
_LEAST_LIT, _MOST_LIT = 0.4, 0.92  # share of the picture within bars; less is a lamp at night
_RIM = 0.03  # of that part, over which scaling and the codec smear the bars
_TINY = 1e-6  # keeps a blank part from dividing by zero
_HYSTERESIS = 0.85  # of a limit, so that a borderline fault is one event


class ViewSignature:
    """What is compared of a picture at half size. Each part is worked out once, if needed."""

    def __init__(self, half: Pixels) -> None:
        self._half = half
        self.brightness: float = cv2.mean(half)[0]

    @cached_property
    def inside_bars(self) -> tuple[tuple[slice, slice], ViewSignature] | None:
        """If it is letterboxed, the window within the bars and the signature of that."""
        lit = Rect.bounding(self._half > _BAR)
        if not _LEAST_LIT <= lit.area / self._half.size <= _MOST_LIT:
            return None
        window = lit.grown(-_RIM * lit.width, -_RIM * lit.height).slices()
        return window, self.within(window)

    def within(self, window: tuple[slice, slice]) -> ViewSignature:
        return ViewSignature(self._half[window])

    @cached_property
    def edges(self) -> Floats:
        return structure_of(self._small, is_local=True)

    @cached_property
    def energy(self) -> Floats:
        """Of the edges in each block."""
        return mean_product(self.edges, self.edges, _BLOCKS)

    def mean_around(self, values: Floats) -> Floats:
        """Of a value for each block, weighted by the edges there."""
        return _windowed(values * self.energy) / self._energy_around

    @cached_property
    def _energy_around(self) -> Floats:
        return _windowed(self.energy) + _TINY

    @cached_property
    def slope(self) -> Floats:
        """Each block's mean morphological gradient, at a scale that defocus leaves."""
        return _block_means(cv2.morphologyEx(self._small, cv2.MORPH_GRADIENT, np.ones((5, 5), "B")))

    @cached_property
    def sharpness(self) -> Floats:
        """Each block's mean absolute Laplacian, relative to its slope. Light changes both alike."""
        curvature = cv2.convertScaleAbs(cv2.Laplacian(self._half, cv2.CV_16S))
        return _block_means(curvature) / (self.slope + 1)

    @cached_property
    def contrast(self) -> float:
        """Of the strongest edges, relative to the brightness."""
        return float(np.quantile(self.slope, _STRONGEST)) / (self.brightness + 1)

    @cached_property
    def is_edged(self) -> Bools:
        """The half of the blocks in which focus shows best."""
        return self.slope >= middle(self.slope.ravel())

    @cached_property
    def outline(self) -> Floats:
        """A unit vector of the coarsest detail, which is left even far out of focus."""
        detail = cv2.Laplacian(cv2.blur(_block_means(self._small), (3, 3)), -1).ravel()
        return np.asarray(detail / (np.linalg.norm(detail) + 1), np.float32)

    @cached_property
    def _small(self) -> Pixels:
        return np.asarray(cv2.resize(self._half, STRUCTURE_SIZE, interpolation=cv2.INTER_AREA), "B")


def view_fault(seen: ViewSignature, known: ViewSignature, was_lost: bool = False) -> Fault | None:
    """A view that `was_lost` must be clearly back."""
    if known.inside_bars:  # whose edges stay, whatever is done to the camera
        window, known = known.inside_bars
        seen = seen.within(window)
    if not has_structure(known.edges):  # nothing of a plain view can be missed
        return None
    if not has_structure(seen.edges):
        return "blurred" if _is_alike(seen, known) else "covered"
    margin = _HYSTERESIS if was_lost else 1.0
    cosines = _cosines(seen, known)
    # Squared twice, so that a chance likeness counts for next to nothing.
    shares = known.mean_around(np.square(np.square(np.maximum(cosines, 0))))
    is_lost = (shares < _LOST) & (known.mean_around(cosines) < _ROUGHLY_ALIKE)
    in_sight = known.is_edged & ~is_lost
    is_soft = _sharpness(seen, known, in_sight) * margin < _OUT_OF_FOCUS
    if (overall := agreement(known.edges, seen.edges)) < _WELL_ALIGNED:
        shift, shifted = best_shift(known.edges, seen.edges)
        if shift >= MOVED and shifted > max(_BETTER_SHIFTED * overall, _FOUND_AGAIN):
            return "moved"
    if np.count_nonzero(is_lost) < _MOSTLY * margin * is_lost.size:
        return "blurred" if is_soft else None
    if is_soft and _is_alike(seen, known):
        return "blurred"
    if np.count_nonzero(shares > _INTACT) >= _SOME * shares.size:
        return "partly covered"
    if overall >= _SAME_VIEW:  # a jolt smears every part a little
        return None
    return "covered" if seen.contrast < _FEATURELESS * known.contrast else "moved"


def _cosines(seen: ViewSignature, known: ViewSignature) -> Floats:
    """How alike the directions of their edges are in each block, from -1 to 1."""
    energy = known.energy * np.maximum(seen.energy, FAINTEST * known.energy)
    return np.asarray(mean_product(known.edges, seen.edges, _BLOCKS) / (np.sqrt(energy) + _TINY))


def _sharpness(seen: ViewSignature, known: ViewSignature, blocks: Bools) -> float:
    """The median over blocks, so that a burned-in caption, which stays sharp, does not count."""
    if np.count_nonzero(blocks) < _SOME * blocks.size:
        blocks = known.is_edged
    return middle(seen.sharpness[blocks] / np.maximum(known.sharpness[blocks], 1e-3))


def _is_alike(seen: ViewSignature, known: ViewSignature) -> bool:
    return float(seen.outline @ known.outline) > _ALIKE_WHEN_BLURRED


def _windowed(blocks: Floats) -> Floats:
    return spread(blocks, _NEAR) + _FAR_WEIGHT * spread(blocks, _FAR)


def _block_means(image: cv2.typing.MatLike) -> Floats:
    sums = cv2.integral(image)
    rows, columns = (
        np.arange(n + 1) * side // n for n, side in zip(_BLOCKS[::-1], image.shape, strict=True)
    )
    corners = sums[rows][:, columns]
    inside = corners[1:, 1:] - corners[:-1, 1:] - corners[1:, :-1] + corners[:-1, :-1]
    return np.asarray(inside * (inside.size / image.size), np.float32)
