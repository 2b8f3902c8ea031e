"""The API for channels, arming and refused messages."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field, StrictBool, StringConstraints

from oddcam.clock import DAY
from oddcam.config.fields import Seconds
from oddcam.config.notify import split_urls
from oddcam.errors import UsageError
from oddcam.live.hub import Hub
from oddcam.notify.channel import UndeliveredError
from oddcam.notify.notifier import Notifier
from oddcam.notify.outboxes import Destination

_MOST_SHOWN = 100  # refused messages
_LONGEST_URL = 4000


class NewChannel(BaseModel, extra="forbid"):
    url: str
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] | None = None


class ArmingChange(BaseModel, extra="forbid", allow_inf_nan=False):
    armed: StrictBool | None = None
    snooze: Annotated[Seconds, Field(le=365 * DAY)] | None = None


def routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/api")

    def notifier() -> Notifier:
        if hub.notifier is None:
            raise HTTPException(409, "alerts are sent only by `oddcam watch`")
        return hub.notifier

    def destination(channel: str) -> Destination:
        if (found := notifier().outboxes.destinations.get(channel)) is None:
            raise HTTPException(404, "no such channel")
        return found

    def refused(name: str | None) -> dict[str, list[str]]:
        """The keys of all, or of that one, by channel."""
        if not (found := notifier().outboxes.refused_keys(name)) and name:
            raise HTTPException(404, "no such refused message")
        return found

    @router.get("/alerts")
    def alerts() -> dict[str, Any]:
        if hub.notifier is None:
            return {"channels": [], "refused": [], "arming": {}}
        outboxes, arming = hub.notifier.outboxes, hub.notifier.arming
        counts = outboxes.refused()
        return {
            "channels": [
                _as_json(each, counts.get(name, 0)) for name, each in outboxes.destinations.items()
            ],
            "refused": outboxes.latest_refused(_MOST_SHOWN),
            "arming": {camera: arming.get(camera)._asdict() for camera in hub.cameras},
        }

    @router.post("/channels", status_code=201)
    def add_channel(new: NewChannel) -> dict[str, Any]:
        outboxes = notifier().outboxes
        if len(new.url) > _LONGEST_URL or len(split_urls(new.url)) != 1:
            raise HTTPException(422, f"give one URL, of at most {_LONGEST_URL:,} characters")
        try:
            return _as_json(outboxes.add(new.url.strip(), new.name), 0)
        except UsageError as error:
            raise HTTPException(422, str(error)) from None

    @router.delete("/channels/{channel}", status_code=204)
    def remove_channel(channel: str) -> None:
        if destination(channel).origin != "page":
            raise HTTPException(409, "this channel is in the config; remove it there")
        notifier().outboxes.remove(channel)

    @router.post("/channels/{channel}/test")
    def test_channel(channel: str) -> dict[str, str]:
        outbox = destination(channel).outbox
        picture = next((each.picture for each in hub.cameras.values() if each.picture), None)
        try:
            outbox.send_now(
                notifier().composer.notice("test", None, "Alerts arrive here.", picture)
            )
        except UndeliveredError as error:
            raise HTTPException(502, str(error)) from None
        return {"detail": "it was delivered"}

    @router.put("/cameras/{camera}/arming")
    def set_arming(camera: str, change: ArmingChange) -> dict[str, Any]:
        arming = notifier().arming
        if camera not in hub.cameras:
            raise HTTPException(404, "no such live camera")
        if change.armed is None and change.snooze is None:
            raise HTTPException(422, "give armed or snooze")
        return arming.set(camera, armed=change.armed, snooze=change.snooze)._asdict()

    @router.post("/refused/retry", status_code=204)
    @router.post("/refused/{name}/retry", status_code=204)
    def retry(name: str | None = None) -> None:
        for channel, keys in refused(name).items():
            destination(channel).outbox.retry(keys)

    @router.delete("/refused", status_code=204)
    @router.delete("/refused/{name}", status_code=204)
    def drop(name: str | None = None) -> None:
        for channel, keys in refused(name).items():
            destination(channel).outbox.drop(keys)

    return router


def _as_json(destination: Destination, refused: int) -> dict[str, Any]:
    outbox = destination.outbox
    return {
        "id": outbox.channel.name,
        "name": destination.title,
        "origin": destination.origin,
        "problem": outbox.problem,
        "waiting": outbox.undelivered,
        "refused": refused,
    }
