"""The API for channels, arming and refused messages."""

from fastapi import APIRouter

from oddcam.live.hub import Hub


def routes(hub: Hub) -> APIRouter:
    return APIRouter(prefix="/api")
