"""The API for searching, playing and exporting footage.

A request names cameras, tracks, events and times, and never a file.
"""

import math
from collections.abc import Callable, Coroutine
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from oddcam.errors import InputError, UsageError
from oddcam.events.track_record import unpacked_path
from oddcam.library import export, playback, query, scratch, search
from oddcam.library.cameras import StoredCamera
from oddcam.library.changes import changes_of
from oddcam.library.events import parse_region
from oddcam.library.footage import jpeg_of, picture_at
from oddcam.library.labelling import add_labels
from oddcam.library.similar import more_like, subject_of
from oddcam.library.store import Library
from oddcam.library.times import Window
from oddcam.live.hub import Hub
from oddcam.video.wall_clock import parse_zone
from oddcam.web.events import seconds_of
from oddcam.web.jobs import Job, Jobs

_MOST_COUNTED = 1000  # unlabelled tracks
_EFFORT = 20_000  # paths that one request tries against an area
_FRAME_SIDE = 640  # pixels

Id = Annotated[int, Field(ge=0, lt=2**63)]
OnAxis = Annotated[float, Field(ge=0, lt=2**37)]  # seconds; any date can be made of them
Several = Annotated[list[str], Field(max_length=1000)]


class Place(BaseModel, extra="forbid"):
    since: datetime | None = None
    until: datetime | None = None
    hours: str | None = None
    area: str = ""


class Filters(Place):
    camera: Several = []
    label: Several = []
    min_duration: float = Field(0, ge=0, allow_inf_nan=False)


class Listing(Filters, extra="ignore"):
    before: str | None = Field(None, pattern=r"^-?[0-9]+\.[0-9]+_[0-9]{1,18}$")
    limit: int = Field(50, ge=1, le=500)


class Likeness(Filters):
    track: Id | None = None
    event: str | Id | None = None
    limit: int = Field(48, ge=1, le=500)


class Watched(Place):
    camera: str


class Extract(BaseModel, extra="forbid"):
    event: str | Id | None = None
    camera: str | None = None
    start: OnAxis | datetime | None = None
    end: OnAxis | datetime | None = None


