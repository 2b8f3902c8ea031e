"""The record of one thing's visit, usual or not."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
from PIL import Image

from oddcam.geometry import Rect
from oddcam.perception.labels import Crop

PACKED_POINT = np.dtype([("time", "<f4"), ("box", "u1", 4)])


class PathPoint(NamedTuple):
    time: float
    box: Rect


@dataclass(slots=True)
class TrackRecord:
    """Boxes are normalised to the whole view.

    Times are seconds from the first frame of the source that it begins in. They run on past that
    source's end if the visit does.
    """

    source_index: int
    path: list[PathPoint] = field(repr=False)  # between two points, it went straight and evenly
    best: PathPoint = field(repr=False)  # where it is seen best
    picture: bytes = field(repr=False)  # a small WebP of that, with some of its surroundings
    picture_box: Rect = field(repr=False)  # where it is in `picture`, normalised to that
    started_at: datetime | None = None  # on the camera's clock, where that is known
    label: str | None = None
    is_labelled: bool = False  # whether the object detector has been asked
    event: int | str | None = None  # the id of the event that it raised

    @property
    def start(self) -> float:
        return self.path[0].time

    @property
    def end(self) -> float:
        return self.path[-1].time

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def extent(self) -> Rect:
        return Rect.around(point.box for point in self.path)


def packed_path(path: Sequence[PathPoint]) -> bytes:
    """Eight bytes a point. Its times then count from the first."""
    points = np.zeros(len(path), PACKED_POINT)
    points["time"] = [point.time - path[0].time for point in path]
    points["box"] = np.rint(np.clip([point.box for point in path], 0, 1) * 255)
    return points.tobytes()


def unpacked_path(packed: bytes, start: float = 0.0) -> list[PathPoint]:
    points = np.frombuffer(packed, PACKED_POINT)
    pairs = zip(points["time"].tolist(), (points["box"] / 255).tolist(), strict=True)
    return [PathPoint(start + time, Rect(*box)) for time, box in pairs]


def picture_crop(picture: bytes, picture_box: Rect) -> Crop:
    """A record's picture, as the networks take it."""
    with Image.open(io.BytesIO(picture)) as image:
        return Crop(np.array(image.convert("RGB")), picture_box)


def picture_jpeg(picture: bytes) -> bytes:
    encoded = io.BytesIO()
    with Image.open(io.BytesIO(picture)) as image:
        image.convert("RGB").save(encoded, "jpeg", quality=90)
    return encoded.getvalue()
