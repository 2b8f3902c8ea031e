"""`list_events`, `mark` and `rename_camera`: reviewing a library without its app."""

import math
from collections.abc import Sequence
from typing import Unpack

from oddcam.errors import UsageError
from oddcam.library.answers import StoredEvent
from oddcam.library.events import Mark
from oddcam.library.query import Filters, query_of
from oddcam.library.store import Filter, Library
from oddcam.video.sources import StrPath


def list_events(
    library: StrPath,
    *,
    starred: bool | None = None,
    reviewed: bool | None = None,
    **filters: Unpack[Filters],
) -> list[StoredEvent]:
    """Those of every scan and of live cameras, in order of time."""
    with Library.existing(library) as opened:
        query, found = query_of(opened, **filters), []
        for camera, window in query.windows.items():
            since, until = (None if math.isinf(at) else at for at in (window.since, window.until))
            area = query.areas.get(camera, ())
            wanted = Filter([camera], (), list(query.labels), since, until, area, starred, reviewed)
            found += [
                row
                for row in opened.events(wanted, None)
                if row["end"] - row["start"] >= query.min_duration
                and any(
                    first <= row["end"] and row["start"] < last
                    for first, last in window.spans(row["start"], row["end"])
                )
            ]
        found.sort(key=lambda row: (row["start"], row["number"]))
        return [StoredEvent.of(opened, row) for row in found]


def mark(
    library: StrPath,
    events: str | int | Sequence[str | int],
    *,
    starred: bool | None = None,
    normal: bool | None = None,
    reviewed: bool | None = None,
) -> list[StoredEvent]:
    """`events` are ids or numbers. One that is marked `normal` teaches its camera's model."""
    marks: dict[Mark, bool | None] = {"normal": normal, "starred": starred, "reviewed": reviewed}
    if all(value is None for value in marks.values()):
        raise UsageError("say what to mark it as: starred, normal or reviewed")
    with Library.existing(library) as opened:
        names = [events] if isinstance(events, str | int) else events
        ids = [opened.require_event(name)["id"] for name in names]
        for name, value in marks.items():
            if value is not None:
                opened.mark(ids, name, value)
        return [StoredEvent.of(opened, row) for row in opened.events_by_id(ids)]


def rename_camera(library: StrPath, camera: str, name: str) -> None:
    """It keeps its model, areas and events, and scans still know its recordings."""
    with Library.existing(library) as opened:
        opened.rename(opened.require_camera(camera).id, name)
