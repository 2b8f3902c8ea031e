"""`scores.csv`, `events.json` and `events.csv`."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from oddcam.events.event import Event
from oddcam.events.pictures import boxes_of
from oddcam.results import ScanResult

FORMAT = 1
_EVENT_FIELDS = (
    *("id", "incident", "source", "first_frame", "last_frame", "start", "end", "score", "kind"),
    *("reason", "started_at", "thumbnail", "clip", "clip_start", "camera"),
)


def write_scores(result: ScanResult, path: Path) -> None:
    rows = (
        (_not_a_formula(report.source), *row)
        for report, scores in zip(result.sources, result.scores, strict=True)
        for row in zip(scores.frame, scores.time, scores.score, strict=True)
    )
    _write_csv(path, ("source", "frame", "time", "score"), rows)


def write_events(result: ScanResult, json_path: Path, csv_path: Path) -> None:
    sources = [
        {
            "source": report.source,
            "camera": camera,
            "camera_name": result.camera_names[camera],
            "complete": report.complete,
            "started_at": _as_text(report.started_at),
            "frames": report.frames,
            "frames_read": report.frames_read,
            "frames_analysed": len(scores.frame),
            "analysed": [scores.time[0], scores.time[-1]] if scores.time else None,
            "duration": round(report.duration, 6),
            "size": report.size,
            "damage": [asdict(damage) for damage in report.damage],
            "pauses": report.pauses,
            "error": report.error,
            "notes": report.notes,
        }
        for report, scores, camera in zip(
            result.sources, result.scores, result.cameras, strict=True
        )
    ]
    gaps = [
        {
            "camera": gap.camera,
            "camera_name": result.camera_names[gap.camera],
            "start": _as_text(gap.start),
            "end": _as_text(gap.end),
        }
        for gap in result.gaps
    ]
    document = {
        "format": FORMAT,
        "detector": result.detector.name,
        "adapt": result.adapt,
        "cameras": result.camera_names,
        "sources": sources,
        "gaps": gaps,
        "events": result.events,
    }
    with json_path.open("w", encoding="utf-8") as file:
        # One event's boxes at a time, since all of them at once would fill much memory.
        json.dump(
            document, file, allow_nan=False, default=lambda e: _fields(e) | {"boxes": boxes_of(e)}
        )
    rows = (
        (
            _fields(e)
            | {"source": _not_a_formula(e.source), "camera": _not_a_formula(e.camera, "'")}
        ).values()
        for e in result.events
    )
    _write_csv(csv_path, _EVENT_FIELDS, rows)


def media_listed_in(json_path: Path) -> dict[str, float | None]:
    """The thumbnails and clips of earlier results, each with its clip's start."""
    try:
        events = json.loads(json_path.read_bytes(), object_hook=lambda d: d | {"boxes": ()})[
            "events"
        ]
        return {e[name]: e["clip_start"] for e in events for name in ("thumbnail", "clip")}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _fields(event: Event) -> dict[str, Any]:
    fields = {name: getattr(event, name) for name in _EVENT_FIELDS}
    return fields | {"started_at": _as_text(event.started_at)}


def _as_text(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None


def _not_a_formula(text: str, prefix: str = "./") -> str:
    """A spreadsheet would run `=name.mp4`. `./=name.mp4` is the same file, and plain text."""
    return prefix + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
