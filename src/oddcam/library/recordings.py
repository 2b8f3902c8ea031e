"""The recordings that a library knows of. It only ever reads them."""

import hashlib
import json
import os
import sqlite3
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from oddcam.errors import InputError
from oddcam.library.database import Database
from oddcam.video.file import VideoFile
from oddcam.video.folder import FrameFolder
from oddcam.video.layouts import Layout, RecorderClock
from oddcam.video.listing import recordings_in
from oddcam.video.recording import Recording
from oddcam.video.wall_clock import parse_zone

_HEAD = 2**16  # bytes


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