class _Route(APIRoute):
    """Answers with the words of the library's errors."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                return await handler(request)
            except (UsageError, InputError) as error:
                status = 422 if isinstance(error, UsageError) else 404
                raise HTTPException(status, str(error)) from None

        return handle


def routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/api")
    for part in _track_routes, _footage_routes, _job_routes:
        router.include_router(part(hub.store))
    return router


def _track_routes(library: Library) -> APIRouter:
    router = APIRouter(prefix="/tracks", route_class=_Route)

    @router.get("")
    def tracks(asked: Annotated[Listing, Query()]) -> dict[str, Any]:
        wanted, beyond = _query(library, asked), None
        if asked.before:
            start, track = asked.before.split("_")
            beyond = float(start), int(track)
        page = search.find(library, wanted, asked.limit, beyond=beyond, effort=_EFFORT)
        lacking = search.find(library, wanted, _MOST_COUNTED, only="unlabelled", effort=_EFFORT)
        return {
            "tracks": [_as_json(row) for row in search.tracks_by_id(library, page.ids)],
            "next": page.next and f"{Decimal(repr(page.next[0])):f}_{page.next[1]}",
            "unlabelled": len(lacking.places),
        }

    @router.get("/{track}")
    def in_full(track: Id) -> dict[str, Any]:
        row = search.require_track(library, track)
        path = [
            (time, [round(each, 3) for each in (box.left, box.top, box.width, box.height)])
            for time, box in unpacked_path(row["path"], row["start"])
        ]
        return _as_json(row) | {"path": path}

    @router.get("/{track}/thumbnail.jpg")
    def thumbnail(track: Id) -> Response:
        return Response(search.picture_of(library, track), media_type="image/jpeg")

    return router


def _footage_routes(library: Library) -> APIRouter:
    router = APIRouter(route_class=_Route)

    @router.get("/cameras/{camera}/moment")
    def moment(camera: str, at: OnAxis | datetime) -> dict[str, Any]:
        found = playback.moment_at(library, _camera(library, camera).id, _seconds(at))
        return {
            "clip": f"/api/moments/{found.key}.mp4",
            "start": found.start,
            "end": found.end,
            "source": found.source.name,
            "offset": found.start - found.source.part.origin,
        }

    @router.get("/moments/{key}.mp4")
    def clip(key: Annotated[str, Path(pattern="^[0-9a-f]{16}$")]) -> Response:
        if (path := playback.clip_of(library, key)) is None:
            raise HTTPException(404, "that clip is no longer kept; ask for its moment again")
        return FileResponse(path, media_type="video/mp4")

    @router.get("/cameras/{camera}/frame.jpg")
    def frame(camera: str, at: OnAxis | datetime) -> Response:
        picture = picture_at(library, _camera(library, camera).id, _seconds(at))
        return Response(jpeg_of(picture, _FRAME_SIDE), media_type="image/jpeg")

    return router


def _job_routes(library: Library) -> APIRouter:
    router, jobs = APIRouter(route_class=_Route), Jobs()
    router.include_router(jobs.routes())

    @router.post("/jobs/labels", status_code=202)
    def labels(asked: Filters) -> dict[str, Any]:
        wanted = _query(library, asked)
        return jobs.start(lambda job: {"labelled": add_labels(library, wanted, job.progress)})

    @router.post("/jobs/similar", status_code=202)
    def similar(asked: Likeness) -> dict[str, Any]:
        wanted, subject = _query(library, asked), subject_of(library, asked.track, asked.event)

        def work(job: Job) -> dict[str, Any]:
            scores, note = more_like(library, subject, wanted, asked.limit, job.progress)
            rows = search.tracks_by_id(library, list(scores))
            found = [_as_json(row) | {"similarity": scores[row["id"]]} for row in rows]
            return {"tracks": found, "note": note}

        return jobs.start(work)

    @router.post("/jobs/changes", status_code=202)
    def changes(asked: Watched) -> dict[str, Any]:
        wanted = _query(library, Filters(**asked.model_dump() | {"camera": [asked.camera]}))

        def work(job: Job) -> dict[str, Any]:
            folder = scratch.new_folder(library.folder, "changes")
            found = changes_of(library, wanted, folder, job.progress)
            listed = [
                {"start": start, "end": end}
                | {"before": before and job.offer(before), "after": after and job.offer(after)}
                for start, end, before, after in found.changes
            ]
            return {"changes": listed, "note": found.note, "problems": found.problems}

        return jobs.start(work)

    @router.post("/jobs/export", status_code=202)
    def hand_over(asked: Extract) -> dict[str, Any]:
        stretch = asked.camera, asked.start, asked.end
        if asked.event is not None and stretch == (None, None, None):
            wanted = export.wanted_for_event(library, asked.event)
        elif asked.event or asked.camera is None or asked.start is None or asked.end is None:
            raise UsageError("give an event, or else a camera with a start and an end")
        else:
            span = _seconds(asked.start), _seconds(asked.end)
            wanted = export.Wanted(_camera(library, asked.camera), span)

        def work(job: Job) -> dict[str, Any]:
            folder = scratch.new_folder(library.folder, "export")
            made = export.export(library, wanted, folder, job.progress)
            paths = made.video, export.zipped(made.originals), made.manifest
            files = [{"name": path.name, "url": job.offer(path)} for path in paths]
            facts = {"duration": made.duration, "gaps": made.gaps, "problems": made.problems}
            return {"files": files, **facts}

        return jobs.start(work, is_patient=True)

    return router


def _camera(library: Library, name: str) -> StoredCamera:
    if (camera := library.camera(name) or library.find_camera(name)) is None:
        raise HTTPException(404, "no such camera")
    return camera


def _seconds(time: float | datetime) -> float:
    return (seconds_of(time) or 0.0) if isinstance(time, datetime) else time


def _query(library: Library, asked: Filters) -> query.Query:
    """Unlike on the command line, times are on the axis and an area is never a file."""
    since = -math.inf if asked.since is None else _seconds(asked.since)
    until = math.inf if asked.until is None else _seconds(asked.until)
    hours, area = query.parse_hours(asked.hours), parse_region(asked.area)
    windows = {
        camera.id: Window(since, until, hours, parse_zone(camera.zone))
        for camera in [_camera(library, name) for name in asked.camera] or library.cameras()
        if camera.is_dated or not hours
    }
    areas = dict.fromkeys(windows, area) if area else {}
    return query.Query(windows, areas, query.labels_named(asked.label), asked.min_duration)


def _as_json(row: Any) -> dict[str, Any]:
    """`start` and `end` are on the axis, and `offset` is the start's place in `source`."""
    stored = "id", "camera", "camera_name", "start", "end", "label", "event", "source", "offset"
    began = search.started_at(row)
    return {
        **{name: row[name] for name in stored},
        "started_at": began and began.isoformat(timespec="milliseconds"),
        "duration": round(row["end"] - row["start"], 3),
        "thumbnail": f"/api/tracks/{row['id']}/thumbnail.jpg",
    }
