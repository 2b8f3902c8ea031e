"""One camera's process: learn if need be, then watch and adapt."""

import logging
import os
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from multiprocessing.connection import Connection as Pipe
from typing import Any

from oddcam import detectors, parallel, pipeline
from oddcam.detectors.base import Detector
from oddcam.errors import InputError, UsageError
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.live.camera_settings import CameraSettings
from oddcam.live.checkpoint import Checkpoint
from oddcam.live.config import Camera, Config
from oddcam.live.feed import Capture, Feed
from oddcam.live.hub_link import HubLink
from oddcam.live.learning import learn
from oddcam.live.messages import CameraOverrides, HasLearned
from oddcam.live.publisher import EventPublisher
from oddcam.live.recorder import Recorder
from oddcam.live.status import StatusReporter
from oddcam.perception import networks
from oddcam.perception.networks.serving import NetworkClient, Ticket
from oddcam.video.footage import Frame, FrameMaker
from oddcam.video.picture import Picture
from oddcam.video.stream import keep_connecting
from oddcam.video.wall_clock import parse_zone

LOG_FORMAT = "%(asctime)s %(message)s"
_MOST_PENDING = 128  # pictures whose detections have not come out; more than any detector's delay

log = logging.getLogger(__name__)


def run_camera(
    config: Config, camera: Camera, overrides: CameraOverrides, pipe: Pipe, ticket: Ticket
) -> None:
    os.umask(0o077)
    logging.basicConfig(format=LOG_FORMAT.replace("%(message)s", f"{camera.id}: %(message)s"))
    tempfile.tempdir = str(config.data)  # /tmp may be memory, and learning keeps its sample there
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with parallel.one_core(), networks.using(NetworkClient(ticket)):
        _CameraWorker(config, camera, overrides, HubLink(pipe, stop), stop).run()


class _CameraWorker:
    def __init__(
        self,
        config: Config,
        camera: Camera,
        overrides: CameraOverrides,
        hub: HubLink,
        stop: threading.Event,
    ) -> None:
        self._camera, self._overrides, self._hub, self._stop = camera, overrides, hub, stop
        given = detectors.load(camera.model) if camera.model else None
        self._settings = CameraSettings(camera, given)
        self._checkpoint = Checkpoint(config.data, camera.id, given)
        self._model = self._checkpoint.load() or given  # None while it has to learn
        self._reporter = StatusReporter(hub.send)
        self._recorder = Recorder()
        self._publisher = EventPublisher(config.data, self._recorder, hub.send)
        self._feed = Feed(
            (self._model or self._settings.untrained(overrides)).rate,
            parse_zone(config.timezone),
            None if camera.clip_url else self._recorder,
            is_paced=camera.real_time or camera.url.scheme != "file",
        )
        self._source = keep_connecting(
            camera.url, stop, self._feed.captures, self._reporter.went_offline
        )
        self._must_learn = False

    def run(self) -> None:
        if address := self._camera.clip_url:
            arguments = address, self._stop
            threading.Thread(target=self._recorder.record, args=arguments, daemon=True).start()
        with closing(self._source):
            while not self._stop.is_set():
                try:
                    if self._model is None or self._must_learn:
                        self._learn()
                    else:
                        self._watch(self._model)
                except UsageError as error:  # its areas leave nothing to see, until they change
                    self._reporter.went_offline(str(error))
                    self._stop.wait(1)
                    self._handle_commands()
        self._recorder.disconnect()

    def _learn(self) -> None:
        self._model, self._must_learn = None, False
        detector = self._settings.untrained(self._overrides)
        try:
            learn(detector, self._captures(), self._camera.learn_for, self._reporter)
        except (InputError, OSError) as error:
            if not (self._stop.is_set() or self._must_learn):
                log.warning("cannot learn yet: %s", error)
            return
        self._model = detector
        self._checkpoint.save(detector)
        self._hub.send(HasLearned())

    def _watch(self, model: Detector[Any]) -> None:
        """Until the camera goes offline, the areas change, or it is told to learn or to stop."""
        detector = self._model = model.copy(**self._settings.adjustable(self._overrides))
        self._settings.teach(detector, self._overrides)
        pending: deque[Picture] = deque(maxlen=_MOST_PENDING)

        def frames() -> Iterator[Frame]:
            maker = FrameMaker(detector)
            for picture, taken in self._captures():
                pending.append(picture)
                self._reporter.set_state("watching")
                yield maker.frame(picture, wall_clock=taken)

        linker = Linker()
        for found in pipeline.run(detector, frames(), adapt=True, linker=linker):
            if isinstance(found, Event):
                self._publisher.end(found)
                continue
            while len(pending) > 1 and pending[0].index != found.frame.index:
                pending.popleft()
            self._reporter.show(pending[0], found)
            self._publisher.follow(linker.open_events, pending[0])
            self._checkpoint.save_if_due(detector)
        if pending:
            self._checkpoint.save(detector)

    def _captures(self) -> Iterator[Capture]:
        """Until the detector has to be set up afresh."""
        status, is_learning = self._reporter.status, self._model is None
        for capture in self._source:
            have_areas_changed = self._handle_commands()
            if self._stop.is_set() or self._must_learn or (have_areas_changed and not is_learning):
                return
            if capture:
                status.analysed += 1
                yield capture
            elif status.state == "offline" and not is_learning:
                return  # which ends its events
            status.dropped = self._feed.dropped
            self._reporter.beat()

    def _handle_commands(self) -> bool:
        """Whether the areas have changed."""
        before = self._overrides
        for command in self._hub.commands():
            if isinstance(command, CameraOverrides):
                self._overrides = command
            elif command == "preview":
                self._reporter.request_previews()
            elif command == "learn again":
                self._must_learn = True
        now = self._overrides
        if now is not before and self._model:
            self._settings.teach(self._model, now)
        return (now.watch, now.ignore) != (before.watch, before.ignore)
