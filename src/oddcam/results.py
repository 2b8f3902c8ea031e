"""What a scan comes to."""

from array import array
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.video.read_report import ReadReport

_LEAST_GAP = 2.0  # seconds; wall-clock times come in whole seconds


@dataclass(slots=True)
class Scores:
    """The analysed frames of one source, in columns that `numpy.asarray` takes without a copy."""

    frame: "array[int]" = field(default_factory=lambda: array("q"))
    time: "array[float]" = field(default_factory=lambda: array("d"))
    score: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, detection: Detection) -> None:
        self.frame.append(detection.frame.index)
        self.time.append(detection.frame.time)
        self.score.append(detection.score)

    def extend(self, later: "Scores") -> None:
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

    @property
    def detector(self) -> Detector[Any]:
        return self.detectors[0]

    @property
    def complete(self) -> bool:
        """Whether every source was read in full."""
        return all(report.complete for report in self.sources)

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
