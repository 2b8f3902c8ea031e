"""Everything that `watch` runs but the page."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from filelock import FileLock, Timeout

from oddcam import detectors
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.errors import UsageError
from oddcam.library.camera_settings import CameraSettings
from oddcam.library.records import CameraOverrides
from oddcam.library.store import Library
from oddcam.live.housekeeping import Chore, chores, damage_notice
from oddcam.live.shared_networks import serving
from oddcam.live.supervisor import CameraSupervisor
from oddcam.notify.notifier import Notifier
from oddcam.notify.outbox import Outbox

_SHUTDOWN_GRACE = 8.0  # seconds


@dataclass(frozen=True, slots=True)
class Hub:
    config: Config
    store: Library
    notifier: Notifier | None  # None under `review`
    cameras: dict[str, CameraSupervisor]  # by id
    chores: list[Chore]
    notice: str | None = None  # what cannot be seen, for want of pretrained weights

    @property
    def is_live(self) -> bool:
        return self.notifier is not None

    @property
    def outboxes(self) -> list[Outbox]:
        return list(self.notifier.outboxes) if self.notifier else []

    def problems(self) -> list[str]:
        """What keeps oddcam itself from working now."""
        found = [f"events cannot be stored: {self.store.problem}"] if self.store.problem else []
        found += [chore.problem for chore in self.chores if chore.problem]
        threads = *self.cameras.values(), *self.chores
        found += self.notifier.problems() if self.notifier else []
        return found + [f"{each.name} has stopped" for each in threads if not each.is_alive()]

    def notices(self) -> list[str]:
        """What the user should know, though a restart would not mend it."""
        found = [damage_notice(path) for path in self.store.set_aside()[-1:]]
        return found + (self.notifier.notices() if self.notifier else [])


@contextmanager
def running(config: Config, page: str) -> Iterator[Hub]:
    """`page` is the address that notifications link to."""
    settings = {camera.id: _checked_settings(camera) for camera in config.cameras.values()}
    config.data.mkdir(0o700, parents=True, exist_ok=True)
    for name in "clips", "models":
        (config.data / name).mkdir(0o700, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(config.data / "lock", blocking=False))
        except Timeout:
            raise UsageError(f"{config.data}: another oddcam watch is using this folder") from None
        store = stack.enter_context(closing(Library(config.data)))
        store.end_ongoing()
        notifier = stack.enter_context(closing(Notifier(config, store, page)))
        notifier.set_cameras(list(config.cameras.values()))
        are_needed = any(each.uses_networks for each in settings.values())
        server, notice = stack.enter_context(serving(are_needed=are_needed))
        supervisors = {
            camera.id: CameraSupervisor(
                config, camera, settings[camera.id], store, notifier, server
            )
            for camera in config.cameras.values()
            if camera.url
        }
        stop = threading.Event()
        hub = Hub(
            config, store, notifier, supervisors, chores(config, store, notifier, stop), notice
        )
        threads = *supervisors.values(), *hub.chores
        for thread in threads:
            thread.start()
        try:
            yield hub
        finally:
            stop.set()
            for supervisor in supervisors.values():
                supervisor.send("stop")
            deadline = time.monotonic() + _SHUTDOWN_GRACE
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))


@contextmanager
def reviewing(config: Config) -> Iterator[Hub]:
    """Without cameras, alerts or pruning, so that a `watch` or a scan may use the library too."""
    if not (config.data / "events.sqlite").is_file():
        raise UsageError(f"{config.data}: is not a library; `oddcam scan -o` or `watch` makes one")
    with closing(Library(config.data)) as store:
        yield Hub(config, store, None, {}, [])


def _checked_settings(camera: Camera) -> CameraSettings:
    """A bad model or area is an error now, not a camera that never starts."""
    given = detectors.load(camera.model) if camera.model else None
    settings = CameraSettings(camera, given)
    try:
        crop = given.framing.crop if given and given.framing else None
        settings.check_areas(CameraOverrides(), None, crop)
    except UsageError as error:
        raise UsageError(f"cameras.{camera.name}: {error}") from None
    return settings
