"""Where in the view an event was, in the form in which a track's path is stored."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddcam.events.track_record import PathPoint, packed_path
from oddcam.geometry import Rect
from oddcam.library import trajectory

_MOST_POINTS = 12


def path_of(track: Sequence[Any]) -> bytes:
    """From an overlay's track. Each point's box holds all the boxes of a stretch of it."""
    moments = [(time, boxes) for time, boxes in track if boxes]
    parts = np.array_split(np.arange(len(moments)), _MOST_POINTS)
    points = [
        PathPoint(
            moments[part[0]][0],
            Rect.around(Rect.at(*box) for place in part for box in moments[place][1]),
        )
        for part in parts
        if len(part)
    ]
    return packed_path(points) if points else b""


def path_in_details(details: str) -> bytes:
    """For the migration of event store 1, whose rows may be damaged."""
    try:
        return path_of(json.loads(details)["overlay"]["track"])
    except ValueError, KeyError, TypeError:
        return b""


def cell_of(path: bytes, place: int) -> int:
    return trajectory.cells_of(path or b"")[place]


def path_columns(path: bytes) -> dict[str, object]:
    return {f"cells{n}": each for n, each in enumerate(trajectory.cells_of(path))} | {"path": path}
