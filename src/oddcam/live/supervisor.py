"""Keeping one camera's process alive, and taking in what it says."""

import logging
import math
import multiprocessing
import queue
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from multiprocessing.connection import Connection as Pipe
from typing import Any

from oddcam.backoff import Backoff
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.failures import describe_failure
from oddcam.features.areas import Area
from oddcam.library.camera_settings import CameraSettings
from oddcam.library.records import CameraOverrides, EventUpdate
from oddcam.library.store import Library
from oddcam.live.camera import run_camera
from oddcam.live.learning_footage import request_learning
from oddcam.live.messages import Command, Report, Status
from oddcam.notify.notifier import Notifier
from oddcam.perception.networks.serving import NetworkServer

_PROVISIONAL = 86_400.0  # seconds
_STALLED = 45.0  # seconds of silence; even an offline camera's process speaks more often
_LONGEST_WITHHELD = 600.0  # seconds; an event that is this long may never end by itself

log = logging.getLogger(__name__)


@cache
def _processes() -> Any:
    """Forked from one server that has the libraries loaded, the cameras share that memory."""
    with suppress(OSError, ValueError):  # Windows cannot fork
        tempfile.gettempdir()  # for the server's socket; a full disk has none
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["oddcam.live.camera"])
        return context
    return multiprocessing.get_context("spawn")


class CameraSupervisor(threading.Thread):
    def __init__(
        self,
        config: Config,
        camera: Camera,
        settings: CameraSettings,
        store: Library,
        notifier: Notifier,
        networks: NetworkServer,
    ) -> None:
        super().__init__(name=f"the supervisor of {camera.id}", daemon=True)
        self.camera = camera
        self.status = Status()
        self.picture: bytes | None = None
        self.totals = {"analysed": 0, "dropped": 0, "events": 0, "restarts": 0}
        self._config, self._settings = config, settings
        self._store, self._notifier, self._networks = store, notifier, networks
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._stopping, self._overrides_due = threading.Event(), threading.Event()
        self._ongoing: dict[str, float] = {}  # each event's seconds so far
        self._normal: frozenset[str] = frozenset()
        self._store_generation = store.generation
        self._provisional_until = store.provisional_until(camera.id)
        self._last_online = time.monotonic()
        self._is_notified_offline = False

    @property
    def is_provisional(self) -> bool:
        return time.time() < self._provisional_until

    @property
    def is_alarmed(self) -> bool:
        return bool(self._ongoing.copy().keys() - self._normal)

    def send(self, command: Command) -> None:
        if command == "stop":
            self._stopping.set()
        if command != "preview" or self._commands.empty():
            self._commands.put(command)

    def send_overrides(self) -> None:
        self._overrides_due.set()

    def set_areas(self, watch: Area, ignore: Area, *, learn_again: bool) -> None:
        """Raises `UsageError` if they could not take effect."""
        crop = None if learn_again else self.status.crop
        self._settings.check_areas(CameraOverrides(watch, ignore), self.status.size, crop)
        self._store.set_areas(self.camera.id, watch, ignore)
        self.send_overrides()
        if learn_again:
            self.learn_again()

    def learn_again(self) -> None:
        request_learning(self._config.data, self.camera.id)
        self._store.reset_for_new_model(self.camera.id, self._provisional_until)
        self.send_overrides()
        self.send("learn again")

    def run(self) -> None:
        backoff = Backoff(0.5, 30, stable_after=60)
        while not self._stopping.is_set():
            cause = "its process stopped"
            try:
                with suppress(EOFError, ConnectionError):
                    self._run_once()
            except Exception as error:
                cause = f"it met {describe_failure(error)}"
            self._ongoing.clear()
            self._store.end_ongoing(self.camera.id)
            if not self._stopping.is_set():
                self.totals["restarts"] += 1
                self._on_status(Status("offline", f"{cause}, and is being restarted"))
                self._stopping.wait(backoff.delay())

    def _overrides(self) -> CameraOverrides:
        """An event that is marked normal while it goes on is taught once it has ended.

        Taught sooner, it would end there, and the rest of it would be a new event.
        """
        self._overrides_due.clear()
        self._store_generation = self._store.generation
        stored = self._store.overrides(self.camera.id)
        self._normal = frozenset(stored.lessons)
        lessons = {
            name: footprint
            for name, footprint in stored.lessons.items()
            if self._ongoing.get(name, math.inf) >= _LONGEST_WITHHELD
        }
        return replace(stored, lessons=lessons)

    def _run_once(self) -> None:
        ours, theirs = _processes().Pipe()
        overrides, ticket = self._overrides(), self._networks.ticket()
        arguments = self._config, self.camera, overrides, theirs, ticket
        process = _processes().Process(target=run_camera, args=arguments, daemon=True)
        with ours:
            with theirs, ticket.pipe:
                process.start()
            try:
                self._exchange_messages(ours)
            finally:
                process.join(0.5)
                process.kill()
                process.join()

    def _exchange_messages(self, pipe: Pipe) -> None:
        heard_at = time.monotonic()
        while time.monotonic() - heard_at < _STALLED:
            if self._overrides_due.is_set() or self._store_generation != self._store.generation:
                pipe.send(self._overrides())
            while not self._commands.empty():
                pipe.send(self._commands.get())
            if pipe.poll(0.2):
                self._on_report(pipe.recv())
                heard_at = time.monotonic()
            self._check_connection()

    def _on_report(self, message: Report) -> None:
        if isinstance(message, Status):
            self._on_status(message)
        elif isinstance(message, EventUpdate):
            self._on_event(message)
        else:
            self._provisional_until = time.time() + _PROVISIONAL
            self._store.reset_for_new_model(self.camera.id, self._provisional_until)
            self.send_overrides()

    def _on_status(self, status: Status) -> None:
        before, self.status = self.status, status
        self.totals["analysed"] += max(0, status.analysed - before.analysed)
        self.totals["dropped"] += max(0, status.dropped - before.dropped)
        self.picture = status.picture or self.picture
        if (status.state, status.problem) != (before.state, before.problem):
            log.info(
                "%s: %s%s",
                self.camera.id,
                status.state,
                f" ({status.problem})" * bool(status.problem),
            )
        self._check_connection()

    def _on_event(self, update: EventUpdate) -> None:
        is_new = update.id not in self._ongoing
        with self._store.batch():  # so that no crash leaves an event without its notification
            self._store.put(self.camera.id, update, is_provisional=self.is_provisional)
            self._notifier.event_updated(self.camera, update, is_provisional=self.is_provisional)
        if is_new:
            self.totals["events"] += 1
            log.info("%s: %s", self.camera.id, update.reason)
        self._ongoing[update.id] = update.seconds
        if not update.is_ongoing:
            del self._ongoing[update.id]
        if update.id in self._normal:
            self.send_overrides()  # its footprint has grown

    def _check_connection(self) -> None:
        now, is_online = time.monotonic(), self.status.state not in {"connecting", "offline"}
        self._last_online = now if is_online else self._last_online
        is_long_gone = now - self._last_online > self._config.notify.offline_after
        is_offline = self.status.state == "offline" and is_long_gone
        if is_online if self._is_notified_offline else is_offline:
            self._is_notified_offline = is_offline
            self._notifier.connection_changed(self.camera, self.status.problem, self.picture)
        self._notifier.show(
            self.camera, self.status.state, self.status.problem, is_alarmed=self.is_alarmed
        )
