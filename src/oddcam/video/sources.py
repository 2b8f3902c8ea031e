"""From the paths that a user gives to the recordings in them."""

import math
import os
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import TypedDict, Unpack

from oddcam.errors import UsageError
from oddcam.video.camera_names import CameraKey, Named, camera_keys, display_names
from oddcam.video.layouts import RecorderClock, parse_layout
from oddcam.video.listing import recordings_in
from oddcam.video.recording import Recording
from oddcam.video.stills import StillSeries
from oddcam.video.wall_clock import in_zone, parse_moment, parse_offset, parse_zone

type When = str | float | datetime
type StrPath = str | os.PathLike[str]
type Sources = StrPath | Iterable[StrPath]


class NoFootageError(UsageError):
    """There are recordings, but none of the camera or the times that were asked for."""


class Timing(TypedDict, total=False):
    """What the user knows of the footage's times, and the part of it that they want."""

    fps: float | None  # in place of timestamps
    timezone: str | None  # the camera's; by default, this computer's
    recorded_at: When | None  # the first source's start; the others follow it
    start: When | None  # seconds into each recording, or a date and time
    end: When | None
    time_pattern: str | None  # how the paths give the time, in strftime's codes
    clock_offset: str | float | timedelta | None  # added to the times that the recorder wrote
    camera: str | None  # the only one wanted, by the name that its paths give it


def find_recordings(sources: Sources, **timing: Unpack[Timing]) -> list[Recording]:
    """Every recording in `sources`, in the order given.

    Within a folder they are in natural order, or by camera and time if their paths give that.
    A source that cannot be read stays in the list, to be reported with the rest.
    """
    if unknown := timing.keys() - Timing.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    fps, zone, pattern = (
        timing.get("fps"),
        parse_zone(timing.get("timezone")),
        timing.get("time_pattern"),
    )
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise UsageError(f"fps must be a positive number, not {fps:g}")
    layout = None if pattern is None else parse_layout(pattern)
    clock = RecorderClock(zone, layout, parse_offset(timing.get("clock_offset")))
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    given = [os.fspath(path) for path in paths]
    if not given:
        raise UsageError("no source was given")
    if not any(os.path.lexists(path) for path in given):
        raise UsageError(f"{given[0]}: no such file or folder")
    found = [recordings_in(source, fps, clock) for source in given]
    _name_cameras([each for in_source in found for each in in_source])
    recordings = [each for in_source in found for each in _in_order(in_source)]
    if layout and not any(each.fits_time_pattern() for each in recordings):
        raise UsageError(
            f"the time pattern {pattern!r} fits no path, such as {recordings[0].source}"
        )
    if (camera := timing.get("camera")) is not None:
        recordings = _of_camera(recordings, camera)
    if (recorded_at := timing.get("recorded_at")) is not None:
        _set_clocks(recordings, recorded_at, zone)
    start, end = timing.get("start"), timing.get("end")
    return recordings if start is None and end is None else _within(recordings, start, end, zone)


def _name_cameras(recordings: Sequence[Recording]) -> None:
    unnamed = [each for each in recordings if not isinstance(each, StillSeries)]
    keys = camera_keys([Named(each.path, each.path_time) for each in unnamed])
    for recording, key in zip(unnamed, keys, strict=True):
        recording.camera = key


def _in_order(recordings: Sequence[Recording]) -> Sequence[Recording]:
    """Names with a 12-hour clock, or with the year last, do not sort by time."""
    ranks: dict[CameraKey | None, int] = {}

    def place(each: Recording) -> tuple[int, float]:
        time = each.path_time and each.started_at
        rank = ranks.setdefault(each.camera if time else None, len(ranks))
        return rank, time.timestamp() if time else 0.0

    return sorted(recordings, key=place)


def _of_camera(recordings: Sequence[Recording], name: str) -> list[Recording]:
    keys = list(dict.fromkeys(each.camera for each in recordings if each.camera))
    names = dict(zip(display_names(keys), keys, strict=True))
    wanted = [key for each, key in names.items() if each.casefold() == name.strip().casefold()]
    if not wanted:
        known = f"they name {', '.join(names)}" if names else "give that camera's files instead"
        raise NoFootageError(f"the paths name no camera {name!r}: {known}")
    return [each for each in recordings if each.camera == wanted[0]]


def _set_clocks(recordings: list[Recording], typed: When, zone: tzinfo | None) -> None:
    first = parse_moment(typed, zone)
    if not isinstance(first, datetime):
        raise UsageError(f"the time of recording needs a date, as in '2027-01-02 18:30': {typed}")
    for recording in recordings:
        recording.started_at = in_zone(first, zone)
        first += timedelta(seconds=recording.metadata.duration)


def _within(
    recordings: list[Recording], start: When | None, end: When | None, zone: tzinfo | None
) -> list[Recording]:
    first = 0.0 if start is None else parse_moment(start, zone)
    last = math.inf if end is None else parse_moment(end, zone)
    kept = []
    for recording, following in zip(recordings, [*recordings[1:], None], strict=True):
        if recording.metadata.duration:
            window = _offset(first, recording), _offset(last, recording)
            if start is not None and window[0] >= window[1]:
                raise UsageError(f"the end, {end}, must come after the start, {start}")
            recording.window = max(0.0, window[0]), window[1]
        # An unreadable one is kept, to be reported, unless its time shows that it is not wanted.
        if recording.seconds or not (
            recording.metadata.duration or _is_outside(recording, following, first, last)
        ):
            kept.append(recording)
    if not kept:
        raise NoFootageError("no footage lies between the start and the end")
    return kept


def _offset(moment: float | datetime, recording: Recording) -> float:
    if not isinstance(moment, datetime):
        return moment
    if recording.started_at is None:
        doubt = recording.path_time and f"name {recording.path_time.doubt}"
        raise UsageError(
            f"{recording.source}: its {doubt or 'name and tags give no wall-clock time'}, so a "
            "date cannot be found in it; give seconds, --time-pattern or --recorded-at"
        )
    return (moment - recording.started_at).total_seconds()


def _is_outside(
    recording: Recording,
    following: Recording | None,
    first: float | datetime,
    last: float | datetime,
) -> bool:
    """A recording of unknown length has ended by the time that its camera's next one begins."""
    if (began := recording.started_at) is None:
        return False
    ended = following.started_at if following and following.camera == recording.camera else None
    is_before = isinstance(first, datetime) and ended is not None and began < ended <= first
    return is_before or (isinstance(last, datetime) and began >= last)
