"""A camera's own model, which carries on from scan to scan and is shared with `watch`."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from filelock import Timeout
from pydantic import BaseModel

from oddcam import detectors
from oddcam.clock import DAY
from oddcam.detectors.base import Detector
from oddcam.detectors.settings import ADJUSTABLE
from oddcam.errors import InputError, OddcamError
from oddcam.features.areas import OutsideCropError, watched
from oddcam.library.camera_settings import ANY_GRID
from oddcam.library.cameras import StoredCamera
from oddcam.library.paths import model_lock, model_path
from oddcam.library.store import Library
from oddcam.scanning.cameras import Camera
from oddcam.scanning.plan import key_of, networks_of
from oddcam.scanning.scanner import Assignment
from oddcam.video.recording import Recording

_HARMLESS = {*ADJUSTABLE} - {"watch", "ignore"}  # settings that do not change what is learned
_OUTGROWN = 2.0  # times the footage that it learned from, that has come since
_LONGEST = 30 * DAY  # of footage that it is kept for, since the seasons change a scene
_LEARNED_FROM = 7 * DAY  # of the latest footage
_MOST_EARLIER = 400  # recordings that are opened again, to learn from


class _Record(BaseModel):
    """Of a model that a scan learned. One that `watch` has adapted since is never replaced."""

    digest: str
    networks: str | None
    first: str  # a key of the recording that its footage began with
    learned: float  # seconds of footage
    since: float = 0.0
    has_moved: bool = False  # the latest footage ended in another view


class OwnModel:
    def __init__(self, library: Library, stored: StoredCamera, camera: Camera) -> None:
        self.note: str | None = None  # what the library brings to the scan
        self._library, self._camera, self._id = library, camera, stored.id
        self._path, self._setting = model_path(library.folder, stored.id), f"model {stored.id}"
        known = library.setting(self._setting)
        self._record = _Record.model_validate(known) if known else None
        self._recordings = [each.recording for each in camera.segments]
        self._new = sum(
            each.seconds for each in self._recordings if not library.has_scanned(stored.id, each)
        )
        self._is_to_keep = False

    def assignment(self, chosen: Detector[Any], given: Collection[str]) -> Assignment:
        """With the camera's areas and marks. `given` names the settings that hold for one call."""
        overrides, settings = self._library.overrides(self._id), chosen.settings
        changes: dict[str, Any] = {n: value for n, value in settings if n in ADJUSTABLE}
        changes["watch"] += overrides.watch
        changes["ignore"] += overrides.ignore
        own = None if chosen.training else self._load(chosen, given)
        is_usual = chosen.name == detectors.DEFAULT_DETECTOR and set(given) <= _HARMLESS
        has_areas = chosen.training and (settings.watch or settings.ignore)
        self._is_to_keep = (
            is_usual and not has_areas and (own is not None or not self._path.exists())
        )
        work = Assignment(self._camera, chosen)
        if own and self._serves(own, changes):
            work.detector, self._is_to_keep = own, False
            work.is_self_learned = bool(self._record and self._record.first == self._first)
        elif own and not (self._record and self._record.has_moved):
            work.earlier = self._earlier()
        if work.detector.training:
            work.detector = work.detector.copy(**changes)
        else:
            work.detector = type(chosen)(settings.model_copy(update=changes))
        work.detector.teach({**chosen.lessons, **overrides.lessons})
        brought = {
            "its model": own and work.detector.training and self._new,
            "its areas": overrides.watch or overrides.ignore,
            "what was marked normal": overrides.lessons,
        }
        if parts := [words for words, is_so in brought.items() if is_so]:
            self.note = f"{self._camera.name}: from the library came {' and '.join(parts)}"
        return work

    def keep(self, done: Assignment) -> None:
        """After the scan. A camera that is being watched live keeps the model that it has."""
        record, model = self._record, done.detector
        if self._is_to_keep and model.training:
            learned = sum(each.seconds for each in (*done.earlier, *self._recordings))
            first = self._first if done.is_self_learned else ""
            with suppress(Timeout), model_lock(self._library.folder, self._id).acquire(0):
                model.save(self._path)
                record = _Record(
                    digest=model.digest(), networks=networks_of(model), first=first, learned=learned
                )
        elif record:
            record.since += self._new
        if record:
            record.has_moved = done.has_moved if self._new else record.has_moved
            self._library.set_setting(self._setting, record.model_dump())

    @property
    def _first(self) -> str:
        return key_of(str(self._recordings[0].path))

    def _load(self, chosen: Detector[Any], given: Collection[str]) -> Detector[Any] | None:
        """None unless it is of the kind that was asked for. A damaged one is set aside."""
        if not self._path.exists():
            return None
        try:
            own = detectors.load(self._path)
        except OddcamError:
            self._path.replace(self._path.with_suffix(".unread"))
            return None
        fixed = set(given) - set(ADJUSTABLE)
        is_alike = own.name == chosen.name and "seed" not in fixed
        ours, theirs = (each.settings.model_dump(include=fixed) for each in (chosen, own))
        return own if is_alike and ours == theirs else None

    def _serves(self, own: Detector[Any], changes: dict[str, Any]) -> bool:
        assert own.training
        assert own.framing
        try:
            watched(changes["watch"], (), own.training.size, own.framing.crop, ANY_GRID)
        except OutsideCropError:
            return False
        record = self._record
        if record is None or record.digest != own.digest():
            return True
        is_all_new = self._new >= sum(each.seconds for each in self._recordings) - 1e-3
        is_outgrown = record.since + self._new > min(_OUTGROWN * record.learned, _LONGEST)
        is_stale = is_outgrown or (record.has_moved and is_all_new)
        could_see_more = record.networks != networks_of(own) and own.uses_networks
        return not ((self._new and is_stale) or could_see_more)

    def _earlier(self) -> list[Recording]:
        """An even sample of the latest recordings besides this scan's."""
        own = {os.fsencode(each.path) for each in self._recordings}
        query = (
            "SELECT * FROM recordings WHERE camera = ?1 AND scanned AND start > "
            "(SELECT max(start) FROM recordings WHERE camera = ?1) - ?2 ORDER BY start"
        )
        rows = [
            r for r in self._library.read(query, self._id, _LEARNED_FROM) if r["path"] not in own
        ]
        found = []
        for row in rows[:: len(rows) // _MOST_EARLIER + 1]:
            with suppress(InputError):
                found.append(self._library.open_recording(row))
        return found
