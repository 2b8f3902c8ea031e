"""Areas of the view, as polygons, and the cells of a grid that they cover."""

from functools import lru_cache

import cv2
import numpy as np

from oddcam.arrays import Floats, Size
from oddcam.errors import UsageError
from oddcam.video.framing import WHOLE_VIEW, Crop

Polygon = tuple[tuple[float, float], ...]
Area = tuple[Polygon, ...]  # each in normalised coordinates, or in pixels if any number is over 1

_DRAWN_SIDE = 512  # pixels of the canvas on which polygons are rasterised
_THINNEST = 0.005  # of the view; anything thinner is a rounding error


class OutsideCropError(UsageError):
    """A model is asked to watch a place that it never saw."""


def normalised(area: Area, size: Size) -> Area:
    """Cut to the view, so that no number is over 1 and could be taken for pixels."""
    polygons = []
    for polygon in area:
        width, height = size if np.max(polygon) > 1 else (1, 1)
        inside = _clipped(tuple((x / width, y / height) for x, y in polygon))
        if len(inside) < 3:
            raise UsageError(f"an area covers none of the {size[0]}×{size[1]} view")
        polygons.append(inside)
    return tuple(polygons)


def crop_around(area: Area, size: Size) -> Crop:
    """The box around `area`, with room to see what comes into it."""
    if not area:
        return WHOLE_VIEW
    low, high = _bounds(area, size)
    if (high - low).min() < _THINNEST:
        raise UsageError(f"the area to watch covers none of the {size[0]}×{size[1]} view")
    margin = np.maximum(0.04 * (high - low), 0.01)
    left, top, right, bottom = np.concatenate([low - margin, high + margin]).clip(0, 1).tolist()
    return left, top, right, bottom


@lru_cache(maxsize=16)
def watched(watch: Area, ignore: Area, size: Size, crop: Crop, shape: tuple[int, ...]) -> Floats:
    """1 in the cells of a grid over `crop` that are mostly watched, and 0 in the others.

    A polygon that is smaller than a cell still has the cell that it covers most.
    """
    low, high = _bounds(watch, size)
    if max(*(crop[:2] - low), *(high - crop[2:])) > _THINNEST:
        raise OutsideCropError(
            "the model learned only the part of the view around its watch area; "
            "to watch any more, learn again"
        )
    watch, ignore = normalised(watch, size), normalised(ignore, size)
    coverage = _coverage(watch, ignore, crop, shape)
    if not coverage.any():
        raise UsageError("the areas to watch and to ignore leave nothing to look at")
    mask = np.asarray(coverage >= coverage.max() / 2, np.float32)
    for area, unless, value in (ignore, (), 0), (watch, ignore, 1):
        for polygon in area:
            own = _coverage((polygon,), unless, crop, shape)
            if 0 < own.max() < 0.5:
                mask.flat[own.argmax()] = value
    return mask


def is_hidden(polygon: Polygon, ignore: Area, size: Size) -> bool:
    """Whether none of `polygon` is left once `ignore` is taken from it."""
    shown = normalised((polygon,), size)
    return not _coverage(shown, normalised(ignore, size), WHOLE_VIEW, (1, 1)).any()


def _bounds(area: Area, size: Size) -> tuple[Floats, Floats]:
    """The top left and the bottom right. No area is the whole view."""
    points = np.concatenate(normalised(area, size)) if area else np.reshape(WHOLE_VIEW, (2, 2))
    return points.min(axis=0), points.max(axis=0)


def _coverage(watch: Area, ignore: Area, crop: Crop, shape: tuple[int, ...]) -> Floats:
    """The share of each cell that is watched and not ignored."""
    canvas = np.full((_DRAWN_SIDE, _DRAWN_SIDE), not watch, np.float32)
    corner, extent = np.array(crop[:2]), np.subtract(crop[2:], crop[:2])
    for area, value in (watch, 1), (ignore, 0):
        for polygon in area:
            points = (np.array(polygon) - corner) / extent * _DRAWN_SIDE
            cv2.fillPoly(canvas, [points.round().astype(np.int32)], value)
    return np.asarray(cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA), np.float32)


def _clipped(polygon: Polygon) -> Polygon:
    """The part within the unit square, by the Sutherland–Hodgman algorithm."""
    for axis, edge, side in (0, 0.0, 1), (0, 1.0, -1), (1, 0.0, 1), (1, 1.0, -1):
        kept = []
        for start, end in zip(polygon[-1:] + polygon[:-1], polygon, strict=True):
            before, after = side * (start[axis] - edge), side * (end[axis] - edge)
            if before * after < 0:
                along = start[1 - axis] + (end[1 - axis] - start[1 - axis]) * before / (
                    before - after
                )
                kept.append((along, edge) if axis else (edge, along))
            if after >= 0:
                kept.append(end)
        polygon = tuple(kept)
    return polygon
