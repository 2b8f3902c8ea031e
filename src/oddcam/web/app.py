"""The page, and what is asked of the cameras."""

import sqlite3
from typing import Annotated, Any, get_args

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, Field

from oddcam.detectors.detection import Kind
from oddcam.errors import UsageError
from oddcam.features.areas import crop_around, watched
from oddcam.live.hub import Hub
from oddcam.live.minder import Minder
from oddcam.report.html import rendered
from oddcam.web import events, monitoring

Share = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=3, max_length=200)]


class Areas(BaseModel, extra="forbid"):
    watch: tuple[Polygon, ...] = Field((), max_length=50)
    ignore: tuple[Polygon, ...] = Field((), max_length=50)


def create_app(hub: Hub) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(events.routes(hub))
    app.include_router(monitoring.routes(hub))
    page = rendered("watch.html", "oddcam.web", kinds=get_args(Kind))

    def minder_of(camera: str) -> Minder:
        if camera not in hub.cameras:
            raise HTTPException(404, "no such camera")
        return hub.cameras[camera]

    @app.exception_handler(sqlite3.OperationalError)
    def cannot_store(request: Request, error: sqlite3.OperationalError) -> Response:
        return JSONResponse({"detail": f"that could not be stored: {error}"}, 507)

    @app.get("/")
    def review() -> HTMLResponse:
        return HTMLResponse(page)

    @app.get("/api/cameras")
    def cameras() -> dict[str, Any]:
        return {"cameras": [_described(minder) for minder in hub.cameras.values()]}

    @app.get("/api/cameras/{camera}/picture.jpg")
    def picture(camera: str) -> Response:
        minder = minder_of(camera)
        minder.tell("preview")
        if minder.picture is None:
            raise HTTPException(404, "it has sent no picture yet")
        return Response(minder.picture, media_type="image/jpeg")

    @app.get("/api/cameras/{camera}/areas")
    def areas(camera: str) -> Areas:
        guidance = hub.store.guidance(minder_of(camera).camera.id)
        return Areas(watch=guidance.watch, ignore=guidance.ignore)

    @app.put("/api/cameras/{camera}/areas")
    def set_areas(camera: str, drawn: Areas) -> Areas:
        minder, size = minder_of(camera), (1000, 1000)
        try:
            watched(drawn.watch, drawn.ignore, size, crop_around(drawn.watch, size), (32, 32))
        except UsageError:
            raise HTTPException(422, "these areas leave nothing to look at") from None
        hub.store.set_areas(camera, drawn.watch, drawn.ignore)
        minder.pass_on_guidance()
        return drawn

    @app.post("/api/cameras/{camera}/learn", status_code=202)
    def learn_again(camera: str) -> None:
        minder_of(camera).tell("learn again")

    return app


def _described(minder: Minder) -> dict[str, Any]:
    status = minder.status
    return {
        "id": minder.camera.id,
        "name": minder.camera.name,
        "state": status.state,
        "problem": status.problem,
        "learned": status.learned if status.state == "learning" else None,
        "provisional": minder.is_provisional,
        "alarm": minder.is_alarmed,
        "score": status.score,
        "has_picture": minder.picture is not None,
        "frames_analysed": minder.totals["analysed"],
        "frames_dropped": minder.totals["dropped"],
    }
