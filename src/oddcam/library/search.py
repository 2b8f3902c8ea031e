"""Finding tracks."""

import heapq
import json
import math
import sqlite3
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import lru_cache
from itertools import compress, islice
from typing import Any, Literal, NamedTuple

from oddcam.clock import length
from oddcam.errors import InputError
from oddcam.events.track_record import picture_jpeg
from oddcam.library.coverage import LEAST_GAP
from oddcam.library.database import marks
from oddcam.library.query import Query
from oddcam.library.store import Library
from oddcam.library.times import local
from oddcam.library.trajectory import Region
from oddcam.video.wall_clock import parse_zone

Place = tuple[float, int]  # a track's start and id, by which tracks are ordered
Only = Literal["unlabelled"] | None

_FIRST_BATCH, _LARGEST_BATCH = 128, 4096  # paths that are tried against an area at once
_ROWS = """
    SELECT tracks.*, source, coalesce(dated, 1) AS dated, zone,
        coalesce(name, tracks.camera) AS camera_name
    FROM tracks
    LEFT JOIN cameras ON cameras.id = tracks.camera
    LEFT JOIN recordings ON recordings.id = recording
    WHERE tracks.id IN (SELECT value FROM json_each(?))
"""
_EXTENT = """
    SELECT (SELECT min(start) FROM tracks WHERE camera = ?1),
        (SELECT max(start) FROM tracks WHERE camera = ?1),
        (SELECT max(end - start) FROM tracks WHERE camera = ?1)
"""

_region = lru_cache(maxsize=4)(Region)


class Page(NamedTuple):
    places: list[Place]
    next: Place | None  # where to go on from, unless this is all

    @property
    def ids(self) -> list[int]:
        return [track for _, track in self.places]


def find(
    library: Library,
    query: Query,
    limit: int | None = None,
    *,
    beyond: Place | None = None,
    rising: bool = False,
    only: Only = None,
    effort: float = math.inf,
) -> Page:
    """The latest first, unless `rising`. With `only="unlabelled"`, the query's labels are ignored.

    The page ends early once `effort` paths have been tried against the query's area.
    """
    places: list[Place] = []
    wanted, size, tried = math.inf if limit is None else limit, _FIRST_BATCH, 0
    with library.reading() as database:
        streams = [
            _of_camera(database, query, each, beyond, rising, only) for each in query.windows
        ]
        try:
            rows = heapq.merge(*streams, reverse=not rising)
            while batch := list(islice(rows, min(size, _LARGEST_BATCH))):
                places += (row[:2] for row in _in_area(batch, query))
                size, tried = 2 * size, tried + len(batch) * bool(query.areas)
                if len(places) > wanted:
                    return Page(places[:limit], places[int(wanted) - 1])
                if tried >= effort:
                    return Page(places, batch[-1][:2])
        finally:
            for each in streams:
                each.close()
    return Page(places, None)


def blind_spot(library: Library, query: Query) -> str | None:
    """Why finding no track may not mean that nothing moved."""
    analysed, missed, trackless = 0.0, 0.0, True
    for camera, window in query.windows.items():
        stretches = library.coverage(camera, window.since, window.until)
        spans = window.spans(stretches[0].start, stretches[-1].end) if stretches else []
        within = [each for span in spans for each in library.coverage(camera, *span)]
        own = sum(end - start for start, end, state, _ in within if state == "analysed")
        # Only between two given times is a gap missed time.
        is_bounded = math.isfinite(window.until - window.since) and not window.hours
        asked = window.until - window.since if is_bounded else sum(s.end - s.start for s in within)
        analysed, missed = analysed + own, missed + asked - own
        trackless &= not library.read("SELECT 1 FROM tracks WHERE camera = ? LIMIT 1", camera)
    if not analysed:
        return "none of that time was analysed, so anything may have moved in it"
    if trackless:
        return "no track at all is stored; oddcam 0.1.0 and the papers' detectors record none"
    return f"{length(missed)} of that time was not analysed" if missed > LEAST_GAP else None


