"""Everything that `watch` runs but the page."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from filelock import FileLock, Timeout

from oddcam import detectors
from oddcam.errors import UsageError
from oddcam.live.config import Config
from oddcam.live.notifier import Notifier
from oddcam.live.retention import prune
from oddcam.live.shared_networks import serving
from oddcam.live.store import Store
from oddcam.live.supervisor import CameraSupervisor

_PRUNE_EVERY = 60.0  # seconds

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Hub:
    config: Config
    store: Store
    notifier: Notifier
    cameras: dict[str, CameraSupervisor]  # by id
    notice: str | None = None  # what cannot be seen, for want of pretrained weights


@contextmanager
def running(config: Config, page: str) -> Iterator[Hub]:
    """`page` is the address that notifications link to."""
    for camera in config.cameras.values():
        if camera.model:
            detectors.load(
                camera.model
            )  # a bad one is an error now, not a camera that never starts
    config.data.mkdir(0o700, parents=True, exist_ok=True)
    for name in "clips", "models":
        (config.data / name).mkdir(0o700, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(config.data / "lock", blocking=False))
        except Timeout:
            raise UsageError(f"{config.data}: another oddcam watch is using this folder") from None
        store = stack.enter_context(closing(Store(config.data)))
        store.end_ongoing()
        notifier = stack.enter_context(closing(Notifier(config, store, page)))
        server, notice = stack.enter_context(serving(config))
        supervisors = [
            CameraSupervisor(config, camera, store, notifier, server)
            for camera in config.cameras.values()
        ]
        stop = threading.Event()
        threads = [*supervisors, threading.Thread(target=_housekeeping, args=(config, store, stop))]
        for thread in threads:
            thread.start()
        try:
            yield Hub(
                config,
                store,
                notifier,
                {supervisor.camera.id: supervisor for supervisor in supervisors},
                notice,
            )
        finally:
            stop.set()
            for supervisor in supervisors:
                supervisor.send("stop")
            deadline = time.monotonic() + 8
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))


def _housekeeping(config: Config, store: Store, stop: threading.Event) -> None:
    due = 0.0
    while not stop.wait(1):
        store.flush()
        if time.monotonic() >= due:
            due = time.monotonic() + _PRUNE_EVERY
            try:
                prune(store, config.retention)
            except (sqlite3.OperationalError, OSError) as error:
                log.warning("cannot remove old events: %s", error)
