"""What a scan comes to."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

from oddcam.clock import length
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.events.track_record import TrackRecord
from oddcam.video.read_report import ReadReport

_LEAST_GAP = 2.0  # seconds; wall-clock times come in whole seconds
DAMAGED, UNREAD = "the footage is damaged", "could not be read or scanned"
_MUCH_UNJUDGED = 60.0  # seconds, in which a whole incident fits
_MUCH_UNJUDGED_SHARE = 0.1


@dataclass(slots=True)
class Scores:
    """The analysed frames of one source, in columns that `numpy.asarray` takes without a copy."""

    frame: array[int] = field(default_factory=lambda: array("q"))
    time: array[float] = field(default_factory=lambda: array("d"))
    score: array[float] = field(default_factory=lambda: array("d"))

    def add(self, detection: Detection) -> None:
        self.frame.append(detection.frame.index)
        self.time.append(detection.frame.time)
        self.score.append(detection.score)

    def extend(self, later: Scores) -> None:
        self.frame += later.frame
        self.time += later.time
        self.score += later.score

    def as_bytes(self) -> tuple[bytes, bytes, bytes]:
        return self.frame.tobytes(), self.time.tobytes(), self.score.tobytes()

    @classmethod
    def from_bytes(cls, columns: tuple[bytes, bytes, bytes]) -> Self:
        return cls(array("q", columns[0]), array("d", columns[1]), array("d", columns[2]))


class Gap(NamedTuple):
    """Wall-clock time of which a camera has no footage that could be read."""

    camera: int
    start: datetime
    end: datetime


class Unjudged(NamedTuple):
    """Seconds of a source in which nothing could have been found."""

    source: int  # a place in `ScanResult.sources`
    start: float
    end: float  # the same as `start`, for an unreadable file of unknown length
    reason: str


@dataclass(slots=True)
class ScanResult:
    sources: list[ReadReport]
    scores: list[Scores] = field(repr=False)  # one for each of `sources`
    events: list[Event]
    cameras: list[int]  # for each of `sources`, a place in `camera_names` and `detectors`
    detectors: list[Detector[Any]]  # as the scan left them, so with `adapt` they have adapted
    adapt: bool
    seconds: float  # of footage
    reused: float = 0.0  # of those, the seconds that an earlier run had scanned already
    report: Path | None = None
    notice: str | None = None  # what could not be seen, for want of pretrained weights
    # Cameras that could not be learned come last, and have no detector.
    camera_names: list[str] = field(default_factory=list)
    # Each camera's most unusual moments under the threshold, the highest first.
    near_misses: list[Event] = field(default_factory=list)
    unjudged: list[Unjudged] = field(default_factory=list)  # by source and time
    # Every visit, usual or not, by source and time. Each `event` is the `id` of one of `events`.
    tracks: list[TrackRecord] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list)  # on what the library brought to it

    @property
    def detector(self) -> Detector[Any]:
        return self.detectors[0]

    @property
    def complete(self) -> bool:
        """Whether every source was read in full."""
        return all(report.complete for report in self.sources)

    @property
    def unjudged_seconds(self) -> float:
        return round(sum(each.end - each.start for each in self.unjudged), 6)

    @property
    def is_partly_judged(self) -> bool:
        """Whether so much could not be judged that the number of events says little by itself."""
        seconds = self.unjudged_seconds
        is_much = seconds >= min(_MUCH_UNJUDGED, _MUCH_UNJUDGED_SHARE * self.seconds)
        return not self.complete or (seconds > 0 and (is_much or not self.events))

    def why_unjudged(self) -> list[str]:
        """A line for each camera and reason, the longest first."""
        groups: dict[tuple[int, str], list[Unjudged]] = defaultdict(list)
        for each in self.unjudged:
            groups[self.cameras[each.source], each.reason].append(each)
        lines = []
        for (camera, reason), own in groups.items():
            seconds = sum(each.end - each.start for each in own)
            files = sum(
                each.end == each.start and not self.sources[each.source].size for each in own
            )
            amounts = [length(seconds)] * (seconds > 0 or not files)
            amounts += [f"{files} file{'s' * (files > 1)} of unknown length"] * (files > 0)
            where = f" from {self.camera_names[camera]}" * (len(self.camera_names) > 1)
            lines.append((-seconds, f"{' and '.join(amounts)}{where}: {reason}"))
        return [line for _, line in sorted(lines)]

    @property
    def gaps(self) -> list[Gap]:
        covered = sorted(
            (
                camera,
                report.started_at + timedelta(0, start),
                report.started_at + timedelta(0, end),
            )
            for camera, report in zip(self.cameras, self.sources, strict=True)
            if report.started_at
            for start, end in report.covered
        )
        gaps, reached = [], dict[int, datetime]()
        for camera, start, end in covered:
            if start - reached.setdefault(camera, start) > timedelta(seconds=_LEAST_GAP):
                gaps.append(Gap(camera, reached[camera], start))
            reached[camera] = max(reached[camera], end)
        return gaps
