"""Keeping one camera's process alive, and taking in what it says."""

import logging
import multiprocessing
import queue
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection as Pipe
from typing import Any

from oddcam.backoff import Backoff
from oddcam.live.camera import run_camera
from oddcam.live.config import Camera, Config
from oddcam.live.messages import Command, EventUpdate, Report, Status
from oddcam.live.notifier import Notifier
from oddcam.live.store import Store
from oddcam.perception.networks.serving import NetworkServer

_PROVISIONAL = 86_400.0  # seconds
_STALLED = 45.0  # seconds of silence; even an offline camera's process speaks more often

log = logging.getLogger(__name__)

# Forked from one server that has the libraries loaded, the cameras share that memory.
_HAS_FORK = "forkserver" in multiprocessing.get_all_start_methods()
_PROCESSES: Any = multiprocessing.get_context("forkserver" if _HAS_FORK else "spawn")


class CameraSupervisor(threading.Thread):
    def __init__(
        self,
        config: Config,
        camera: Camera,
        store: Store,
        notifier: Notifier,
        networks: NetworkServer,
    ) -> None:
        super().__init__(daemon=True)
        self.camera = camera
        self.status = Status()
        self.picture: bytes | None = None
        self.totals = {"analysed": 0, "dropped": 0, "events": 0, "restarts": 0}
        self._config, self._store, self._notifier = config, store, notifier
        self._networks = networks
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._ongoing: set[str] = set()
        self._provisional_until = store.provisional_until(camera.id)
        self._last_online = time.monotonic()
        self._is_notified_offline = False

    @property
    def is_provisional(self) -> bool:
        return time.time() < self._provisional_until

    @property
    def is_alarmed(self) -> bool:
        return bool(self._ongoing)

    def send(self, command: Command) -> None:
        if command == "stop":
            self._stopping.set()
        if command != "preview" or self._commands.empty():
            self._commands.put(command)

    def send_overrides(self) -> None:
        self.send(self._store.overrides(self.camera.id))

    def run(self) -> None:
        if _HAS_FORK:
            _PROCESSES.set_forkserver_preload(["oddcam.live.camera"])
        backoff = Backoff(0.5, 30, stable_after=60)
        while not self._stopping.is_set():
            with suppress(EOFError, OSError):
                self._run_once()
            self._ongoing.clear()
            self._store.end_ongoing(self.camera.id)
            if not self._stopping.is_set():
                self.totals["restarts"] += 1
                self._on_status(Status("offline", "its process stopped, and is being restarted"))
                self._stopping.wait(backoff.delay())

    def _run_once(self) -> None:
        ours, theirs = _PROCESSES.Pipe()
        overrides, ticket = self._store.overrides(self.camera.id), self._networks.ticket()
        arguments = self._config, self.camera, overrides, theirs, ticket
        process = _PROCESSES.Process(target=run_camera, args=arguments, daemon=True)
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
            if is_new:
                self._notifier.event_began(self.camera, update, is_provisional=self.is_provisional)
        if is_new:
            self._ongoing.add(update.id)
            self.totals["events"] += 1
            log.info("%s: %s", self.camera.id, update.reason)
        if not update.is_ongoing:
            self._ongoing.remove(update.id)

    def _check_connection(self) -> None:
        now, is_online = time.monotonic(), self.status.state in {"learning", "watching"}
        self._last_online = now if is_online else self._last_online
        is_long_gone = now - self._last_online > self._config.notify.offline_after
        is_offline = self.status.state == "offline" and is_long_gone
        if is_online if self._is_notified_offline else is_offline:
            self._is_notified_offline = is_offline
            self._notifier.connection_changed(self.camera, self.status.problem, self.picture)
        self._notifier.show(self.camera, self.status.state, is_alarmed=self.is_alarmed)
