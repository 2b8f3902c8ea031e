"""The page, and what is asked of the cameras."""

import sqlite3
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from oddcam import __version__
from oddcam.errors import UsageError
from oddcam.features.areas import OutsideCropError
from oddcam.live.hub import Hub
from oddcam.live.supervisor import CameraSupervisor
from oddcam.web import alerts, events, monitoring, page, questions

Normalised = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Normalised, Normalised], ...], Field(min_length=3, max_length=200)]


class Areas(BaseModel, extra="forbid"):
    watch: tuple[Polygon, ...] = Field((), max_length=50)
    ignore: tuple[Polygon, ...] = Field((), max_length=50)


def create_app(hub: Hub) -> FastAPI:
    app = FastAPI(openapi_url=None)
    for module in events, questions, alerts, monitoring:
        app.include_router(module.routes(hub))
    app.include_router(page.routes())

    def supervisor_of(camera: str) -> CameraSupervisor:
        if camera not in hub.cameras:
            raise HTTPException(404, "no such camera")
        return hub.cameras[camera]

    @app.exception_handler(sqlite3.DatabaseError)
    @app.exception_handler(OSError)
    def cannot_store(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": f"that could not be stored: {error}"}, 507)

    @app.get("/api/site")
    def site() -> dict[str, Any]:
        config = hub.config
        return {
            "live": hub.is_live,
            "timezone": config.timezone,
            "needs_token": bool(config.token) or not config.is_private,
            "notice": hub.notice,
            "version": __version__,
        }

    @app.get("/api/cameras")
    def cameras() -> dict[str, Any]:
        return {
            "cameras": [_as_json(supervisor) for supervisor in hub.cameras.values()],
            "problems": hub.problems() + hub.notices(),
        }

    @app.get("/api/cameras/{camera}/picture.jpg")
    def picture(camera: str) -> Response:
        supervisor = supervisor_of(camera)
        supervisor.send("preview")
        if supervisor.picture is None:
            raise HTTPException(404, "it has sent no picture yet")
        return Response(supervisor.picture, media_type="image/jpeg")

    @app.get("/api/cameras/{camera}/areas")
    def areas(camera: str) -> Areas:
        overrides = hub.store.overrides(supervisor_of(camera).camera.id)
        return Areas(watch=overrides.watch, ignore=overrides.ignore)

    @app.put("/api/cameras/{camera}/areas")
    def set_areas(camera: str, drawn: Areas, learn: bool = False) -> Areas:
        try:
            supervisor_of(camera).set_areas(drawn.watch, drawn.ignore, learn_again=learn)
        except UsageError as error:
            raise HTTPException(
                409 if isinstance(error, OutsideCropError) else 422, str(error)
            ) from None
        return drawn

    @app.post("/api/cameras/{camera}/learn", status_code=202)
    def learn_again(camera: str) -> None:
        supervisor_of(camera).learn_again()

    return app


def _as_json(supervisor: CameraSupervisor) -> dict[str, Any]:
    status = supervisor.status
    return {
        "id": supervisor.camera.id,
        "name": supervisor.camera.name,
        "state": status.state,
        "problem": status.problem,
        "learned": status.learned if status.state == "learning" else None,
        "provisional": supervisor.is_provisional,
        "alarm": supervisor.is_alarmed,
        "score": status.score,
        "has_picture": supervisor.picture is not None,
        "frames_analysed": supervisor.totals["analysed"],
        "frames_dropped": supervisor.totals["dropped"],
    }
