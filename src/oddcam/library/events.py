"""Storing, finding and marking events."""

import json
import re
import sqlite3
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from oddcam.errors import UsageError
from oddcam.features.area_syntax import parse_area
from oddcam.features.areas import Area
from oddcam.library.database import Database, Statement, marks
from oddcam.library.event_rows import event_json, event_row, storing
from oddcam.library.paths import clip_path
from oddcam.library.records import EventUpdate
from oddcam.library.salvage import NO_DETAILS
from oddcam.library.trajectory import Region

Mark = Literal["starred", "normal", "reviewed"]
Order = Literal["time", "score"]

_ROWS = """
    SELECT events.*, source, coalesce(name, events.camera) AS camera_name FROM events
    LEFT JOIN cameras ON cameras.id = events.camera
    LEFT JOIN recordings ON recordings.id = recording
"""
_AT_ONCE = 2000  # paths that are tried against an area
_ID_LENGTH = 18


@dataclass(frozen=True, slots=True)
class Filter:
    cameras: Sequence[str] = ()  # ids
    kinds: Sequence[str] = ()  # any of an event's kinds may be one of these
    labels: Sequence[str] = ()
    since: float | None = None  # it need only overlap these times
    until: float | None = None
    area: Area = ()  # normalised
    starred: bool | None = None
    reviewed: bool | None = None
    near_misses: bool | None = False  # None is for both


class Events(Database):
    def put(self, camera: str, update: EventUpdate, *, is_provisional: bool) -> None:
        """A live event, as it stands so far."""
        row = event_row(camera, update, provisional=is_provisional)
        self.write_or_queue(
            update.id,
            ("INSERT OR IGNORE INTO cameras (id) VALUES (?)", (camera,)),
            *storing(row, update, fixed=("id", "provisional")),
        )

    def end_ongoing(self, camera: str | None = None) -> None:
        """After a crash, an event ends where it was last stored."""
        ending = "UPDATE events SET ongoing = 0 WHERE ongoing AND camera = coalesce(?, camera)"
        self.write_or_queue(object(), (ending, (camera,)))

    def events(
        self, wanted: Filter, limit: int | None, order: Order = "time", before: str | None = None
    ) -> list[sqlite3.Row]:
        """The latest or the highest first. `before` is `cursor_of` the row before the first."""
        key = "start" if order == "time" else "score"
        clause, values = "", []
        if before is not None:
            clause, values = f"AND ({key}, id) < (?, ?)", [*self._place_of(before)]

        def found() -> list[str]:
            ordered = f"{clause} ORDER BY {key} DESC, id DESC", values
            with closing(self._matching(wanted, "id", ordered, limit)) as rows:
                return [row[0] for row in islice(rows, limit)]

        return self.events_by_id(self._mending(found))

    def events_by_id(self, ids: Sequence[str]) -> list[sqlite3.Row]:
        query = f"{_ROWS} WHERE events.id IN (SELECT value FROM json_each(?))"
        rows = {row["id"]: row for row in self.read(query, json.dumps(ids))}
        return [rows[each] for each in ids if each in rows]

    def event_spans(self, wanted: Filter) -> list[sqlite3.Row]:
        """The camera, start, end and score of each."""
        return self._mending(
            lambda: list(self._matching(wanted, "camera, start, end, score", ("", [])))
        )

    def event(self, name: str | int) -> sqlite3.Row | None:
        """By its id or its number, with its media."""
        name = str(name).strip()
        column = "number" if name.isdecimal() and len(name) < _ID_LENGTH else "id"
        query = f"SELECT * FROM ({_ROWS} WHERE events.{column} = ?) JOIN media ON event = id"
        return next(iter(self.read(query, name)), None)

    def require_event(self, name: str | int) -> sqlite3.Row:
        if (row := self.event(name)) is None:
            raise UsageError(f"{self.folder}: has no event {name}; `oddcam events` lists them")
        return row

    def clip_of(self, event: sqlite3.Row) -> Path:
        """Where its clip is, if it has one."""
        return clip_path(self.folder, event["id"], event["files"])

    def labels(self) -> list[str]:
        rows = self.read("SELECT DISTINCT label FROM events WHERE label IS NOT NULL ORDER BY 1")
        return [label for (label,) in rows]

    def mark(self, ids: str | Sequence[str], mark: Mark, value: bool) -> None:
        names = json.dumps([ids] if isinstance(ids, str) else ids)
        those = "FROM events WHERE id IN (SELECT value FROM json_each(?))"
        statements: list[Statement] = [
            (f"UPDATE events SET {mark} = ? WHERE id IN (SELECT id {those})", (value, names))
        ]
        if mark == "normal":
            if value and self.read(f"SELECT 1 {those} AND kind = 'view-changed'", names):
                raise UsageError("a changed view cannot be marked normal")
            if value and self.read(f"SELECT 1 {those} AND kind = 'rule'", names):
                raise UsageError("what meets a rule cannot be marked normal; change the rule")
            taught = (
                f"UPDATE cameras SET revision = revision + 1 WHERE id IN (SELECT camera {those})"
            )
            statements.append((taught, (names,)))
        self.write(*statements)

    def _place_of(self, cursor: str) -> tuple[float, str]:
        """An event that has been removed still has its time in its id."""
        name, _, score = cursor.partition("_")
        try:
            if score:
                return float(score), name
            rows = self.read("SELECT start FROM events WHERE id = ?", name)
            return (rows[0][0] if rows else int(name[:12], 16) / 1000), name
        except ValueError:
            raise UsageError(f"{cursor!r} is not a place in the list of events") from None

    def _matching(
        self, wanted: Filter, columns: str, rest: tuple[str, list[Any]], most: int | None = None
    ) -> Generator[sqlite3.Row]:
        region = Region(wanted.area) if wanted.area else None
        where, values = _where(wanted, region)
        limit = -1 if region or most is None else most
        query = f"SELECT {columns}{', path' * bool(region)} FROM events WHERE {where} {rest[0]}"
        with (
            self._reader() as database,
            closing(database.execute(f"{query} LIMIT ?", [*values, *rest[1], limit])) as cursor,
        ):
            while rows := cursor.fetchmany(_AT_ONCE):
                yield from compress(rows, region.touches([r[-1] for r in rows])) if region else rows


