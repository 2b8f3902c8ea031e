"""SQLite that outlasts a full disk and a damaged file.

A write that fails waits in memory and is tried again. A damaged file is set aside, and whatever can
be read of it is copied into a new one.
"""

import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from oddcam.backoff import Backoff
from oddcam.errors import InputError
from oddcam.library.salvage import salvage, set_aside_in
from oddcam.library.schema import open_database, open_without_writing

T = TypeVar("T")
Statement = tuple[str, Sequence[object]]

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
        self._path = folder / "events.sqlite"
        self._lock = threading.RLock()
        self._waiting: dict[Hashable, list[Statement]] = {}
        self._is_batching = self._is_writable = self._is_damaged = False
        self._connection = open_database(None)
        self._salvage_backoff, self._salvage_at = Backoff(5, 300), 0.0
        try:
            self._open()
        except (sqlite3.Error, OSError) as error:
            if not (self._is_damaged or _is_lack_of_room(error, folder)):
                cause = f"cannot be opened as an event store ({error})"
                raise InputError(f"{self._path}: {cause}") from None
            self._note_problem(error)

    def read(self, query: str, *values: object) -> list[Any]:
        return self._mending(lambda: self._connection.execute(query, values).fetchall())

    def write(self, *statements: Statement) -> None:
        """All or none of them, now. For a user who is there to be told if it fails."""

        def transaction() -> None:
            if not self._is_writable:
                self._open()
            with self._connection:
                for statement in statements:
                    self._connection.execute(*statement).fetchall()

        self._mending(transaction)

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

        def script(text: str) -> None:  # `execute` would free only one page on Python 3.11
            self._mending(lambda: self._connection.executescript(text))

        for _ in range(0, self.read("PRAGMA freelist_count")[0][0], _VACUUM_STEP):
            script(f"PRAGMA incremental_vacuum({_VACUUM_STEP}); PRAGMA wal_checkpoint(PASSIVE)")
        script("PRAGMA wal_checkpoint(TRUNCATE)")

    def check(self) -> None:
        """Look for damage in pages that nothing has read yet. It holds no other thread up."""
        generation, address = self.generation, f"{self._path.absolute().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True)) as reader:
                is_sound = reader.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.DatabaseError as error:
            is_sound = not _is_damage(error)
        with self._lock:
            if not is_sound and generation == self.generation:
                self._mend()

    def set_aside(self) -> list[Path]:
        """The damaged files that the user has not yet removed."""
        return set_aside_in(self.folder)

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._connection.close()

    def _mending(self, job: Callable[[], T]) -> T:
        with self._lock:
            try:
                return job()
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
            self._mend()
            return job()

    def _mend(self) -> None:
        self._is_damaged = True
        try:
            self._open()
        except (sqlite3.Error, OSError) as error:
            self._note_problem(error)

    def _open(self) -> None:
        """If it fails, the connection still answers queries, though it may hold nothing."""
        self._connection.close()
        self._is_writable = False
        try:
            self._connection = self._opened()
        except (sqlite3.Error, OSError):
            self._connection = open_database(None)
            if not self._is_damaged:
                with suppress(sqlite3.Error):
                    self._connection = open_without_writing(self._path)
            raise
        self._is_writable = True
        self.generation += 1

    def _opened(self) -> sqlite3.Connection:
        if not self._is_damaged:
            try:
                return open_database(self._path)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._is_damaged = True
        if time.monotonic() < self._salvage_at:
            raise sqlite3.OperationalError("the store is damaged, and a copy could not be made")
        try:
            self.salvaged.append(salvage(self._path))
        except (sqlite3.Error, OSError):
            self._salvage_at = time.monotonic() + self._salvage_backoff.delay()
            raise
        self._is_damaged = False
        return open_database(self._path)

    def _note_problem(self, error: Exception) -> None:
        if self.problem is None:
            log.error("cannot store events (%s); they are kept in memory for now", error)
        self.problem = str(error)


def _code_of(error: Exception) -> int:
    """SQLite's primary result code."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_damage(error: Exception) -> bool:
    return _code_of(error) in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def _is_lack_of_room(error: Exception, folder: Path) -> bool:
    is_write_error = _code_of(error) in {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
    return is_write_error or not shutil.disk_usage(folder).free
