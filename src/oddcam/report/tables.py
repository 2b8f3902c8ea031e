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
    *("reason", "started_at", "thumbnail", "clip", "clip_start", "camera", "label", "kinds"),
    "reasons",
)
_LIST_SEPARATOR = " | "  # in a cell; a reason may hold commas and semicolons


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
        "near_misses": [_as_json(each) | {"incident": None} for each in result.near_misses],
        "unjudged_seconds": result.unjudged_seconds,
        "unjudged": [
            each._asdict()
            | {
                "source": result.sources[each.source].source,
                "camera": result.camera_names[result.cameras[each.source]],
            }
            for each in result.unjudged
        ],
    }
    with json_path.open("w", encoding="utf-8") as file:
        # One event's boxes at a time, since all of them at once would fill much memory.
        json.dump(document, file, allow_nan=False, default=_as_json)
    _write_csv(csv_path, _EVENT_FIELDS, map(_as_row, result.events))


def _as_json(event: Event) -> dict[str, Any]:
    return _fields(event) | {"boxes": boxes_of(event)}


def _as_row(event: Event) -> Iterable[object]:
    texts = {
        "source": _not_a_formula(event.source),
        "camera": _not_a_formula(event.camera, "'"),
        "kinds": _LIST_SEPARATOR.join(event.kinds),
        "reasons": _LIST_SEPARATOR.join(event.reasons),
    }
    return (_fields(event) | texts).values()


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
