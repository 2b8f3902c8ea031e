"""Who and what is staying where, as maps on the grid of cells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Floats
from oddcam.geometry import Rect
from oddcam.perception.grid import CELL
from oddcam.perception.labels import MOVERS, VEHICLES
from oddcam.perception.stationary import StationaryObject
from oddcam.perception.tracks import Track

_LEAST = 3.0  # seconds; a slow walker takes as long to move by its own length


class Stays(NamedTuple):
    """Seconds in each cell, or None if there is nothing of the kind."""

    loitering: Floats | None = None  # for which a mover has stayed
    left: Floats | None = None  # for which a thing has been alone
    removed: Floats | None = None  # for which a part of the scene has been gone


def is_left(thing: StationaryObject) -> bool:
    return not (thing.is_removal or thing.is_mover)


def is_removed(thing: StationaryObject) -> bool:
    """People and animals may keep still for long, but are no part of the scene."""
    return thing.is_removal and thing.naming.label not in MOVERS - VEHICLES


def stays_of(
    tracks: Sequence[Track], objects: Sequence[StationaryObject], shape: tuple[int, int]
) -> Stays:
    def painted(boxes: list[tuple[Rect, float]]) -> Floats | None:
        canvas = np.zeros(shape, np.float32) if boxes else None
        for box, seconds in sorted(boxes, key=lambda each: each[1]) if canvas is not None else ():
            canvas[box.slices(CELL)] = seconds  # type: ignore[index]
        return canvas

    def is_mover(track: Track) -> bool:
        if track.naming.label in MOVERS:
            return True
        things = (each for each in objects if each.is_removal or is_left(each))
        is_thing = any(t.unattended > t.age / 4 and track.box.iou(t.box) > 0.3 for t in things)
        return track.has_travelled and not is_thing

    movers = [
        (t.box, t.dwell) for t in tracks if t.dwell >= _LEAST and not t.hidden_for and is_mover(t)
    ]
    movers += [(each.box, each.age) for each in objects if each.is_mover]
    return Stays(
        painted(movers),
        painted([(each.box, each.unattended) for each in objects if is_left(each)]),
        painted([(each.box, each.unattended) for each in objects if is_removed(each)]),
    )
