"""A track as the library stores it."""

import struct
from collections.abc import Iterable, Mapping
from typing import Any

from oddcam.events.track_record import TrackRecord, packed_path
from oddcam.geometry import Rect
from oddcam.library.database import Database, Statement, marks
from oddcam.library.event_paths import path_columns

_BOX = struct.Struct("<4f")


class Tracks(Database):
    def put_tracks(self, camera: str, tracks: Iterable[TrackRecord]) -> None:
        """Live ones, which know when they started."""
        statements = [
            statement
            for each in tracks
            if each.started_at
            for statement in adding(track_row(camera, each, each.started_at.timestamp()), each)
        ]
        self.write_or_queue(object(), *statements)


def track_row(camera: str, track: TrackRecord, start: float, **columns: object) -> dict[str, Any]:
    """`start` is on the library's axis."""
    return {
        "camera": camera,
        "start": start,
        "end": start + track.duration,
        "label": track.label,
        "is_labelled": track.is_labelled,
        "event": track.event,
        "best_time": start + track.best.time - track.start,
        "best_box": _BOX.pack(*track.best.box),
        **path_columns(packed_path(track.path)),
        **columns,
    }


def adding(row: Mapping[str, Any], track: TrackRecord) -> list[Statement]:
    picture = _BOX.pack(*track.picture_box), track.picture
    return [
        (f"INSERT INTO tracks ({', '.join(row)}) VALUES ({marks(row)})", list(row.values())),
        ("INSERT INTO track_pictures VALUES (last_insert_rowid(), ?, ?)", picture),
    ]


def unpacked_box(stored: bytes) -> Rect:
    """Of `tracks.best_box` or `track_pictures.box`."""
    return Rect(*_BOX.unpack(stored))
