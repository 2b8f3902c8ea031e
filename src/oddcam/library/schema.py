"""The library's tables. A released step is never changed: add another.

`start` and `end` are on the library's axis: seconds since 1970, except that a camera's recordings
of unknown time lie one after another from 0.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock

from oddcam.errors import InputError
from oddcam.library.event_paths import cell_of, path_in_details

_BUSY_TIMEOUT = 10.0  # seconds that a write waits for another process's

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
    CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
    INSERT INTO counters VALUES ('revision', 0), ('events', (SELECT count(*) FROM events));
    CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);  -- JSON
    ALTER TABLE outbox ADD COLUMN refusal TEXT;  -- why it was set aside; null while it waits
    CREATE INDEX outbox_in_time ON outbox (channel, created, id, refusal);

    ALTER TABLE cameras ADD COLUMN name TEXT;  -- null until one from event store 1 is next named
    ALTER TABLE cameras ADD COLUMN former_names TEXT NOT NULL DEFAULT '[]';  -- JSON
    ALTER TABLE cameras ADD COLUMN zone TEXT;
    ALTER TABLE cameras ADD COLUMN width INTEGER;
    ALTER TABLE cameras ADD COLUMN height INTEGER;
    ALTER TABLE cameras ADD COLUMN settings TEXT;  -- JSON, of one that was added on the page
    ALTER TABLE cameras ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;  -- of its areas and marks
    INSERT OR IGNORE INTO cameras (id) SELECT DISTINCT camera FROM events;
    CREATE TABLE camera_pictures (
        camera TEXT PRIMARY KEY REFERENCES cameras ON DELETE CASCADE,
        jpeg BLOB NOT NULL
    );
    CREATE TABLE camera_views (  -- what tells it from another camera with a like name
        camera TEXT PRIMARY KEY REFERENCES cameras ON DELETE CASCADE,
        key TEXT NOT NULL,  -- JSON: the names in its recordings' paths
        view BLOB
    );

    CREATE TABLE recordings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        camera TEXT NOT NULL,
        path BLOB NOT NULL,  -- absolute, and not always valid text
        source TEXT NOT NULL,  -- the path as it was given, to be shown
        opening TEXT NOT NULL,  -- JSON: how it was read
        head TEXT NOT NULL,  -- a digest of its first bytes
        size INTEGER NOT NULL,
        start REAL NOT NULL,
        end REAL NOT NULL,
        dated INTEGER NOT NULL,
        scanned REAL,  -- when, in seconds since 1970
        findings TEXT  -- a digest of that scan's scores and tracks
    );
    CREATE INDEX recordings_in_time ON recordings (camera, start, end);
    CREATE INDEX recordings_by_length ON recordings (camera, end - start);
    CREATE INDEX recordings_by_path ON recordings (path);
    CREATE INDEX recordings_by_head ON recordings (head, size);
    CREATE INDEX recordings_by_age ON recordings (camera, scanned, start, end);

    CREATE TABLE coverage (  -- a camera's rows do not overlap, and a gap has none
        camera TEXT NOT NULL,
        start REAL NOT NULL,
        end REAL NOT NULL,
        state TEXT NOT NULL,
        reason TEXT,
        PRIMARY KEY (camera, start)
    ) WITHOUT ROWID;
    CREATE TABLE scores (  -- the highest of the `step` seconds from `slot * step`
        camera TEXT NOT NULL,
        step INTEGER NOT NULL,
        slot INTEGER NOT NULL,
        score REAL NOT NULL,
        PRIMARY KEY (camera, step, slot)
    ) WITHOUT ROWID;

    CREATE TABLE tracks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        camera TEXT NOT NULL,
        start REAL NOT NULL,
        end REAL NOT NULL,
        recording INTEGER,  -- in which it begins; null if it was seen live
        offset REAL,  -- of its start, in that recording's seconds
        label TEXT,
        is_labelled INTEGER NOT NULL,  -- whether the object detector has been asked
        event TEXT,
        best_time REAL NOT NULL,
        best_box BLOB NOT NULL,
        cells0 INTEGER NOT NULL,  -- the cells that its path touches; see trajectory.py
        cells1 INTEGER NOT NULL,
        cells2 INTEGER NOT NULL,
        cells3 INTEGER NOT NULL,
        path BLOB NOT NULL
    );
    CREATE INDEX tracks_in_time ON tracks
        (start, id, camera, end, label, is_labelled, cells0, cells1, cells2, cells3);
    CREATE INDEX tracks_of_camera ON tracks
        (camera, start, id, end, label, is_labelled, cells0, cells1, cells2, cells3);
    CREATE INDEX tracks_by_length ON tracks (camera, end - start);
    CREATE INDEX tracks_of_event ON tracks (event) WHERE event IS NOT NULL;
    CREATE TABLE track_pictures (
        track INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE,
        box BLOB NOT NULL,  -- where it is in the picture
        picture BLOB NOT NULL
    );
    CREATE TABLE track_embeddings (
        track INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE,
        vector BLOB NOT NULL
    );

    ALTER TABLE events ADD COLUMN label TEXT;
    ALTER TABLE events ADD COLUMN other_reasons TEXT NOT NULL DEFAULT '{}';  -- JSON, by kind
    ALTER TABLE events ADD COLUMN number INTEGER;  -- short enough to type; a near miss has none
    ALTER TABLE events ADD COLUMN reviewed INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN near_miss INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN incident TEXT;  -- the event that it carries on, in another file
    ALTER TABLE events ADD COLUMN recording INTEGER;
    ALTER TABLE events ADD COLUMN offset REAL;  -- of its start, in that recording's seconds
    ALTER TABLE events ADD COLUMN scanned REAL;  -- when; it ages from then, and not from its end
    ALTER TABLE events ADD COLUMN files TEXT;  -- the stem of a scan's picture, clip and heat maps
    ALTER TABLE events ADD COLUMN clip_start REAL;
    ALTER TABLE events ADD COLUMN has_before INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN cells0 INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN cells1 INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN cells2 INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN cells3 INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE events ADD COLUMN path BLOB NOT NULL DEFAULT x'';
    ALTER TABLE media ADD COLUMN before BLOB;
    UPDATE events SET path = path_in_details(details), clip_start = CASE WHEN json_valid(details)
        THEN start + json_extract(details, '$.overlay.clipStart')
            - json_extract(details, '$.overlay.start') END
        FROM media WHERE event = id;
    UPDATE events SET cells0 = cell_of(path, 0), cells1 = cell_of(path, 1),
        cells2 = cell_of(path, 2), cells3 = cell_of(path, 3), number = numbered.place
        FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM events) AS numbered
        WHERE numbered.id = events.id;
    DROP INDEX events_of_camera;
    DROP INDEX events_of_kind;
    DROP INDEX events_in_time;
    CREATE INDEX events_in_time ON events (
        start, id, camera, end, score, kind, label, starred, reviewed, near_miss,
        cells0, cells1, cells2, cells3
    );
    CREATE INDEX events_by_length ON events (end - start);
    CREATE INDEX events_by_number ON events (number);
    CREATE INDEX events_of_label ON events (label) WHERE label IS NOT NULL;
    CREATE INDEX events_of_recording ON events (recording) WHERE recording IS NOT NULL;
    CREATE INDEX events_taught ON events (camera) WHERE normal;
    CREATE TRIGGER number_events AFTER INSERT ON events
    WHEN new.number IS NULL AND NOT new.near_miss BEGIN
        UPDATE counters SET value = value + 1 WHERE name = 'events';
        UPDATE events SET number = (SELECT value FROM counters WHERE name = 'events')
            WHERE id = new.id;
    END
    """,
)


