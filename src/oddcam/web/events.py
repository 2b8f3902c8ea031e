"""The API for stored events, their media, and the timeline."""

import json
import sqlite3
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, get_args

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from oddcam.errors import UsageError
from oddcam.library import lanes
from oddcam.library.event_rows import event_json
from oddcam.library.events import Filter, Mark, Order, cursor_of, event_in_full, parse_region
from oddcam.live.hub import Hub

_TIMELINE_STEPS = 720
_EPOCH = datetime.fromtimestamp(0, UTC)

Several = Annotated[list[str] | None, Query(max_length=1000)]


class Marks(BaseModel, extra="forbid"):
    starred: bool | None = None
    normal: bool | None = None
    reviewed: bool | None = None


class MarksOfMany(Marks):
    ids: list[str] = Field(max_length=10_000)


def seconds_of(moment: datetime | None) -> float | None:
    """On the library's axis. A time with no zone is on this computer's clock."""
    if moment is None:
        return None
    if moment.tzinfo is None and not datetime.min.year < moment.year < datetime.max.year:
        moment = moment.replace(tzinfo=UTC)  # Python cannot find the local zone there
    return ((moment if moment.tzinfo else moment.astimezone()) - _EPOCH) / timedelta(seconds=1)


def _filter(
    camera: Several = None,
    kind: Several = None,
    label: Several = None,
    since: datetime | None = None,
    until: datetime | None = None,
    area: str = "",
    starred: bool | None = None,
    reviewed: bool | None = None,
    near_misses: bool = False,
) -> Filter:
    try:
        region = parse_region(area)
    except UsageError as error:
        raise HTTPException(422, str(error)) from None
    times = seconds_of(since), seconds_of(until)
    return Filter(
        camera or (), kind or (), label or (), *times, region, starred, reviewed, near_misses
    )


FilterQuery = Annotated[Filter, Depends(_filter)]


def _span_of(wanted: Filter) -> tuple[float, float]:
    if wanted.since is None or wanted.until is None or wanted.until <= wanted.since:
        raise HTTPException(422, "give since, and a later until")
    return wanted.since, wanted.until


def routes(hub: Hub) -> APIRouter:
    router, library = APIRouter(prefix="/api"), hub.store

    def stored(event: str) -> sqlite3.Row:
        if (row := library.event(event)) is None:
            raise HTTPException(404, "no such event")
        return row

    def mark(ids: list[str], marks: Marks) -> None:
        for name in sorted(get_args(Mark), key=lambda name: name != "normal"):  # which may fail
            if (value := getattr(marks, name)) is not None:
                try:
                    library.mark(ids, name, value)
                except UsageError as error:
                    raise HTTPException(409, str(error)) from None
        if marks.normal is not None:
            for camera in {row["camera"] for row in library.events_by_id(ids)}:
                if supervisor := hub.cameras.get(camera):
                    supervisor.send_overrides()

    @router.get("/events")
    def events(
        wanted: FilterQuery,
        order: Order = "time",
        before: str | None = None,
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
    ) -> Response:
        try:
            rows = library.events(wanted, limit + 1, order, before)
        except UsageError as error:
            raise HTTPException(422, str(error)) from None
        following = cursor_of(rows[limit - 1], order) if len(rows) > limit else None
        return _json({"events": list(map(event_json, rows[:limit])), "next": following})

    @router.patch("/events")
    def mark_many(marks: MarksOfMany) -> Response:
        mark(marks.ids, marks)
        return _json({"events": list(map(event_json, library.events_by_id(marks.ids)))})

    @router.get("/labels")
    def labels() -> dict[str, Any]:
        return {"labels": library.labels()}

    @router.get("/extent")
    def extent() -> dict[str, Any]:
        return lanes.extent(library)

    @router.get("/lanes")
    def camera_lanes(
        wanted: FilterQuery, steps: Annotated[int, Query(ge=1, le=4000)] = _TIMELINE_STEPS
    ) -> Response:
        return _json(lanes.lanes(library, wanted, _span_of(wanted), steps))

    @router.get("/timeline")
    def timeline(wanted: FilterQuery) -> dict[str, Any]:
        since, until = _span_of(wanted)
        step, highest = (until - since) / _TIMELINE_STEPS, np.zeros(_TIMELINE_STEPS)
        for _, start, _, score, *_ in library.event_spans(wanted):
            place = min(max(0, int((start - since) / step)), _TIMELINE_STEPS - 1)
            highest[place] = max(highest[place], score)
        return {"step": step, "scores": highest.tolist()}

    @router.get("/events/{event}")
    def in_full(event: str) -> Response:
        return _json(event_in_full(stored(event)))

    @router.patch("/events/{event}")
    def mark_one(event: str, marks: Marks) -> dict[str, Any]:
        mark([stored(event)["id"]], marks)
        return event_json(stored(event))

    @router.get("/events/{event}/thumbnail.jpg")
    def thumbnail(event: str) -> Response:
        return Response(stored(event)["thumbnail"], media_type="image/jpeg")

    @router.get("/events/{event}/before.jpg")
    def picture_of_before(event: str) -> Response:
        if (picture := stored(event)["before"]) is None:
            raise HTTPException(404, "it has no picture of before")
        return Response(picture, media_type="image/jpeg")

    @router.get("/events/{event}/heat.png")
    def heat(event: str) -> Response:
        return Response(stored(event)["heat"], media_type="image/png")

    @router.get("/events/{event}/clip.mp4")
    def clip(event: str, request: Request) -> Response:
        path = library.clip_of(stored(event))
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


def _json(answer: object) -> Response:
    """FastAPI's own encoder takes longer over a large answer than the query does."""
    return Response(json.dumps(answer), media_type="application/json")
