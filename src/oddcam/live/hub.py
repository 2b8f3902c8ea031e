"""Everything that `watch` runs but the page."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from oddcam.config.site import Config
from oddcam.errors import UsageError
from oddcam.library.paths import database_path
from oddcam.library.store import Library
from oddcam.live.fleet import SHUTDOWN_GRACE, Fleet
from oddcam.live.frigate import FrigateCameras
from oddcam.live.housekeeping import Chore, RecordingLister, chores, damage_notice
from oddcam.live.roster import Roster
from oddcam.live.shared_networks import SharedNetworks
from oddcam.live.worker_supervisor import Services, WorkerSupervisor
from oddcam.notify.notifier import Notifier


@dataclass(frozen=True, slots=True)
class Hub:
    """Under `review` it has only the first three."""

    config: Config
    store: Library
    roster: Roster
    notifier: Notifier | None = None
    fleet: Fleet | None = None
    networks: SharedNetworks | None = None
    chores: Sequence[Chore] = ()

    @property
    def is_live(self) -> bool:
        return self.fleet is not None

    @property
    def cameras(self) -> Mapping[str, WorkerSupervisor]:
        """Those that are being watched, by id."""
        return self.fleet.cameras if self.fleet else {}

    @property
    def notice(self) -> str | None:
        """What cannot be seen, for want of pretrained weights."""
        return self.networks.notice if self.networks else None

    def problems(self) -> list[str]:
        """What keeps oddcam itself from working now."""
        found = [f"events cannot be stored: {self.store.problem}"] if self.store.problem else []
        found += [chore.problem for chore in self.chores if chore.problem]
        found += [f"{each.name} has stopped" for each in self.chores if not each.is_alive()]
        return found + [
            text for part in (self.fleet, self.notifier) if part for text in part.problems()
        ]

    def notices(self) -> list[str]:
        """What the user should know, though a restart would not mend it."""
        found = [damage_notice(path) for path in self.store.set_aside()[-1:]]
        found += (notice for chore in self.chores for notice in chore.notices)
        return found + (self.notifier.notices() if self.notifier else [])


@contextmanager
def running(config: Config, page: str) -> Iterator[Hub]:
    """`page` is the address that notifications link to."""
    config.data.mkdir(0o700, parents=True, exist_ok=True)
    for name in "clips", "models":
        (config.data / name).mkdir(0o700, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(config.data / "lock", blocking=False))
        except Timeout:
            raise UsageError(f"{config.data}: another oddcam watch is using this folder") from None
        library = stack.enter_context(Library(config.data))
        _keep_private(library)
        library.end_ongoing()
        notifier = stack.enter_context(closing(Notifier(config, library, page)))
        networks = stack.enter_context(closing(SharedNetworks()))
        fleet = Fleet(Services(config, library, notifier, networks))
        roster = stack.enter_context(closing(Roster(config, library, fleet)))
        stop, frigate = threading.Event(), None
        jobs = chores(config, library, notifier, stop)
        jobs.append(RecordingLister(config, library, fleet, stop))
        if config.frigate:
            frigate = FrigateCameras(config.frigate, library, roster.set_frigate_cameras, stop)
            jobs.append(frigate)
        roster.set_frigate_cameras(frigate.cameras if frigate else [])
        for job in jobs:
            job.start()
        try:
            yield Hub(config, library, roster, notifier, fleet, networks, jobs)
        finally:
            stop.set()
            deadline = time.monotonic() + SHUTDOWN_GRACE
            roster.close()
            for job in jobs:
                job.join(max(0, deadline - time.monotonic()))


@contextmanager
def reviewing(config: Config) -> Iterator[Hub]:
    """Without cameras, alerts or pruning, so that a `watch` or a scan may use the library too."""
    with Library.existing(config.data) as library:
        yield Hub(config, library, Roster(config, library, None))


def _keep_private(library: Library) -> None:
    """It takes the passwords that are typed on the page, and a scan makes it readable by all."""
    for path in library.folder.glob(f"{database_path(library.folder).name}*"):
        with suppress(PermissionError):  # another user's, or on a file system without modes
            path.chmod(0o600)
