"""SQLite that outlasts a full disk and a damaged file.

A write that fails waits in memory and is tried again. A damaged file is set aside, and whatever can
be read of it is copied into a new one. Each reader has a connection of its own, so that it holds
no writer up. Several processes may have one library open.
"""

import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock

from oddcam.backoff import Backoff
from oddcam.errors import InputError
from oddcam.library.paths import database_path
from oddcam.library.salvage import salvage, set_aside_in
from oddcam.library.schema import open_database, open_reader, open_without_writing

Statement = tuple[str, Sequence[object] | Mapping[str, object]]

_MOST_WAITING = 5000  # writes, which hold pictures
_VACUUM_STEP = 256  # pages at a time, so that the journal needs little room

log = logging.getLogger(__name__)


class Database:
    """Any thread may call it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problem: str | None = None  # why writes are waiting
        self.generation = 0  # rises whenever what it holds may have changed under its readers
        self.salvaged: list[Path] = []  # the damaged files that this run has set aside
        self._path = database_path(folder)
        self._inode: int | None = None  # of the file that is open
        self._readers: list[tuple[int, sqlite3.Connection]] = []  # idle; each of a generation
        self._lock = threading.RLock()
        self._waiting: dict[Hashable, list[Statement]] = {}
        self._is_batching = self._is_writable = self._is_damaged = False
        self._connection = open_database(None)
        self._salvage_backoff, self._salvage_at = Backoff(5, 300), 0.0
        try:
            self._open()
        except (sqlite3.Error, OSError) as error:
            if not (self._is_damaged or _is_lack_of_room(error, folder)):
                cause = f"cannot be opened as a library ({error})"
                raise InputError(f"{self._path}: {cause}") from None
            self._note_problem(error)

    def read(self, query: str, *values: object) -> list[Any]:
        def rows() -> list[Any]:
            with self._reader() as database:
                return database.execute(query, values).fetchall()

        return self._mending(rows)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A read-only connection, to stream rows from. Damage is mended for the next reader."""
        generation = self.generation
        try:
            with self._reader() as database:
                yield database
        except sqlite3.DatabaseError as error:
            if _is_damage(error):
                self._mend(generation)
            raise

    def write(self, *statements: Statement) -> None:
        """All or none of them, now. For a user who is there to be told if it fails."""
        self.transact(lambda database: execute(database, statements))

    def transact[T](self, job: Callable[[sqlite3.Connection], T]) -> T:
        """Run `job` as one transaction. Other writers wait for it, so it should be short."""

        def transaction() -> T:
            self._ensure_open()
            with self._connection as database:
                database.execute("BEGIN IMMEDIATE")
                changes, result = database.total_changes, job(database)
                if database.total_changes != changes:
                    database.execute(
                        "UPDATE counters SET value = value + 1 WHERE name = 'revision'"
                    )
                return result

        with self._lock:
            return self._mending(transaction)

    @property
    def revision(self) -> int:
        """Changes with every write, by any process."""
        return int(self.read("SELECT total(value) FROM counters WHERE name = 'revision'")[0][0])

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
                self._ensure_open()
                if self._waiting:
                    self.write(*chain.from_iterable(self._waiting.values()))
            except sqlite3.IntegrityError:
                self._waiting.clear()  # they would never succeed, and would hold up all others
                raise
            except (sqlite3.DatabaseError, OSError) as error:
                self._note_problem(error)
                return
            self._waiting.clear()
            if self.problem:
                log.info("events are being stored again")
            self.problem = None

    def shrink(self) -> None:
        """Give the room of deleted rows back to the disk."""

        def script(text: str) -> None:
            with self._lock:
                self._mending(lambda: self._connection.executescript(text))

        patient = f"PRAGMA busy_timeout = {self.read('PRAGMA busy_timeout')[0][0]}"
        for _ in range(0, self.read("PRAGMA freelist_count")[0][0], _VACUUM_STEP):
            script(f"PRAGMA incremental_vacuum({_VACUUM_STEP}); PRAGMA wal_checkpoint(PASSIVE)")
        # Truncating waits for readers, and holds writers up meanwhile.
        script("PRAGMA busy_timeout = 50; PRAGMA wal_checkpoint(TRUNCATE); " + patient)

    def check(self) -> None:
        """Look for damage in pages that nothing has read yet. It holds no other thread up."""
        generation = self.generation
        if self._is_writable and self.read("PRAGMA quick_check(1)")[0][0] != "ok":
            self._mend(generation)

    def set_aside(self) -> list[Path]:
        """The damaged files that the user has not yet removed."""
        return set_aside_in(self.folder)

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._close()

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        if self._is_writable and self._is_replaced():
            self.flush()
        if not self._is_writable:
            with self._lock:
                yield self._connection
            return
        generation, database = self._idle_reader() or (self.generation, open_reader(self._path))
        try:
            yield database
        finally:
            if generation == self.generation:
                self._readers.append((generation, database))
            else:
                database.close()

    def _idle_reader(self) -> tuple[int, sqlite3.Connection] | None:
        """One may have been put back while its file was being set aside."""
        with suppress(IndexError):
            while (reader := self._readers.pop())[0] != self.generation:
                reader[1].close()
            return reader
        return None

    def _mending[T](self, job: Callable[[], T]) -> T:
        generation = self.generation
        try:
            return job()
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
        self._mend(generation)
        return job()

    def _mend(self, generation: int) -> None:
        """Unless another thread has done so since that generation."""
        with self._lock:
            if generation == self.generation:
                self._is_damaged = True
                try:
                    self._open()
                except (sqlite3.Error, OSError) as error:
                    self._note_problem(error)

    def _is_replaced(self) -> bool:
        """By another process, which found it damaged."""
        with suppress(FileNotFoundError):
            return self._inode not in {None, self._path.stat().st_ino}
        return False

    def _ensure_open(self) -> None:
        if not self._is_writable or self._is_replaced():
            self._open()

    def _close(self) -> None:
        with suppress(IndexError):
            while True:
                self._readers.pop()[1].close()
        self._connection.close()

    def _open(self) -> None:
        """If it fails, the connection still answers queries, though it may hold nothing."""
        self._is_writable = False
        self._close()
        try:
            self._connection = self._opened()
        except sqlite3.Error, OSError:
            self._connection = open_database(None)
            if not self._is_damaged:
                with suppress(sqlite3.Error):
                    self._connection = open_without_writing(self._path)
            raise
        self._inode = self._path.stat().st_ino
        self.generation += 1
        self._is_writable = True

    def _opened(self) -> sqlite3.Connection:
        if not self._is_damaged:
            with suppress(FileNotFoundError):
                self._inode = self._path.stat().st_ino
            try:
                return open_database(self._path)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._is_damaged = True
        if time.monotonic() < self._salvage_at:
            raise sqlite3.OperationalError("the store is damaged, and a copy could not be made")
        try:
            with FileLock(self.folder / ".salvage.lock"):
                if not self._is_replaced():
                    self.salvaged.append(salvage(self._path))
        except sqlite3.Error, OSError:
            self._salvage_at = time.monotonic() + self._salvage_backoff.delay()
            raise
        self._is_damaged = False
        return open_database(self._path)

    def _note_problem(self, error: Exception) -> None:
        if self.problem is None:
            log.error("cannot store events (%s); they are kept in memory for now", error)
        self.problem = str(error)


def execute(database: sqlite3.Connection, statements: Iterable[Statement]) -> None:
    for statement in statements:
        database.execute(*statement).fetchall()


def upsert(
    table: str, fixed: Mapping[str, object], changing: Mapping[str, object], key: str = "id"
) -> Statement:
    """Add a row, or update the `changing` columns of the one with that key."""
    row = {**fixed, **changing}
    updates = ", ".join(f"{column} = excluded.{column}" for column in changing)
    insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks(row)})"
    return f"{insert} ON CONFLICT ({key}) DO UPDATE SET {updates}", list(row.values())


def marks(values: Sized) -> str:
    """A placeholder for each."""
    return ", ".join("?" * len(values))


def _code_of(error: Exception) -> int:
    """SQLite's primary result code."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_damage(error: Exception) -> bool:
    return _code_of(error) in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def _is_lack_of_room(error: Exception, folder: Path) -> bool:
    is_write_error = _code_of(error) in {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
    return is_write_error or not shutil.disk_usage(folder).free
