"""One camera's process: learn if need be, then watch, adapt and save."""

import logging
import os
import queue
import signal
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from multiprocessing.connection import Connection as Pipe
from typing import Any

from oddcam import detectors, parallel, pipeline
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.errors import InputError, ModelError, UsageError
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.events.pictures import snapshot
from oddcam.live.config import Camera, Config
from oddcam.live.feed import Feed
from oddcam.live.messages import CameraOverrides, Command, HasLearned, State, Status
from oddcam.live.publisher import EventPublisher
from oddcam.live.recorder import Recorder
from oddcam.video.address import Address
from oddcam.video.footage import Frame, FrameMaker
from oddcam.video.framing import WHOLE_VIEW
from oddcam.video.picture import Picture
from oddcam.video.stream import Connection, keep_connecting
from oddcam.video.wall_clock import parse_zone

LOG_FORMAT = "%(asctime)s %(message)s"
_SAVE_EVERY = 300.0  # seconds
_PREVIEW_FOR = 10.0
_LAST_WORDS = 4.0  # seconds to finish up in, once told to stop

log = logging.getLogger(__name__)


def run_camera(config: Config, camera: Camera, overrides: CameraOverrides, pipe: Pipe) -> None:
    os.umask(0o077)
    logging.basicConfig(format=LOG_FORMAT.replace("%(message)s", f"{camera.id}: %(message)s"))
    tempfile.tempdir = str(config.data)  # /tmp may be memory, and learning keeps its sample there
    process = _CameraProcess(config, camera, overrides, pipe)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: process.stop.set())
    with parallel.one_core():
        process.run()


