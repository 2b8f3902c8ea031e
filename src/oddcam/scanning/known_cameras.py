"""Telling which of a library's cameras some recordings are from: by path first, then by view."""

import json
import os
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import safetensors.numpy

from oddcam.arrays import Arrays
from oddcam.library.cameras import StoredCamera
from oddcam.library.footage import jpeg_of
from oddcam.library.recordings import as_text, head_of
from oddcam.library.store import Library
from oddcam.scanning.cameras import Camera
from oddcam.scanning.views import SAME_VIEW, View, camera_view, view_of

_PICTURE_SIDE = 640


def identify(library: Library, cameras: Sequence[Camera]) -> list[StoredCamera]:
    """Each is another. A new one is not stored yet."""
    known, found = library.cameras(), list[StoredCamera]()
    for camera in cameras:
        free = [each for each in known if each not in found]
        same = _Candidate(library, camera).among(free) if free else None
        names = {each.name.casefold() for each in (*known, *found)}
        name = plain = as_text(camera.name)[-90:]
        count = 1
        while not same and name.casefold() in names:
            name = f"{plain}-{(count := count + 1)}"
        found.append(same or library.new_camera(name, [each.id for each in found]))
    return found


def remember(library: Library, stored: StoredCamera, camera: Camera) -> None:
    """Store the camera, with what it is known by."""
    if library.camera(stored.id) is None:
        library.put_camera(stored)
    readable = [each.recording for each in camera.segments if each.recording.seconds]
    if readable and (zone := readable[0].clock.zone) and str(zone) != stored.zone:
        library.set_zone(stored.id, str(zone))
    has_view = library.read("SELECT 1 FROM camera_views WHERE camera = ?", stored.id)
    if readable and not has_view and (picture := readable[0].picture_at(readable[0].window[0])):
        view = view_of([picture])
        arrays: Arrays = {
            "aspect": np.array([view.aspect]),
            "samples": np.array(view.samples, np.float16),
        }
        row = stored.id, json.dumps(camera.key), safetensors.numpy.save(arrays)
        library.write(("REPLACE INTO camera_views VALUES (?, ?, ?)", row))
        if not stored.has_picture:
            library.set_picture(stored.id, jpeg_of(picture, _PICTURE_SIDE), picture.size)


class _Candidate:
    def __init__(self, library: Library, camera: Camera) -> None:
        self._library, self._camera = library, camera
        self._stored = {row["camera"]: row for row in library.read("SELECT * FROM camera_views")}

    def among(self, cameras: Sequence[StoredCamera]) -> StoredCamera | None:
        by_id, key = {each.id: each for each in cameras}, list(self._camera.key)
        keys = {name: json.loads(row["key"]) for name, row in self._stored.items() if name in by_id}
        for camera in *self._owners(), *(name for name in keys if key and keys[name] == key):
            if camera in by_id:
                return by_id[camera]
        namesake = self._library.find_camera(as_text(self._camera.name))
        name = namesake.id if namesake else ""
        if name in by_id and (name not in keys or self._fit(name) >= SAME_VIEW):
            return namesake
        # Look-alike channels are two cameras, so only one that its paths do not name goes by view.
        best = None if key else max(keys, key=self._fit, default=None)
        return by_id[best] if best and self._fit(best) >= SAME_VIEW else None

    def _owners(self) -> list[str]:
        """Of its first and its last recording, if the library has them."""
        segments = self._camera.segments
        query = "SELECT camera FROM recordings WHERE path = ? AND head = ? ORDER BY id DESC"
        return [
            camera
            for _, each, *_ in (segments[0], segments[-1])
            for (camera,) in self._library.read(query, os.fsencode(each.path), head_of(each))
        ]

    @cached_property
    def _view(self) -> View | None:
        return camera_view([each.recording for each in self._camera.segments])

    def _fit(self, camera: str) -> float:
        arrays = safetensors.numpy.load(self._stored[camera]["view"])
        theirs = View(float(arrays["aspect"][0]), list(arrays["samples"].astype(np.float32)))
        return theirs.agreement(self._view) if self._view else 0.0
