"""`search`, `similar`, `changes` and `export`: questions to a library.

Each imports the decoders and networks only if it uses them, so that a plain search starts quickly.
"""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from oddcam.errors import OddcamWarning, UnreadWarning, UsageError
from oddcam.library import scratch
from oddcam.library.answers import Change, SimilarTrack, Track, track_fields
from oddcam.library.query import Filters, only_camera, query_of, span_on
from oddcam.library.search import blind_spot, find, picture_of, tracks_by_id
from oddcam.library.store import Library
from oddcam.library.times import When, local
from oddcam.output import output_folder
from oddcam.progress import Progress, silent
from oddcam.video.wall_clock import parse_zone

if TYPE_CHECKING:
    from oddcam.library.export import Export

StrPath = str | os.PathLike[str]

_AT_ONCE = 5000  # tracks whose rows are in memory together
_MOST_ALIKE = 20  # tracks, unless more are asked for
_PICTURES = "track-*.jpg", "*-before.jpg", "*-after.jpg"


def search(
    library: StrPath,
    *,
    limit: int | None = None,
    add_labels: bool = False,
    output: StrPath | None = None,
    progress: Progress = silent,
    **filters: Unpack[Filters],
) -> list[Track]:
    """Every track that fits, usual or not, in order of time. With `limit`, only the latest.

    With a `label` or `add_labels`, labels that are not known yet are worked out first, and kept.
    With `output`, a picture of each track is written into that folder.
    """
    _check(limit)
    with Library.existing(library) as opened:
        query = query_of(opened, **filters)
        if (query.labels or add_labels) and find(opened, query, 1, only="unlabelled").places:
            from oddcam.library import labelling

            labelling.add_labels(opened, query, progress, limit)
        ids = find(opened, query, limit).ids[::-1]
        if not ids and (doubt := blind_spot(opened, query)):
            _warn(doubt)
        _write_pictures(opened, ids, output)
        return [Track(*track_fields(row)) for row in _rows(opened, ids)]


def similar(
    library: StrPath,
    *,
    track: int | None = None,
    event: str | int | None = None,
    limit: int | None = None,
    output: StrPath | None = None,
    progress: Progress = silent,
    **filters: Unpack[Filters],
) -> list[SimilarTrack]:
    """The tracks of any camera that look like a `track` or an `event`, the most alike first."""
    from oddcam.library.similar import more_like, subject_of

    _check(limit)
    with Library.existing(library) as opened:
        subject, query = subject_of(opened, track, event), query_of(opened, **filters)
        scores, note = more_like(opened, subject, query, limit or _MOST_ALIKE, progress)
        if note:
            _warn(note)
        _write_pictures(opened, list(scores), output)
        rows = _rows(opened, list(scores))
        return [SimilarTrack(*track_fields(row), similarity=scores[row["id"]]) for row in rows]


def changes(
    library: StrPath,
    *,
    output: StrPath | None = None,
    progress: Progress = silent,
    **filters: Unpack[Filters],
) -> list[Change]:
    """When the lasting look of an `area` of one `camera` changed, in order.

    The pictures of before and after go into `output`, or else stay in the library for a day.
    """
    from oddcam.library.changes import changes_of

    with Library.existing(library) as opened:
        query = query_of(opened, **filters)
        if query.labels or query.min_duration:
            raise UsageError("a change has no label or length of stay: give an area and times")
        if output is None:
            folder = scratch.new_folder(opened.folder, "changes")
            found = changes_of(opened, query, folder, progress)
        else:
            with output_folder(folder := Path(output), "search", _PICTURES) as partial:
                found = changes_of(opened, query, partial, progress)
        camera, listed = only_camera(opened, filters.get("camera")), []
        for start, end, *sides in found.changes:
            file = next(reversed(opened.recordings(camera.id, start, start)), None)
            is_dated = file["dated"] if file else camera.is_dated
            began = local(start, parse_zone(camera.zone)) if is_dated else None
            source, origin = (file["source"], file["start"]) if file else (None, 0)
            place = source, round(start - origin, 3), round(end - origin, 3)
            before, after = (each and folder / each.name for each in sides)
            listed.append(Change(camera.name, began, round(end - start, 3), *place, before, after))
    if found.note:
        _warn(found.note)
    for problem in found.problems:
        _warn(problem, UnreadWarning)
    return listed


def export(
    library: StrPath,
    output: StrPath = ".",
    *,
    event: str | int | None = None,
    track: int | None = None,
    camera: str | None = None,
    start: When | None = None,
    end: When | None = None,
    timezone: str | None = None,
    progress: Progress = silent,
) -> Export:
    """One MP4 of an `event`, of a `track`, or of a `camera` from `start` to `end`.

    `output` is the MP4, or a folder in which it is named after its camera and time. Beside it go
    the untouched footage and a manifest with checksums. No file is ever replaced.
    """
    from oddcam.library import export as exporting

    given = [each is not None for each in (event, track, camera, start, end)]
    with Library.existing(library) as opened:
        if event is not None and sum(given) == 1:
            wanted = exporting.wanted_for_event(opened, event)
        elif track is not None and sum(given) == 1:
            wanted = exporting.wanted_for_track(opened, track)
        elif start is not None and end is not None and not any(given[:2]):
            named = only_camera(opened, camera)
            wanted = exporting.Wanted(named, span_on(opened, named, start, end, timezone))
        else:
            raise UsageError("give an event, or a track, or a camera with a start and an end")
        if str(output).endswith(("/", os.sep)):
            Path(output).mkdir(parents=True, exist_ok=True)
        made = exporting.export(opened, wanted, Path(output), progress)
    for problem in made.problems:
        _warn(problem, UnreadWarning)
    return made


def _check(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise UsageError(f"the limit must be 1 or more, and is {limit}")


def _rows(library: Library, ids: Sequence[int]) -> Iterator[Any]:
    for first in range(0, len(ids), _AT_ONCE):
        yield from tracks_by_id(library, ids[first : first + _AT_ONCE])


def _write_pictures(library: Library, ids: Sequence[int], output: StrPath | None) -> None:
    if output is not None:
        with output_folder(Path(output), "search", _PICTURES) as partial:
            for track in ids:
                (partial / f"track-{track}.jpg").write_bytes(picture_of(library, track))


def _warn(message: str, category: type[Warning] = OddcamWarning) -> None:
    warnings.warn(message, category, stacklevel=3)
