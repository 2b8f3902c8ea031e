"""From the paths that a user gives to the recordings in them."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

from oddcam.errors import InputError, UsageError
from oddcam.output import written_by_oddcam
from oddcam.video.file import VideoFile
from oddcam.video.folder import FrameFolder, are_masks
from oddcam.video.picture import Picture
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import Metadata, Recording
from oddcam.video.request import Request
from oddcam.video.wall_clock import in_zone, parse_moment, parse_zone

When: TypeAlias = str | float | datetime
StrPath: TypeAlias = str | os.PathLike[str]
Sources: TypeAlias = StrPath | Iterable[StrPath]

IMAGE_ENDINGS = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_ENDINGS = {
    *(".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts"),
    *(".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv"),
    *(".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
_NAS_FOLDERS = {"@eaDir", "#recycle", "$RECYCLE.BIN", "__MACOSX", "lost+found"}


class Timing(TypedDict, total=False):
    """What the user knows of the footage's times, and the stretch of it that they want."""

    fps: float | None  # in place of timestamps
    timezone: str | None  # the camera's; by default, this computer's
    recorded_at: When | None  # the first source's start; the others follow it
    start: When | None  # seconds into each recording, or a date and time
    end: When | None


def find_recordings(sources: Sources, **timing: Unpack[Timing]) -> list[Recording]:
    """Every recording in `sources`, in the order given and in natural order within a folder.

    A source that cannot be read stays in the list, to be reported with the rest.
    """
    if unknown := timing.keys() - Timing.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    fps, zone = timing.get("fps"), parse_zone(timing.get("timezone"))
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise UsageError(f"fps must be a positive number, not {fps:g}")
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    given = [os.fspath(path) for path in paths]
    if not given:
        raise UsageError("no source was given")
    if not any(os.path.exists(path) for path in given):
        raise UsageError(f"{given[0]}: no such file or folder")
    recordings: list[Recording] = []
    for source in given:
        if os.path.isdir(source):
            found = list(_search(source, fps, zone, set(), set()))
            recordings += found or [_Unreadable(source, "the folder holds no videos or frames")]
        else:
            recordings.append(VideoFile(source, fps, zone))
    if (recorded_at := timing.get("recorded_at")) is not None:
        _set_clocks(recordings, recorded_at, zone)
    start, end = timing.get("start"), timing.get("end")
    return recordings if start is None and end is None else _within(recordings, start, end, zone)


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
    def offset(typed: When | None, default: float, recording: Recording) -> float:
        moment = default if typed is None else parse_moment(typed, zone)
        if not isinstance(moment, datetime):
            return moment
        if recording.started_at is None:
            raise UsageError(
                f"{recording.source}: its name and tags give no wall-clock time, so a date cannot "
                "be found in it; give seconds, or --recorded-at"
            )
        return (moment - recording.started_at).total_seconds()

    kept = []
    for recording in recordings:
        if recording.metadata.duration:  # otherwise it is kept, to be reported as unreadable
            first, last = offset(start, 0, recording), offset(end, math.inf, recording)
            if start is not None and first >= last:
                raise UsageError(f"the end, {end}, must come after the start, {start}")
            recording.window = max(0.0, first), last
        if recording.seconds or not recording.metadata.duration:
            kept.append(recording)
    if not kept:
        raise UsageError("no footage lies between the start and the end")
    return kept


def visible_entries(folder: Path) -> list[Path]:
    """What a person would say is in the folder, with `2.jpg` before `10.jpg`."""
    entries = (p for p in folder.iterdir() if p.name[0] != "." and p.name not in _NAS_FOLDERS)
    return sorted(entries, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], path.name


def _search(
    source: str, fps: float | None, zone: tzinfo | None, our_results: set[Path], visited: set[Path]
) -> Iterator[Recording]:
    folder = Path(source)
    if folder.resolve() in visited:  # a link that leads back
        return
    visited.add(folder.resolve())
    our_results |= written_by_oddcam(folder)
    try:
        entries = [entry for entry in visible_entries(folder) if entry not in our_results]
    except OSError as error:
        yield _Unreadable(source, f"cannot be read ({error.strerror})")
        return
    images = [entry for entry in entries if entry.suffix.lower() in IMAGE_ENDINGS]
    # Pictures beside videos are their snapshots, and a lone picture is a cover.
    if len(images) > 1 and not any(entry.suffix.lower() in VIDEO_ENDINGS for entry in entries):
        yield FrameFolder(source, images, fps, zone)
    for entry in entries:
        inner = os.path.join(source, entry.name)
        if entry.is_dir():
            found = _search(inner, fps, zone, our_results, visited)
            yield from (r for r in found if not (isinstance(r, FrameFolder) and are_masks(r.files)))
        elif entry.suffix.lower() in VIDEO_ENDINGS:
            yield VideoFile(inner, fps, zone)


class _Unreadable(Recording):
    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source)
        self._cause = cause

    def _metadata(self) -> Metadata:
        return Metadata()

    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        raise InputError(self._cause)