def open_database(path: Path | None) -> sqlite3.Connection:
    """Created or migrated if need be. Without a path, it is an empty one in memory."""
    with _connecting(path) as database, ExitStack() as stack:
        if path and _version(database, path) < len(_STEPS):  # another process may be at it too
            stack.enter_context(FileLock(path.with_name(f".{path.name}.lock")))
        version = _version(database, path)
        if not version:
            if tables_of(database):
                raise InputError(f"{path}: is in the way and oddcam did not write it")
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16000000; "
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST"
        )
        database.create_function("path_in_details", 1, path_in_details)
        database.create_function("cell_of", 2, cell_of)
        for number, step in enumerate(_STEPS[version:], version + 1):
            database.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT")
    return database


def open_reader(path: Path) -> sqlite3.Connection:
    with _connecting(f"{path.absolute().as_uri()}?mode=ro") as database:
        return database


def open_without_writing(path: Path) -> sqlite3.Connection:
    """For a full disk: locked, so that SQLite needs no shared-memory file, and not migrated.

    Temporary views give an older format the shape of today's.
    """
    with _connecting(path) as database, closing(open_database(None)) as current:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY")
        for table in tables_of(current) if _version(database, path) < len(_STEPS) else ():
            info = f"PRAGMA main.table_info({table})"
            old = {column["name"] for column in database.execute(info)}
            columns = (
                name if name in old else f"{default or 'NULL'} AS {name}"
                for _, name, _, _, default, _ in current.execute(info)
            )
            rows = f"FROM main.{table}" if old else "WHERE 0"
            database.execute(f"CREATE TEMP VIEW {table} AS SELECT {', '.join(columns)} {rows}")
        database.executescript("PRAGMA query_only = ON; SELECT 1 FROM events LIMIT 1")
    return database


def tables_of(database: sqlite3.Connection) -> list[str]:
    """Each comes after those that it refers to."""
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return [name for (name,) in database.execute(f"{tables} ORDER BY rowid")]


@contextmanager
def _connecting(path: Path | str | None) -> Iterator[sqlite3.Connection]:
    """From a path or a URI. The connection stays open unless the block fails."""
    with ExitStack() as on_failure:
        database = sqlite3.connect(
            path or ":memory:",
            timeout=_BUSY_TIMEOUT,
            check_same_thread=False,
            uri=isinstance(path, str),
        )
        database.row_factory = sqlite3.Row
        on_failure.callback(database.close)
        yield database
        on_failure.pop_all()


def _version(database: sqlite3.Connection, path: Path | None) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_STEPS):
        raise InputError(f"{path}: is from a newer oddcam (schema {version}): upgrade oddcam")
    return version
