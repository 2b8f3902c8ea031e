"""What every kind of recording offers, and the account of how much of it could be read."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from oddcam.arrays import Size
from oddcam.errors import InputError
from oddcam.video.picture import Picture

Span = tuple[float, float]  # seconds, both ends included

_TIME_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)\D{0,3}(\d\d)\D?(\d\d)\D?(\d\d)(?!\d)"
)


@dataclass(slots=True)
class Damage:
    """A stretch that could not be read, from `start` to `end` seconds."""

    start: float
    end: float
    cause: str


@dataclass(slots=True)
class Reading:
    """What one pass over a recording found."""

    source: str
    frames: int = 0  # up to the last good one, damaged ones included
    frames_read: int = 0
    duration: float = 0.0
    size: Size | None = None
    started_at: datetime | None = None
    damage: list[Damage] = field(default_factory=list)
    error: str | None = None  # why nothing could be read
    notes: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not self.damage and self.error is None

    @property
    def problem(self) -> str | None:
        """One line on why the reading is not complete."""
        if self.error:
            return f"{self.source}: {self.error}"
        if not self.damage:
            return None
        first, others = self.damage[0], len(self.damage) - 1
        more = f", and {others} more damaged stretch{'es' * (others > 1)}" if others else ""
        return (
            f"{self.source}: not read from {first.start:.1f} s to {first.end:.1f} s "
            f"({first.cause}){more}"
        )


class Recording(ABC):
    """One video file or one folder of frames. It can be read any number of times."""

    def __init__(self, source: str, fps: float | None = None) -> None:
        self.source = source
        self.path = Path(source)
        self.fps = fps
        self.reading = Reading(source)

    def pictures(self) -> Iterator[Picture]:
        """Every good picture, in order. Trouble is not raised but recorded in `self.reading`."""
        reading = self.reading = Reading(self.source, started_at=_time_in_name(self.path.name))
        try:
            for picture in self._read(reading):
                reading.size = reading.size or picture.size
                reading.frames = picture.index + 1
                reading.frames_read += 1
                yield picture
        except InputError as error:
            reading.error = str(error)
        except OSError as error:
            reading.error = f"cannot be read ({error.strerror})"
        if not reading.frames_read and not reading.error:
            reading.error = "holds no readable frames"

    def excerpts(self, spans: Sequence[Span]) -> Iterator[Picture]:
        """The pictures within `spans`, which are in order and do not overlap."""
        remaining = list(reversed(spans))
        for picture in self._read_near(spans):
            while remaining and picture.time > remaining[-1][1]:
                remaining.pop()
            if not remaining:
                return
            if picture.time >= remaining[-1][0]:
                yield picture

    @abstractmethod
    def expected_frames(self) -> int:
        """A cheap estimate for progress bars; 0 if there is none."""

    @abstractmethod
    def _read(self, reading: Reading) -> Iterator[Picture]:
        """Yield the good pictures, and fill in the duration, damage and notes."""

    @abstractmethod
    def _read_near(self, spans: Sequence[Span]) -> Iterator[Picture]:
        """Pictures in order, skipping what is cheap to skip outside `spans`."""


def _time_in_name(name: str) -> datetime | None:
    """Recorders name files by their start, as in `door_2027-01-02_18-30-00.mp4`."""
    if match := _TIME_IN_NAME.search(name):
        with suppress(ValueError):
            # The zone is unknown, but only differences between neighbouring files are used.
            return datetime.strptime("".join(match.groups()), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    return None
