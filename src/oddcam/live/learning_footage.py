"""What a camera has seen of its learning period, kept on disk until it has learned.

A restart or a change of areas replays it, so any detector goes on where it was. The folder's
presence says that learning is unfinished, even if an older model is still on disk.
"""

import logging
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from oddcam.errors import InputError
from oddcam.live.feed import Capture
from oddcam.video.clips import IN_FRAGMENTS, ClipWriter
from oddcam.video.container import open_file
from oddcam.video.picture import Picture, fit_within
from oddcam.video.wall_clock import in_zone

_LONGEST_SIDE = 1280  # pixels; over three times what the default detector analyses
_QUALITY = 18  # x264's CRF, at which the sensor's noise is mostly kept
_MOST_BYTES = 4 * 10**9  # about two hours of a noisy picture at that size
_LEAST_FREE = 200 * 10**6  # bytes of the disk that are left for events
_MEASURE_EVERY = 100  # frames

log = logging.getLogger(__name__)


def _folder(data: Path, camera: str) -> Path:
    return data / "learning" / camera


def _request(data: Path, camera: str) -> Path:
    return data / "models" / f"{camera}.learn-again"


def request_learning(data: Path, camera: str) -> None:
    """Have the camera learn from nothing, even if it is restarted before it hears of this."""
    _request(data, camera).touch()


def remove_abandoned(data: Path, cameras: Collection[str], before: float) -> None:
    """The footage of cameras that are no longer in the config is kept as long as events are."""
    for folder in (data / "learning").glob("*"):
        if folder.name not in cameras and folder.stat().st_mtime < before:
            shutil.rmtree(folder)


class LearningFootage:
    """One video for each unbroken stretch, named NUMBER_START_WIDTH_HEIGHT.mp4."""

    def __init__(self, data: Path, camera: str, origin: str, zone: tzinfo | None) -> None:
        """Footage that was kept under another `origin`, another given model, is removed."""
        self._folder = _folder(data, camera) / origin
        self._request = _request(data, camera)
        self._zone = zone
        self._writer: ClipWriter | None = None
        self._is_keeping, self._count = True, 0
        self._has_open_request = False
        for other in set(self._folder.parent.glob("*")) - {self._folder}:
            shutil.rmtree(other, ignore_errors=True)

    @property
    def is_unfinished(self) -> bool:
        return self._folder.exists() or self._request.exists()

    @property
    def is_empty(self) -> bool:
        return not self._stretches()

    def begin(self) -> None:
        """Mark learning as unfinished, and begin from nothing if that was requested."""
        self._has_open_request = self._request.exists()
        if self._has_open_request:
            self.clear()
        self._is_keeping, self._count = True, 0
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._give_up(error.strerror)  # the request stays, and marks it instead
        else:
            self._close_request()

    def clear(self) -> None:
        for path in self._stretches():
            path.unlink()

    def finish(self) -> None:
        self._close_request()
        shutil.rmtree(self._folder.parent, ignore_errors=True)

    def replay(self) -> Iterator[Capture]:
        """Each stretch up to where it was cut short, if it was."""
        reformatter, index = VideoReformatter(), 0
        for path in self._stretches():
            with suppress(InputError, av.FFmpegError, ValueError), open_file(path) as video:
                _, start, width, height = map(int, path.stem.split("_"))
                for number, frame in enumerate(video.decode(video=0)):
                    # At the camera's own size, which areas in pixels and the model refer to.
                    image = reformatter.reformat(frame, width, height, threads=1)
                    seconds = frame.time or 0.0
                    taken = datetime.fromtimestamp(start / 1000 + seconds, UTC)
                    picture = Picture(index, seconds, image, after_break=not number)
                    yield Capture(picture, in_zone(taken, self._zone))
                    index += 1

    def keeping(self, captures: Iterable[Capture]) -> Iterator[Capture]:
        """The same captures, the first of them after a break, each written as it passes."""
        try:
            for number, (picture, taken) in enumerate(captures):
                capture = Capture(picture if number else replace(picture, after_break=True), taken)
                if self._is_keeping:
                    self._write(capture)
                yield capture
        finally:
            self._close_stretch()

    def _close_request(self) -> None:
        if self._has_open_request:
            self._request.unlink(missing_ok=True)
        self._has_open_request = False

    def _stretches(self) -> list[Path]:
        return sorted(self._folder.glob("*.mp4"))

    def _write(self, capture: Capture) -> None:
        picture, self._count = capture.picture, self._count + 1
        try:
            if self._count % _MEASURE_EVERY == 1 and (cause := self._lack_of_room()):
                self._give_up(cause)
                return
            if picture.after_break or self._writer is None:
                self._close_stretch()
                start, (width, height) = round(capture.taken.timestamp() * 1000), picture.size
                path = self._folder / f"{len(self._stretches()):06}_{start}_{width}_{height}.mp4"
                size = fit_within(picture.size, _LONGEST_SIDE)
                self._writer = ClipWriter(
                    path, size, quality=_QUALITY, layout=IN_FRAGMENTS, threads=1
                )
            self._writer.write_picture(picture)
        except (av.FFmpegError, OSError) as error:
            self._give_up(error.strerror)

    def _lack_of_room(self) -> str | None:
        if sum(path.stat().st_size for path in self._stretches()) > _MOST_BYTES:
            return f"it has reached {_MOST_BYTES / 1e9:g} GB"
        is_full = shutil.disk_usage(self._folder).free < _LEAST_FREE
        return "the disk is nearly full" if is_full else None

    def _give_up(self, cause: str | None) -> None:
        log.warning("no more footage is kept for learning after a restart: %s", cause)
        self._is_keeping = False
        self._close_stretch()

    def _close_stretch(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with suppress(av.FFmpegError, OSError):
                writer.close()
