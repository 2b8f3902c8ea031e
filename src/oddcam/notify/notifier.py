"""Deciding what the user is told of the cameras, and handing it to every channel's outbox."""

import logging
import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.config.notify import AlertFilter
from oddcam.config.site import Config
from oddcam.failures import describe_failure
from oddcam.library.records import EventUpdate
from oddcam.library.store import Library
from oddcam.notify.arming import Arming
from oddcam.notify.blindness import Blindness
from oddcam.notify.channel import Message
from oddcam.notify.digest import Digest
from oddcam.notify.frigate import Timeline
from oddcam.notify.happenings import Happenings, Step
from oddcam.notify.messages import Composer, counted
from oddcam.notify.mqtt import Broker
from oddcam.notify.outboxes import Outboxes
from oddcam.notify.webhook import Webhook
from oddcam.video.wall_clock import in_zone, parse_zone

_TICK = 0.1  # seconds
_EXPIRE_EVERY = 3600.0  # seconds

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Watched:
    camera: Camera
    happenings: Happenings
    blindness: Blindness


class Notifier:
    """Any thread may call it. Its own thread sends what falls due."""

    def __init__(self, config: Config, library: Library, page: str) -> None:
        """`page` is the address that messages link to. Raises `UsageError` for a bad URL."""
        self._config, self._library, notify = config, library, config.notify
        self.composer = Composer(page, parse_zone(config.timezone))
        self.arming = Arming(library)
        self.outboxes = Outboxes(library)
        self._watched: dict[str, _Watched] = {}  # by camera id; replaced on a change
        self._lock, self._stopping = threading.RLock(), threading.Event()
        self._problem: str | None = None
        self._expired_at = -math.inf
        self._expire()
        self._digest = (
            Digest(notify.digest, library, self.composer, time.time()) if notify.digest else None
        )
        with ExitStack() as on_failure:
            on_failure.callback(self.outboxes.close)
            self._broker = Broker(notify.mqtt, self.arming) if notify.mqtt else None
            self._open_channels()
            on_failure.pop_all()
        self._thread = threading.Thread(target=self._run, name="the notifier", daemon=True)
        self._thread.start()

    def set_cameras(self, cameras: Sequence[Camera]) -> None:
        """All that are live: at the start, and when one is added, renamed or removed."""
        with self._lock:
            removed = self._watched.keys() - {camera.id for camera in cameras}
            self._watched = {each.id: replace(self._watch(each), camera=each) for each in cameras}
        for camera in removed:
            self.arming.forget(camera)
        if self._broker:
            self._broker.set_cameras(cameras)

    def event_updated(self, camera: Camera, update: EventUpdate, *, is_provisional: bool) -> None:
        """Each update, within the batch that stores it."""
        if camera.id not in self._watched:
            return
        is_armed = self._is_armed(camera, update.started_at + timedelta(seconds=update.seconds))
        notify = self._config.notify
        wanted = AlertFilter(
            notify.kinds if camera.notify_kinds is None else camera.notify_kinds,
            notify.labels if camera.notify_labels is None else camera.notify_labels,
        )
        with self._deciding():
            steps = self._watch(camera).happenings.updated(
                update, time.monotonic(), wanted, is_armed=is_armed, is_provisional=is_provisional
            )
            self._take(camera, steps)

    def show(self, camera: Camera, state: str, problem: str | None, *, is_alarmed: bool) -> None:
        """A camera's state, as often as may be."""
        with self._lock:
            watched = self._watch(camera)
            watched.blindness.show(state, problem, time.monotonic())
            if state in {"offline", "connecting"}:
                watched.happenings.interrupt()
        if self._broker:
            self._broker.show(camera.id, state, problem, is_alarmed=is_alarmed)

    def connection_changed(
        self, camera: Camera, problem: str | None, picture: bytes | None
    ) -> None:
        kind = "offline" if problem else "online"
        reason = f"the camera is offline: {problem}" if problem else "the camera is back"
        self._post(self.composer.notice(kind, camera, reason, picture))

    def problem_found(self, reason: str) -> None:
        """With oddcam itself, and no one camera."""
        self._post(self.composer.notice("problem", None, reason))

    def problems(self) -> list[str]:
        """What keeps the notifier itself from working."""
        threads = self._thread, *self.outboxes
        stopped = [f"{each.name} has stopped" for each in threads if not each.is_alive()]
        return [self._problem, *stopped] if self._problem else stopped

    def notices(self) -> list[str]:
        """Of channels that do not take their messages."""
        found, refused = [], self.outboxes.refused()
        for name, each in self.outboxes.destinations.items():
            if each.outbox.problem and each.outbox.undelivered:
                found.append(f"notifications by {each.title} are waiting: {each.outbox.problem}")
            if name in refused:
                found.append(f"{each.title} has refused {counted(refused[name], 'notification')}")
        return found

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()
        self.outboxes.close()

    def _open_channels(self) -> None:
        notify, frigate = self._config.notify, self._config.frigate
        if self._broker:
            self.outboxes.open(self._broker, "MQTT")
        if frigate and frigate.post_events:
            self.outboxes.open(Timeline(frigate), "Frigate")
        if notify.webhook:
            hook = Webhook(notify.webhook, notify.trust, notify.webhook_headers)
            self.outboxes.open(hook, "webhook")
        self.outboxes.open_urls(notify.urls)

    def _watch(self, camera: Camera) -> _Watched:
        """A camera that has been removed may yet report. It is not taken back for that."""
        notify = self._config.notify
        return self._watched.get(camera.id) or _Watched(
            camera, Happenings(notify.cooldown), Blindness(notify.offline_after)
        )

    def _is_armed(self, camera: Camera, moment: datetime) -> bool:
        """Also within its hours, which are on its own clock."""
        local = in_zone(moment, parse_zone(camera.timezone or self._config.timezone))
        return self._config.notifies_at(camera, local) and self.arming.get(camera.id).is_alerting

    @contextmanager
    def _deciding(self) -> Iterator[None]:
        """The library's lock comes first, as it does for a caller that is within a batch."""
        with self._library.batch(), self._lock:
            yield

    def _run(self) -> None:
        while not self._stopping.wait(_TICK):
            try:
                self._send_due()
                self._send_digest()
                self._expire()
                self._problem = None
            except Exception as error:
                problem = f"cannot send alerts: {describe_failure(error)}"
                if problem != self._problem:
                    log.error("%s", problem)
                self._problem = problem

    def _send_due(self) -> None:
        for watched in self._watched.values():
            camera, blindness, now = watched.camera, watched.blindness, time.monotonic()
            is_armed = blindness.since <= now and self._is_armed(camera, datetime.now(UTC))
            with self._lock:
                news, since = blindness.news(now, is_armed=is_armed), blindness.since
                if not (news or watched.happenings.is_due(now)):
                    continue
            with self._deciding():
                self._take(camera, watched.happenings.due(now))
                if news == "seeing":
                    self._post(self.composer.notice(news, camera, "the camera sees again"))
                elif news and (steps := watched.happenings.tell_blinding(since, now)) is not None:
                    self._take(camera, steps)
                elif news:
                    reason = f"the camera is blind: {blindness.reason}"
                    self._post(self.composer.notice(news, camera, reason))

    def _send_digest(self) -> None:
        cameras = [each.camera for each in self._watched.values()]
        if self._digest and cameras and (until := self._digest.due(time.time())):
            message = self._digest.message(cameras, until)
            with self._library.batch():
                self._post(message)
                self._digest.mark_sent(until)

    def _expire(self) -> None:
        """Messages are kept as long as events are, also those of a channel that has gone."""
        if time.monotonic() - self._expired_at > _EXPIRE_EVERY:
            self._expired_at = time.monotonic()
            cutoff = self._library.clock.cutoff(self._config.retention.days * DAY)
            expiring = "DELETE FROM outbox WHERE created < ?"
            self._library.write_or_queue("expired messages", (expiring, (cutoff,)))

    def _take(self, camera: Camera, steps: Iterable[Step]) -> None:
        for action, update, revision, is_provisional in steps:
            message = self.composer.event(camera, update, revision, is_provisional=is_provisional)
            for outbox in self.outboxes:
                getattr(outbox, action)(message)

    def _post(self, message: Message) -> None:
        for outbox in self.outboxes:
            outbox.post(message)
