"""Keeping one worker process alive, and exchanging messages with it."""

import logging
import queue
import threading
import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, ExitStack, suppress
from multiprocessing.connection import Connection as Pipe
from typing import NamedTuple

from oddcam.backoff import Backoff
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.failures import describe_failure
from oddcam.library.camera_settings import CameraSettings
from oddcam.library.store import Library
from oddcam.live.messages import Command, Report, Status
from oddcam.live.shared_networks import SharedNetworks
from oddcam.notify.notifier import Notifier
from oddcam.perception.networks.serving import Ticket

log = logging.getLogger(__name__)


class Services(NamedTuple):
    """What all supervisors share."""

    config: Config
    library: Library
    notifier: Notifier
    networks: SharedNetworks


class WorkerSupervisor(threading.Thread, ABC):
    stalled_after: float  # seconds of silence

    def __init__(self, services: Services, camera: Camera, settings: CameraSettings) -> None:
        super().__init__(name=f"the supervisor of {camera.name}", daemon=True)
        self.camera = camera
        self.status = Status()
        self.picture: bytes | None = None
        self.totals = {"analysed": 0, "dropped": 0, "events": 0, "restarts": 0}
        self._config, self._library, self._notifier, self._networks = services
        self._settings = settings
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._last_online = time.monotonic()
        self._is_notified_offline = False

    @property
    def is_provisional(self) -> bool:
        return False

    @property
    def is_alarmed(self) -> bool:
        return False

    @property
    def has_failed(self) -> bool:
        return self.ident is not None and not (self.is_alive() or self._stopping.is_set())

    def send(self, command: Command) -> None:
        if command == "stop":
            self._stopping.set()
        if command != "preview" or self._commands.empty():
            self._commands.put(command)

    def run(self) -> None:
        backoff = Backoff(0.5, 30, stable_after=60)
        while not self._stopping.is_set():
            cause = "its process stopped"
            try:
                with suppress(EOFError, ConnectionError):
                    self._run_once()
            except Exception as error:
                cause = f"it met {describe_failure(error)}"
            self._on_exit()
            if not self._stopping.is_set():
                self.totals["restarts"] += 1
                self._on_status(Status("offline", f"{cause}, and is being restarted"))
                self._stopping.wait(backoff.delay())

    def send_overrides(self) -> None:
        """The camera's areas or marks have changed."""

    @abstractmethod
    def learn_again(self) -> None: ...

    @abstractmethod
    def _process(self, ticket: Ticket) -> AbstractContextManager[Pipe]: ...

    @abstractmethod
    def _on_report(self, message: Report) -> None:
        """Any but a status."""

    def _on_turn(self, pipe: Pipe) -> None:
        """Between messages, and several times a second."""
        while not self._commands.empty():
            pipe.send(self._commands.get())
        self._check_connection()

    def _on_exit(self) -> None:
        """Its process has ended, and may be started again."""

    def _run_once(self) -> None:
        ticket = self._networks.ticket(are_needed=self._settings.uses_networks)
        with ExitStack() as stack:
            with ticket.pipe:
                pipe = stack.enter_context(self._process(ticket))
            self._exchange_messages(pipe)

    def _exchange_messages(self, pipe: Pipe) -> None:
        heard_at = time.monotonic()
        while time.monotonic() - heard_at < self.stalled_after:
            self._on_turn(pipe)
            if pipe.poll(0.2):
                message = pipe.recv()
                (self._on_status if isinstance(message, Status) else self._on_report)(message)
                heard_at = time.monotonic()

    def _on_status(self, status: Status) -> None:
        before, self.status = self.status, status
        self.totals["analysed"] += max(0, status.analysed - before.analysed)
        self.totals["dropped"] += max(0, status.dropped - before.dropped)
        self.picture = status.picture or self.picture
        if (status.state, status.problem) != (before.state, before.problem):
            cause = f" ({status.problem})" * bool(status.problem)
            log.info("%s: %s%s", self.camera.name, status.state, cause)
        self._check_connection()

    def _check_connection(self) -> None:
        now, is_online = time.monotonic(), self.status.state not in {"connecting", "offline"}
        self._last_online = now if is_online else self._last_online
        is_long_gone = now - self._last_online > self._config.notify.offline_after
        is_offline = self.status.state == "offline" and is_long_gone
        if is_online if self._is_notified_offline else is_offline:
            self._is_notified_offline = is_offline
            problem = self.status.problem if is_offline else None
            self._notifier.connection_changed(self.camera, problem, self.picture)
        self._notifier.show(
            self.camera, self.status.state, self.status.problem, is_alarmed=self.is_alarmed
        )
