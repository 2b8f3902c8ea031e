"""Putting what a scan found into the library, so that a rescan keeps its ids and marks."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oddcam.events.event import Event
from oddcam.events.track_record import TrackRecord
from oddcam.library.coverage import Stretch, covering, scoring, uncovering, unscoring
from oddcam.library.database import execute
from oddcam.library.event_rows import event_json, event_row, storing
from oddcam.library.paths import event_files
from oddcam.library.recordings import place_recording
from oddcam.library.records import EventUpdate, event_id
from oddcam.library.store import Library
from oddcam.library.track_rows import adding, track_row
from oddcam.results import Scores
from oddcam.video.request import Span

_AT_ONCE = 100  # recordings in one transaction, so that other writers are not held up
_SLACK = 2.0  # seconds by which two scans, or a scan and a live camera, may differ on one thing
_CELLS = [f"cells{n}" for n in range(4)]


@dataclass(slots=True)
class Findings:
    """Of one recording. Times are its own."""

    row: dict[str, Any]  # see `recording_row`
    started_at: datetime | None
    duration: float
    window: Span  # the part that was scanned
    coverage: list[Stretch]  # later ones lie over earlier ones
    scores: Scores
    events: list[Event] = field(default_factory=list)
    near_misses: list[Event] = field(default_factory=list)
    tracks: list[TrackRecord] = field(default_factory=list)
    played: Callable[[float], float] = float
    is_context: bool = False  # read only for the sake of what follows it

    @property
    def stretches(self) -> list[Stretch]:
        """Its whole length in order, with no overlap and nothing where there is no footage."""
        first, last = self.window
        outside = Stretch(0, self.duration, "not-analysed", "outside the times that were scanned")
        layers = [outside._replace(end=first), outside._replace(start=last)]
        for each in self.coverage:
            before = (s._replace(end=min(s.end, each.start)) for s in layers)
            after = (s._replace(start=max(s.start, each.end)) for s in layers)
            layers = [s for s in (*before, each, *after) if s.end > s.start]
        return sorted(each for each in layers if each.end > each.start)


class FindingsWriter:
    """Of one scan. An earlier scan's event that this one does not find stays."""

    def __init__(self, library: Library) -> None:
        self.shown: list[dict[str, Any]] = []  # each event and near miss, as the app takes it
        self.new: list[EventUpdate] = []  # the latest few events that the library did not have
        self.superseded: list[Path] = []  # media that nothing refers to any more
        self._library, self._now = library, time.time()
        self._ids: dict[int | str | None, str] = {}  # by the scan's own number
        self._incidents: dict[int, str] = {}
        self._claimed: set[int | str] = set()  # recordings and events

    def add(self, camera: str, recordings: Sequence[Findings]) -> list[float]:
        """One camera's, in order. Returns their starts on the axis."""
        starts: list[tuple[int, float, bool]] = []
        for part in _parts(recordings):
            starts += self._library.transact(partial(self._add, camera, part))
        # Last, since a track may raise an event in a later recording.
        changed = [(f, *at) for f, (*at, is_new) in zip(recordings, starts, strict=True) if is_new]
        for tracked in _parts(changed):
            self._library.transact(partial(self._add_tracks, camera, tracked))
        return [start for _, start, _ in starts]

    def _add(
        self, camera: str, part: Sequence[Findings], database: sqlite3.Connection
    ) -> list[tuple[int, float, bool]]:
        """Each one's id and start, and whether the library has other findings for it."""
        placed, times, scores = [], [np.zeros(0)], [np.zeros(0)]
        for each in part:
            row = place_recording(each.row, each.started_at, each.duration, self._claimed, database)
            self._claimed.add(row["id"])
            is_changed = row["findings"] != _digest(each)
            placed.append((row["id"], row["start"], is_changed))
            self._add_events(database, camera, each, row)
            if is_changed and not each.is_context:
                self._cover(database, camera, each, row)
                times.append(row["start"] + np.asarray(each.scores.time))
                scores.append(np.asarray(each.scores.score))
            if not each.is_context:
                scanned = "UPDATE recordings SET scanned = ? WHERE id = ?"
                database.execute(scanned, (self._now, row["id"]))
        execute(database, scoring(camera, np.concatenate(times), np.concatenate(scores)))
        return placed

    @staticmethod
    def _cover(database: sqlite3.Connection, camera: str, found: Findings, row: Any) -> None:
        origin, is_new = row["start"], row["scanned"] is None
        span = origin + found.window[0], origin + found.window[1]
        execute(database, [] if is_new else unscoring(camera, span))
        execute(database, uncovering(camera, span))
        for start, end, state, reason in found.stretches:
            if is_new or state != "not-analysed":  # an earlier scan may have done that part
                execute(
                    database, covering(camera, Stretch(origin + start, origin + end, state, reason))
                )

    def _add_events(
        self, database: sqlite3.Connection, camera: str, found: Findings, recording: Any
    ) -> None:
        origin, (first, last) = recording["start"], found.window
        earlier = database.execute(
            "SELECT * FROM events WHERE recording = ?1 UNION ALL SELECT * FROM events WHERE "
            "start < ?4 AND start >= ?3 - (SELECT max(end - start) FROM events) AND end >= ?3 "
            "AND camera = ?2 AND scanned IS NULL",
            (recording["id"], camera, origin - _SLACK, origin + found.duration),
        ).fetchall()
        for event in found.events:
            self._add_event(database, found, event, recording, earlier, is_near_miss=False)
        for event in found.near_misses:
            self._add_event(database, found, event, recording, earlier, is_near_miss=True)
        for row in () if found.is_context else earlier:
            is_stale = row["near_miss"] and not row["starred"] and row["id"] not in self._claimed
            if is_stale and first <= row["offset"] <= last:
                database.execute("DELETE FROM events WHERE id = ?", (row["id"],))
                self.superseded += event_files(self._library.folder, row["id"], row["files"])

    def _add_event(
        self,
        database: sqlite3.Connection,
        found: Findings,
        event: Event,
        recording: Any,
        earlier: Sequence[Any],
        *,
        is_near_miss: bool,
    ) -> None:
        start, folder = recording["start"] + event.start, self._library.folder
        picture = folder / event.thumbnail if event.thumbnail else None
        update = EventUpdate.of(
            event,
            event_id(start),
            datetime.fromtimestamp(start, found.started_at.tzinfo if found.started_at else UTC),
            picture.read_bytes() if picture and picture.is_file() else b"",
            event.clip_start,
            played=found.played,
        )
        row = event_row(recording["camera"], update) | {
            "started_at": event.started_at.isoformat("T", "milliseconds")
            if event.started_at
            else "",
            "near_miss": is_near_miss,
            "recording": recording["id"],
            "offset": event.start,
            "scanned": self._now,
            "files": event.thumbnail and event.thumbnail.removesuffix(".jpg"),
            "bytes": None,
        }
        unclaimed = (e for e in earlier if e["id"] not in self._claimed or e["scanned"] is None)
        same = max(unclaimed, key=lambda each: _likeness(row, each), default=None)
        same = same if same and _likeness(row, same) > 0 else None
        if found.is_context and not same:
            return
        update = update.named(name := same["id"] if same else update.id)
        row["id"] = name
        if not is_near_miss:
            self._ids[event.id] = name
            first = self._incidents.setdefault(event.incident, (same and same["incident"]) or name)
            row["incident"] = None if first == name else first
        # A live event stays as it is, and so does one whose clip this scan would not replace.
        is_kept = same and (same["scanned"] is None or same["has_clip"] > row["has_clip"])
        if not (is_kept or found.is_context):
            execute(database, storing(row, update, fixed=("id",)))
            if same and same["files"] not in {None, row["files"]}:
                self.superseded += event_files(folder, name, same["files"])
        if not (same or is_near_miss):
            self.new = [*self.new[-_AT_ONCE:], update]
        shown = f"{name}-{len(self.shown)}" if name in self._claimed else name
        self._claimed.add(name)
        self.shown.append(
            _as_shown(row | {"id": shown, "source": found.row["source"]}, event, update)
        )

    def _add_tracks(
        self, camera: str, part: Sequence[tuple[Any, ...]], database: sqlite3.Connection
    ) -> None:
        for found, recording, origin in part:
            first, last = found.window
            tracks = [t for t in found.tracks if t.end > found.duration or not found.is_context]
            earlier = database.execute(
                "SELECT * FROM tracks WHERE camera = ? AND start >= ? AND start < ? "
                "AND coalesce(recording, ?4) = ?4",
                (camera, origin + first - 1e-3, origin + min(last, found.duration), recording),
            ).fetchall()
            for track in tracks:
                place = {"recording": recording, "offset": track.start}
                row = track_row(camera, track, origin + track.start, **place)
                row["event"] = self._ids.get(track.event)
                same = next((each for each in earlier if _is_same_track(row, each)), None)
                if same:
                    earlier.remove(same)
                    row |= {name: same[name] for name in ("label", "is_labelled") if not row[name]}
                    row["id"] = same["id"]
                    database.execute("DELETE FROM tracks WHERE id = ?", (same["id"],))
                execute(database, adding(row, track))
            if not found.is_context:
                database.executemany(
                    "DELETE FROM tracks WHERE id = ?", ((e["id"],) for e in earlier)
                )
                done = "UPDATE recordings SET findings = ? WHERE id = ?"
                database.execute(done, (_digest(found), recording))


