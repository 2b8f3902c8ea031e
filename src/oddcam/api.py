"""`learn`, `scan` and `weights`: one call for each job."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from oddcam import detectors, report
from oddcam.config.file import is_config, load_config
from oddcam.config.site import Config
from oddcam.detectors.base import Detector
from oddcam.errors import InputError, OddcamWarning, UnreadWarning, UsageError
from oddcam.library.media import MAX_CLIPS
from oddcam.library.site_cameras import register
from oddcam.library.store import Library
from oddcam.output import cache_folder, output_folder
from oddcam.perception import networks
from oddcam.progress import Progress, counting, silent
from oddcam.results import ScanResult
from oddcam.scanning import cameras as grouping
from oddcam.scanning.cache import Cache
from oddcam.scanning.into_library import LibraryCamera, scan_into, site_camera
from oddcam.scanning.known_cameras import identify
from oddcam.scanning.learning import THOROUGH, Learning
from oddcam.scanning.scanner import Assignment, Scanner
from oddcam.scanning.site import SET_IN_CONFIG, site_recordings
from oddcam.scanning.workers import workers_at
from oddcam.video.footage import whole
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import STILL_GAP, Recording
from oddcam.video.sources import Sources, StrPath, Timing, find_recordings

type Model = Detector[Any] | StrPath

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
    max_clips: int = MAX_CLIPS,
    ray: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **timing: Unpack[Timing],
) -> ScanResult:
    """Find what is unusual in `sources`. Without a `model`, learn each camera in them first.

    `model` is a detector or a model file, and is left as it is. `output` is a library, which
    the findings are added to, and which has a report of this call. `sources` may be a site's
    config, whose library it then is by default. `ray` is the address of a cluster to work on.
    """
    if max_clips < 0:
        raise UsageError(f"the number of clips must not be negative, and is {max_clips}")
    options = _Options(adapt, max_clips, ray, seed, progress)
    if (site := _site_in(sources)) is not None:
        if model or detector or settings or continuous or one_camera:
            raise UsageError(SET_IN_CONFIG)
        return _scan_site(site, output, timing, options)
    chosen = choose_detector(model, detector, settings)
    recordings = find_recordings(sources, **timing)
    _refuse_unseen_stills(chosen, recordings)
    if continuous or one_camera:
        cameras = grouping.one_camera(recordings, continuous=continuous)
    else:
        cameras = grouping.by_camera(recordings, by_view=not chosen.training)

    def in_library(library: Library) -> list[LibraryCamera]:
        given = [*(settings or ()), *["seed"] * bool(seed)]
        pairs = zip(identify(library, cameras), cameras, strict=True)
        return [LibraryCamera(stored, camera, chosen, given) for stored, camera in pairs]

    if output is None:
        with options.scanner(chosen, Cache()) as scanner:
            result = scanner.scan([Assignment(each, chosen) for each in cameras], recordings)
    else:
        result = _scan_into(Path(output), in_library, recordings, chosen, options)
    if chosen.training is None:
        _warn_if_little(result.detectors)
    elif len(named := {each.camera for each in recordings if each.camera}) > 1:
        _warn(
            f"the paths name {len(named)} cameras, and a model fits only one: "
            "--camera NAME picks its own"
        )
    warn_about(result.sources)
    return result


class _Options(NamedTuple):
    adapt: bool
    max_clips: int
    ray: str | None
    seed: int
    progress: Progress

    @contextmanager
    def scanner(self, detector: Detector[Any], cache: Cache) -> Iterator[Scanner]:
        detector.prepare(self.progress)
        with workers_at(self.ray) as workers:
            yield Scanner(workers, self.progress, cache, self.adapt, self.seed)


def _site_in(sources: Sources) -> Config | None:
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    if not isinstance(paths, Sequence) or not any(is_config(os.fspath(each)) for each in paths):
        return None
    if len(paths) > 1:
        raise UsageError("give a site's config by itself, or else recordings")
    return load_config(os.fspath(paths[0]))


def _scan_site(
    site: Config, output: StrPath | None, timing: Timing, options: _Options
) -> ScanResult:
    recordings, counts = site_recordings(site, timing)

    def in_library(library: Library) -> list[LibraryCamera]:
        everyone = {
            each.name: each for each in register(library, site, list(site.cameras.values()))
        }
        ends = pairwise(accumulate(counts.values(), initial=0))
        return [
            site_camera(library, everyone[name], recordings[first:stop], first)
            for name, (first, stop) in zip(counts, ends, strict=True)
        ]

    folder = site.data if output is None else Path(output)
    result = _scan_into(folder, in_library, recordings, detectors.create(), options)
    warn_about(result.sources)
    return result


def _scan_into(
    folder: Path,
    cameras: Callable[[Library], list[LibraryCamera]],
    recordings: Sequence[Recording],
    chosen: Detector[Any],
    options: _Options,
) -> ScanResult:
    cache = Cache(cache_folder(folder, "scan") if chosen.resumes else None)
    with (
        output_folder(folder, "scan", report.FILES) as scratch,
        Library.for_scan(folder) as library,
        options.scanner(chosen, cache) as scanner,
    ):
        done = scan_into(library, cameras(library), recordings, scanner, scratch, options.max_clips)
        report.write(done, library, scratch)
    done.remove_superseded_media()
    done.result.report = folder / report.PAGE
    return done.result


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
    cameras = [
        c for c in grouping.by_camera(recordings) if any(s.recording.seconds for s in c.segments)
    ]
    if len(cameras) < 2:
        return
    names = ", ".join(
        f"{each.name} ({each.segments[0].recording.source})" for each in cameras[:_NAMED]
    )
    names += ", …" * (len(cameras) > _NAMED)
    if grouping.are_distinct(cameras):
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


def _warn(message: str, category: type[OddcamWarning] = OddcamWarning) -> None:
    warnings.warn(message, category, stacklevel=4)