class _CameraProcess:
    def __init__(
        self, config: Config, camera: Camera, overrides: CameraOverrides, pipe: Pipe
    ) -> None:
        self.stop = threading.Event()
        self._camera, self._overrides, self._pipe = camera, overrides, pipe
        self._given = detectors.load(camera.model) if camera.model else None
        origin = self._given.digest()[:12] if self._given else "own"
        self._model_path = config.data / "models" / f"{camera.id}-{origin}.oddcam"
        self._detector = self._untrained()
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._recorder = Recorder()
        self._publisher = EventPublisher(config.data, self._recorder, self._send)
        recorder = None if camera.clip_url else self._recorder
        self._feed = Feed(
            lambda: self._detector.rate,
            parse_zone(config.timezone),
            recorder,
            is_paced=camera.real_time or camera.url.scheme != "file",
        )
        self._pictures = keep_connecting(
            camera.url, self.stop, self._feed.pictures, self._went_offline
        )
        self._recent: deque[Picture] = deque(maxlen=128)  # those not yet detected, and the last
        self._detection: Detection | None = None
        self._status = Status()
        self._must_learn = False
        self._told_at = self._shown_at = self._preview_until = 0.0

    def run(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        if address := self._camera.clip_url:
            threading.Thread(target=self._record, args=(address,), daemon=True).start()
        learned = self._resumed()
        with closing(self._pictures):
            while not self.stop.is_set():
                try:
                    if learned is None or self._must_learn:
                        self._must_learn, learned = False, None
                        learned = self._learn()
                    else:
                        learned = self._watch(learned)
                except (
                    UsageError
                ) as error:  # its areas leave nothing to see, until they are changed
                    self._went_offline(str(error))
                    self.stop.wait(1)
                    self._obey()
        self._recorder.disconnect()

    def _resumed(self) -> Detector[Any] | None:
        if self._model_path.exists():
            try:
                return detectors.load(self._model_path)
            except ModelError as error:
                log.warning("%s; it is set aside", error)
                self._model_path.replace(self._model_path.with_suffix(f".{time.time():.0f}.unread"))
        return self._given

    def _settings(self) -> dict[str, Any]:
        """The config's, or else the given model's; with the areas drawn on the page added."""
        camera, drawn = self._camera, self._overrides
        given = (self._given or detectors.create()).settings
        return {
            "sensitivity": camera.sensitivity or given.sensitivity,
            "watch": (camera.watch or given.watch) + drawn.watch,
            "ignore": (camera.ignore or given.ignore) + drawn.ignore,
        }

    def _untrained(self) -> Detector[Any]:
        like = self._given or detectors.create()
        return detectors.create(like.name, like.settings.model_dump() | self._settings())

    def _learn(self) -> Detector[Any] | None:
        def for_long_enough(frames: Iterator[Frame]) -> Iterator[Frame]:
            seconds = 0.0
            for frame in frames:
                seconds += frame.elapsed or 0
                self._status.learned = min(1, seconds / self._camera.learn_for)
                yield frame
                if self._status.learned == 1:
                    return
            raise InputError("learning was broken off")

        self._detector, self._detection = self._untrained(), None
        self._status.score, self._status.learned = None, 0.0
        try:
            self._detector.fit(for_long_enough(self._frames()), progress=lambda *_: self._report())
        except (InputError, OSError) as error:
            if not (self.stop.is_set() or self._must_learn):
                log.warning("cannot learn yet: %s", error)
            return None
        self._save()
        self._send(HasLearned())
        return self._detector

    def _watch(self, learned: Detector[Any]) -> Detector[Any]:
        """Until the camera goes offline, the areas change, or it is told to learn or to stop."""
        detector = self._detector = learned.copy(**self._settings())
        self._teach()
        linker, saved_at = Linker(), time.monotonic()
        for found in pipeline.run(detector, self._frames(), adapt=True, linker=linker):
            if isinstance(found, Event):
                self._publisher.end(found)
                continue
            while len(self._recent) > 1 and self._recent[0].index != found.frame.index:
                self._recent.popleft()
            self._detection, self._status.score = found, found.score
            self._publisher.follow(linker.open_events, self._recent[0])
            if time.monotonic() - saved_at > _SAVE_EVERY:
                saved_at = time.monotonic()
                self._save()
        if self._detection:
            self._save()
        self._detection = None
        return detector

    def _frames(self) -> Iterator[Frame]:
        maker, is_learning = FrameMaker(self._detector), self._detector.training is None
        for arrived in self._pictures:
            if self.stop.is_set() or (self._obey() and (self._must_learn or not is_learning)):
                return
            if arrived:
                if is_learning:
                    self._recent.clear()
                self._recent.append(arrived[0])
                state: State = "learning" if is_learning else "watching"
                self._told_at *= state == self._status.state
                self._status.state, self._status.problem = state, None
                self._status.analysed += 1
                yield maker.frame(arrived[0], wall_clock=arrived[1])
            elif self._status.state == "offline" and not is_learning:
                return  # which ends its events
            self._report()

    def _obey(self) -> bool:
        """Carry out the hub's commands, and say whether the detector must be set up afresh."""
        before = self._overrides
        while not self._commands.empty():
            command = self._commands.get()
            if isinstance(command, CameraOverrides):
                self._overrides = command
            elif command == "preview":
                self._preview_until = time.monotonic() + _PREVIEW_FOR
            self._must_learn |= command == "learn again"
        now = self._overrides
        if now is not before:
            self._teach()
        return self._must_learn or (now.watch, now.ignore) != (before.watch, before.ignore)

    def _teach(self) -> None:
        given, detector = self._given, self._detector
        inherited = given.lessons if given and given.training == detector.training else {}
        detector.teach({**inherited, **self._overrides.lessons})

    def _report(self) -> None:
        now, status = time.monotonic(), self._status
        if now - self._told_at < 1:
            return
        self._told_at, status.dropped, status.picture = now, self._feed.dropped, None
        if self._recent and (now < self._preview_until or now - self._shown_at > 3 * _PREVIEW_FOR):
            seen, self._shown_at = self._detection, now
            heat, crop = (seen.heat, seen.frame.crop) if seen else (None, WHOLE_VIEW)
            status.picture = snapshot(self._recent[0], heat, crop)
        self._send(status)

    def _went_offline(self, cause: str) -> None:
        self._status.state, self._status.problem, self._status.score = "offline", cause, None
        self._told_at = 0
        self._report()

    def _save(self) -> None:
        try:
            self._detector.save(self._model_path)
        except (OSError, UsageError) as error:
            log.warning("cannot save its model: %s", error)

    def _record(self, address: Address) -> None:
        def record(connection: Connection) -> Iterator[None]:
            try:
                for arrival in connection.arrivals(self.stop):
                    self._recorder.add(arrival, connection)
                    yield
            finally:
                self._recorder.disconnect()

        def warn(cause: str) -> None:
            log.warning("clip_url: %s", cause)

        deque(keep_connecting(address, self.stop, record, warn), 0)

    def _send(self, message: object) -> None:
        with suppress(OSError):  # the hub has gone, which `_listen` deals with
            self._pipe.send(message)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while (command := self._pipe.recv()) != "stop":
                self._commands.put(command)
        self.stop.set()
        time.sleep(_LAST_WORDS)
        os._exit(0)