def _parts(items: Sequence[Any]) -> list[Sequence[Any]]:
    return [items[first : first + _AT_ONCE] for first in range(0, len(items), _AT_ONCE)]


def _digest(found: Findings) -> str:
    visits = [(each.start, each.end, each.event is None) for each in found.tracks]
    rest = json.dumps([found.window, found.coverage, visits]).encode()
    return hashlib.sha256(b"".join((*found.scores.as_bytes(), rest))).hexdigest()[:24]


def _share_a_cell(one: Any, other: Any) -> bool:
    return any(one[name] & other[name] for name in _CELLS)


def _likeness(new: Any, old: Any) -> float:
    """Above 0 if they may be one event: they are in the same place at the same time."""
    shared = min(new["end"], old["end"]) - max(new["start"], old["start"]) + _SLACK
    whole = max(new["end"], old["end"]) - min(new["start"], old["start"]) + _SLACK
    is_alike = bool(new["near_miss"]) == bool(old["near_miss"]) and _share_a_cell(new, old)
    if not is_alike or shared <= 0:
        return 0.0
    cells = sum(((new[name] & old[name]) % 2**64).bit_count() for name in _CELLS)
    spread = sum(((new[name] | old[name]) % 2**64).bit_count() for name in _CELLS)
    return float(shared / whole + cells / spread + (new["kind"] == old["kind"]))


def _is_same_track(new: Any, old: Any) -> bool:
    slack = _SLACK if old["recording"] is None else _SLACK / 10
    return abs(new["start"] - old["start"]) <= slack and _share_a_cell(new, old)


def _as_shown(row: dict[str, Any], event: Event, update: EventUpdate) -> dict[str, Any]:
    """Its media are files, by their paths within the library."""
    heat = event.clip and f"{row['files']}-heat.png"
    media = {"thumbnail": event.thumbnail, "clip": event.clip, "heat": heat, "before": None}
    return event_json(row) | media | {"overlay": update.details["overlay"]}
