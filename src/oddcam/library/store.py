"""A library: one folder of cameras, models, recordings, coverage, tracks, events and marks."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from oddcam.errors import UsageError
from oddcam.library.cameras import Cameras
from oddcam.library.coverage import Coverage
from oddcam.library.database import Statement
from oddcam.library.events import Events, Filter
from oddcam.library.paths import database_path, event_files, model_files
from oddcam.library.recordings import Recordings
from oddcam.library.retention_clock import RetentionClock
from oddcam.library.track_rows import Tracks
from oddcam.output import has_results

__all__ = ["Filter", "Library"]

TAKEN_IN = "results taken in"  # the setting that says that no results of 0.1.0 are waiting
_AT_ONCE = 2000  # rows that one transaction deletes, so that other writers are not held up


class Library(Cameras, Events, Tracks, Recordings, Coverage):
    def __init__(self, folder: Path) -> None:
        """The database is made if the folder has none."""
        super().__init__(folder)
        latest = "SELECT start FROM events WHERE scanned IS NULL ORDER BY start DESC LIMIT 1"
        last_event = next((start for (start,) in self.read(latest)), None)
        self.clock = RetentionClock(folder / "clock.json", last_event)
        if has_results(folder, "scan") and not (self.problem or self.setting(TAKEN_IN)):
            from oddcam.library.old_results import take_in_old_results

            take_in_old_results(self)

    @classmethod
    def existing(cls, folder: str | os.PathLike[str]) -> Self:
        """Raises `UsageError`, and makes nothing, if there is no library there."""
        if not (database_path(Path(folder)).is_file() or has_results(Path(folder), "scan")):
            raise UsageError(
                f"{folder}: is not a library; `oddcam scan -o` and `oddcam watch --data` make one"
            )
        return cls(Path(folder))

    @classmethod
    @contextmanager
    def for_scan(cls, folder: Path) -> Iterator[Self]:
        """One that is made for a scan goes again if that fails before it has stored anything."""
        is_new = not database_path(folder).exists()
        with cls(folder) as library:
            try:
                library.put_setting(TAKEN_IN, True)
                yield library
            except BaseException:
                if is_new and not library.read("SELECT 1 FROM recordings LIMIT 1"):
                    library.close()
                    for path in folder.glob(f"*{database_path(folder).name}*"):
                        path.unlink()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def setting(self, key: str) -> Any:
        rows = self.read("SELECT value FROM settings WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def set_setting(self, key: str, value: object) -> None:
        self.write(_setting(key, value))

    def put_setting(self, key: str, value: object) -> None:
        """On a full disk, it waits."""
        self.write_or_queue(("setting", key), _setting(key, value))

    def remove(self, camera: str) -> None:
        """With its events, clips, tracks and models. Its recordings are not touched."""
        for name, stem in self.read("SELECT id, files FROM events WHERE camera = ?", camera):
            for path in event_files(self.folder, name, stem):
                path.unlink(missing_ok=True)
        for table in "events", "tracks", "recordings":
            self.delete_where(table, "camera = ?", camera)
        self.write(
            ("DELETE FROM scores WHERE camera = ?", (camera,)),
            ("DELETE FROM coverage WHERE camera = ?", (camera,)),
            ("DELETE FROM cameras WHERE id = ?", (camera,)),
        )
        for path in model_files(self.folder, camera):
            path.unlink(missing_ok=True)

    def delete_where(self, table: str, condition: str, *values: object) -> int:
        """A few at a time. Returns how many went."""
        those = f"SELECT id FROM {table} WHERE {condition} LIMIT {_AT_ONCE}"
        deleting, total = f"DELETE FROM {table} WHERE id IN ({those})", 0
        while self.read(f"SELECT 1 FROM ({those}) LIMIT 1", *values):
            total += self.transact(lambda database: database.execute(deleting, values).rowcount)
        return total


def _setting(key: str, value: object) -> Statement:
    return "REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(value))
