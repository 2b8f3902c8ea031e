"""The app's page, and its modules and styles. They hold no data, so they need no token."""

from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from oddcam.report.html import app_files, app_page

# Not from `mimetypes`, which on Windows may call a module text/plain.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}


def routes() -> APIRouter:
    router, files, page = APIRouter(), app_files(), app_page()

    @router.get("/")
    async def index() -> HTMLResponse:
        return HTMLResponse(page)

    @router.get("/static/{name}")
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "no such file")
        return Response(files[name], media_type=_MEDIA_TYPES[PurePath(name).suffix])

    return router
