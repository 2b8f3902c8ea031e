"""A live camera's learning period."""

from collections.abc import Iterable, Iterator
from typing import Any

from oddcam.detectors.base import Detector
from oddcam.detectors.training_footage import LEAST_FRAMES
from oddcam.live.feed import Capture
from oddcam.live.status import StatusReporter
from oddcam.video.footage import Frame, FrameMaker


class LearningInterruptedError(Exception):
    """The captures ended before the learning period did."""


def learn(
    detector: Detector[Any], captures: Iterable[Capture], seconds: float, reporter: StatusReporter
) -> None:
    """Fit `detector` to `seconds` of footage."""

    def frames() -> Iterator[Frame]:
        maker, seen = FrameMaker(detector), 0.0
        for count, (picture, taken) in enumerate(captures, 1):
            frame = maker.frame(picture, wall_clock=taken)
            seen += frame.elapsed or 0
            reporter.status.learned = min(1, seen / seconds)
            reporter.show(picture)
            reporter.set_state("learning")
            yield frame
            if seen >= seconds and count >= LEAST_FRAMES:
                return
        raise LearningInterruptedError

    reporter.status.score, reporter.status.learned, reporter.status.crop = None, 0.0, None
    detector.fit(frames(), progress=lambda *_: reporter.beat())
