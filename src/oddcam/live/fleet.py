"""The supervisors of the cameras that are being watched, which come and go one by one."""

import time
from collections.abc import Collection, Sequence

from oddcam.config.camera import Camera
from oddcam.library.camera_settings import CameraSettings
from oddcam.live.folder_supervisor import FolderSupervisor
from oddcam.live.supervisor import CameraSupervisor
from oddcam.live.worker_supervisor import Services, WorkerSupervisor

SHUTDOWN_GRACE = 8.0  # seconds


class Fleet:
    """One thread at a time may change it. Any may read `cameras`, which is replaced whole."""

    def __init__(self, services: Services) -> None:
        self.cameras: dict[str, WorkerSupervisor] = {}  # by id
        self._services = services
        self._is_closed = False

    def set_cameras(self, wanted: Sequence[tuple[Camera, CameraSettings]]) -> None:
        """Only those whose settings have changed are restarted. A new name is no such change."""
        if self._is_closed:
            return
        cameras, new = {}, []
        for camera, settings in wanted:
            running = self.cameras.get(camera.id)
            if running and running.camera.model_copy(update={"name": camera.name}) == camera:
                running.camera = camera
            else:
                kind = CameraSupervisor if camera.url else FolderSupervisor
                new.append(running := kind(self._services, camera, settings))
            cameras[camera.id] = running
        _stop([each for name, each in self.cameras.items() if cameras.get(name) is not each])
        self._services.notifier.set_cameras([camera for camera, _ in wanted])
        self.cameras = cameras
        for each in new:
            each.start()

    def problems(self) -> list[str]:
        return [f"{each.name} has stopped" for each in self.cameras.values() if each.has_failed]

    def close(self) -> None:
        self._is_closed = True
        _stop(self.cameras.values())


def _stop(supervisors: Collection[WorkerSupervisor]) -> None:
    for each in supervisors:
        each.send("stop")
    deadline = time.monotonic() + SHUTDOWN_GRACE
    for each in supervisors:
        each.join(max(0, deadline - time.monotonic()))
