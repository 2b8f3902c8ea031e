"""Events in SQLite. A write that fails, as on a full disk, waits in memory and is tried again."""

import json
import logging
import sqlite3
import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter

from oddcam.detectors.detection import Kind, Layers
from oddcam.events.event import PackedHeat
from oddcam.features.areas import Area
from oddcam.live.messages import CameraOverrides, EventUpdate
from oddcam.live.schema import open_database

Statement = tuple[str, Sequence[object]]
Mark = Literal["starred", "normal"]

_MOST_WAITING = 5000  # writes, which hold pictures
_FOOTPRINT = TypeAdapter(
    dict[Kind, PackedHeat], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)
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

    def where(self) -> Statement:
        tests = {
            "camera = ?": self.camera,
            "kind = ?": self.kind,
            "start >= ?": self.since,
            "start < ?": self.until,
            "starred = ?": self.starred,
            "id < ?": self.before,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


class Store:
    """Any thread may call it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problem: str | None = None  # why writes are waiting
        self._database = open_database(folder / "events.sqlite")
        self._lock = threading.RLock()
        self._waiting: dict[Hashable, list[Statement]] = {}
        self._is_batching = False

    def read(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

    def write(self, *statements: Statement) -> None:
        """All or none of them, now. For a user who is there to be told if it fails."""
        with self._lock, self._database:
            for statement in statements:
                self._database.execute(*statement).fetchall()

    def write_or_queue(self, key: Hashable, *statements: Statement) -> None:
        """All or none of them, now or as soon as can be. They replace any waiting under `key`."""
        with self._lock:
            if key in self._waiting or len(self._waiting) < _MOST_WAITING:
                self._waiting[key] = list(statements)
            if not self._is_batching:
                self.flush()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make one transaction of the queued writes within."""
        with self._lock:
            self._is_batching = True
            try:
                yield
            finally:
                self._is_batching = False
                self.flush()

    def flush(self) -> None:
        with self._lock:
            try:
                self.write(*chain.from_iterable(self._waiting.values()))
                self._waiting.clear()
            except sqlite3.OperationalError as error:
                if self.problem is None:
                    log.error("cannot store events (%s); they are kept in memory for now", error)
                self.problem = str(error)
                return
            if self.problem:
                log.info("events are being stored again")
            self.problem = None

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._database.close()

    def put(self, camera: str, update: EventUpdate, *, is_provisional: bool) -> None:
        start = update.started_at.timestamp()
        event = (
            *(update.id, camera, update.started_at.isoformat(timespec="milliseconds"), start),
            *(start + update.seconds, update.is_ongoing, update.score, update.kind, update.reason),
            *(is_provisional, update.has_clip),
        )
        details, footprint = (
            json.dumps(update.details),
            _FOOTPRINT.dump_json(update.footprint).decode(),
        )
        self.write_or_queue(
            update.id,
            (
                "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, NULL) "
                "ON CONFLICT (id) DO UPDATE SET end = excluded.end, ongoing = excluded.ongoing, "
                "score = excluded.score, kind = excluded.kind, reason = excluded.reason",
                event,
            ),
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

    def highest(self, wanted: Filter, step: float) -> dict[int, float]:
        """The highest score in each `step` seconds from `wanted.since`."""
        where, values = wanted.where()
        query = (
            "SELECT CAST((start - ?) / ? AS INTEGER), max(score) FROM events "
            f"INDEXED BY events_in_time WHERE {where} GROUP BY 1"
        )
        return dict(map(tuple, self.read(query, wanted.since, step, *values)))

    def mark(self, event_id: str, mark: Mark, value: bool) -> None:
        self.write((f"UPDATE events SET {mark} = ? WHERE id = ?", (value, event_id)))

    def overrides(self, camera: str) -> CameraOverrides:
        lessons: dict[str, Layers] = {
            name: {kind: heat.unpacked() for kind, heat in _FOOTPRINT.validate_json(stored).items()}
            for name, stored in self.read(
                "SELECT id, footprint FROM events JOIN media ON event = id "
                "WHERE camera = ? AND normal",
                camera,
            )
        }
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
    update = f"ON CONFLICT (id) DO UPDATE SET {column} = excluded.{column}"
    return f"INSERT INTO cameras (id, {column}) VALUES (?, ?) {update}", (camera, value)
