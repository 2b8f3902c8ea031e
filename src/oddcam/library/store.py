"""The event store: events, the user's marks and each camera's drawn areas."""

import json
import logging
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from oddcam.features.areas import Area
from oddcam.library import footprints
from oddcam.library.database import Database, Statement
from oddcam.library.records import CameraOverrides, EventUpdate
from oddcam.library.retention_clock import RetentionClock

Mark = Literal["starred", "normal"]

_AREAS = TypeAdapter(dict[str, Area])

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Filter:
    camera: str | None = None
    kind: str | None = None
    since: float | None = None  # seconds since 1970
    until: float | None = None
    starred: bool | None = None
    before: str | None = None  # an id, for paging
    label: str | None = None

    def where(self) -> Statement:
        tests = {
            "camera = ?": self.camera,
            "kind = ?": self.kind,
            "label = ?": self.label,
            "start >= ?": self.since,
            "start < ?": self.until,
            "starred = ?": self.starred,
            "id < ?": self.before,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


class Store(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        last_event = self.read("SELECT max(start) FROM events")[0][0]
        self.clock = RetentionClock(folder / "clock.json", last_event)

    def put(self, camera: str, update: EventUpdate, *, is_provisional: bool) -> None:
        start = update.started_at.timestamp()
        fixed = {
            "id": update.id,
            "camera": camera,
            "started_at": update.started_at.isoformat(timespec="milliseconds"),
            "start": start,
            "provisional": is_provisional,
            "has_clip": update.has_clip,
        }
        changing = {
            "end": start + update.seconds,
            "ongoing": update.is_ongoing,
            "score": update.score,
            "kind": update.kind,
            "reason": update.reason,
            "label": update.label,
            "other_reasons": json.dumps(update.other_reasons),
        }
        details, footprint = json.dumps(update.details), footprints.packed(update.footprint)
        self.write_or_queue(
            update.id,
            _upsert("events", fixed, changing),
            (
                "REPLACE INTO media VALUES (?, ?, ?, ?, ?)",
                (update.id, update.thumbnail, update.heat_sheet, details, footprint),
            ),
        )

    def end_ongoing(self, camera: str | None = None) -> None:
        """After a crash, an event ends where it was last stored."""
        where, values = Filter(camera).where()
        self.write_or_queue(
            object(), (f"UPDATE events SET ongoing = 0 WHERE ongoing AND {where}", values)
        )

    def events(self, wanted: Filter, limit: int) -> list[sqlite3.Row]:
        where, values = wanted.where()
        return self.read(
            f"SELECT * FROM events WHERE {where} ORDER BY id DESC LIMIT ?", *values, limit
        )

    def event(self, event_id: str) -> sqlite3.Row | None:
        query = "SELECT * FROM events JOIN media ON event = id WHERE id = ?"
        return next(iter(self.read(query, event_id)), None)

    def labels(self) -> list[str]:
        if self.problem:  # an older store may be waiting for room to be migrated
            return []
        rows = self.read("SELECT DISTINCT label FROM events WHERE label IS NOT NULL ORDER BY 1")
        return [label for (label,) in rows]

    def highest(self, wanted: Filter, step: float) -> dict[int, float]:
        """The highest score in each `step` seconds from `wanted.since`."""
        where, values = wanted.where()
        index = "events_of_label" if wanted.label is not None else "events_in_time"
        query = (
            "SELECT CAST((start - ?) / ? AS INTEGER), max(score) FROM events "
            f"INDEXED BY {index} WHERE {where} GROUP BY 1"
        )
        return dict(map(tuple, self.read(query, wanted.since, step, *values)))

    def mark(self, event_id: str, mark: Mark, value: bool) -> None:
        self.write((f"UPDATE events SET {mark} = ? WHERE id = ?", (value, event_id)))

    def overrides(self, camera: str) -> CameraOverrides:
        lessons = {}
        for name, stored in self.read(
            "SELECT id, footprint FROM events JOIN media ON event = id WHERE camera = ? AND normal",
            camera,
        ):
            try:
                lessons[name] = footprints.unpacked(stored)
            except footprints.UNREADABLE:
                log.warning("%s: event %s is damaged, so its mark is not applied", camera, name)
        rows = self.read("SELECT areas FROM cameras WHERE id = ?", camera)
        return CameraOverrides(
            lessons=lessons, **_AREAS.validate_json(rows[0][0] if rows else "{}")
        )

    def set_areas(self, camera: str, watch: Area, ignore: Area) -> None:
        self.write(_set(camera, "areas", json.dumps({"watch": watch, "ignore": ignore})))

    def provisional_until(self, camera: str) -> float:
        rows = self.read("SELECT provisional_until FROM cameras WHERE id = ?", camera)
        return float(rows[0][0]) if rows else 0.0

    def reset_for_new_model(self, camera: str, provisional_until: float) -> None:
        """For a new model. Lessons are about places, and the view may be another now."""
        self.write_or_queue(
            ("afresh", camera),
            _set(camera, "provisional_until", provisional_until),
            ("UPDATE events SET normal = 0 WHERE camera = ? AND normal", (camera,)),
        )


def _set(camera: str, column: str, value: object) -> Statement:
    return _upsert("cameras", {"id": camera}, {column: value})


def _upsert(table: str, fixed: Mapping[str, object], changing: Mapping[str, object]) -> Statement:
    """Add a row, or update the `changing` columns of the one with that id."""
    row = {**fixed, **changing}
    updates = ", ".join(f"{column} = excluded.{column}" for column in changing)
    insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return f"{insert} ON CONFLICT (id) DO UPDATE SET {updates}", list(row.values())
