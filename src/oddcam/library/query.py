"""A question about tracks: from a user's words to cameras, spans, areas and labels."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from typing import TypedDict, Unpack

from pydantic import TypeAdapter, ValidationError

from oddcam.clock import DAY
from oddcam.config.fields import Hours as TypedHours
from oddcam.errors import OddcamWarning, UsageError
from oddcam.features.area_syntax import parse_area
from oddcam.features.areas import Area, normalised
from oddcam.library.cameras import StoredCamera
from oddcam.library.store import Library
from oddcam.library.times import Hours, When, Window, as_offset, parse_time
from oddcam.perception.labels import ANIMALS, BELONGINGS, MOVERS, PERSON, VEHICLES
from oddcam.video.request import Span
from oddcam.video.wall_clock import parse_offset, parse_zone

Names = str | Sequence[str] | None

_SINCE_1970 = 1e9  # seconds; a larger number is no place in a recording
_LABELS = {
    **{name: frozenset({name}) for name in MOVERS | BELONGINGS},
    "people": frozenset({PERSON}),
    "vehicle": VEHICLES,
    "animal": ANIMALS,
}


class Filters(TypedDict, total=False):
    camera: Names
    since: When | None
    until: When | None
    hours: str | None
    timezone: str | None  # of the times that are given; by default, each camera's own
    area: object
    label: Names
    min_duration: float | str | timedelta | None


@dataclass(frozen=True, slots=True)
class Query:
    windows: Mapping[str, Window] = field(default_factory=dict)  # by camera id; no others match
    areas: Mapping[str, Area] = field(default_factory=dict)  # likewise, normalised; or empty
    labels: frozenset[str] = frozenset()
    min_duration: float = 0.0


def query_of(library: Library, **filters: Unpack[Filters]) -> Query:
    if unknown := filters.keys() - Filters.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    cameras = cameras_named(library, filters.get("camera"))
    area = _area(filters.get("area"))
    return Query(
        _windows(library, cameras, filters),
        {each.id: _for_camera(area, each) for each in cameras if area},
        labels_named(filters.get("label")),
        _seconds(filters.get("min_duration") or 0),
    )


def cameras_named(library: Library, names: Names) -> list[StoredCamera]:
    """No name means all."""
    return [library.require_camera(name) for name in _listed(names)] or library.cameras()


def only_camera(library: Library, names: Names) -> StoredCamera:
    """A library's only camera need not be named."""
    if len(cameras := cameras_named(library, names)) != 1:
        raise UsageError(f"give one camera of {', '.join(c.name for c in cameras) or 'none'}")
    return cameras[0]


def labels_named(names: Names) -> frozenset[str]:
    labels: set[str] = set()
    for word in (w.strip().lower() for name in _listed(names) for w in name.split(",")):
        forms = word, word.removesuffix("s"), word.removesuffix("es")
        if not (meant := next((_LABELS[form] for form in forms if form in _LABELS), None)):
            known = ", ".join(sorted(_LABELS.keys() - {"people"}))
            raise UsageError(f"nothing is labelled {word!r}; the labels are {known}")
        labels |= meant
    return frozenset(labels)


def parse_hours(typed: str | None) -> Hours:
    try:
        return TypeAdapter(TypedHours).validate_python(typed) if typed else ()
    except ValidationError:
        raise UsageError(f"{typed!r} are not hours of the day, such as 22:00-06:00") from None


def span_on(
    library: Library, camera: StoredCamera, start: When, end: When, timezone: str | None
) -> Span:
    """An end without a date follows the start, and a start without one must fit only one day."""
    since, until = (_point_on(library, camera, each, timezone) for each in (start, end))
    zone = parse_zone(timezone or camera.zone)
    if since == until:
        raise UsageError("the end is not after the start")
    if isinstance(since, time):
        if not isinstance(until, time):
            raise UsageError("give a date for the start too")
        fitting = [
            span
            for span in Window(hours=((since, until),), zone=zone).spans(*_extent(library, camera))
            if library.coverage(camera.id, *span) or library.recordings(camera.id, *span)
        ]
        if len(fitting) != 1:
            days = f"{len(fitting)} days" if fitting else "no day"
            raise UsageError(f"{camera.name} has footage at that time on {days}: give the date too")
        return fitting[0]
    if isinstance(until, time):
        daily = Window(since, since + 2 * DAY, ((until, until),), zone)
        until = daily.spans(since, since + 2 * DAY)[0][1]
    return since, until


