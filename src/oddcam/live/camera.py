"""One camera's process: learn if need be, then watch and adapt."""

import logging
import os
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from multiprocessing.connection import Connection as Pipe
from typing import Any

from oddcam import detectors, parallel, pipeline
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.detectors.base import Detector
from oddcam.errors import InputError, UsageError
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.failures import describe_failure
from oddcam.features.areas import OutsideCropError
from oddcam.library.camera_settings import CameraSettings
from oddcam.library.records import CameraOverrides
from oddcam.live.checkpoint import Checkpoint
from oddcam.live.feed import Capture, Feed
from oddcam.live.hub_link import HubLink
from oddcam.live.learning import LearningInterruptedError, learn, learn_from_recordings
from oddcam.live.messages import HasLearned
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
    pipe: Pipe, config: Config, camera: Camera, overrides: CameraOverrides, ticket: Ticket
) -> None:
    os.umask(0o077)
    logging.basicConfig(format=LOG_FORMAT.replace("%(message)s", f"{camera.id}: %(message)s"))
    tempfile.tempdir = str(config.data)  # /tmp may be memory, and learning keeps its sample there
    threading.excepthook = _exit_with_thread
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with parallel.one_core(), networks.using(NetworkClient(ticket)):
        _CameraWorker(config, camera, overrides, HubLink(pipe, stop), stop).run()


def _exit_with_thread(failure: threading.ExceptHookArgs) -> None:
    """The supervisor then starts the whole process again."""
    log.error("a thread failed with %s", describe_failure(failure.exc_value or Exception()))
    os._exit(1)


class _CameraWorker:
    def __init__(
        self,
        config: Config,
        camera: Camera,
        overrides: CameraOverrides,
        hub: HubLink,
        stop: threading.Event,
    ) -> None:
        assert camera.url
        self._camera, self._overrides, self._hub, self._stop = camera, overrides, hub, stop
        self._config, self._address = config, camera.url
        given = detectors.load(camera.model) if camera.model else None
        self._settings = CameraSettings(camera, given)
        zone = parse_zone(camera.timezone or config.timezone)
        self._checkpoint = Checkpoint(config.data, camera.id, given, zone)
        self._model = self._checkpoint.load()  # None while it has to learn
        self._reporter = StatusReporter(hub.send)
        self._recorder = Recorder()
        self._publisher = EventPublisher(config.data, self._recorder, hub.send)
        self._feed = Feed(
            (self._model or self._settings.untrained(overrides)).rate,
            zone,
            None if camera.clip_url else self._recorder,
            is_paced=camera.real_time or camera.url.scheme != "file",
        )
        self._source = self._connecting()
        self._must_learn = False

    def run(self) -> None:
        if address := self._camera.clip_url:
            arguments = address, self._stop
            threading.Thread(target=self._recorder.record, args=arguments, daemon=True).start()
        try:
            while not self._stop.is_set():
                self._run_phase()
        finally:
            self._source.close()
            self._recorder.disconnect()

    def _run_phase(self) -> None:
        try:
            if self._model is None or self._must_learn:
                self._learn()
            else:
                self._watch(self._model)
        except OutsideCropError:
            log.warning("its areas now reach beyond what its model has seen, so it learns again")
            self._must_learn = True
        except UsageError as error:  # the config's areas, in pixels, leave nothing to see
            self._hang_up()
            self._reporter.set_state("blind", str(error))
            while not (self._stop.wait(0.5) or self._is_interrupted()):
                self._reporter.beat()

    def _learn(self) -> None:
        self._model, self._must_learn = None, False
        detector, footage = self._settings.untrained(self._overrides), self._checkpoint.footage
        footage.begin()
        try:
            if recorded := self._learned_from_recordings(detector):
                detector = recorded
            else:
                with closing(self._learning_captures()) as captures:
                    learn(detector, captures, self._camera.learn_for, self._reporter)
        except LearningInterruptedError:
            return
        except (InputError, OSError) as error:
            log.warning("cannot learn yet, and begins again: %s", error)
            footage.clear()
            return
        self._model = detector
        self._hub.send(HasLearned())
        self._checkpoint.save(detector)

    def _learned_from_recordings(self, untrained: Detector[Any]) -> Detector[Any] | None:
        if not (self._camera.recordings and self._checkpoint.footage.is_empty):
            return None
        self._hang_up()
        return learn_from_recordings(untrained, self._config, self._camera, self._reporter)

    def _learning_captures(self) -> Generator[Capture]:
        footage = self._checkpoint.footage
        if not footage.is_empty:
            self._hang_up()  # or packets would pile up meanwhile
        for capture in footage.replay():
            if self._is_interrupted():
                return
            yield capture
            self._reporter.beat()
        yield from footage.keeping(self._captures(while_offline=True))

    def _watch(self, model: Detector[Any]) -> None:
        """Until the camera goes offline, the areas change, or it is told to learn or to stop."""
        detector = model.copy(**self._settings.adjustable(self._overrides))
        if detector.settings == model.settings:
            detector = model  # a copy would lose a new view that is half learned
        self._model, detector.heartbeat = detector, lambda *_: self._reporter.beat()
        self._settings.teach(detector, self._overrides)
        self._reporter.status.crop = detector.framing.crop if detector.framing else None
        pending: deque[Picture] = deque(maxlen=_MOST_PENDING)

        def frames() -> Iterator[Frame]:
            maker = FrameMaker(detector)
            for picture, taken in self._captures(while_offline=False):
                pending.append(picture)
                yield maker.frame(picture, wall_clock=taken)

        linker = Linker()
        rules, on_track = self._camera.rules, self._publisher.send_track
        for found in pipeline.run(
            detector, frames(), adapt=True, linker=linker, rules=rules, on_track=on_track
        ):
            if isinstance(found, Event):
                self._publisher.end(found)
                continue
            while len(pending) > 1 and pending[0].index != found.frame.index:
                pending.popleft()
            if self._feed.is_connected:  # the last detections come out after it has gone
                self._reporter.detected(pending[0], found)
            self._publisher.follow(linker.open_events, pending[0])
            self._checkpoint.save_if_due(detector)
        if pending:
            self._checkpoint.save(detector)

    def _captures(self, *, while_offline: bool) -> Iterator[Capture]:
        """Until it is interrupted, or else until the connection is lost, which ends its events."""
        status, has_begun = self._reporter.status, False
        for capture in self._source:
            if self._is_interrupted():
                return
            if capture:
                status.analysed, has_begun = status.analysed + 1, True
                yield capture
            elif has_begun and not (while_offline or self._feed.is_connected):
                return
            status.dropped = self._feed.dropped
            self._reporter.beat()

    def _connecting(self) -> Generator[Capture | None]:
        """It connects when it is first asked for a capture."""
        on_failure = self._reporter.went_offline
        return keep_connecting(self._address, self._stop, self._feed.captures, on_failure)

    def _hang_up(self) -> None:
        self._source.close()
        self._source = self._connecting()

    def _is_interrupted(self) -> bool:
        """Whether the detector has to be set up afresh, or the process has to end."""
        return self._handle_commands() or self._must_learn or self._stop.is_set()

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
