"""The process of a camera that has only a recorder's folder: it scans each file that arrives."""

import os
import signal
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection as Pipe
from pathlib import Path

from oddcam import parallel
from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.errors import InputError, OddcamError
from oddcam.library.media import MAX_CLIPS
from oddcam.library.paths import model_path
from oddcam.library.store import Library
from oddcam.live.arrivals import Arrivals
from oddcam.live.hub_link import HubLink
from oddcam.live.status import StatusReporter
from oddcam.perception import networks
from oddcam.perception.networks.serving import NetworkClient, Ticket
from oddcam.scanning.into_library import scan_into, site_camera
from oddcam.scanning.scanner import Scanner
from oddcam.scanning.workers import Workers
from oddcam.video.recording import Recording

_LOOK_EVERY = 2.0  # seconds
# Seconds of footage.
_BATCH = 600.0  # so that a new file never waits long behind old ones
_FIRST_BATCH = 7200.0  # which it learns from
_CONTEXT = 20.0  # read again before a batch, besides what an alarm to come may rest on
_JOINED = 2.0  # seconds between two files, within which one carries the other on
_NICENESS = 10  # live cameras come first


def run_follower(pipe: Pipe, config: Config, camera: Camera, ticket: Ticket) -> None:
    os.umask(0o077)
    tempfile.tempdir = str(config.data)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(AttributeError):  # on Windows
        os.nice(_NICENESS)
    hub = HubLink(pipe, stop := threading.Event())
    with (
        parallel.one_core(),
        networks.using(NetworkClient(ticket)),
        Library(config.data) as library,
    ):
        follower = _Follower(config, camera, library, hub)
        while not stop.wait(0 if follower.step() else _LOOK_EVERY):
            pass


class _Follower:
    def __init__(self, config: Config, camera: Camera, library: Library, hub: HubLink) -> None:
        self._camera, self._library, self._hub = camera, library, hub
        self._arrivals, self._reporter = Arrivals(config, camera), StatusReporter(hub.send)
        self._waiting: dict[Path, Recording] = {}  # the oldest first
        self._began, self._history = time.time(), 0.0
        self._problem: str | None = None  # with the latest batch

    def step(self) -> bool:
        """Whether there is more to do at once."""
        list(self._hub.commands())  # areas and marks are read from the library
        try:
            for each in self._arrivals.recordings():
                self._reporter.beat()
                if not self._library.has_scanned(self._camera.id, each):
                    self._waiting[each.path] = each
        except OddcamError as error:
            self._reporter.went_offline(str(error))
            return False
        self._report()
        if batch := self._newest():
            try:
                self._scan(batch)
            except (OddcamError, OSError) as error:
                self._problem = str(error)
            self._report()
        return bool(self._waiting)

    def _report(self) -> None:
        self._reporter.status.waiting = len(self._waiting)
        self._reporter.set_state("following", self._problem)
        self._reporter.beat()

    def _newest(self) -> list[Recording]:
        has_model = self._camera.model or model_path(self._library.folder, self._camera.id).exists()
        batch, left = list[Recording](), _BATCH if has_model else _FIRST_BATCH
        while self._waiting and left > 0:
            batch.append(self._waiting.popitem()[1])
            left -= batch[-1].playback_seconds
        return batch[::-1]

    def _scan(self, batch: list[Recording]) -> None:
        context = self._before(batch[0])
        recordings = [*context, *batch]
        cameras = [site_camera(self._library, self._camera, recordings)]
        scanner = Scanner(Workers(1), lambda *_: self._reporter.beat())
        with tempfile.TemporaryDirectory(".partial", ".oddcam-") as scratch:
            done = scan_into(
                self._library, cameras, recordings, scanner, Path(scratch), MAX_CLIPS, len(context)
            )
        done.remove_superseded_media()
        self._history = done.assignments[0].history
        self._problem = next(filter(None, (each.problem for each in done.result.sources)), None)
        self._reporter.status.analysed += sum(len(each.score) for each in done.result.scores)
        # What was there before it began, or is from long ago, is no news.
        if any(_written_at(each) >= self._began for each in batch):
            for update in done.writer.new:
                if update.started_at.timestamp() > time.time() - DAY:
                    self._hub.send(update)

    def _before(self, first: Recording) -> list[Recording]:
        """The end of the footage that `first` carries on."""
        if first.started_at is None:
            return []
        start, found = first.started_at.timestamp(), list[Recording]()
        since = start - self._history - _CONTEXT
        for row in reversed(self._library.recordings(self._camera.id, since, start - _JOINED / 2)):
            if abs(row["end"] - start) > _JOINED:
                break
            with suppress(InputError):
                found.append(recording := self._library.open_recording(row))
                recording.window, start = (
                    (max(0, since - row["start"]), first.window[1]),
                    row["start"],
                )
        return found[::-1]


def _written_at(recording: Recording) -> float:
    with suppress(OSError):
        return recording.path.stat().st_ctime  # which a move or a copy sets too
    return 0.0
