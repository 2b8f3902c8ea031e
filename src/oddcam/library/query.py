"""A question about tracks: from a user's words to cameras, spans, areas and labels."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import TypedDict, Unpack

from pydantic import TypeAdapter, ValidationError

from oddcam.config.fields import Hours as TypedHours
from oddcam.errors import OddcamWarning, UsageError
from oddcam.features.area_syntax import parse_area
from oddcam.features.areas import Area, normalised
from oddcam.library.cameras import StoredCamera
from oddcam.library.store import Library
from oddcam.library.times import Hours, When, Window, as_offset, parse_time
from oddcam.perception.labels import ANIMALS, BELONGINGS, MOVERS, PERSON, VEHICLES
from oddcam.video.wall_clock import parse_zone

Names = str | Sequence[str] | None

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
    min_duration: float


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
    if not 0 <= (stay := filters.get("min_duration") or 0.0) < math.inf:
        raise UsageError("the least duration must be a number of seconds, 0 or more")
    return Query(
        _windows(library, cameras, filters),
        {each.id: _for_camera(area, each) for each in cameras if area},
        labels_named(filters.get("label")),
        stay,
    )


def cameras_named(library: Library, names: Names) -> list[StoredCamera]:
    """No name means all."""
    return [library.require_camera(name) for name in _listed(names)] or library.cameras()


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


def point_on(
    library: Library, camera: StoredCamera, typed: When, timezone: str | None
) -> float | time:
    """A place on the axis, or a time of any day."""
    offset = as_offset(typed)
    if offset is not None and not camera.is_dated:
        return offset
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
        cause = f"the footage of {', '.join(undated)} has no date and time"
        if not has_clock:
            raise UsageError(f"{cause}: give seconds into it, or scan it with --recorded-at")
        warnings.warn(f"{cause}, so it was not searched", OddcamWarning, stacklevel=4)
    windows = {}
    for camera in (each for each in cameras if each.is_dated or not needs_clock):
        since, until = (
            None if each is None else point_on(library, camera, each, timezone) for each in ends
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
