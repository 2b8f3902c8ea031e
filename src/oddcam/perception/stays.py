"""Who and what is staying where, as maps on the grid of cells."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.geometry import Rect
from oddcam.perception.grid import CELL
from oddcam.perception.labels import MOVERS
from oddcam.perception.lettering import BAND
from oddcam.perception.stationary import StationaryObject
from oddcam.perception.tracks import Track

NEARBY = np.ones((5, 5), np.uint8)  # cells that are one place
_VACANT = 5.0  # seconds, after which the next stay in a place is another
_WITHIN, _SAME = 0.8, 0.3  # a thing's share in a track's box, and their intersection over union
_LEAST = 3.0  # seconds; a slow walker takes as long to move by its own length


class Stays(NamedTuple):
    """Seconds in each cell, or None if there is nothing of the kind."""

    loitering: Floats | None = None  # for which a mover has stayed
    left: Floats | None = None  # for which a thing has been alone
    removed: Floats | None = None  # for which a part of the scene has been gone


def is_left(thing: StationaryObject) -> bool:
    return not (thing.is_removal or thing.is_mover or thing.is_vacated)


def is_removed(thing: StationaryObject) -> bool:
    return thing.is_removal and not thing.is_vacated


def stays_of(
    tracks: Sequence[Track], objects: Sequence[StationaryObject], shape: tuple[int, int]
) -> Stays:
    def painted(boxes: list[tuple[Rect, float]]) -> Floats | None:
        canvas = np.zeros(shape, np.float32)
        for box, seconds in sorted(boxes, key=lambda each: each[1]):
            canvas[box.slices(CELL)] = seconds
        return canvas if boxes else None

    def is_mover(track: Track) -> bool:
        things = [e for e in objects if (e.is_removal or is_left(e)) and e.unattended > e.age / 4]
        inside = [e for e in objects if e.box.share_in(track.box) > _WITHIN]
        stayers = [each for each in inside if each.age > track.dwell / 2]
        if any(each in things for each in stayers) and not any(e.is_mover for e in inside):
            return False  # what has stayed is the thing, and any name is that of a passer-by
        if track.naming.label in MOVERS:
            return True
        if not BAND < track.box.centre.imag / (CELL * shape[0]) < 1 - BAND:
            return False  # where a clock's digits are
        return track.has_left_origin and not any(track.box.iou(t.box) > _SAME for t in things)

    movers = [
        (t.box, t.dwell) for t in tracks if t.dwell >= _LEAST and not t.hidden_for and is_mover(t)
    ]
    movers += [(each.box, each.age) for each in objects if each.is_mover]
    return Stays(
        painted(movers),
        painted([(each.box, each.unattended) for each in objects if is_left(each)]),
        painted([(each.box, each.unattended) for each in objects if is_removed(each)]),
    )


class Record(NamedTuple):
    """The longest stay around each cell in the present episode, before and after one step."""

    before: Floats
    after: Floats


class StayRecords:
    """Lets each stay count once, however its things split, merge, hide and are attended."""

    def __init__(self) -> None:
        self._episodes: dict[str, tuple[Floats, Floats]] = {}  # the records, and seconds vacant

    def step(self, stays: Stays, seconds: float) -> dict[str, Record]:
        """For each kind of stay that has a record now."""
        records = {}
        for name, now in stays._asdict().items():
            if now is None and name not in self._episodes:
                continue
            before, vacant = self._episodes.pop(name, None) or np.zeros((2, *now.shape), "f")
            nearby = np.zeros_like(before) if now is None else cv2.dilate(now, NEARBY)
            vacant = (vacant + seconds) * (nearby == 0)
            after = np.maximum(before, nearby) * (vacant < _VACANT)
            if after.any():
                self._episodes[name], records[name] = (after, vacant), Record(before, after)
        return records
