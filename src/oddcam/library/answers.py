"""Events, tracks and changes for Python and the command line, by camera name and file."""

import sqlite3
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from oddcam.library.event_rows import event_json
from oddcam.library.search import started_at
from oddcam.library.store import Library


@dataclass(frozen=True, slots=True)
class _Answer:
    def as_json(self) -> dict[str, Any]:
        return {each.name: _plain(getattr(self, each.name)) for each in fields(self)}


@dataclass(frozen=True, slots=True)
class Track(_Answer):
    """One thing's visit, usual or not."""

    id: int
    camera: str
    started_at: datetime | None  # on the camera's clock, where that is known
    duration: float  # seconds
    label: str | None
    source: str | None  # the recording in which it begins; None if it was seen live
    start: float  # seconds into `source`, or without one, since 1970
    end: float


@dataclass(frozen=True, slots=True)
class SimilarTrack(Track):
    similarity: float = field(kw_only=True)  # up to 1; it only ranks the tracks of one answer


@dataclass(frozen=True, slots=True)
class StoredEvent(_Answer):
    """An event as a library has it."""

    id: str
    number: int
    camera: str
    started_at: datetime | None
    duration: float
    score: float
    kind: str
    label: str | None
    reason: str
    source: str | None
    start: float  # as a track's
    end: float
    starred: bool
    normal: bool
    reviewed: bool
    clip: Path | None

    @classmethod
    def of(cls, library: Library, row: sqlite3.Row) -> Self:
        stored, clip = event_json(row), library.clip_of(row)
        duration = round(row["end"] - row["start"], 3)
        start = round(row["start"] if row["source"] is None else row["offset"], 3)
        own = {
            "camera": row["camera_name"],
            "started_at": datetime.fromisoformat(row["started_at"]) if row["started_at"] else None,
            "duration": duration,
            "start": start,
            "end": round(start + duration, 3),
            "clip": clip if clip.is_file() else None,
        }
        return cls(*((stored | own)[each.name] for each in fields(cls)))


@dataclass(frozen=True, slots=True)
class Change(_Answer):
    """From when an area last had its old look to when it first had its new one."""

    camera: str
    started_at: datetime | None
    duration: float
    source: str | None
    start: float
    end: float
    before: Path | None  # JPEGs
    after: Path | None


def track_fields(row: sqlite3.Row) -> tuple[Any, ...]:
    """Those of a `Track`, from a row of `tracks_by_id`."""
    duration = row["end"] - row["start"]
    start = row["start"] if row["source"] is None else row["offset"]
    named = row["id"], row["camera_name"], started_at(row), round(duration, 3), row["label"]
    return *named, row["source"], round(start, 3), round(start + duration, 3)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    return str(value) if isinstance(value, Path) else value
