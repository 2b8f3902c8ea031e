"""From the paths that a user gives to the recordings in them."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from oddcam.errors import InputError, UsageError
from oddcam.output import written_by_oddcam
from oddcam.video.file import VideoFile
from oddcam.video.folder import FrameFolder
from oddcam.video.picture import Picture
from oddcam.video.recording import Reading, Recording, Span

StrPath: TypeAlias = str | os.PathLike[str]
Sources: TypeAlias = StrPath | Iterable[StrPath]

IMAGE_ENDINGS = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_ENDINGS = {
    *(".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts"),
    *(".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv"),
    *(".ts", ".vob", ".webm", ".wmv", ".y4m"),
}
_NAS_FOLDERS = {"@eaDir", "#recycle", "$RECYCLE.BIN", "__MACOSX", "lost+found"}


def find_recordings(sources: Sources, fps: float | None = None) -> list[Recording]:
    """Every recording in `sources`, in the order given and in natural order within a folder.

    A source that cannot be read stays in the list, to be reported with the rest.
    """
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise UsageError(f"fps must be a positive number, not {fps:g}")
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    given = [os.fspath(path) for path in paths]
    if not given:
        raise UsageError("no source was given")
    if not any(os.path.exists(path) for path in given):
        raise UsageError(f"{given[0]}: no such file or folder")
    recordings: list[Recording] = []
    for source in given:
        if os.path.isdir(source):
            found = list(_search(source, fps, set(), set()))
            recordings += found or [_Unreadable(source, "the folder holds no videos or frames")]
        else:
            recordings.append(VideoFile(source, fps))
    return recordings


def visible_entries(folder: Path) -> list[Path]:
    """What a person would say is in the folder, with `2.jpg` before `10.jpg`."""
    entries = (p for p in folder.iterdir() if p.name[0] != "." and p.name not in _NAS_FOLDERS)
    return sorted(entries, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], path.name


def _search(
    source: str, fps: float | None, our_results: set[Path], visited: set[Path]
) -> Iterator[Recording]:
    folder = Path(source)
    if folder.resolve() in visited:  # a link that leads back
        return
    visited.add(folder.resolve())
    our_results |= written_by_oddcam(folder)
    try:
        entries = [entry for entry in visible_entries(folder) if entry not in our_results]
    except OSError as error:
        yield _Unreadable(source, f"cannot be read ({error.strerror})")
        return
    images = [entry for entry in entries if entry.suffix.lower() in IMAGE_ENDINGS]
    # Pictures beside videos are their snapshots, and a lone picture is a cover.
    if len(images) > 1 and not any(entry.suffix.lower() in VIDEO_ENDINGS for entry in entries):
        yield FrameFolder(source, images, fps)
    for entry in entries:
        inner = os.path.join(source, entry.name)
        if entry.is_dir():
            if not _is_ucsd_masks(entry):
                yield from _search(inner, fps, our_results, visited)
        elif entry.suffix.lower() in VIDEO_ENDINGS:
            yield VideoFile(inner, fps)


def _is_ucsd_masks(folder: Path) -> bool:
    return folder.name.endswith("_gt") and folder.with_name(folder.name[:-3] or ".").is_dir()


class _Unreadable(Recording):
    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source)
        self._cause = cause

    def expected_frames(self) -> int:
        return 0

    def _read(self, reading: Reading) -> Iterator[Picture]:
        raise InputError(self._cause)

    def _read_near(self, spans: Iterable[Span]) -> Iterator[Picture]:
        raise InputError(self._cause)