def _extent(library: Library, camera: StoredCamera) -> Span:
    extent = "SELECT total(start), total(end) FROM (SELECT min(start) AS start, max(end) AS end"
    ((first, last),) = library.read(f"{extent} FROM coverage WHERE camera = ?)", camera.id)
    return first, last


def _point_on(
    library: Library, camera: StoredCamera, typed: When, timezone: str | None
) -> float | time:
    """A place on the axis, or a time of any day."""
    offset = as_offset(typed)
    if offset is not None and (offset > _SINCE_1970 or not camera.is_dated):
        return offset
    if not camera.is_dated:
        raise _undated([camera.name])
    point = parse_time(typed, parse_zone(timezone or camera.zone))
    if isinstance(point, datetime):
        return point.timestamp()
    if isinstance(point, time) and (offset is None or re.match(r"\s*\d\d", str(typed))):
        return point
    assert offset is not None or isinstance(point, float)
    rows = library.read("SELECT start, end FROM recordings WHERE camera = ? LIMIT 2", camera.id)
    if len(rows) == 1 and offset is not None:
        ((start, end),) = rows
        if isinstance(point, float) or start + offset <= end + 1:
            return float(start + offset)
    if isinstance(point, time):
        return point
    raise UsageError(
        f"{str(typed)!r} could be in any of {camera.name}'s footage: give a date and time, "
        "such as '2027-01-02 18:30'"
    )


def _windows(
    library: Library, cameras: Sequence[StoredCamera], filters: Filters
) -> dict[str, Window]:
    ends, hours = (filters.get("since"), filters.get("until")), parse_hours(filters.get("hours"))
    given, timezone = [each for each in ends if each is not None], filters.get("timezone")
    has_clock = any(each.is_dated for each in cameras)
    needs_clock = hours or any(
        as_offset(each) is None or (has_clock and isinstance(parse_time(each, None), time))
        for each in given
    )
    if needs_clock and (undated := [each.name for each in cameras if not each.is_dated]):
        if not has_clock:
            raise _undated(undated)
        left_out = f"{', '.join(undated)}: not searched, since the footage has no date and time"
        warnings.warn(left_out, OddcamWarning, stacklevel=4)
    windows = {}
    for camera in (each for each in cameras if each.is_dated or not needs_clock):
        since, until = (
            None if each is None else _point_on(library, camera, each, timezone) for each in ends
        )
        window = _window(since, until, hours)
        zone = parse_zone(timezone or camera.zone)
        windows[camera.id] = Window(window.since, window.until, window.hours, zone)
    return windows


def _window(since: float | time | None, until: float | time | None, hours: Hours) -> Window:
    if isinstance(since, time) or isinstance(until, time):
        if hours or isinstance(since, float) or isinstance(until, float):
            raise UsageError(
                "give dates for both ends or for neither; for certain hours of several days, "
                "give the dates and --hours 22:00-06:00"
            )
        return Window(hours=((since or time(), until or time()),))
    window = Window(
        -math.inf if since is None else since, math.inf if until is None else until, hours
    )
    if window.since >= window.until:
        raise UsageError("the end is not after the start; a date alone means the start of that day")
    return window


def _undated(names: Sequence[str]) -> UsageError:
    return UsageError(
        f"the footage of {', '.join(names)} has no date and time: give seconds into it, or scan "
        "it with --recorded-at"
    )


def _seconds(typed: float | str | timedelta) -> float:
    with suppress(UsageError):
        seconds = (
            as_offset(str(typed)) or parse_offset(str(typed).replace("min", "m")).total_seconds()
        )
        if seconds >= 0:
            return seconds
    raise UsageError(f"{str(typed)!r} is not a length of stay: give seconds, 1:30, or as in 5m")


def _area(typed: object) -> Area:
    try:
        return TypeAdapter(Area).validate_python(parse_area(typed))
    except ValidationError:
        raise UsageError("bad area: give polygons as lists of [x, y] points") from None
    except ValueError as error:
        raise UsageError(f"bad area: {error}") from None


def _for_camera(area: Area, camera: StoredCamera) -> Area:
    if not camera.size and any(x > 1 for polygon in area for point in polygon for x in point):
        raise UsageError(
            f"the size of {camera.name}'s picture is not known: give the area in shares from 0 to 1"
        )
    return normalised(area, camera.size or (1, 1))


def _listed(names: Names) -> Iterable[str]:
    return [names] if isinstance(names, str) else names or ()
