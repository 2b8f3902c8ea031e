"""Whether a track's packed path touches an area.

A path is a thinned list of boxes, normalised to the whole view. Between two of them the box is
taken to move and grow evenly.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Ints
from oddcam.events.track_record import PACKED_POINT
from oddcam.features.areas import Area

Cells = tuple[int, ...]  # a 16×16 bitmap of the view, in four of SQLite's integers

_UNIT = 255  # the view's side, in a stored box
_GRID = 16  # cells on each side of the bitmap
_RASTER = 1024  # pixels on each side of the canvas on which an area is drawn
_HALVINGS = 10  # of a step, after which it is under a pixel of that canvas


def cells_of(packed: bytes) -> Cells:
    """Every cell that the path touches, and a few beside them: an index for `Region`."""
    boxes = np.frombuffer(packed, PACKED_POINT)["box"] / _UNIT
    grid = np.zeros((_GRID, _GRID), bool)
    if len(boxes):
        way = np.append(0, np.abs(np.diff(boxes, axis=0)).max(axis=1).cumsum())
        stops = np.union1d(way, np.arange(0, way[-1], 0.25 / _GRID))
        dense = np.stack([np.interp(stops, way, side) for side in boxes.T], axis=1)
        swept = _hulls(dense, np.concatenate([dense[1:], dense[-1:]]))
        for left, top, right, bottom in set(map(tuple, _indices(swept, _GRID).tolist())):
            grid[top:bottom, left:right] = True
    return _bitmap(grid)


class Region:
    """An area, in normalised coordinates, made ready to be tried against many paths."""

    def __init__(self, area: Area) -> None:
        canvas = np.zeros((_RASTER, _RASTER), np.uint8)
        for polygon in area:
            corners = (np.array(polygon) * _RASTER).clip(0, _RASTER - 1).astype(np.int32)
            cv2.fillPoly(canvas, [corners], 1)
        self._sums = cv2.integral(canvas)
        blocks = canvas.reshape(_GRID, _RASTER // _GRID, _GRID, -1)
        self.cells = _bitmap(np.asarray(blocks.any(axis=(1, 3))))

    def touches(self, paths: Sequence[bytes]) -> Bools:
        """For each packed path, whether its box overlaps the area at any time."""
        touching = np.zeros(len(paths), bool)
        counts = np.fromiter(map(len, paths), int, len(paths)) // PACKED_POINT.itemsize
        owners = np.repeat(np.arange(len(paths)), counts)
        starts = np.frombuffer(b"".join(paths), PACKED_POINT)["box"].astype(np.float32) / _UNIT
        touching[owners[self._overlaps(starts)]] = True
        is_step = owners[1:] == owners[:-1]
        starts, ends, owners = starts[:-1][is_step], starts[1:][is_step], owners[1:][is_step]
        for _ in range(_HALVINGS):  # of those steps whose bounding box overlaps it
            is_open = self._overlaps(_hulls(starts, ends)) & ~touching[owners]
            starts, ends, owners = starts[is_open], ends[is_open], owners[is_open]
            middles = (starts + ends) / 2
            touching[owners[self._overlaps(middles)]] = True
            starts, ends = np.concatenate([starts, middles]), np.concatenate([middles, ends])
            owners = np.tile(owners, 2)
        return touching

    def _overlaps(self, boxes: Floats) -> Bools:
        sums, (left, top, right, bottom) = self._sums, _indices(boxes, _RASTER).T
        inside = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.asarray(inside > 0)


def _hulls(one: Floats, other: Floats) -> Floats:
    low = np.minimum(one[:, :2], other[:, :2])
    high = np.maximum(one[:, 2:], other[:, 2:])
    return np.hstack([low, high])


def _indices(boxes: Floats, side: int) -> Ints:
    """The first column and row that each box touches on a grid, and those after its last."""
    return np.minimum(boxes * side, side - 1).astype(np.int32) + np.array([0, 0, 1, 1], np.int32)


def _bitmap(grid: Bools) -> Cells:
    return tuple(np.packbits(grid).view("<i8").tolist())
