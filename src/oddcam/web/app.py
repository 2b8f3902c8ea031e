"""The app's routes put together, and how their errors are answered."""

import sqlite3
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from oddcam import __version__
from oddcam.errors import ConflictError, OddcamError
from oddcam.failures import describe_invalid
from oddcam.features.areas import OutsideCropError
from oddcam.live.hub import Hub
from oddcam.video.wall_clock import local_zone_name
from oddcam.web import alerts, cameras, events, monitoring, page, questions


def create_app(hub: Hub) -> FastAPI:
    app = FastAPI(openapi_url=None)
    for module in events, cameras, questions, alerts, monitoring:
        app.include_router(module.routes(hub))
    app.include_router(page.routes())

    @app.exception_handler(sqlite3.DatabaseError)
    @app.exception_handler(OSError)
    def cannot_store(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": f"that could not be stored: {error}"}, 507)

    @app.exception_handler(OddcamError)
    def refused(request: Request, error: Exception) -> Response:
        is_conflict = isinstance(error, ConflictError | OutsideCropError)
        return JSONResponse({"detail": str(error)}, 409 if is_conflict else 422)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer repeats the input, which may hold a password."""
        faults = [each | {"loc": each["loc"][1:] or each["loc"]} for each in error.errors()]
        return JSONResponse({"detail": describe_invalid(faults)}, 422)

    @app.get("/api/site")
    def site() -> dict[str, Any]:
        config = hub.config
        return {
            "live": hub.is_live,
            "timezone": config.timezone or _shared_zone(hub) or local_zone_name(),
            "needs_token": bool(config.token) or not config.is_private,
            "notice": hub.notice,
            "version": __version__,
        }

    return app


def _shared_zone(hub: Hub) -> str | None:
    zones = {each.zone for each in hub.store.cameras() if each.is_dated}
    return zones.pop() if len(zones) == 1 else None
