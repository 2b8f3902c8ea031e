"""The hub's recurring chores. One that fails is reported, and tried again."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path

from oddcam.clock import DAY
from oddcam.config.site import Config
from oddcam.failures import describe_failure
from oddcam.library.retention import prune, prune_history
from oddcam.library.store import Library
from oddcam.live.learning_footage import remove_abandoned
from oddcam.notify.notifier import Notifier

_RETRY = 10.0  # seconds after a failure

log = logging.getLogger(__name__)


class Chore(threading.Thread):
    def __init__(
        self, name: str, job: Callable[[], None], every: float, stop: threading.Event
    ) -> None:
        """`job` runs at once, and then each `every` seconds."""
        super().__init__(name=name, daemon=True)
        self.problem: str | None = None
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
        Chore("check the event store", library.check, DAY, stop),
    ]


def damage_notice(set_aside: Path) -> str:
    return (
        "the event store was damaged. What could be read of it was saved, but some events, marks "
        f"or drawn areas may be missing. The damaged file is {set_aside.name} in the data folder; "
        "remove it to clear this notice"
    )
