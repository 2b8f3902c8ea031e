"""A live camera's learning: from its stream for a period, or at once from its recordings."""

import logging
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile
from typing import Any

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.detectors.base import Detector
from oddcam.detectors.training_footage import LEAST_FRAMES
from oddcam.errors import InputError, UsageError
from oddcam.live.feed import Capture
from oddcam.live.status import StatusReporter
from oddcam.progress import counting
from oddcam.scanning.learning import QUICK, Learning
from oddcam.scanning.site import recordings_of
from oddcam.video.footage import Frame, FrameMaker, whole
from oddcam.video.recording import Recording
from oddcam.video.sources import Timing

_LEAST_RECORDED = 15.0  # seconds; with less, it learns from its stream
log = logging.getLogger(__name__)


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


def learn_from_recordings(
    untrained: Detector[Any], config: Config, camera: Camera, reporter: StatusReporter
) -> Detector[Any] | None:
    """From the latest of them. None if they are too few, or cannot be read."""

    def progress(stage: str, done: float, total: float) -> None:
        if stage == "Reading":
            reporter.status.learned = done / total
        reporter.beat()

    reporter.status.score, reporter.status.learned, reporter.status.crop = None, 0.0, None
    reporter.set_state("learning")
    assert camera.recordings
    try:
        with reporter.beating():  # listing a large folder takes minutes
            recordings = _latest(recordings_of(config, camera, camera.recordings, Timing()))
    except UsageError as error:
        log.warning("cannot learn from its recordings: %s", error)
        return None
    task = Learning(untrained, whole(recordings), QUICK, 0, progress)
    if task.seconds < min(camera.learn_for, _LEAST_RECORDED):
        return None
    learned = task(counting("Reading", [task], progress))
    if isinstance(learned, InputError):
        log.warning("cannot learn from its recordings: %s", learned)
        return None
    return learned


def _latest(recordings: list[Recording]) -> list[Recording]:
    """A day's, so that it sees day and night."""
    seconds = accumulate(each.seconds for each in reversed(recordings))
    return recordings[-1 - sum(1 for _ in takewhile(lambda total: total < DAY, seconds)) :]
