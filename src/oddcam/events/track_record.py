"""The record of one thing's visit, usual or not."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
from PIL import Image

from oddcam.events.event import Event
from oddcam.geometry import Rect
from oddcam.perception.labels import Crop, crop_around
from oddcam.video.picture import Picture

PACKED_POINT = np.dtype([("time", "<f4"), ("box", "u1", 4)])
_TOLERANCE = 0.15  # of a box's size, by which a simplified path may miss it
_LEAST_TOLERANCE = 0.005  # of the view
_PICTURE_SIDE, _PICTURE_QUALITY = 160, 70
_SAME_THING = 0.5  # share of the smaller of two boxes that lies in the other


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
    clarity: float = field(default=0.0, repr=False)  # of `best`
    follows: bool = field(default=False, repr=False)  # it may carry on an earlier block's record
    is_left_open: bool = field(default=False, repr=False)  # a later block's may carry it on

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

    def box_at(self, time: float) -> Rect:
        times, boxes = zip(*self.path, strict=True)
        return Rect(*(float(np.interp(time, times, side)) for side in zip(*boxes, strict=True)))

    def has_raised(self, event: Event, shift: float = 0.0) -> bool:
        """Whether it is the subject of `event`, whose times plus `shift` are its own."""
        for moment in event.portrait, event.peak:
            if self.start <= (time := moment.time + shift) <= self.end:
                own, theirs = self.box_at(time), moment.box
                if max(own.share_in(theirs), theirs.share_in(own)) >= _SAME_THING:
                    return True
        return False

    def extend(self, later: TrackRecord, shift: float) -> None:
        """`later`'s times plus `shift` are its own."""
        self.path += (PathPoint(time + shift, box) for time, box in later.path)
        if later.clarity > self.clarity:
            self.best, self.clarity = (
                PathPoint(later.best.time + shift, later.best.box),
                later.clarity,
            )
            self.picture, self.picture_box = later.picture, later.picture_box
        self.label, self.is_labelled = (
            self.label or later.label,
            self.is_labelled | later.is_labelled,
        )
        self.is_left_open = later.is_left_open


def simplified(path: Sequence[PathPoint]) -> list[PathPoint]:
    """By the Douglas–Peucker algorithm, with the synchronised distance so that stays are kept."""
    times, boxes = np.array([each.time for each in path]), np.array([each.box for each in path])
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    tolerances = np.maximum(_TOLERANCE * sizes, _LEAST_TOLERANCE)
    kept, parts = {0, len(path) - 1}, [(0, len(path) - 1)]
    while parts:
        first, last = parts.pop()
        if last - first > 1:
            inner = slice(first + 1, last)
            shares = (times[inner, None] - times[first]) / (times[last] - times[first])
            even = boxes[first] + shares * (boxes[last] - boxes[first])
            errors = np.abs(boxes[inner] - even).max(axis=1) / tolerances[inner]
            if errors.max() > 1:
                kept.add(worst := first + 1 + int(errors.argmax()))
                parts += (first, worst), (worst, last)
    return [path[place] for place in sorted(kept)]


def record_picture(picture: Picture, box: Rect) -> tuple[bytes, Rect]:
    """A record's `picture` and `picture_box`."""
    crop, encoded = crop_around(picture, box, _PICTURE_SIDE), io.BytesIO()
    Image.fromarray(crop.rgb).save(encoded, "webp", quality=_PICTURE_QUALITY, method=1)
    return encoded.getvalue(), crop.box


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
