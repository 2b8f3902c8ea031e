"""An event as the library stores it, and as it is given to anyone else."""

import json
from collections.abc import Mapping
from typing import Any

from oddcam.library import footprints
from oddcam.library.database import Statement, upsert
from oddcam.library.event_paths import path_columns, path_of
from oddcam.library.records import EventUpdate

MARKS = ("starred", "normal", "reviewed")

_AS_STORED = (
    *("id", "number", "camera", "camera_name", "start", "end", "score", "kind", "reason", "label"),
    *("recording", "source", "offset"),
)


def event_row(camera: str, update: EventUpdate, **columns: object) -> dict[str, Any]:
    """Its row in `events`, without its marks."""
    start = update.started_at.timestamp()
    return {
        "id": update.id,
        "camera": camera,
        "started_at": update.started_at.isoformat(timespec="milliseconds"),
        "start": start,
        "end": start + update.seconds,
        "ongoing": update.is_ongoing,
        "score": update.score,
        "kind": update.kind,
        "reason": update.reason,
        "label": update.label,
        "other_reasons": json.dumps(update.other_reasons),
        "provisional": False,
        "has_clip": update.has_clip,
        "clip_start": None if update.clip_start is None else start + update.clip_start,
        "has_before": update.before is not None,
        **path_columns(path_of(update.details.get("overlay", {}).get("track", ()))),
        **columns,
    }


def storing(row: Mapping[str, Any], update: EventUpdate, fixed: tuple[str, ...]) -> list[Statement]:
    """Of an event that is stored already, the marks and the `fixed` columns stay."""
    details, footprint = json.dumps(update.details), footprints.packed(update.footprint)
    media = update.id, update.thumbnail, update.heat_sheet, details, footprint, update.before
    changing = {name: value for name, value in row.items() if name not in fixed}
    return [
        upsert("events", {name: row[name] for name in fixed}, changing),
        ("REPLACE INTO media VALUES (?, ?, ?, ?, ?, ?)", media),
    ]


def event_json(stored: Any) -> dict[str, Any]:
    """The one form of an event outside oddcam, from a row of `Library.events` or `event_row`."""
    row = dict(stored)
    media, others = f"/api/events/{row['id']}", json.loads(row["other_reasons"])
    flags = "ongoing", "provisional", "near_miss", *MARKS
    return {
        **{name: row.get(name) for name in _AS_STORED},
        "incident": row.get("incident") or row["id"],
        "started_at": row["started_at"] or None,
        "kinds": [row["kind"], *others],
        "reasons": [row["reason"], *others.values()],
        **{name: bool(row.get(name)) for name in flags},
        "thumbnail": f"{media}/thumbnail.jpg",
        "heat": f"{media}/heat.png",
        "clip": f"{media}/clip.mp4" if row["has_clip"] else None,
        "before": f"{media}/before.jpg" if row["has_before"] else None,
    }
