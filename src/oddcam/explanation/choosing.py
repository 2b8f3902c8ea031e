"""Choosing the frames to explain a model with, in one pass and bounded memory."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddcam import api, pipeline
from oddcam.arrays import Pixels
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.detectors.figures import DeferredFigures, Footage
from oddcam.errors import InputError, UsageError
from oddcam.features.sampling import Reservoir
from oddcam.progress import Progress, counting
from oddcam.video.footage import Frame, analysed_frames, whole
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import Recording

_AROUND = 50  # frames on each side of the chosen one
_SAMPLE = 100


def choose_footage(
    detector: Detector[Any], recordings: Sequence[Recording], at: float | None, progress: Progress
) -> tuple[Footage, Detection, DeferredFigures]:
    """The frame nearest to `at` seconds, or else the most unusual, with its neighbours.

    What lies behind its score is taken in passing, since a replay would lose the long stays.
    """
    if at is not None and not (math.isfinite(at) and at >= 0):
        raise UsageError(f"the time must be 0 or more seconds, not {at:g}")
    if at is not None and len(recordings) > 1:
        raise UsageError(f"a time needs a single recording, and the source holds {len(recordings)}")

    def merit(detection: Detection) -> float:
        return detection.score if at is None else -abs(detection.frame.time - at)

    sample: Reservoir[Pixels] = Reservoir(_SAMPLE, np.random.default_rng(0))
    recent: deque[Frame] = deque(maxlen=_AROUND + 1)
    best: Detection | None = None
    run: list[Frame] = []
    focus = 0
    behind: DeferredFigures = list
    reports: dict[int, ReadReport] = {}
    frames = analysed_frames(
        whole(recordings), detector, counting("Scanning", recordings, progress), reports
    )
    for found in pipeline.run(detector, frames, adapt=False):
        if not isinstance(found, Detection):
            continue
        if recent and recent[-1].source != found.frame.source:
            recent.clear()
        recent.append(found.frame)
        sample.add(found.frame.pixels)
        if best is None or merit(found) > merit(best):
            best, run, focus = found, list(recent), len(recent) - 1
            behind = detector.figures_behind(found)
        elif len(run) <= focus + _AROUND and found.frame.source == best.frame.source:
            run.append(found.frame)
        elif at is not None:
            break
    if best is None:
        raise InputError(reports[0].problem or f"{recordings[0].source}: too short to score")
    api.warn_about(reports.values())
    if at is not None and at > (duration := reports[0].duration):
        raise UsageError(f"{recordings[0].source} ends at {duration:.1f} s, before {at:g} s")
    return Footage(sample.items(), run, focus), best, behind
