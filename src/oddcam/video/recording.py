"""What every kind of recording offers."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

import numpy as np

from oddcam.arrays import Floats, Size
from oddcam.errors import InputError
from oddcam.video.camera_names import CameraKey
from oddcam.video.layouts import PathTime, RecorderClock
from oddcam.video.picture import Picture
from oddcam.video.read_report import ReadReport
from oddcam.video.request import EVERYTHING, Request, Span
from oddcam.video.wall_clock import in_zone

_JOIN_TOLERANCE = 2.0  # seconds; names and tags give wall-clock times in whole seconds
_WHOLE = Request()
_LOCAL_CLOCK = RecorderClock()
STILL_GAP = 2.0  # seconds; frames further apart are stills, which show no motion
_STILL_SHOWN = 0.25  # seconds of playback


def playback_step(gap: float) -> float:
    """How long a frame is shown, if the next one was taken `gap` seconds later."""
    return gap if gap <= STILL_GAP else _STILL_SHOWN


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a recording says of itself, without being decoded."""

    duration: float = 0.0
    size: Size = (0, 0)
    created: datetime | None = None
    can_skip: bool = True  # a part can be read without decoding all that comes before it
    interval: float = 0.0  # the usual seconds between frames, where that is known


class Recording(ABC):
    """One video file or one folder of frames. It can be read any number of times.

    Its playback time is its own time, except that stills are played as a slide show. Work,
    context and clips are measured in that, so that weeks of stills are a short recording.
    """

    is_folder = False

    def __init__(
        self, source: str, fps: float | None = None, clock: RecorderClock = _LOCAL_CLOCK
    ) -> None:
        self.source = source
        self.path = Path(source).absolute()
        self.fps = fps
        self.clock = clock
        self.camera: CameraKey = ()  # what its path says of its camera
        self.window: Span = EVERYTHING  # the part that the user asked for

    @cached_property
    def metadata(self) -> Metadata:
        try:
            return self._metadata()
        except InputError, OSError:
            return Metadata()  # reading it will say what is wrong

    @cached_property
    def path_time(self) -> PathTime | None:
        return self.clock.read(self.path, is_folder=self.is_folder)

    @cached_property
    def started_at(self) -> datetime | None:
        """The name comes first, since a tag often gives the time of the export."""
        if self.path_time:
            return None if self.path_time.doubt else self.path_time.time
        return self.clock.corrected(created) if (created := self.metadata.created) else None

    def wall_clock(self, time: float) -> datetime | None:
        began = self.started_at
        return in_zone(began + timedelta(seconds=time), self.clock.zone) if began else None

    @property
    def seconds(self) -> float:
        """The expected length of its window."""
        return max(0.0, min(self.metadata.duration, self.window[1]) - self.window[0])

    @property
    def playback_seconds(self) -> float:
        return self.playback_length(self.window)

    def playback_length(self, span: Span) -> float:
        end = min(span[1], self.metadata.duration)
        return max(0.0, self.to_playback(end) - self.to_playback(span[0]))

    def to_playback(self, time: float) -> float:
        return time / self._speed

    def from_playback(self, seconds: float) -> float:
        return seconds * self._speed

    def after(self, time: float, playback_seconds: float) -> float:
        """The time that playing from `time` reaches. Negative seconds go back."""
        return self.from_playback(self.to_playback(time) + playback_seconds)

    @cached_property
    def _speed(self) -> float:
        interval = self.metadata.interval
        return interval / playback_step(interval) if interval else 1.0

    def follows(self, earlier: Recording) -> bool:
        """Whether its wall-clock time begins where that of `earlier` ends."""
        if earlier.started_at is None or self.started_at is None:
            return False
        apart = (self.started_at - earlier.started_at).total_seconds()
        length = earlier.metadata.duration
        return apart > length / 2 and abs(apart - length) <= _JOIN_TOLERANCE

    def pictures(
        self, request: Request = _WHOLE, report: ReadReport | None = None
    ) -> Iterator[Picture]:
        """The good pictures asked for. Trouble is not raised but recorded in `report`."""
        report = report or ReadReport(self.source)
        report.started_at = self.started_at
        report.notes += self._time_notes()
        try:
            for picture in self._read(request, report):
                report.size = report.size or picture.size
                yield picture
        except InputError as error:
            report.error = str(error)
        except OSError as error:
            report.error = f"cannot be read ({error.strerror})"
        wanted_all = request.covers(0) and request.covers(math.inf)
        if report.size is None and not report.error and (wanted_all or not report.frames):
            report.error = "holds no readable frames"

    def picture_at(self, time: float) -> Picture | None:
        """The first good picture from `time` on."""
        return next(self.pictures(Request([(time, math.inf)])), None)

    def read_error(self) -> str | None:
        """Why none of it can be read, if that is so."""
        next(self.pictures(report=(report := ReadReport(self.source))), None)
        return report.error

    def bytes_per_second(self) -> Floats:
        """The size of each second's inter frames, if known: a cheap measure of motion."""
        return np.zeros(0)

    def size_in_bytes(self) -> int:
        return sum(stat.st_size for stat in self._stats())

    def fingerprint(self) -> list[object]:
        """Changes whenever the recording, or the way that it is read, does."""
        files = [(stat.st_size, stat.st_mtime_ns) for stat in self._stats()]
        return [str(self.path), files, self.fps, str(self.started_at)]

    def fits_time_pattern(self) -> bool:
        """Whether the user's pattern matches its path, or that of a picture in it."""
        own = self.clock.fits(self.path, is_folder=self.is_folder)
        return own or any(map(self.clock.fits, self._files()))

    def _time_notes(self) -> list[str]:
        found = self.path_time
        if found and found.doubt and self.started_at is None:
            return [f"{found.doubt}, so its time is unknown; --time-pattern says how to read it"]
        return [found.note] if found and found.note and self.started_at == found.time else []

    def _stats(self) -> list[os.stat_result]:
        return [file.stat() for file in self._files() if file.exists()]

    def _files(self) -> list[Path]:
        return [self.path]

    @abstractmethod
    def _metadata(self) -> Metadata: ...

    @abstractmethod
    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        """Yield the pictures, and fill in the frames, the duration, the damage and the notes."""
