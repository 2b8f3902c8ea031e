"""All of a site's cameras, wherever they come from, and adding, changing and removing them."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from filelock import Timeout
from pydantic import ValidationError

from oddcam.config.camera import Camera
from oddcam.config.site import MOST_CAMERAS, Config
from oddcam.errors import ConflictError, UsageError
from oddcam.library.camera_settings import CameraSettings
from oddcam.library.cameras import StoredCamera
from oddcam.library.paths import model_files, model_lock
from oddcam.library.site_cameras import register
from oddcam.library.store import Library
from oddcam.live.fleet import Fleet
from oddcam.live.page_camera import PageCamera


@dataclass(frozen=True, slots=True)
class Entry:
    stored: StoredCamera
    origin: Literal["config", "page", "library"]  # the last is known only by what is stored of it
    camera: Camera | None = None
    page: PageCamera | None = None


class Roster:
    """Any thread may call it. Without a fleet, as under `review`, it starts nothing."""

    def __init__(self, config: Config, library: Library, fleet: Fleet | None) -> None:
        self._config, self._library, self._fleet = config, library, fleet
        self._lock = threading.RLock()
        own = list(config.cameras.values())
        if fleet:
            own = register(library, config, own)
        else:  # the config may not be the one that is being watched, so nothing is renamed
            found = ((each, library.find_camera(each.name, config.cameras)) for each in own)
            own = [each.stored_as(stored.id) for each, stored in found if stored]
        self._own, self._frigate = own, list[Camera]()
        self._settings = {each.id: CameraSettings.checked(each) for each in own if fleet}

    def entries(self) -> list[Entry]:
        """The config's first, in its order."""
        stored = {each.id: each for each in self._library.cameras()}
        listed = [
            # On a full disk, it may not be stored yet.
            Entry(replace(stored.pop(c.id, StoredCamera(c.id, "")), name=c.name), "config", c)
            for c in (*self._own, *self._frigate)
        ]
        return listed + [_entry_of(each) for each in stored.values()]

    def entry(self, camera: str) -> Entry | None:
        for each in *self._own, *self._frigate:
            if each.id == camera:
                stored = self._library.camera(camera) or StoredCamera(camera, each.name)
                return Entry(stored, "config", each)
        found = self._library.camera(camera)
        return _entry_of(found) if found else None

    def settings_of(self, entry: Entry) -> CameraSettings:
        if known := self._settings.get(entry.stored.id):
            return known
        return CameraSettings.checked(
            entry.camera or Camera.model_construct(name=entry.stored.name)
        )

    def set_frigate_cameras(self, cameras: Sequence[Camera]) -> None:
        """One in the config wins over Frigate's of the same name."""
        with self._lock:
            names = {each.name.casefold() for each in self._own}
            cameras = [each for each in cameras if each.name.casefold() not in names]
            cameras = register(self._library, self._config, cameras, self._config.cameras)
            self._settings |= {each.id: CameraSettings.checked(each) for each in cameras}
            self._frigate = cameras
            self.apply()

    def apply(self) -> None:
        """Make the running cameras those that are listed."""
        with self._lock:
            if self._fleet:
                wanted = [(e.camera, self.settings_of(e)) for e in self.entries() if e.camera]
                self._fleet.set_cameras(wanted)

    def add(self, name: str, typed: Mapping[str, Any]) -> str:
        """Returns its id. A camera of that name that is not watched is carried on."""
        self.require_watch()
        page = PageCamera().changed(typed)
        page.camera(name := name.strip())
        with self._lock:
            entries = self.entries()
            if sum(bool(each.camera) for each in entries) >= MOST_CAMERAS:
                raise ConflictError(f"a site may have at most {MOST_CAMERAS:,} cameras")
            same = next((e for e in entries if e.stored.name.casefold() == name.casefold()), None)
            if same and same.origin != "library":
                raise ConflictError(f"there is a camera called {same.stored.name!r} already")
            camera = (same.stored if same else self._library.add_camera(name)).id
            self._library.set_settings(camera, page.model_dump())
            self.apply()
        return camera

    def change(self, camera: str, name: str | None, typed: Mapping[str, Any]) -> None:
        with self._lock:
            entry, page = self._changeable(camera), None
            if typed:
                self.require_watch()
                page = (entry.page or PageCamera()).changed(typed)
                page.camera(entry.stored.name)
            if name is not None:
                self._library.rename(camera, name)
            if page:
                self._library.set_settings(camera, page.model_dump())
            self.apply()

    def remove(self, camera: str, *, erase: bool) -> None:
        """Unless it is erased, whatever it has stored stays in the library."""
        with self._lock:
            entry = self._changeable(camera)
            if not (erase or entry.page):
                raise ConflictError("it is not being watched; to erase it, give events=true")
            if self._fleet and entry.page:
                self._library.set_settings(camera, None)
                self.apply()
            with claimed_model(self._library, camera):
                if erase or self._is_empty(camera):
                    self._library.remove(camera)
                else:
                    self._library.set_settings(camera, None)

    def require_watch(self) -> None:
        if self._fleet is None:
            raise ConflictError("live cameras are set up under `oddcam watch`")

    def close(self) -> None:
        with self._lock:
            if self._fleet:
                self._fleet.close()

    def _changeable(self, camera: str) -> Entry:
        if (entry := self.entry(camera)) is None:
            raise ConflictError("that camera has just been removed")
        if entry.origin == "config":
            raise ConflictError("this camera is in the config; change it there")
        return entry

    def _is_empty(self, camera: str) -> bool:
        return not model_files(self._library.folder, camera) and not any(
            self._library.read(f"SELECT 1 FROM {table} WHERE camera = ? LIMIT 1", camera)
            for table in ("events", "tracks", "recordings")
        )


@contextmanager
def claimed_model(library: Library, camera: str) -> Iterator[None]:
    try:
        held = model_lock(library.folder, camera).acquire(blocking=False)
    except Timeout:
        raise ConflictError("another oddcam is watching or scanning this camera now") from None
    with held:
        yield


def _entry_of(stored: StoredCamera) -> Entry:
    if stored.settings:
        try:
            page = PageCamera.model_validate(stored.settings)
            return Entry(stored, "page", page.camera(stored.name).stored_as(stored.id), page)
        except ValidationError, UsageError:
            pass  # it is listed as not being watched, and can be added again
    return Entry(stored, "library")
