"""A panel's array as a picture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Floats, Ints, Pixels
from oddcam.detectors.figures import Panel
from oddcam.perception.stills import Still

_COLOURS = {"heat": "inferno", "signed": "RdBu_r", "activations": "viridis"}


class Key(NamedTuple):
    """A colour bar."""

    strip: Pixels
    low: float
    high: float


def draw(panel: Panel) -> Pixels:
    """Grey or RGB, with a pixel for each element unless there is a frame under it."""
    if panel.style == "picture":
        image = _as_bytes(panel.array)
        return image if panel.chroma is None else Still(image, panel.chroma).rgb()
    if panel.style == "paths" and panel.under is not None:
        return _paths(panel.array, panel.under)
    if panel.style == "filters":
        return _as_bytes(_filter_sheet(panel.array))
    if panel.style == "arrows" and panel.under is not None:
        return _arrows(panel.array, panel.under)
    if panel.style == "labels":
        image = _label_colours(panel.array)
    else:
        low, high = _limits(panel)
        image = _colours(_COLOURS[panel.style], (panel.array - low) / (high - low))
    if panel.under is None:
        return image
    return _as_bytes((0.55 * enlarged(image, panel.under) + 0.45 * panel.under[..., None]) / 255)


def key(panel: Panel) -> Key | None:
    if panel.style not in _COLOURS:
        return None
    return Key(_colours(_COLOURS[panel.style], np.linspace(0, 1, 64)[None]), *_limits(panel))


def legend(panel: Panel) -> dict[str, str]:
    """The CSS colour of each heading or group."""
    if panel.style in {"arrows", "paths"}:
        colours = {arrow: _heading_colour(n / 4) for n, arrow in enumerate("→↓←↑")}
    elif panel.style == "labels":
        groups = np.unique(panel.array)
        colours = dict(zip(map(str, groups), _label_colours(groups).tolist(), strict=True))
    else:
        colours = {}
    return {name: f"#{bytes(colour).hex()}" for name, colour in colours.items()}


def enlarged(image: Pixels, like: Pixels) -> Pixels:
    size = like.shape[1], like.shape[0]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)


def _limits(panel: Panel) -> tuple[float, float]:
    if panel.style == "activations":
        return 0, 1
    high = panel.limit or float(np.abs(panel.array).max()) or 1.0
    return -high if panel.style == "signed" else 0, high


def _colours(name: str, values: Floats | Ints) -> Pixels:
    from matplotlib import colormaps  # slow to import

    return np.ascontiguousarray(colormaps[name](values, bytes=True)[..., :3])


def _label_colours(labels: Ints) -> Pixels:
    """The strong shades first, then their pale twins."""
    return _colours("tab20", (2 * labels + labels // 10) % 20)


def _heading_colour(turns: float) -> list[int]:
    return [int(each) // 2 + 127 for each in _colours("hsv", np.array([turns]))[0]]


def _arrows(arrows: Floats, under: Pixels) -> Pixels:
    """At every third place, the arrows that are at least half as long as its longest."""
    image = _canvas(under)
    cell, lengths = image.shape[1] / arrows.shape[2], np.linalg.norm(arrows, axis=-1)
    longest = lengths.max(axis=0)
    for number, row, column in np.argwhere((lengths >= longest / 2) & (longest > 0)):
        if row % 3 == 1 and column % 3 == 1:
            start = (np.array([column, row]) + 0.5) * cell
            end = start + arrows[number, row, column] / longest[row, column] * 1.4 * cell
            colour = _heading_colour(number / len(arrows))
            ends = start.astype(int).tolist(), end.astype(int).tolist()
            cv2.arrowedLine(image, *ends, colour, 2, cv2.LINE_AA, tipLength=0.4)
    return np.asarray(image, np.uint8)


def _paths(paths: Floats, under: Pixels) -> Pixels:
    """Each is coloured by its heading, as the arrows are."""
    image = _canvas(under)
    for path in paths * image.shape[1::-1]:
        across, down = path[-1] - path[0]
        colour = _heading_colour(math.atan2(down, across) / math.tau % 1)
        points = path.round().astype(np.int32)
        cv2.polylines(image, [points], False, colour, 2, cv2.LINE_AA)
        cv2.circle(image, points[-1].tolist(), 5, colour, -1, cv2.LINE_AA)
    return image


def _canvas(under: Pixels) -> Pixels:
    """Dimmed, and twice as large for the sake of thin lines."""
    return np.asarray(cv2.resize(np.dstack([under // 2] * 3), None, fx=2, fy=2), np.uint8)


def _filter_sheet(filters: Floats) -> Floats:
    count, height, width = filters.shape
    strongest = filters[np.argsort(-np.linalg.norm(filters, axis=(1, 2)))]
    # Each tile gets its own contrast, but a unit with next to no weights stays plain.
    peaks = np.abs(strongest).max(axis=(1, 2), keepdims=True)
    tiles = 0.5 + strongest / (2 * peaks.clip(min=0.05))
    columns = math.ceil(count**0.5)
    rows = math.ceil(count / columns)
    tiles = np.pad(tiles, ((0, rows * columns - count), (0, 1), (0, 1)), constant_values=1)
    sheet = tiles.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2)
    return sheet.reshape(rows * (height + 1), -1)[:-1, :-1]


def _as_bytes(image: Floats) -> Pixels:
    return (image * 255).round().clip(0, 255).astype(np.uint8)
