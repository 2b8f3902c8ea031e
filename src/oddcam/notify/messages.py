"""What a message holds. Programs get it as JSON, and people get its `reason`, link and picture."""

import base64
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from oddcam.config.camera import Camera
from oddcam.library.records import EventUpdate, reasons_json
from oddcam.notify.channel import Message
from oddcam.video.wall_clock import in_zone

_SUBJECTS = {"offline": "connection", "online": "connection", "blind": "sight", "seeing": "sight"}


@dataclass(frozen=True, slots=True)
class Composer:
    page: str  # the address that messages link to
    zone: tzinfo | None

    def event(
        self, camera: Camera, update: EventUpdate, revision: int, *, is_provisional: bool
    ) -> Message:
        return self.notice("event", camera, update.reason, update.thumbnail) | {
            "id": update.id,
            "revision": revision,
            "link": self.link(update.id),
            "label": update.label,
            **reasons_json(update.kind, update.reason, update.other_reasons),
            "score": update.score,
            "provisional": is_provisional,
            "started_at": _written(update.started_at),
        }

    def notice(
        self, kind: str, camera: Camera | None, reason: str, picture: bytes | None = None
    ) -> Message:
        now = _written(in_zone(datetime.now(UTC), self.zone))
        return {
            "type": kind,
            "id": secrets.token_hex(9),
            "camera": camera and camera.id,
            "camera_name": camera and camera.name,
            "reason": reason,
            "started_at": now,
            "alerted_at": now,
            "link": self.link(),
            "picture": base64.b64encode(picture).decode() if picture else None,
        }

    def link(self, event: str | None = None) -> str:
        return f"{self.page}/#{event}" if event else f"{self.page}/"

    def local(self, seconds: float) -> datetime:
        return in_zone(datetime.fromtimestamp(seconds, UTC), self.zone)

    def timestamp(self, seconds: float) -> str:
        return _written(self.local(seconds))


def key_of(message: Message) -> str:
    """The same only for two copies of one message."""
    revision = message.get("revision", 1)
    return f"{message['id']}-{revision}" if revision > 1 else str(message["id"])


def subject_of(message: Message) -> tuple[str | None, str]:
    """Messages on one subject make sense only in their order."""
    kind = "blind" if message.get("kind") == "view-changed" else message.get("type", "")
    return message.get("camera"), _SUBJECTS.get(kind) or str(message["id"])


def age_of(timestamp: str) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(timestamp)


def when(timestamp: str) -> str:
    """For a person. Within a week, the weekday says enough."""
    form = "%a %H:%M" if age_of(timestamp).days < 6 else "%d %b %H:%M"
    return datetime.fromisoformat(timestamp).strftime(form)


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def _written(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")
