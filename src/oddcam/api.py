"""`learn`, `scan` and `weights`: one call for each job."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from oddcam import detectors, report
from oddcam.detectors.base import Detector
from oddcam.errors import InputError, OddcamWarning, UnreadWarning, UsageError
from oddcam.output import cache_folder, output_folder
from oddcam.perception import networks
from oddcam.progress import Progress, counting, silent
from oddcam.results import ScanResult
from oddcam.scanning.cache import Cache
from oddcam.scanning.cameras import are_distinct, by_camera
from oddcam.scanning.learning import THOROUGH, Learning
from oddcam.scanning.scanner import Scanner
from oddcam.scanning.views import OTHER_SHAPE
from oddcam.scanning.workers import workers_at
from oddcam.video.footage import whole
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import STILL_GAP, Recording
from oddcam.video.sources import Sources, StrPath, Timing, find_recordings

Model: TypeAlias = Detector[Any] | StrPath

_NAMED = 8  # cameras in one message
_LITTLE_FOOTAGE = 10.0  # seconds


def learn(
    sources: Sources,
    *,
    detector: detectors.Choice | None = None,
    settings: Mapping[str, object] | None = None,
    continuous: bool = False,
    one_camera: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    **timing: Unpack[Timing],
) -> Detector[Any]:
    """Learn what one camera usually sees, from video files or folders of videos or frames.

    Footage of several cameras is refused, unless `camera` picks one or `one_camera` is set.
    """
    untrained = detectors.create(detector, settings)
    recordings = find_recordings(sources, **timing)
    _refuse_unseen_stills(untrained, recordings)
    if not (continuous or one_camera):
        _require_one_camera(recordings)
    untrained.prepare(progress)
    return fit(untrained, recordings, seed, progress, continuous=continuous)


def scan(
    sources: Sources,
    model: Model | None = None,
    *,
    detector: detectors.Choice | None = None,
    settings: Mapping[str, object] | None = None,
    output: StrPath | None = None,
    adapt: bool = False,
    continuous: bool = False,
    one_camera: bool = False,
    max_clips: int = report.MAX_CLIPS,
    ray: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **timing: Unpack[Timing],
) -> ScanResult:
    """Find what is unusual in `sources`. Without a `model`, learn each camera in them first.

    `model` is a detector or a model file, and is left as it is. With `output`, the scores, the
    events and the report are written into that folder, and what an earlier scan into it has
    finished is not done again. `ray` is the address of a cluster to do the work on.
    """
    if max_clips < 0:
        raise UsageError(f"the number of clips must not be negative, and is {max_clips}")
    chosen = choose_detector(model, detector, settings)
    recordings = find_recordings(sources, **timing)
    _refuse_unseen_stills(chosen, recordings)

    def find_events(cache: Cache) -> ScanResult:
        chosen.prepare(progress)
        with workers_at(ray) as workers:
            scanner = Scanner(workers, progress, cache, adapt, seed)
            result = scanner.scan(
                chosen, recordings, continuous=continuous, is_one_camera=one_camera
            )
        if chosen.training is None:
            _warn_if_little(result.detectors)
        elif len(named := {each.camera for each in recordings if each.camera}) > 1:
            _warn(
                f"the paths name {len(named)} cameras, and a model fits only one: "
                "--camera NAME picks its own"
            )
        for source, camera in zip(result.sources, result.cameras, strict=True):
            if camera < len(result.detectors):
                _note_other_shape(result.detectors[camera], source)
        warn_about(result.sources)
        return result

    if output is None:
        return find_events(Cache())
    folder = Path(output)
    with output_folder(folder, "scan", report.FILES) as scratch:
        result = find_events(Cache(cache_folder(folder, "scan") if chosen.resumes else None))
        report.write(result, recordings, scratch, folder, max_clips, progress)
    result.report = folder / report.PAGE
    return result


def weights(to: StrPath | None = None, *, progress: Progress = silent) -> list[Path]:
    """Fetch the pretrained weights now, and return their files.

    They go into the folder `to`, else into the one that `ODDCAM_WEIGHTS` names, else into
    Hugging Face's cache.
    """
    return networks.download(to, progress)


def choose_detector(
    model: Model | None, detector: detectors.Choice | None, settings: Mapping[str, object] | None
) -> Detector[Any]:
    """A private copy of `model`, or else a new `detector`."""
    if model is None:
        return detectors.create(detector, settings)
    if isinstance(detector, str) or (detector and isinstance(model, Detector)):
        raise UsageError("give a model or a detector, not both: a model knows its detector")
    learned = model if isinstance(model, Detector) else detectors.load(model, detector)
    return learned.copy(**settings or {})


def fit(
    untrained: Detector[Any],
    recordings: Sequence[Recording],
    seed: int,
    progress: Progress,
    *,
    continuous: bool = False,
) -> Detector[Any]:
    task = Learning(untrained, whole(recordings, continuous=continuous), THOROUGH, seed, progress)
    learned = task(counting("Reading", [task], progress))
    if isinstance(learned, InputError):
        raise learned
    _warn_if_little([learned])
    warn_about(task.reports.values())
    return learned


def warn_about(sources: Iterable[ReadReport]) -> None:
    """Warn of each source that was not read in full, and once of each note."""
    reports = list(sources)
    for each in reports:
        if each.problem:
            _warn(each.problem, UnreadWarning)
    for note, count in Counter(note for each in reports for note in each.notes).items():
        first = next(each.source for each in reports if note in each.notes)
        _warn(f"{first}{f' (and {count - 1} more)' * (count > 1)} {note}")


def _refuse_unseen_stills(detector: Detector[Any], recordings: Sequence[Recording]) -> None:
    for each in recordings if detector.needs_motion else ():
        if (interval := each.metadata.interval) > STILL_GAP:
            raise UsageError(
                f"{each.source}: its frames are {interval:g} s apart, and {detector.name} sees "
                "only motion; use the default detector"
            )


def _require_one_camera(recordings: Sequence[Recording]) -> None:
    cameras = [c for c in by_camera(recordings) if any(s.recording.seconds for s in c.segments)]
    if len(cameras) < 2:
        return
    names = ", ".join(
        f"{each.name} ({each.segments[0].recording.source})" for each in cameras[:_NAMED]
    )
    names += ", …" * (len(cameras) > _NAMED)
    if are_distinct(cameras):
        can_pick = all(camera.segments[0].recording.camera for camera in cameras)
        raise UsageError(
            f"a model is of one camera, and the footage is from {len(cameras)}: {names}. "
            f"{'Pick one with --camera NAME' if can_pick else 'Give the files of one'}, "
            "or say --one-camera if they are the same"
        )
    _warn(f"learned as one camera, since they look alike and do not record at once: {names}")


def _warn_if_little(learned: Iterable[Detector[Any]]) -> None:
    least = min(each.training.seconds for each in learned if each.training)
    if least < _LITTLE_FOOTAGE:
        _warn(f"learned from only {least:.1f} s of footage, which is little: expect false alarms")


def _note_other_shape(detector: Detector[Any], source: ReadReport) -> None:
    if detector.training and source.size:
        (width, height), learned = source.size, detector.training.size
        if abs(width * learned[1] / (height * learned[0]) - 1) > OTHER_SHAPE:
            source.notes.append(
                f"is {width}×{height}, but the model learned from {learned[0]}×{learned[1]}: "
                "a model fits one camera only"
            )


def _warn(message: str, category: type[OddcamWarning] = OddcamWarning) -> None:
    warnings.warn(message, category, stacklevel=4)
