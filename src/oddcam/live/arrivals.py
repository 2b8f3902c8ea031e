"""The files of a recorder's folder, as they arrive. A look costs little however many it holds."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.errors import InputError
from oddcam.scanning.site import recordings_of
from oddcam.video.listing import IMAGE_ENDINGS, VIDEO_ENDINGS, is_visible
from oddcam.video.recording import Recording
from oddcam.video.sources import NoFootageError, Timing

_OLD = 60.0  # seconds since a file was written, after which it is whole at first sight
_MAY_GROW = 900.0  # seconds for which a file that seemed whole is still looked at
_COARSEST_CLOCK = 3.0  # seconds; some file systems round the time of a folder's last change
_SAMPLE = 200  # earlier files, since what tells cameras apart shows only among several paths


@dataclass(slots=True)
class _Folder:
    changed_at: float | None
    folders: list[str]
    files: set[str]


@dataclass(slots=True)
class _File:
    state: tuple[int, float]  # its size, and when it was written
    seen_at: float  # in that state, first
    is_given: bool = False


class Arrivals:
    def __init__(self, config: Config, camera: Camera) -> None:
        assert camera.recordings
        self._config, self._camera, self._root = config, camera, str(camera.recordings)
        self._folders: dict[str, _Folder] = {}
        self._recent: dict[str, _File] = {}
        self._sample: list[str] = []

    def recordings(self) -> list[Recording]:
        """The camera's that have become whole since the last call, in order.

        Raises `InputError` if the folder cannot be read, and `UsageError` if it is ambiguous.
        """
        files = self._whole_files()
        sources = {os.path.dirname(f) if _ending(f) in IMAGE_ENDINGS else f: None for f in files}
        if not sources:
            return []
        sample = [each for each in self._sample if each not in sources and os.path.exists(each)]
        self._sample = [*sample, *sources][-_SAMPLE:]
        try:
            found = recordings_of(self._config, self._camera, [*sample, *sources], Timing())
        except NoFootageError:
            return []
        earlier = {Path(each).absolute() for each in sample}
        return [each for each in found if each.path not in earlier]

    def _whole_files(self) -> list[str]:
        now, whole = time.time(), []
        try:
            os.scandir(self._root).close()
        except OSError as error:
            raise InputError(
                f"its folder of recordings cannot be read ({error.strerror})"
            ) from None
        before, self._folders = self._folders, {}
        new = self._new_files(self._root, before, set())
        for path in [*self._recent, *new]:
            try:
                stat = os.stat(path)
            except OSError:
                self._recent.pop(path, None)
                continue
            state, known = (stat.st_size, stat.st_mtime), self._recent.pop(path, None)
            file = known if known and known.state == state else _File(state, now)
            age = now - stat.st_mtime
            if not file.is_given and (file is known or age > _OLD):
                file.is_given = True
                whole += [path] * (bool(before) or age < self._config.retention.days * DAY)
            if not file.is_given or (age if known is None else now - file.seen_at) < _MAY_GROW:
                self._recent[path] = file
        return whole

    def _new_files(self, path: str, before: dict[str, _Folder], seen: set[object]) -> list[str]:
        new: list[str] = []
        with suppress(OSError):  # the recorder removes old folders
            stat, folder = os.stat(path), before.get(path, _Folder(None, [], set()))
            if (stat.st_dev, stat.st_ino) in seen or Path(path) == self._config.data:
                return new
            seen.add((stat.st_dev, stat.st_ino))
            if folder.changed_at != stat.st_mtime:
                with os.scandir(path) as entries:
                    listed = [each for each in entries if is_visible(each.name)]
                names = {e.name for e in listed if _ending(e.name) in VIDEO_ENDINGS}
                names = names or {e.name for e in listed if _ending(e.name) in IMAGE_ENDINGS}
                new = [os.path.join(path, name) for name in sorted(names - folder.files)]
                is_settled = abs(time.time() - stat.st_mtime) > _COARSEST_CLOCK
                inner = sorted(each.path for each in listed if each.is_dir())
                folder = _Folder(stat.st_mtime if is_settled else None, inner, names)
            self._folders[path] = folder
            for each in folder.folders:
                new += self._new_files(each, before, seen)
        return new


def _ending(path: str) -> str:
    return os.path.splitext(path)[1].lower()
