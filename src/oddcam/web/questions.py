"""The API for searching, playing and exporting footage."""

from fastapi import APIRouter

from oddcam.live.hub import Hub


def routes(hub: Hub) -> APIRouter:
    return APIRouter(prefix="/api")
