"""The one loop, from frames to scores to events, that every command shares."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oddcam.detectors.base import Detection, Detector
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.video.footage import Frame
from oddcam.video.recording import Reading


def run(
    detector: Detector[Any], frames: Iterable[Frame], sources: Sequence[str], *, adapt: bool
) -> Iterator[Detection | Event]:
    """A detection for each frame, in order. Each event comes as soon as it has ended."""

    def detections() -> Iterator[Detection]:
        for frame in frames:
            yield from detector.score(frame, adapt=adapt)
        yield from detector.cut()

    linker = Linker(sources)
    for detection in detections():
        if ended := linker.push(detection):
            yield ended
        yield detection
    if ended := linker.close():
        yield ended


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


@dataclass(slots=True)
class ScanResult:
    sources: list[Reading]
    scores: list[Scores] = field(repr=False)  # one for each of `sources`
    events: list[Event]
    detector: Detector[Any]  # as the scan left it, so with `adapt` it has adapted
    adapt: bool
    report: Path | None = None

    @property
    def complete(self) -> bool:
        """Whether every source was read in full."""
        return all(reading.complete for reading in self.sources)
