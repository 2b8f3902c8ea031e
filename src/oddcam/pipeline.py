"""The one loop, from frames to scores to events, that every command shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.events.rules import RuleTerms
from oddcam.events.track_record import TrackRecord
from oddcam.parallel import single_threaded
from oddcam.video.footage import Frame


def run(
    detector: Detector[Any],
    frames: Iterable[Frame],
    *,
    adapt: bool,
    linker: Linker | None = None,
    counts: Callable[[Frame], bool] = lambda frame: True,
    rules: Sequence[RuleTerms] = (),
    on_track: Callable[[TrackRecord], None] | None = None,
) -> Iterator[Detection | Event]:
    """A detection for each frame, in order. Each event comes as soon as it has ended.

    A frame that does not count is only context: it is neither learned from nor part of an event.
    """

    def detections() -> Iterator[Detection]:
        for frame in frames:
            yield from detector.score(frame, adapt=adapt and counts(frame))
        yield from detector.cut()

    linker = linker or Linker()
    with single_threaded():
        for detection in detections():
            yield from linker.push(detection, counts=counts(detection.frame))
            yield detection
    yield from linker.close()
