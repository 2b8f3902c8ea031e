"""A live camera's learning period."""

from collections.abc import Iterable, Iterator
from typing import Any

from oddcam.detectors.base import Detector
from oddcam.errors import InputError
from oddcam.live.feed import Capture
from oddcam.live.status import StatusReporter
from oddcam.video.footage import Frame, FrameMaker


def learn(
    detector: Detector[Any], captures: Iterable[Capture], seconds: float, reporter: StatusReporter
) -> None:
    """Fit `detector` to `seconds` of footage. It is an `InputError` if `captures` end sooner."""

    def frames() -> Iterator[Frame]:
        maker, seen = FrameMaker(detector), 0.0
        for picture, taken in captures:
            frame = maker.frame(picture, wall_clock=taken)
            seen += frame.elapsed or 0
            reporter.status.learned = min(1, seen / seconds)
            reporter.show(picture)
            reporter.set_state("learning")
            yield frame
            if seen >= seconds:
                return
        raise InputError("learning was broken off")

    reporter.status.score, reporter.status.learned = None, 0.0
    detector.fit(frames(), progress=lambda *_: reporter.beat())
