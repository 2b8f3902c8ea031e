"""Reading an area as a user gives it: typed points, nested lists, or a mask picture."""

import json
import re
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

Points = list[tuple[float, float]]

_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)%?")
_SMALLEST = 10  # pixels; a polygon within this much of the corner was not meant in pixels
_TRACED_SIDE = 512  # pixels


def parse_area(value: object, folder: Path = Path()) -> object:
    """`x,y x,y x,y; x,y ...`, the path of a mask picture, or nested lists."""
    if isinstance(value, Path) or (isinstance(value, str) and re.search("[A-Za-z]", value)):
        return _traced(folder / value)
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value, parse_int=str, parse_float=str) if "[[" in value else value
    if isinstance(value, str):
        return [_polygon(_numbers(part)) for part in value.split(";") if part.strip()]
    if not isinstance(value, list | tuple) or not value:
        return value or ()
    if all(isinstance(each, str) and "," in each for each in value):
        are_points = all(each.count(",") == 1 for each in value)
        return parse_area((" " if are_points else ";").join(value))
    try:
        polygons = [value] if np.ndim(value[0]) == 1 else value
        if min(map(len, polygons)) < 3:
            raise ValueError("a polygon needs at least three points")
        if not any(isinstance(x, str) for polygon in polygons for point in polygon for x in point):
            return polygons
        if any(len(point) != 2 for polygon in polygons for point in polygon):
            raise ValueError("each point needs an x and a y; write decimals with a point, as 0.4")
        return [_polygon([str(x) for point in polygon for x in point]) for polygon in polygons]
    except TypeError:
        raise ValueError("give polygons as lists of [x, y] points") from None


def _numbers(typed: str) -> list[str]:
    """Commas, spaces or both may separate them, if they do so evenly."""
    words = re.sub(r"[()\[\]]", " ", re.sub(r"\s+%", "%", typed)).split()
    groups = [word.strip(",").split(",") for word in words if word.strip(",")]
    sizes = {len(group) for group in groups}
    if len(groups) > 1 and sizes not in ({1}, {2}):
        raise ValueError("each point needs an x and a y; write decimals with a point, as 0.4")
    return [number for group in groups for number in group]


def _polygon(typed: list[str]) -> Points:
    if wrong := [each for each in typed if not _NUMBER.fullmatch(each)]:
        raise ValueError(f"{wrong[0]!r} is not a number")
    if len(typed) % 2:
        raise ValueError("each point needs an x and a y")
    if len(typed) < 6:
        raise ValueError("a polygon needs at least three points")
    points = np.reshape([float(each.rstrip("%")) for each in typed], (-1, 2))
    if any(each.endswith("%") for each in typed):
        if any(not each.endswith("%") and float(each) for each in typed):
            raise ValueError("give every number of a polygon as a percentage, or none")
        if points.max() > 100:
            raise ValueError("a percentage cannot be over 100")
        points /= 100
    elif points.max() > 1 and (points.max() <= _SMALLEST or ((points > 0) & (points < 1)).any()):
        raise ValueError(
            "give a polygon wholly in pixels, in shares from 0 to 1 (with a decimal point), "
            "or in percentages"
        )
    if np.linalg.matrix_rank(points - points[0]) < 2:
        raise ValueError("a polygon's points lie on one line, so it encloses nothing")
    return [(x, y) for x, y in points.tolist()]


def _traced(path: Path) -> list[list[list[float]]]:
    """The area is what was painted on a clear layer, or else what is bright."""
    try:
        with Image.open(path, formats=("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")) as stored:
            small = stored.convert("LA").resize((_TRACED_SIDE, _TRACED_SIDE), Image.Resampling.BOX)
    except OSError, Image.DecompressionBombError:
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
