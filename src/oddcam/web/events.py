"""The API for stored events and their media."""

import json
import sqlite3
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from oddcam.library.paths import clip_path
from oddcam.library.records import reasons_json
from oddcam.library.salvage import NO_DETAILS
from oddcam.library.store import Filter
from oddcam.live.hub import Hub

_TIMELINE_STEPS = 720


class Marks(BaseModel, extra="forbid"):
    starred: bool | None = None
    normal: bool | None = None


def _filter(
    camera: str | None = None,
    kind: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    starred: bool | None = None,
    before: str | None = None,
    label: str | None = None,
) -> Filter:
    first, last = (moment.timestamp() if moment else None for moment in (since, until))
    return Filter(camera, kind, first, last, starred, before, label)


FilterQuery = Annotated[Filter, Depends(_filter)]


def routes(hub: Hub) -> APIRouter:
    router, store = APIRouter(prefix="/api"), hub.store

    def stored(event: str) -> sqlite3.Row:
        if (row := store.event(event)) is None:
            raise HTTPException(404, "no such event")
        return row

    @router.get("/events")
    def events(
        wanted: FilterQuery, limit: Annotated[int, Query(ge=1, le=500)] = 50
    ) -> dict[str, Any]:
        rows = store.events(wanted, limit + 1)
        following = rows[limit - 1]["id"] if len(rows) > limit else None
        return {"events": [_as_json(row) for row in rows[:limit]], "next": following}

    @router.get("/labels")
    def labels() -> dict[str, Any]:
        return {"labels": store.labels()}

    @router.get("/timeline")
    def timeline(wanted: FilterQuery) -> dict[str, Any]:
        if wanted.since is None or wanted.until is None or wanted.until <= wanted.since:
            raise HTTPException(422, "give since, and a later until")
        step = (wanted.until - wanted.since) / _TIMELINE_STEPS
        highest = store.highest(wanted, step)
        return {"step": step, "scores": [highest.get(n, 0) for n in range(_TIMELINE_STEPS)]}

    @router.get("/events/{event}")
    def in_full(event: str) -> Response:
        row = stored(event)
        try:
            details = json.loads(row["details"])
        except ValueError:  # damaged on disk, in a way that SQLite cannot see
            details = json.loads(NO_DETAILS)
        return Response(json.dumps(_as_json(row) | details), media_type="application/json")

    @router.patch("/events/{event}")
    def mark(event: str, marks: Marks) -> dict[str, Any]:
        row = stored(event)
        if marks.normal and row["kind"] == "view-changed":
            raise HTTPException(409, "a changed view cannot be marked normal")
        if marks.starred is not None:
            store.mark(event, "starred", marks.starred)
        if marks.normal is not None:
            store.mark(event, "normal", marks.normal)
            if supervisor := hub.cameras.get(row["camera"]):
                supervisor.send_overrides()
        return _as_json(stored(event))

    @router.get("/events/{event}/thumbnail.jpg")
    def thumbnail(event: str) -> Response:
        return Response(stored(event)["thumbnail"], media_type="image/jpeg")

    @router.get("/events/{event}/heat.png")
    def heat(event: str) -> Response:
        return Response(stored(event)["heat"], media_type="image/png")

    @router.get("/events/{event}/clip.mp4")
    def clip(event: str, request: Request) -> Response:
        path = clip_path(store.folder, stored(event)["id"])
        if not path.is_file():
            raise HTTPException(404, "it has no clip")
        part = FileResponse(path, media_type="video/mp4", stat_result=path.stat())
        validators = None, part.headers["etag"], part.headers["last-modified"]
        if "range" in request.headers and request.headers.get("if-range") in validators:
            return part
        # The clip may still be growing, and a `FileResponse` would run past its stated length.
        whole = path.read_bytes()
        return Response(whole, media_type="video/mp4", headers={"accept-ranges": "bytes"})

    return router


def _as_json(row: sqlite3.Row) -> dict[str, Any]:
    added = dict(row)  # on a full disk, an older store is read before it can be migrated
    media = f"/api/events/{row['id']}"
    return {
        **{name: row[name] for name in ("id", "camera", "started_at", "start", "end")},
        "score": row["score"],
        "label": added.get("label"),
        **reasons_json(row["kind"], row["reason"], json.loads(added.get("other_reasons", "{}"))),
        **{name: bool(row[name]) for name in ("ongoing", "provisional", "starred", "normal")},
        "thumbnail": f"{media}/thumbnail.jpg",
        "heat": f"{media}/heat.png",
        "clip": f"{media}/clip.mp4" if row["has_clip"] else None,
    }
