"""`scores.csv`, `events.json` and `events.csv`."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from oddcam.events.event import Event
from oddcam.pipeline import ScanResult

FORMAT = 1
_EVENT_FIELDS = (
    *("id", "incident", "source", "first_frame", "last_frame", "start", "end", "score", "kind"),
    *("reason", "thumbnail", "clip", "clip_start"),
)


def write_scores(result: ScanResult, path: Path) -> None:
    rows = (
        (_not_a_formula(reading.source), *row)
        for reading, scores in zip(result.sources, result.scores, strict=True)
        for row in zip(scores.frame, scores.time, scores.score, strict=True)
    )
    _write_csv(path, ("source", "frame", "time", "score"), rows)


def write_events(result: ScanResult, json_path: Path, csv_path: Path) -> None:
    sources = [
        {
            "source": reading.source,
            "complete": reading.complete,
            "frames": reading.frames,
            "frames_read": reading.frames_read,
            "frames_analysed": len(scores.frame),
            "duration": round(reading.duration, 6),
            "size": reading.size,
            "damage": [asdict(damage) for damage in reading.damage],
            "error": reading.error,
            "notes": reading.notes,
        }
        for reading, scores in zip(result.sources, result.scores, strict=True)
    ]
    document = {
        "format": FORMAT,
        "detector": result.detector.name,
        "adapt": result.adapt,
        "sources": sources,
        "events": [_fields(event) | {"boxes": _boxes(event)} for event in result.events],
    }
    json_path.write_text(json.dumps(document, allow_nan=False) + "\n", encoding="utf-8")
    rows = ((_fields(e) | {"source": _not_a_formula(e.source)}).values() for e in result.events)
    _write_csv(csv_path, _EVENT_FIELDS, rows)


def _fields(event: Event) -> dict[str, Any]:
    return {name: getattr(event, name) for name in _EVENT_FIELDS}


def _boxes(event: Event) -> list[dict[str, Any]]:
    return [
        {"frame": moment.frame, "time": moment.time, **box._asdict()}
        for moment in event.moments
        for box in moment.boxes
    ]


def _not_a_formula(path: str) -> str:
    """A spreadsheet would run `=name.mp4`. `./=name.mp4` is the same file, and plain text."""
    return f"./{path}" if path.lstrip().startswith(("=", "+", "-", "@")) else path


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
