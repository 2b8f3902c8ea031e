"""`learn` and `scan`: one call for each of the two main jobs."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from oddcam import detectors, pipeline, report
from oddcam.detectors.base import Detection, Detector
from oddcam.errors import OddcamWarning, UnreadWarning, UsageError
from oddcam.events.event import Event
from oddcam.output import output_folder
from oddcam.pipeline import ScanResult, Scores
from oddcam.progress import Progress, silent
from oddcam.video.footage import Frame, analysed_frames
from oddcam.video.recording import Recording
from oddcam.video.sources import Sources, StrPath, find_recordings

Model: TypeAlias = Detector[Any] | StrPath

_LITTLE_FOOTAGE = 10.0  # seconds
_OTHER_SHAPE = 0.1  # a change of aspect ratio that rescaling one camera's video does not cause


def learn(
    sources: Sources,
    *,
    detector: str | None = None,
    settings: Mapping[str, object] | None = None,
    fps: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Detector[Any]:
    """Learn what one camera usually sees, from video files or folders of videos or frames."""
    untrained = detectors.create(detector, settings)
    recordings = find_recordings(sources, fps)
    learned = fit(untrained, recordings, seed, progress)
    warn_about(recordings)
    return learned


def scan(
    sources: Sources,
    model: Model | None = None,
    *,
    detector: str | None = None,
    settings: Mapping[str, object] | None = None,
    output: StrPath | None = None,
    adapt: bool = False,
    continuous: bool = False,
    clips: bool = True,
    fps: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> ScanResult:
    """Find what is unusual in `sources`. Without a `model`, learn from them first.

    `model` is a detector or a model file, and is left as it is. With `output`, the scores, the
    events and the report are written into that folder.
    """
    chosen = choose_detector(model, detector, settings)
    recordings = find_recordings(sources, fps)

    def find_events() -> ScanResult:
        if chosen.training is None:
            fit(chosen, recordings, seed, progress)
        return scan_recordings(chosen, recordings, progress, adapt=adapt, continuous=continuous)

    if output is None:
        return find_events()
    with output_folder(Path(output), "scan", report.FILES) as scratch:
        result = find_events()
        report.write(result, recordings, scratch, clips=clips, progress=progress)
    result.report = Path(output) / report.PAGE
    return result


def choose_detector(
    model: Model | None, detector: str | None, settings: Mapping[str, object] | None
) -> Detector[Any]:
    """A private copy of `model`, or else a new `detector`."""
    if model is None:
        return detectors.create(detector, settings)
    if detector is not None:
        raise UsageError("give a model or a detector, not both: a model knows its detector")
    settings = settings or {}
    if fixed := sorted(settings.keys() - {"threshold"}):
        raise UsageError(
            f"only threshold can be set on a learned model; to change {fixed[0]}, learn again"
        )
    learned = model if isinstance(model, Detector) else detectors.load(model)
    return learned.copy(threshold=settings.get("threshold"))


def fit(
    detector: Detector[Any], recordings: Sequence[Recording], seed: int, progress: Progress
) -> Detector[Any]:
    detector.fit(frames_for(detector, recordings, "Reading", progress), seed, progress)
    if detector.training and detector.training.seconds < _LITTLE_FOOTAGE:
        _warn(
            f"learned from only {detector.training.seconds:.1f} s of footage, which is little: "
            "expect false alarms"
        )
    return detector


def frames_for(
    detector: Detector[Any],
    recordings: Sequence[Recording],
    stage: str,
    progress: Progress,
    *,
    continuous: bool = False,
) -> Iterator[Frame]:
    size, rate = detector.frame_size, detector.settings.analysis_fps
    return analysed_frames(
        recordings, size, rate, continuous=continuous, stage=stage, progress=progress
    )


def scan_recordings(
    detector: Detector[Any],
    recordings: Sequence[Recording],
    progress: Progress,
    *,
    adapt: bool,
    continuous: bool = False,
    on_detection: Callable[[Detection], None] | None = None,
) -> ScanResult:
    frames = frames_for(detector, recordings, "Scanning", progress, continuous=continuous)
    scores = [Scores() for _ in recordings]
    events = []
    for found in pipeline.run(detector, frames, [r.source for r in recordings], adapt=adapt):
        if isinstance(found, Event):
            events.append(found)
            continue
        scores[found.frame.source].add(found)
        if on_detection:
            on_detection(found)
    for recording in recordings:
        _note_other_shape(detector, recording)
    warn_about(recordings)
    return ScanResult([r.reading for r in recordings], scores, events, detector, adapt)


def warn_about(recordings: Iterable[Recording]) -> None:
    """Warn of each source that was not read in full, and once of each note."""
    readings = [recording.reading for recording in recordings]
    for reading in readings:
        if reading.problem:
            _warn(reading.problem, UnreadWarning)
    for note, count in Counter(note for reading in readings for note in reading.notes).items():
        first = next(reading.source for reading in readings if note in reading.notes)
        _warn(f"{first}{f' (and {count - 1} more)' * (count > 1)} {note}")


def _note_other_shape(detector: Detector[Any], recording: Recording) -> None:
    if detector.training and recording.reading.size:
        (width, height), learned = recording.reading.size, detector.training.size
        if abs(width * learned[1] / (height * learned[0]) - 1) > _OTHER_SHAPE:
            recording.reading.notes.append(
                f"is {width}×{height}, but the model learned from {learned[0]}×{learned[1]}: "
                "a model fits one camera only"
            )


def _warn(message: str, category: type[OddcamWarning] = OddcamWarning) -> None:
    warnings.warn(message, category, stacklevel=4)