def tracks_by_id(library: Library, ids: Sequence[int]) -> list[sqlite3.Row]:
    """In the same order. Those that have been removed are left out."""
    rows = {row["id"]: row for row in library.read(_ROWS, json.dumps(ids))}
    return [rows[each] for each in ids if each in rows]


def require_track(library: Library, track: int) -> sqlite3.Row:
    if not (rows := tracks_by_id(library, [track])):
        raise _missing(track)
    return rows[0]


def started_at(track: sqlite3.Row) -> datetime | None:
    """On its camera's clock, if its footage has a date."""
    return local(track["start"], parse_zone(track["zone"])) if track["dated"] else None


def picture_of(library: Library, track: int) -> bytes:
    """A JPEG."""
    if not (rows := library.read("SELECT picture FROM track_pictures WHERE track = ?", track)):
        raise _missing(track)
    return picture_jpeg(rows[0][0])


def _missing(track: int) -> InputError:
    return InputError(f"there is no track {track}; it may have been removed")


def _of_camera(
    database: sqlite3.Connection,
    query: Query,
    camera: str,
    beyond: Place | None,
    rising: bool,
    only: Only,
) -> Generator[Any]:
    """Its tracks that fit but for the exact area, as tuples of start, id, camera and path."""
    first, last, longest = database.execute(_EXTENT, (camera,)).fetchone()
    if first is None or longest < query.min_duration:
        return
    tests, values = _tests(query, camera, only)
    order, low, high = "ASC" if rising else "DESC", first, math.inf
    if beyond:
        tests.append(f"(start != ? OR id {'>' if rising else '<'} ?)")
        values += beyond
        low, high = (beyond[0], high) if rising else (low, math.nextafter(beyond[0], math.inf))
    columns = "start, id, camera, path" if query.areas else "start, id"
    ranges, reached = [], low
    for since, until in query.windows[camera].spans(first, last + longest):
        # A track that overlaps two spans is found in the earlier.
        ranges.append((max(since - longest, reached), min(until, high), since))
        reached = max(until, low)
    with closing(database.cursor()) as cursor:
        cursor.row_factory = None
        for start, until, since in ranges if rising else reversed(ranges):
            overlap = ["end >= ?"] * (since > first)
            yield from cursor.execute(
                f"SELECT {columns} FROM tracks INDEXED BY tracks_of_camera WHERE "
                f"{' AND '.join(['camera = ? AND start >= ? AND start < ?', *tests, *overlap])} "
                f"ORDER BY start {order}, id {order}",
                [camera, start, until, *values, *[since] * len(overlap)],
            )


def _tests(query: Query, camera: str, only: Only) -> tuple[list[str], list[object]]:
    tests: dict[str, Sequence[object]] = {}
    if only:
        tests["NOT is_labelled AND label IS NULL"] = ()
    elif query.labels:
        tests[f"label IN ({marks(query.labels)})"] = list(query.labels)
    if query.min_duration:
        tests["end >= start + ?"] = [query.min_duration]
    if query.areas:
        bands = {n: bits for n, bits in enumerate(_region(query.areas[camera]).cells) if bits}
        tests[f"({' OR '.join(f'cells{n} & ?' for n in bands) or 0})"] = list(bands.values())
    return list(tests), [value for each in tests.values() for value in each]


def _in_area(rows: list[Any], query: Query) -> Iterator[Any]:
    """An area in pixels may be another part of the view for each camera."""
    if not query.areas:
        return iter(rows)
    found: set[int] = set()
    for area in set(query.areas.values()):
        cameras = {camera for camera, own in query.areas.items() if own == area}
        theirs = [row for row in rows if row[2] in cameras]
        found.update(r[1] for r in compress(theirs, _region(area).touches([r[3] for r in theirs])))
    return (row for row in rows if row[1] in found)
