"""A library's cameras: their names, their pictures, and what the user has said of them."""

import json
import logging
import sqlite3
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from pydantic import TypeAdapter

from oddcam.arrays import Size
from oddcam.config.camera import id_for
from oddcam.errors import UsageError
from oddcam.features.areas import Area
from oddcam.library import footprints
from oddcam.library.database import Database, Statement, upsert
from oddcam.library.records import CameraOverrides

_AREAS = TypeAdapter(dict[str, Area])
_LONGEST_NAME = 100
_CAMERAS = """
    SELECT *, id IN (SELECT camera FROM camera_pictures) AS has_picture,
        (SELECT dated FROM recordings WHERE camera = cameras.id ORDER BY start DESC) AS dated
    FROM cameras
"""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class StoredCamera:
    id: str  # it never changes
    name: str
    former_names: tuple[str, ...] = ()
    zone: str | None = None  # by default, this computer's
    size: Size | None = None
    settings: dict[str, Any] | None = None  # if it was added on the page
    has_picture: bool = False
    is_dated: bool = True  # false if none of its recordings has a known time

    @classmethod
    def of(cls, row: sqlite3.Row) -> StoredCamera:
        return cls(
            row["id"],
            row["name"] or row["id"],
            tuple(json.loads(row["former_names"])),
            row["zone"],
            (row["width"], row["height"]) if row["width"] else None,
            json.loads(row["settings"] or "null"),
            bool(row["has_picture"]),
            row["dated"] != 0,
        )


class Cameras(Database):
    def cameras(self) -> list[StoredCamera]:
        return sorted(map(StoredCamera.of, self.read(_CAMERAS)), key=lambda c: c.name.casefold())

    def camera(self, camera: str) -> StoredCamera | None:
        return next(map(StoredCamera.of, self.read(f"{_CAMERAS} WHERE id = ?", camera)), None)

    def find_camera(self, name: str, besides: Collection[str] = ()) -> StoredCamera | None:
        """By its name, in any case; else by its id; else by a name that it had.

        One whose name is among `besides` is found by that name alone.
        """
        cameras, folded = self.cameras(), name.strip().casefold()
        free = [each for each in cameras if each.name not in besides]
        found = (
            *(each for each in cameras if each.name == name),
            *(each for each in free if each.name.casefold() == folded),
            *(each for each in free if each.id in {name, id_for(name)}),
            *(each for each in free if folded in map(str.casefold, each.former_names)),
        )
        return next(iter(found), None)

    def require_camera(self, name: str) -> StoredCamera:
        if camera := self.find_camera(name):
            return camera
        known = ", ".join(each.name for each in self.cameras()) or "none"
        raise UsageError(f"{self.folder}: has no camera {name!r}; it has {known}")

    def camera_named(
        self, name: str, besides: Collection[str] = (), formerly: str | None = None
    ) -> StoredCamera:
        """Find or make the camera that a config calls `name`, and call it so.

        `besides` are the names of the config's cameras. On a full disk, the change waits.
        """
        found = self.find_camera(name, besides)
        found = found or (self.find_camera(formerly, besides) if formerly else None)
        camera = found or self.new_camera(name)
        if camera.name != name or not found:
            self.write_or_queue(("name", camera.id), _naming(camera, name))
        return self.camera(camera.id) or StoredCamera(camera.id, name)

    def new_camera(self, name: str, taken: Collection[str] = ()) -> StoredCamera:
        """One that is not stored yet, with an id that neither a stored one has nor is `taken`."""
        plain, used = id_for(name), {*taken, *(each.id for each in self.cameras())}
        ids = (f"{plain}-{number}" if number > 1 else plain for number in count(1))
        return StoredCamera(next(each for each in ids if each not in used), name)

    def add_camera(self, name: str) -> StoredCamera:
        """A new one, even if another once had this name."""
        self.put_camera(camera := self.new_camera(self._checked_name(name)))
        return camera

    def put_camera(self, camera: StoredCamera) -> None:
        self.write(_naming(camera, camera.name))

    def rename(self, camera: str, name: str) -> None:
        """Everything of it is kept, and scans still know it by its former name."""
        stored = self.camera(camera) or self.require_camera(camera)
        self.write(_naming(stored, self._checked_name(name, stored.id)))

    def set_settings(self, camera: str, settings: Mapping[str, Any] | None) -> None:
        self.write(_set(camera, settings=None if settings is None else json.dumps(settings)))

    def set_zone(self, camera: str, zone: str | None) -> None:
        self.write_or_queue(("zone", camera), _set(camera, zone=zone))

    def set_picture(self, camera: str, jpeg: bytes, size: Size) -> None:
        """`size` is that of the camera's own pictures."""
        self.write_or_queue(
            ("picture", camera),
            _set(camera, width=size[0], height=size[1]),
            ("REPLACE INTO camera_pictures VALUES (?, ?)", (camera, jpeg)),
        )

    def picture(self, camera: str) -> bytes | None:
        rows = self.read("SELECT jpeg FROM camera_pictures WHERE camera = ?", camera)
        return rows[0][0] if rows else None

    def overrides(self, camera: str) -> CameraOverrides:
        lessons = {}
        for name, stored in self.read(
            "SELECT id, footprint FROM events JOIN media ON event = id "
            "WHERE camera = ? AND normal ORDER BY id",
            camera,
        ):
            try:
                lessons[name] = footprints.unpacked(stored)
            except footprints.UNREADABLE:
                log.warning("%s: event %s is damaged, so its mark is not applied", camera, name)
        areas = _AREAS.validate_json(self._column(camera, "areas") or "{}")
        return CameraOverrides(lessons=lessons, **areas)

    def overrides_revision(self, camera: str) -> int:
        """Changes when its areas or its marks of normal do, by any process."""
        return int(self._column(camera, "revision") or 0)

    def set_areas(self, camera: str, watch: Area, ignore: Area) -> None:
        self.write(
            _set(camera, areas=json.dumps({"watch": watch, "ignore": ignore})),
            ("UPDATE cameras SET revision = revision + 1 WHERE id = ?", (camera,)),
        )

    def provisional_until(self, camera: str) -> float:
        return float(self._column(camera, "provisional_until") or 0)

    def reset_for_new_model(self, camera: str, provisional_until: float) -> None:
        """For a new model. Lessons are about places, and the view may be another now."""
        self.write_or_queue(
            ("afresh", camera),
            _set(camera, provisional_until=provisional_until),
            ("UPDATE events SET normal = 0 WHERE camera = ? AND normal", (camera,)),
        )

    def _column(self, camera: str, column: str) -> Any:
        rows = self.read(f"SELECT {column} FROM cameras WHERE id = ?", camera)
        return rows[0][0] if rows else None

    def _checked_name(self, name: str, own: str | None = None) -> str:
        name = name.strip()
        if not 0 < len(name) <= _LONGEST_NAME:
            raise UsageError(f"a camera's name must have 1 to {_LONGEST_NAME} characters")
        for each in self.cameras():
            if each.id != own and each.name.casefold() == name.casefold():
                raise UsageError(f"there is a camera called {each.name!r} already")
        return name


def _naming(camera: StoredCamera, name: str) -> Statement:
    former = [each for each in dict.fromkeys((*camera.former_names, camera.name)) if each != name]
    return _set(camera.id, name=name, former_names=json.dumps(former))


def _set(camera: str, **columns: object) -> Statement:
    return upsert("cameras", {"id": camera}, columns)
