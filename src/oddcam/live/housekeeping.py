"""The hub's recurring chores. One that fails is reported, and tried again."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.errors import OddcamError
from oddcam.failures import describe_failure
from oddcam.library.retention import prune, prune_history
from oddcam.library.store import Library
from oddcam.live.arrivals import Arrivals
from oddcam.live.fleet import Fleet
from oddcam.live.learning_footage import remove_abandoned
from oddcam.notify.notifier import Notifier

_LIST_EVERY = 5.0  # seconds
_RETRY = 10.0  # seconds after a failure

log = logging.getLogger(__name__)


class Chore(threading.Thread):
    def __init__(
        self, name: str, job: Callable[[], None], every: float, stop: threading.Event
    ) -> None:
        """`job` runs at once, and then each `every` seconds."""
        super().__init__(name=name, daemon=True)
        self.problem: str | None = None
        self.notices: list[str] = []  # what it has found wrong elsewhere
        self._job, self._every, self._stopping = job, every, stop

    def run(self) -> None:
        while not self._stopping.is_set():
            problem = None
            try:
                self._job()
            except (sqlite3.Error, OSError) as error:
                problem = f"cannot {self.name}: {error}"
            except Exception as error:
                problem = f"cannot {self.name}: {describe_failure(error)}"
            if problem and problem != self.problem:
                log.error("%s", problem)
            self.problem = problem
            self._stopping.wait(min(self._every, _RETRY) if problem else self._every)


class RecordingLister(Chore):
    """Keeps the library's list of the live cameras' recordings, so that any moment plays."""

    def __init__(
        self, config: Config, library: Library, fleet: Fleet, stop: threading.Event
    ) -> None:
        super().__init__("list the cameras' recordings", self._list, _LIST_EVERY, stop)
        self._config, self._library, self._fleet = config, library, fleet
        self._arrivals: dict[Camera, Arrivals] = {}

    def _list(self) -> None:
        cameras = (each.camera for each in self._fleet.cameras.values())
        self._arrivals = {
            each: self._arrivals.get(each) or Arrivals(self._config, each)
            for each in cameras
            if each.url and each.recordings
        }
        notices = []
        for camera, arrivals in self._arrivals.items():
            try:
                found = reversed(arrivals.recordings())
                wanted = takewhile(lambda _: not self._stopping.is_set(), found)
                self._library.list_recordings(camera.id, wanted)
            except OddcamError as error:
                notices.append(f"{camera.name}: {error}")
        self.notices = notices


def chores(
    config: Config, library: Library, notifier: Notifier, stop: threading.Event
) -> list[Chore]:
    def flush() -> None:
        library.flush()
        while library.salvaged:
            notifier.problem_found(damage_notice(library.salvaged.pop(0)))

    def remove_old() -> None:
        prune(library, config.retention)
        cameras = {c.id for c in config.cameras.values()} | {c.id for c in library.cameras()}
        remove_abandoned(config.data, cameras, library.clock.cutoff(config.retention.days * DAY))

    return [
        Chore("store waiting events", flush, 1, stop),
        Chore("remove old events", remove_old, 60, stop),
        Chore("remove old tracks", lambda: prune_history(library, config.retention), 3600, stop),
        Chore("check the library", library.check, DAY, stop),
    ]


def damage_notice(set_aside: Path) -> str:
    return (
        "the event store was damaged. What could be read of it was saved, but some events, marks "
        f"or drawn areas may be missing. The damaged file is {set_aside.name} in the data folder; "
        "remove it to clear this notice"
    )
