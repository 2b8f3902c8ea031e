"""Searching a folder for videos, folders of frames and series of stills."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from oddcam.errors import InputError
from oddcam.output import written_by_oddcam
from oddcam.video.file import VideoFile
from oddcam.video.folder import FrameFolder, are_masks
from oddcam.video.layouts import RecorderClock
from oddcam.video.picture import Picture
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import Metadata, Recording
from oddcam.video.request import Request
from oddcam.video.stills import Still, series_of, timed_stills

IMAGE_ENDINGS = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_ENDINGS = {
    *(".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts"),
    *(".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv"),
    *(".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
_NAS_FOLDERS = {"@eaDir", "#recycle", "$RECYCLE.BIN", "__MACOSX", "lost+found"}


def recordings_in(source: str, fps: float | None, clock: RecorderClock) -> list[Recording]:
    """At least one, which may be unreadable."""
    if _is_dangling(source):
        return [_dangling(source, clock)]
    if not os.path.isdir(source):
        return [VideoFile(source, fps, clock)]
    search = _Search(fps, clock)
    found = [*search.folder(source, is_given=True), *series_of(search.stills, clock)]
    return found or [_Unreadable(source, "the folder holds no videos or frames", clock)]


def visible_entries(folder: Path) -> list[Path]:
    """What a person would say is in the folder, with `2.jpg` before `10.jpg`."""
    entries = (p for p in folder.iterdir() if is_visible(p.name))
    return sorted(entries, key=_natural_order)


def is_visible(name: str) -> bool:
    return name[0] != "." and name not in _NAS_FOLDERS


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], path.name


class _Search:
    def __init__(self, fps: float | None, clock: RecorderClock) -> None:
        self.stills: list[Still] = []  # a series may span folders, so they are gathered first
        self._fps = fps
        self._clock = clock
        self._our_results: set[Path] = set()
        self._visited: set[Path] = set()

    def folder(self, source: str, *, is_given: bool = False) -> Iterator[Recording]:
        folder = Path(source)
        if folder.resolve() in self._visited:  # a link that leads back
            return
        self._visited.add(folder.resolve())
        self._our_results |= written_by_oddcam(folder)
        try:
            entries = [entry for entry in visible_entries(folder) if entry not in self._our_results]
        except OSError as error:
            yield _Unreadable(source, f"cannot be read ({error.strerror})", self._clock)
            return
        endings = [entry.suffix.lower() for entry in entries]
        images = [e for e, ending in zip(entries, endings, strict=True) if ending in IMAGE_ENDINGS]
        # Pictures beside videos are their snapshots.
        if images and VIDEO_ENDINGS.isdisjoint(endings) and (is_given or not are_masks(images)):
            yield from self._pictures(source, [image.absolute() for image in images])
        for entry, ending in zip(entries, endings, strict=True):
            inner = os.path.join(source, entry.name)
            if os.path.isdir(inner):
                yield from self.folder(inner)
            elif ending not in IMAGE_ENDINGS and _is_dangling(inner):
                yield _dangling(inner, self._clock)
            elif ending in VIDEO_ENDINGS:
                yield VideoFile(inner, self._fps, self._clock)

    def _pictures(self, source: str, images: list[Path]) -> Iterator[Recording]:
        if stills := None if self._fps else timed_stills(source, images, self._clock):
            self.stills += stills
        elif len(images) > 1:  # a lone picture is a cover
            yield FrameFolder(source, images, self._fps, self._clock)


def _is_dangling(path: str) -> bool:
    return os.path.islink(path) and not os.path.exists(path)


def _dangling(link: str, clock: RecorderClock) -> Recording:
    return _Unreadable(link, f"is a link to {os.readlink(link)}, which cannot be reached", clock)


class _Unreadable(Recording):
    def __init__(self, source: str, cause: str, clock: RecorderClock) -> None:
        super().__init__(source, clock=clock)
        self._cause = cause

    def _metadata(self) -> Metadata:
        return Metadata()

    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        raise InputError(self._cause)
