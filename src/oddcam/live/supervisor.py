"""The hub's side of a live camera: taking in what it sees, and passing on what the user says."""

import logging
import math
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection as Pipe

from filelock import BaseFileLock

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.events.track_record import TrackRecord
from oddcam.library.camera_settings import CameraSettings
from oddcam.library.paths import model_lock
from oddcam.library.records import CameraOverrides, EventUpdate
from oddcam.live.camera import run_camera
from oddcam.live.history import History
from oddcam.live.learning_footage import request_learning
from oddcam.live.messages import Report, Status
from oddcam.live.processes import child_process
from oddcam.live.worker_supervisor import Services, WorkerSupervisor
from oddcam.perception.networks.serving import Ticket

_PROVISIONAL = DAY
_LONGEST_WITHHELD = 600.0  # seconds; an event that is this long may never end by itself
_LOOK_EVERY = 1.0  # seconds, for what other processes have changed in the library

log = logging.getLogger(__name__)


class CameraSupervisor(WorkerSupervisor):
    stalled_after = 45.0  # even an offline camera's process speaks more often

    def __init__(self, services: Services, camera: Camera, settings: CameraSettings) -> None:
        super().__init__(services, camera, settings)
        self._history = History(self._library, camera.id)
        self._ongoing: dict[str, float] = {}  # each event's seconds so far
        self._normal: frozenset[str] = frozenset()
        self._provisional_until = self._library.provisional_until(camera.id)
        self._are_overrides_due = False
        self._sent_revision, self._looked_at = (0, 0), -math.inf
        self._model_lock: BaseFileLock | None = None

    @property
    def is_provisional(self) -> bool:
        return time.time() < self._provisional_until

    @property
    def is_alarmed(self) -> bool:
        return bool(self._ongoing.copy().keys() - self._normal)

    def send_overrides(self) -> None:
        self._are_overrides_due = True

    def learn_again(self) -> None:
        request_learning(self._config.data, self.camera.id)
        self._library.reset_for_new_model(self.camera.id, self._provisional_until)
        self.send_overrides()
        self.send("learn again")

    def run(self) -> None:
        try:
            super().run()
        finally:
            if self._model_lock:
                self._model_lock.release()

    def _process(self, ticket: Ticket) -> AbstractContextManager[Pipe]:
        return child_process(run_camera, self._config, self.camera, self._overrides(), ticket)

    def _on_turn(self, pipe: Pipe) -> None:
        if time.monotonic() - self._looked_at > _LOOK_EVERY:
            self._looked_at = time.monotonic()
            self._claim_model()
            if self._revision() != self._sent_revision:
                self.send_overrides()
        if self._are_overrides_due:
            pipe.send(self._overrides())
        super()._on_turn(pipe)

    def _on_exit(self) -> None:
        self._ongoing.clear()
        self._library.end_ongoing(self.camera.id)
        self._history.flush()

    def _claim_model(self) -> None:
        """A scan that has it does not hold the camera up. Both write it atomically."""
        if self._model_lock is None:
            with suppress(OSError):  # which `filelock.Timeout` is
                (lock := model_lock(self._config.data, self.camera.id)).acquire(blocking=False)
                self._model_lock = lock

    def _revision(self) -> tuple[int, int]:
        return self._library.generation, self._library.overrides_revision(self.camera.id)

    def _overrides(self) -> CameraOverrides:
        """An event that is marked normal while it goes on is taught once it has ended.

        Taught sooner, it would end there, and the rest of it would be a new event.
        """
        self._are_overrides_due = False
        self._sent_revision = self._revision()
        stored = self._library.overrides(self.camera.id)
        self._normal = frozenset(stored.lessons)
        lessons = {
            name: footprint
            for name, footprint in stored.lessons.items()
            if self._ongoing.get(name, math.inf) >= _LONGEST_WITHHELD
        }
        return replace(stored, lessons=lessons)

    def _on_status(self, status: Status) -> None:
        super()._on_status(status)
        self._history.add(status, time.time())

    def _on_report(self, message: Report) -> None:
        if isinstance(message, EventUpdate):
            self._on_event(message)
        elif isinstance(message, TrackRecord):
            self._history.add_track(message)
        else:
            self._provisional_until = time.time() + _PROVISIONAL
            self._library.reset_for_new_model(self.camera.id, self._provisional_until)
            self.send_overrides()

    def _on_event(self, update: EventUpdate) -> None:
        is_new = update.id not in self._ongoing
        with self._library.batch():  # so that no crash leaves an event without its notification
            self._library.put(self.camera.id, update, is_provisional=self.is_provisional)
            self._notifier.event_updated(self.camera, update, is_provisional=self.is_provisional)
        if is_new:
            self.totals["events"] += 1
            log.info("%s: %s", self.camera.name, update.reason)
        self._ongoing[update.id] = update.seconds
        if not update.is_ongoing:
            del self._ongoing[update.id]
        if update.id in self._normal:
            self.send_overrides()  # its footprint has grown