def parse_region(typed: str) -> Area:
    """Polygons in shares of the view, or in percentages."""
    try:
        if re.search("[A-Za-z]", typed):  # it would be taken for the name of a file
            raise ValueError("give its points, as in '0,0 0.5,0 0.5,1'")
        area = TypeAdapter(Area).validate_python(parse_area(typed))
    except ValueError as error:
        raise UsageError(f"bad area: {error}") from None
    if any(x > 1 for polygon in area for point in polygon for x in point):
        raise UsageError("bad area: give it in shares of the view, from 0 to 1, or in percentages")
    return area


def cursor_of(row: sqlite3.Row, order: Order) -> str:
    return str(row["id"]) + f"_{row['score']!r}" * (order == "score")


def event_in_full(row: sqlite3.Row) -> dict[str, Any]:
    """With its boxes and its overlay, from a row of `Library.event`."""
    try:
        details = json.loads(row["details"])
    except ValueError:  # damaged on disk, in a way that SQLite cannot see
        details = json.loads(NO_DETAILS)
    return event_json(row) | dict(details)


def _where(wanted: Filter, region: Region | None) -> tuple[str, list[Any]]:
    kinds, since = wanted.kinds, wanted.since
    tests: dict[str, Sequence[Any]] = {
        f"camera IN ({marks(wanted.cameras)})": wanted.cameras,
        f"+label IN ({marks(wanted.labels)})": wanted.labels,  # the plus keeps to the time index
        f"(kind IN ({marks(kinds)}){' OR instr(other_reasons, ?)' * len(kinds)})": [
            *kinds,
            *(f"{json.dumps(kind)}:" for kind in kinds),
        ],
        "end >= ? AND start >= ? - (SELECT max(end - start) + 1 FROM events)": [since, since],
        "start < ?": [wanted.until],
        "starred = ?": [wanted.starred],
        "reviewed = ?": [wanted.reviewed],
        "near_miss = ?": [wanted.near_misses],
        "(cells0 & ? OR cells1 & ? OR cells2 & ? OR cells3 & ?)": region.cells if region else (),
    }
    given = {test: values for test, values in tests.items() if values and None not in values}
    return " AND ".join(given) or "1", [value for each in given.values() for value in each]
