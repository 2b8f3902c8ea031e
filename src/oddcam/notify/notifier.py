"""Which events are worth a notification, and what it says."""

import base64
import math
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.library.records import EventUpdate, reasons_json
from oddcam.library.store import Library
from oddcam.notify.arming import Arming
from oddcam.notify.channel import Channel, Message
from oddcam.notify.frigate import Timeline
from oddcam.notify.mqtt import Broker
from oddcam.notify.outbox import Outbox
from oddcam.notify.webhook import Webhook
from oddcam.video.wall_clock import in_zone, parse_zone


class Notifier:
    def __init__(self, config: Config, store: Library, page: str) -> None:
        self._config = config
        self._page = page
        self._last_sent: dict[tuple[str, str], float] = {}
        self._begun: set[str] = set()
        self.arming = Arming()
        notify = config.notify
        self._broker = Broker(notify.mqtt, self.arming) if notify.mqtt else None
        channels: list[Channel | None] = [
            self._broker,
            Timeline(config.frigate) if config.frigate and config.frigate.post_events else None,
            Webhook(notify.webhook, notify.trust) if notify.webhook else None,
        ]
        keep_for = config.retention.days * DAY
        self.outboxes = [Outbox(channel, store, keep_for) for channel in channels if channel]

    def set_cameras(self, cameras: Sequence[Camera]) -> None:
        """All that are live: at the start, and when one is added, renamed or removed."""
        self.cameras = {camera.id: camera for camera in cameras}
        if self._broker:
            self._broker.set_cameras(cameras)

    def event_updated(self, camera: Camera, update: EventUpdate, *, is_provisional: bool) -> None:
        """Each update, within the batch that stores it."""
        is_new = update.id not in self._begun
        (self._begun.add if update.is_ongoing else self._begun.discard)(update.id)
        key, now = (camera.id, update.kind), time.monotonic()
        is_cooling = now - self._last_sent.get(key, -math.inf) < self._config.notify.cooldown
        if is_new and not is_cooling and self._config.notifies_at(camera, update.started_at):
            self._last_sent[key] = now
            self._post_event("event", camera, update, is_provisional)

    def connection_changed(
        self, camera: Camera, problem: str | None, picture: bytes | None
    ) -> None:
        kind = "offline" if problem else "online"
        reason = f"the camera is offline: {problem}" if problem else "the camera is back"
        self._post_notice(kind, camera, reason, picture)

    def problem_found(self, reason: str) -> None:
        """With oddcam itself, and no one camera."""
        self._post_notice("problem", None, reason, None)

    def show(self, camera: Camera, state: str, problem: str | None, *, is_alarmed: bool) -> None:
        if self._broker:
            self._broker.show(camera.id, state, problem, is_alarmed=is_alarmed)

    def close(self) -> None:
        for outbox in self.outboxes:
            outbox.close()

    def _post_event(
        self, kind: str, camera: Camera, update: EventUpdate, is_provisional: bool
    ) -> None:
        message = {
            "type": kind,
            "id": update.id,
            "link": f"{self._page}/#{update.id}",
            "label": update.label,
            **reasons_json(update.kind, update.reason, update.other_reasons),
            "score": update.score,
            "provisional": is_provisional,
        }
        self._post(message, camera, update.reason, update.started_at, update.thumbnail)

    def _post_notice(
        self, kind: str, camera: Camera | None, reason: str, picture: bytes | None
    ) -> None:
        now = in_zone(datetime.now(UTC), parse_zone(self._config.timezone))
        message = {"type": kind, "id": secrets.token_hex(9), "link": f"{self._page}/"}
        self._post(message, camera, reason, now, picture)

    def _post(
        self,
        message: Message,
        camera: Camera | None,
        reason: str,
        moment: datetime,
        picture: bytes | None,
    ) -> None:
        message |= {
            "camera": camera and camera.id,
            "camera_name": camera and camera.name,
            "reason": reason,
            "started_at": moment.isoformat(timespec="milliseconds"),
            "picture": base64.b64encode(picture).decode() if picture else None,
        }
        for outbox in self.outboxes:
            outbox.post(message)
