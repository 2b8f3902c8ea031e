"""Areas of the view, as polygons. A mask picture is traced into polygons when it is given."""

import re
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from oddcam.arrays import Floats, Size
from oddcam.errors import UsageError
from oddcam.video.framing import WHOLE_VIEW, Crop

Polygon = tuple[tuple[float, float], ...]
Area = tuple[Polygon, ...]  # each in shares of the view, or in its pixels if any number is over 1

_TRACED_SIDE = 512
_DRAWN_SIDE = 512


def parse_area(value: object, folder: Path = Path()) -> object:
    """`x,y x,y x,y; x,y ...`, the path of a mask picture, or nested lists."""
    if isinstance(value, Path) or (isinstance(value, str) and re.search("[A-Za-z]", value)):
        return _traced(folder / value)
    if isinstance(value, str):
        numbers = [re.findall(r"-?[\d.]+", part) for part in value.split(";") if part.strip()]
        if any(len(each) % 2 for each in numbers):
            raise ValueError("each point needs an x and a y")
        value = [list(zip(each[::2], each[1::2], strict=True)) for each in numbers]
    if not isinstance(value, list | tuple) or not value:
        return value or ()
    if all(isinstance(each, str) and "," in each for each in value):
        return parse_area(";".join(value))
    try:
        polygons = [value] if np.ndim(value[0]) == 1 else value
        if min(map(len, polygons)) < 3:
            raise ValueError("a polygon needs at least three points")
    except TypeError:
        raise ValueError("give polygons as lists of [x, y] points") from None
    return polygons


def normalised(area: Area, size: Size) -> Area:
    return tuple(
        tuple((x / size[0], y / size[1]) for x, y in polygon) if np.max(polygon) > 1 else polygon
        for polygon in area
    )


def crop_around(area: Area, size: Size) -> Crop:
    """The box around `area`, with room to see what comes into it."""
    if not area:
        return WHOLE_VIEW
    points = np.concatenate(normalised(area, size)).clip(0, 1)
    low, high = points.min(axis=0), points.max(axis=0)
    if (high - low).min() < 0.005:
        raise UsageError(f"the area to watch covers none of the {size[0]}×{size[1]} view")
    margin = np.maximum(0.04 * (high - low), 0.01)
    left, top, right, bottom = np.concatenate([low - margin, high + margin]).clip(0, 1).tolist()
    return left, top, right, bottom


@lru_cache(maxsize=16)
def watched(watch: Area, ignore: Area, size: Size, crop: Crop, shape: tuple[int, ...]) -> Floats:
    """1 in the cells of a grid over `crop` that are mostly watched, and 0 in the others."""
    canvas = np.full((_DRAWN_SIDE, _DRAWN_SIDE), not watch, np.float32)
    corner, extent = np.array(crop[:2]), np.subtract(crop[2:], crop[:2])
    for area, value in (watch, 1), (ignore, 0):
        for polygon in normalised(area, size):
            points = ((np.array(polygon) - corner) / extent).clip(-100, 100) * _DRAWN_SIDE
            cv2.fillPoly(canvas, [points.round().astype(np.int32)], value)
    shares = np.asarray(cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA), np.float32)
    if not shares.any():
        raise UsageError("the areas to watch and to ignore leave nothing to look at")
    return np.asarray(shares >= shares.max() / 2, np.float32)


def _traced(path: Path) -> list[list[list[float]]]:
    """The area is what was painted on a clear layer, or else what is bright."""
    try:
        with Image.open(path, formats=("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")) as stored:
            small = stored.convert("LA").resize((_TRACED_SIDE, _TRACED_SIDE), Image.Resampling.BOX)
    except (OSError, Image.DecompressionBombError):
        raise ValueError("it is neither a list of points nor a picture that can be read") from None
    grey, opacity = np.array(small).transpose(2, 0, 1)
    layer = opacity if opacity.min() < 128 else grey
    mask = (layer > layer.max() // 2).astype(np.uint8)
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(cv2.approxPolyDP(each, 1, True)[:, 0] / (_TRACED_SIDE - 1)) for each in outlines]
    polygons = {}
    for number, ring in enumerate(ring.round(4).tolist() for ring in rings):
        parent = family[0, number, 3]
        if parent < 0 and len(ring) >= 3:
            polygons[number] = [*ring, ring[0]]
        elif parent in polygons:  # a hole, reached by a cut of no width
            polygons[parent] += [*ring, ring[0], polygons[parent][0]]
    if not polygons:
        raise ValueError("the picture marks no area; paint the area white")
    return list(polygons.values())
