"""The API for cameras: their states, setting them up, their areas, and learning again."""

import base64
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from oddcam.errors import InputError
from oddcam.live import teaching
from oddcam.live.hub import Hub
from oddcam.live.page_camera import PageCamera
from oddcam.live.probe import first_picture
from oddcam.live.roster import Entry

Normalised = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Normalised, Normalised], ...], Field(min_length=3, max_length=200)]


class Areas(BaseModel, extra="forbid"):
    watch: tuple[Polygon, ...] = Field((), max_length=50)
    ignore: tuple[Polygon, ...] = Field((), max_length=50)
    config: Any = Field(None, exclude=True)  # so that what was got can be put back


class CameraForm(PageCamera, frozen=True):
    name: str | None = None

    def typed(self) -> dict[str, Any]:
        return self.model_dump(include=self.model_fields_set & PageCamera.model_fields.keys())


class CameraTest(CameraForm, frozen=True):
    id: str | None = None  # of the camera whose stored settings fill in the rest


def routes(hub: Hub) -> APIRouter:
    router, roster = APIRouter(prefix="/api/cameras"), hub.roster

    def entry_of(camera: str) -> Entry:
        if (entry := roster.entry(camera)) is None:
            raise HTTPException(404, "no such camera")
        return entry

    @router.get("")
    def cameras() -> dict[str, Any]:
        return {
            "cameras": [_as_json(hub, entry) for entry in roster.entries()],
            "problems": hub.problems() + hub.notices(),
        }

    @router.post("", status_code=201)
    def add(form: CameraForm) -> dict[str, Any]:
        return one(roster.add(form.name or "", form.typed()))

    @router.post("/test")
    def test(form: CameraTest) -> dict[str, Any]:
        roster.require_watch()
        stored = entry_of(form.id).page if form.id else None
        address = (stored or PageCamera()).changed(form.typed()).camera("test").url
        assert address
        try:
            jpeg, (width, height) = first_picture(address)
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        picture = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        return {"picture": picture, "width": width, "height": height}

    @router.get("/{camera}")
    def one(camera: str) -> dict[str, Any]:
        return _as_json(hub, entry_of(camera))

    @router.patch("/{camera}")
    def change(camera: str, form: CameraForm) -> dict[str, Any]:
        roster.change(entry_of(camera).stored.id, form.name, form.typed())
        return one(camera)

    @router.delete("/{camera}", status_code=204)
    def remove(camera: str, events: bool = False) -> None:
        roster.remove(entry_of(camera).stored.id, erase=events)

    @router.get("/{camera}/picture.jpg")
    def picture(camera: str) -> Response:
        if supervisor := hub.cameras.get(camera):
            supervisor.send("preview")
        jpeg = supervisor.picture if supervisor else None
        if not (jpeg := jpeg or hub.store.picture(entry_of(camera).stored.id)):
            raise HTTPException(404, "it has sent no picture yet")
        return Response(jpeg, media_type="image/jpeg")

    @router.get("/{camera}/areas")
    def areas(camera: str) -> dict[str, Any]:
        fixed, drawn = teaching.config_areas(hub, entry_of(camera)), hub.store.overrides(camera)
        return {"watch": drawn.watch, "ignore": drawn.ignore, "config": fixed}

    @router.put("/{camera}/areas")
    def set_areas(camera: str, drawn: Areas, learn: bool = False) -> dict[str, Any]:
        teaching.set_areas(hub, entry_of(camera), drawn.watch, drawn.ignore, relearn=learn)
        return areas(camera)

    @router.post("/{camera}/learn", status_code=202)
    def learn_again(camera: str) -> None:
        teaching.learn_again(hub, entry_of(camera))

    return router


def _as_json(hub: Hub, entry: Entry) -> dict[str, Any]:
    stored, relearning = entry.stored, teaching.relearning(hub, entry)
    supervisor = hub.cameras.get(stored.id)
    answer = {
        "id": stored.id,
        "name": stored.name,
        "origin": entry.origin,
        "live": bool(supervisor and supervisor.camera.url),
        "dated": stored.is_dated,
        "timezone": stored.zone or hub.config.timezone,
        "editable": bool(entry.page and hub.is_live),
        "can_rename": entry.origin != "config",
        "learns_from": relearning and relearning.source,
        "learn_for": relearning and relearning.seconds,
        "has_picture": stored.has_picture or bool(supervisor and supervisor.picture),
        **(entry.page.shown() if entry.page else {}),
    }
    if supervisor is None:
        return answer | {"state": "stored", "problem": None, "alarm": False}
    status = supervisor.status
    return answer | {
        "state": status.state,
        "problem": status.problem,
        "learned": status.learned if status.state == "learning" else None,
        "provisional": supervisor.is_provisional,
        "alarm": supervisor.is_alarmed,
        "score": status.score,
        "waiting": status.waiting,
        "frames_analysed": supervisor.totals["analysed"],
        "frames_dropped": supervisor.totals["dropped"],
    }
