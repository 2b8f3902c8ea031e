"""Copying what can still be read of a damaged library into a new one."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any

from oddcam.library.schema import open_database, tables_of

_JOURNALS = ("-wal", "-shm")
NO_DETAILS = json.dumps({"boxes": [], "overlay": {"track": [], "crop": [0, 0, 1, 1]}})

log = logging.getLogger(__name__)


def salvage(path: Path) -> Path:
    """Replace the store at `path`, which must be closed. Returns where the damaged file now is."""
    fresh = path.with_name("events.partial")
    aside = path.with_name(f"events.damaged-{datetime.now():%Y%m%d-%H%M%S-%f}.sqlite")
    _remove(fresh)
    try:
        with closing(sqlite3.connect(path)) as old, closing(open_database(fresh)) as new, new:
            old.row_factory = sqlite3.Row
            old.text_factory = lambda text: text.decode(errors="replace")
            _copy(old, new)
            (count,) = new.execute("SELECT count(*) FROM events").fetchone()
        for ending in "", *_JOURNALS:
            with suppress(FileNotFoundError):
                Path(f"{path}{ending}").replace(f"{aside}{ending}")
        fresh.replace(path)
    finally:
        _remove(fresh)
    log.error("%s was damaged, and is now %s; %d events were saved", path, aside.name, count)
    return aside


def set_aside_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("events.damaged-*.sqlite"))


def _remove(path: Path) -> None:
    for ending in "", *_JOURNALS:
        Path(f"{path}{ending}").unlink(missing_ok=True)


def _copy(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """A scan stops at a damaged page, so each table is read from both ends, and then by key."""
    list(_rows(old, "PRAGMA writable_schema = ON"))  # lets a file that was cut short be read

    def copy(table: str, clause: str, *values: object) -> None:
        for row in _rows(old, f"SELECT * FROM {table} {clause}", *values):
            _insert(new, table, row)

    new.execute("DELETE FROM counters")  # so that no event is numbered until all are copied
    for table in tables_of(new):
        if table != "media":
            columns = sorted(new.execute(f"PRAGMA table_info({table})"), key=itemgetter("pk"))
            for order in "ASC", "DESC":
                keys = ", ".join(f"{each['name']} {order}" for each in columns if each["pk"])
                copy(table, f"ORDER BY {keys}")
    copied = {name for (name,) in new.execute("SELECT id FROM events")}
    columns = list(_rows(old, "PRAGMA index_info(events_in_time)"))
    names = ", ".join({"id", *(column["name"] for column in columns)})
    indexed = f"{names} FROM events INDEXED BY events_in_time"
    for order in "ASC", "DESC":
        for entry in _rows(old, f"SELECT {indexed} ORDER BY start {order}"):
            if entry["id"] not in copied:
                copy("events", "WHERE id = ?", entry["id"])
                _insert(new, "events", _rebuilt(entry))
    without_media = "SELECT id FROM events WHERE id NOT IN (SELECT event FROM media)"
    copy("media", "ORDER BY rowid")
    if new.execute(without_media).fetchone():
        copy("media", "ORDER BY rowid DESC")
    for (name,) in new.execute(without_media).fetchall():
        copy("media", "WHERE event = ?", name)
    new.execute(
        "INSERT INTO media (event, thumbnail, heat, details, footprint) "
        f"SELECT id, x'', x'', ?, '{{}}' FROM ({without_media})",
        (NO_DETAILS,),
    )
    new.execute("INSERT OR IGNORE INTO cameras (id) SELECT DISTINCT camera FROM events")
    new.execute(
        "INSERT OR IGNORE INTO counters "
        "VALUES ('revision', 0), ('events', (SELECT coalesce(max(number), 0) FROM events))"
    )


def _rows(database: sqlite3.Connection, query: str, *values: object) -> Iterator[dict[str, Any]]:
    """Up to the first damage."""
    with suppress(sqlite3.DatabaseError):
        yield from map(dict, database.execute(query, values))


def _insert(database: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> None:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    insert = f"INSERT OR IGNORE INTO {table} ({columns}) VALUES ({marks})"
    with suppress(sqlite3.IntegrityError):  # the media of an event that is lost
        database.execute(insert, list(row.values()))


def _rebuilt(entry: dict[str, Any]) -> dict[str, Any]:
    """An event whose own row is lost, from its entry in an index."""
    started_at = datetime.fromtimestamp(entry["start"], UTC).isoformat(timespec="milliseconds")
    lost = {
        "started_at": started_at,
        "end": entry["start"],
        "reason": "its description was lost to damage",
        "ongoing": False,
        "provisional": False,
        "has_clip": True,
    }
    return lost | entry
