"""What every kind of recording offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path

import numpy as np

from oddcam.arrays import Floats, Size
from oddcam.errors import InputError
from oddcam.video.picture import Picture
from oddcam.video.read_report import ReadReport
from oddcam.video.request import EVERYTHING, Request, Span
from oddcam.video.wall_clock import in_zone, time_in_path

_JOIN_TOLERANCE = 2.0  # seconds; names and tags give wall-clock times in whole seconds
_WHOLE = Request()


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a recording says of itself, without being decoded."""

    duration: float = 0.0
    size: Size = (0, 0)
    created: datetime | None = None
    can_skip: bool = True  # a part can be read without decoding all that comes before it


class Recording(ABC):
    """One video file or one folder of frames. It can be read any number of times."""

    def __init__(self, source: str, fps: float | None = None, zone: tzinfo | None = None) -> None:
        self.source = source
        self.path = Path(source).absolute()
        self.fps = fps
        self.zone = zone
        self.window: Span = EVERYTHING  # the part that the user asked for

    @cached_property
    def metadata(self) -> Metadata:
        try:
            return self._metadata()
        except (InputError, OSError):
            return Metadata()  # reading it will say what is wrong

    @cached_property
    def started_at(self) -> datetime | None:
        """The name comes first, since a tag often gives the time of the export."""
        found = time_in_path(self.path, self.zone) or self.metadata.created
        return in_zone(found, self.zone) if found else None

    @property
    def seconds(self) -> float:
        """The expected length of its window."""
        return max(0.0, min(self.metadata.duration, self.window[1]) - self.window[0])

    def follows(self, earlier: "Recording") -> bool:
        """Whether its wall-clock time begins where that of `earlier` ends."""
        if earlier.started_at is None or self.started_at is None:
            return False
        apart = (self.started_at - earlier.started_at).total_seconds()
        return apart > 0 and abs(apart - earlier.metadata.duration) <= _JOIN_TOLERANCE

    def pictures(
        self, request: Request = _WHOLE, report: ReadReport | None = None
    ) -> Iterator[Picture]:
        """The good pictures asked for. Trouble is not raised but recorded in `report`."""
        report = report or ReadReport(self.source)
        report.started_at = self.started_at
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

    def fingerprint(self) -> list[object]:
        """Changes whenever the recording, or the way that it is read, does."""
        stats = [file.stat() for file in self._files() if file.exists()]
        files = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
        return [str(self.path), files, self.fps, str(self.started_at)]

    def _files(self) -> list[Path]:
        return [self.path]

    @abstractmethod
    def _metadata(self) -> Metadata: ...

    @abstractmethod
    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        """Yield the pictures, and fill in the frames, the duration, the damage and the notes."""
