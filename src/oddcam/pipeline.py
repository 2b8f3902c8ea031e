"""The one loop, from frames to scores to events, that every command shares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.events.rules import RuleChecker, RuleTerms
from oddcam.events.track_record import TrackRecord
from oddcam.events.visits import VisitRecorder
from oddcam.parallel import single_threaded
from oddcam.video.footage import Frame
from oddcam.video.picture import Picture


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

    def detections() -> Iterator[tuple[Detection, Picture | None]]:
        """A detector that follows things holds no frame back, so the picture is its own."""
        for frame in frames:
            for detection in detector.score(frame, adapt=adapt and counts(frame)):
                yield detection, frame.picture
        yield from ((detection, None) for detection in detector.cut())

    def pass_on(tracks: list[TrackRecord]) -> None:
        if on_track:
            for track in tracks:
                on_track(track)

    linker, recorder = linker or Linker(), VisitRecorder()
    checker = RuleChecker(rules, recorder)
    with single_threaded():
        for detection, picture in detections():
            is_counted = counts(detection.frame)
            if on_track or rules:
                ended = recorder.push(detection, picture, counts=is_counted)
                detection = checker.check(detection, picture) if rules else detection
                pass_on(ended)
            yield from linker.push(detection, counts=is_counted)
            yield detection
    pass_on(recorder.close())
    yield from linker.close()
