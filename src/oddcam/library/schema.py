"""The event store's tables. A released step is never changed: add another."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from oddcam.errors import InputError

_STEPS = (
    """
    CREATE TABLE events (
        id TEXT PRIMARY KEY,  -- sorts by the time of its start
        camera TEXT NOT NULL,
        started_at TEXT NOT NULL,
        start REAL NOT NULL,  -- seconds since 1970
        end REAL NOT NULL,
        ongoing INTEGER NOT NULL,
        score REAL NOT NULL,
        kind TEXT NOT NULL,
        reason TEXT NOT NULL,
        provisional INTEGER NOT NULL,
        has_clip INTEGER NOT NULL,
        starred INTEGER NOT NULL DEFAULT 0,
        normal INTEGER NOT NULL DEFAULT 0,
        bytes INTEGER  -- on disk, once it has ended and been measured
    ) WITHOUT ROWID;
    CREATE INDEX events_of_camera ON events (camera, id);
    CREATE INDEX events_of_kind ON events (kind, id);
    CREATE INDEX events_in_time ON events (start, camera, kind, starred, score);
    CREATE TABLE media (
        event TEXT PRIMARY KEY REFERENCES events ON DELETE CASCADE,
        thumbnail BLOB NOT NULL,
        heat BLOB NOT NULL,
        details TEXT NOT NULL,
        footprint TEXT NOT NULL
    );
    CREATE TABLE cameras (
        id TEXT PRIMARY KEY,
        areas TEXT NOT NULL DEFAULT '{}',
        provisional_until REAL NOT NULL DEFAULT 0
    );
    CREATE TABLE outbox (
        channel TEXT NOT NULL,
        id TEXT NOT NULL,
        created REAL NOT NULL,
        message TEXT NOT NULL,
        PRIMARY KEY (channel, id)
    );
    """,
    """
    ALTER TABLE events ADD COLUMN label TEXT;
    ALTER TABLE events ADD COLUMN other_reasons TEXT NOT NULL DEFAULT '{}';  -- JSON, by kind
    CREATE INDEX events_of_label ON events (label, id) WHERE label IS NOT NULL
    """,
)


def open_database(path: Path | None) -> sqlite3.Connection:
    """Created or migrated if need be. Without a path, it is an empty one in memory."""
    with _connecting(path) as database:
        version = _version(database, path)
        database.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; "
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST"
        )
        for number, step in enumerate(_STEPS[version:], version + 1):
            database.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT")
    return database


def open_without_writing(path: Path) -> sqlite3.Connection:
    """For a full disk: not migrated, and locked, so that SQLite needs no shared-memory file."""
    with _connecting(path) as database:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON")
        _version(database, path)
        database.execute("SELECT 1 FROM events LIMIT 1").fetchall()
    return database


@contextmanager
def _connecting(path: Path | None) -> Iterator[sqlite3.Connection]:
    """The connection stays open unless the block fails."""
    with ExitStack() as on_failure:
        database = sqlite3.connect(path or ":memory:", check_same_thread=False, timeout=2)
        database.row_factory = sqlite3.Row
        on_failure.callback(database.close)
        yield database
        on_failure.pop_all()


def _version(database: sqlite3.Connection, path: Path | None) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_STEPS):
        raise InputError(f"{path}: is from a newer oddcam (schema {version}): upgrade oddcam")
    return version
