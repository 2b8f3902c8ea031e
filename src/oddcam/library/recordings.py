"""The recordings that a library knows of. It only ever reads them."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from oddcam.errors import InputError
from oddcam.library.database import Database, marks
from oddcam.video.file import VideoFile
from oddcam.video.folder import FrameFolder
from oddcam.video.layouts import Layout, RecorderClock
from oddcam.video.listing import recordings_in
from oddcam.video.recording import Recording
from oddcam.video.wall_clock import parse_zone

_HEAD = 2**16  # bytes
_GROWTH = 0.5  # seconds; an undated recording that has grown by more no longer fits its place


class Recordings(Database):
    def recordings(self, camera: str, start: float, end: float) -> list[sqlite3.Row]:
        """Those that overlap these times, in order."""
        return self.read(
            "SELECT * FROM recordings WHERE camera = ?1 AND start <= ?3 AND end > ?2 AND start >= "
            "?2 - (SELECT max(end - start) + 1 FROM recordings WHERE camera = ?1) ORDER BY start",
            *(camera, start, end),
        )

    def recording(self, recording: int) -> sqlite3.Row | None:
        return next(iter(self.read("SELECT * FROM recordings WHERE id = ?", recording)), None)

    def has_scanned(self, camera: str, recording: Recording) -> bool:
        return any(row["scanned"] for row in self._rows_of(camera, recording))

    def list_recordings(self, camera: str, recordings: Iterable[Recording]) -> None:
        """Those that have a time, so that they can be played though no scan has read them."""
        for each in recordings:
            is_new = not self._rows_of(camera, each)
            if is_new and each.started_at and (duration := each.metadata.duration):
                row = recording_row(camera, each)
                self.transact(partial(place_recording, row, each.started_at, duration, ()))

    def _rows_of(self, camera: str, recording: Recording) -> list[sqlite3.Row]:
        query = "SELECT scanned FROM recordings WHERE path = ? AND size = ? AND +camera = ?"
        return self.read(query, os.fsencode(recording.path), recording.size_in_bytes(), camera)

    def open_recording(self, row: sqlite3.Row) -> Recording:
        """As it was read when it was scanned. Raises `InputError` if it is gone or is another."""
        path, opening = os.fsdecode(row["path"]), json.loads(row["opening"])
        if not os.path.exists(path):
            raise InputError(f"{row['source']}: the recording has been moved or deleted")
        layout = opening["layout"] and Layout(opening["layout"])
        clock = RecorderClock(parse_zone(opening["zone"]), layout, timedelta(0, opening["offset"]))
        found = recordings_in(path, opening["fps"], clock)
        recording = next((each for each in found if head_of(each) == row["head"]), None)
        if recording is None:
            raise InputError(f"{row['source']}: the recording has changed since it was scanned")
        began = opening["started_at"]
        recording.started_at = datetime.fromisoformat(began) if began else None
        return recording


def recording_row(camera: str, recording: Recording) -> dict[str, Any]:
    """All but its place on the axis."""
    clock, began = recording.clock, recording.started_at
    opening = {
        "fps": recording.fps,
        "zone": clock.zone and str(clock.zone),
        "layout": clock.layout and clock.layout.pattern,
        "offset": clock.offset.total_seconds(),
        "started_at": began and began.isoformat(),
    }
    return {
        "camera": camera,
        "path": os.fsencode(recording.path),
        "source": as_text(recording.source),
        "opening": json.dumps(opening),
        "head": head_of(recording),
        "size": recording.size_in_bytes(),
        "dated": began is not None,
    }


def place_recording(
    row: Mapping[str, Any],
    started_at: datetime | None,
    duration: float,
    taken: Container[object],
    database: sqlite3.Connection,
) -> sqlite3.Row:
    """Add a `recording_row`, or bring the library's own up to date. It may have grown or moved."""
    known = database.execute(
        "SELECT * FROM recordings WHERE +camera = :camera AND id IN (SELECT id FROM recordings "
        "WHERE path = :path AND (head = :head OR (dated AND start = :start)) UNION SELECT id FROM "
        "recordings WHERE head = :head AND size = :size AND coalesce(start = :start, NOT dated) "
        "UNION SELECT id FROM recordings WHERE head = '' AND source = :source) "
        "ORDER BY path != :path, id DESC",
        {**row, "start": started_at and started_at.timestamp()},
    ).fetchall()
    last = "SELECT end FROM recordings WHERE camera = ? AND start < 1e9 AND NOT dated"
    undated = database.execute(f"{last} ORDER BY start DESC LIMIT 1", (row["camera"],)).fetchone()
    start = started_at.timestamp() if started_at else undated[0] if undated else 0.0

    def is_same(each: sqlite3.Row) -> bool:
        if started_at or each["dated"]:
            return bool(each["dated"] and started_at and abs(each["start"] - start) < 1e-3)
        return bool(each["end"] == start or each["start"] + duration <= each["end"] + _GROWTH)

    same = next((each for each in known if each["id"] not in taken and is_same(each)), None)
    start = same["start"] if same else start
    columns = {**row, "start": start, "end": start + duration}
    if same:
        changes = ", ".join(f"{name} = ?" for name in columns)
        statement = f"UPDATE recordings SET {changes} WHERE id = {same['id']}"
    else:
        statement = f"INSERT INTO recordings ({', '.join(columns)}) VALUES ({marks(columns)})"
    placed: list[sqlite3.Row]
    placed = database.execute(f"{statement} RETURNING *", list(columns.values())).fetchall()
    return placed[0]


def head_of(recording: Recording) -> str:
    """A digest of its first bytes, which stays as it grows. Empty if it cannot be read."""
    first: Path = recording.files[0] if isinstance(recording, FrameFolder) else recording.path
    with suppress(OSError):
        if isinstance(recording, FrameFolder | VideoFile) and first.is_file():
            with first.open("rb") as file:
                return hashlib.sha256(file.read(_HEAD)).hexdigest()[:24]
    return ""


def as_text(name: str) -> str:
    """A file's name need not be valid text, and SQLite takes nothing else."""
    return name.encode(errors="backslashreplace").decode()
