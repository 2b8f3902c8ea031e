"""Labels for tracks that the object detector has not been asked about."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from oddcam.errors import WeightsError
from oddcam.events.track_record import PathPoint, picture_crop, unpacked_path
from oddcam.library.footage import recorded_pictures
from oddcam.library.query import Query
from oddcam.library.search import find, tracks_by_id
from oddcam.library.store import Library
from oddcam.library.track_rows import unpacked_box
from oddcam.perception import networks
from oddcam.perception.labels import Crop, crop_around, label_among
from oddcam.progress import Progress

_AT_ONCE = 50  # tracks that share a pass over their recording
_LABELLING = "UPDATE tracks SET label = ?, is_labelled = 1 WHERE id = ?"


def add_labels(library: Library, query: Query, progress: Progress, limit: int | None = None) -> int:
    """For the tracks that might fit `query`, the latest first, until the latest `limit` are known.

    Each is kept at once. Returns how many were looked at.
    """
    places, done = find(library, query, only="unlabelled").places, 0
    if places and not networks.current().inventory(progress).detector:
        raise WeightsError(f"{len(places)} tracks have no label yet: {networks.notice()}")
    for first in range(0, len(places), _AT_ONCE):
        if limit and query.labels:
            later = find(library, query, limit, beyond=places[first], rising=True)
            if len(later.places) == limit:
                break
        progress("Labelling", first, len(places))
        rows = tracks_by_id(library, [track for _, track in places[first : first + _AT_ONCE]])
        # Another question may have come to some of them meanwhile.
        rows = sorted((row for row in rows if not row["is_labelled"]), key=itemgetter("camera"))
        groups = groupby(rows, itemgetter("camera"))
        labels = (each for key, theirs in groups for each in _labels(library, key, list(theirs)))
        for count, (track, label) in enumerate(labels, 1):
            library.write((_LABELLING, (label, track)))
            progress("Labelling", first + count, len(places))
            done += 1
    return done


def stored_crop(library: Library, track: int) -> Crop | None:
    rows = library.read("SELECT picture, box FROM track_pictures WHERE track = ?", track)
    return picture_crop(rows[0][0], unpacked_box(rows[0][1])) if rows else None


def _labels(
    library: Library, camera: str, rows: Sequence[sqlite3.Row]
) -> Iterator[tuple[int, str | None]]:
    """A track is looked at where it is seen best and, while it has no name, along its way."""
    looks = {row["id"]: _looks(row) for row in rows}
    times = sorted({point.time for points in looks.values() for point in points})
    crops: dict[tuple[int, float], Crop] = {}
    for time, picture in recorded_pictures(library, camera, times):
        for track, points in looks.items():
            for point in (each for each in points if each.time == time):
                crops[track, time] = crop_around(picture, point.box)
    for track, points in looks.items():
        recorded = [crops[key] for point in points if (key := (track, point.time)) in crops]
        seen = recorded or filter(None, [stored_crop(library, track)])
        yield track, next(filter(None, map(_label, seen)), None)


def _looks(row: sqlite3.Row) -> list[PathPoint]:
    best = PathPoint(row["best_time"], unpacked_box(row["best_box"]))
    path = unpacked_path(row["path"], row["start"])
    others = dict.fromkeys(path[len(path) * n // 3] for n in (1, 2))
    return [best, *(point for point in others if abs(point.time - best.time) > 0.5)]


def _label(crop: Crop) -> str | None:
    named = label_among(networks.current().detect(crop.rgb).result(), crop.box)
    return named[0] if named else None
