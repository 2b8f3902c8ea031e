"""Keeping up with which cameras Frigate has."""

import logging
import threading
from collections.abc import Callable

from oddcam.backoff import Backoff
from oddcam.config.camera import Camera
from oddcam.config.frigate import Frigate
from oddcam.config.frigate_api import FrigateApi, Streams
from oddcam.errors import InputError
from oddcam.library.store import Library
from oddcam.live.housekeeping import Chore

_SETTING = "frigate cameras"
_INTERVAL = 60.0  # seconds

log = logging.getLogger(__name__)


class FrigateCameras(Chore):
    """While Frigate is down they are the last that it had, which then show as offline."""

    def __init__(
        self,
        config: Frigate,
        library: Library,
        on_change: Callable[[list[Camera]], None],
        stop: threading.Event,
    ) -> None:
        super().__init__("follow Frigate's cameras", self._refresh, _INTERVAL, stop)
        self._config, self._library, self._on_change = config, library, on_change
        self._api, self._backoff = FrigateApi(config), Backoff(1, _INTERVAL)
        remembered = library.setting(_SETTING) or {}
        self._known = {name: Streams(*streams) for name, streams in remembered.items()}
        self.cameras = self._cameras_of(self._known)

    def _refresh(self) -> None:
        try:
            found = self._api.cameras()
        except InputError as error:
            self._note(f"cannot ask Frigate for its cameras: {error}")
            self._every = self._backoff.delay()
            return
        self._backoff.reset()
        self._every = _INTERVAL
        self._note(self._shortfall(found))
        if (cameras := self._cameras_of(found)) != self.cameras:
            self._on_change(cameras)
            self.cameras = cameras
        if found != self._known:
            self._library.set_setting(_SETTING, found)
            self._known = found

    def _is_wanted(self, name: str) -> bool:
        return self._config.cameras is None or name in self._config.cameras

    def _cameras_of(self, found: dict[str, Streams]) -> list[Camera]:
        return [
            self._config.camera(name, *streams)
            for name, streams in found.items()
            if self._is_wanted(name) and (streams.watched or self._config.recordings)
        ]

    def _shortfall(self, found: dict[str, Streams]) -> str | None:
        absent = [name for name in self._config.cameras or () if name not in found]
        direct = [name for name in found if self._is_wanted(name) and not found[name].watched]
        causes = {
            "Frigate has turned off, or has no camera named, {}": absent,
            "Frigate does not restream {}, so it is not watched live; add it to go2rtc": direct,
        }
        said = [words.format(", ".join(names)) for words, names in causes.items() if names]
        return ". ".join(said) or None

    def _note(self, notice: str | None) -> None:
        if notice and notice not in self.notices:
            log.warning("%s", notice)
        self.notices = [notice] if notice else []
