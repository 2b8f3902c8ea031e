"""Scores that another program made: a CSV file, NumPy files, or arrays."""

import math
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oddcam.arrays import Arrays, Floats, Ints
from oddcam.errors import InputError, OddcamWarning, UsageError
from oddcam.evaluation.datasets import Clip
from oddcam.evaluation.masks import read_array
from oddcam.evaluation.metrics import runs_of
from oddcam.evaluation.scored import EventSpan, ScoredClip, times_of
from oddcam.evaluation.tables import clip_named, frame_number, read_table
from oddcam.events.linker import LONGEST_LULL
from oddcam.progress import Progress, tracked
from oddcam.video.read_report import ReadReport
from oddcam.video.request import Request
from oddcam.video.sources import StrPath

type GivenScores = StrPath | Mapping[str, ArrayLike]

_LONGEST_HOLD = 2.0  # seconds without a score that pass without a warning


class _Series(NamedTuple):
    values: NDArray[Any]  # (frames,) or (frames, rows, columns)
    frames: Ints | None = None  # None if there is a value for every frame


class _Source(NamedTuple):
    origin: str  # for messages
    read: Callable[[], _Series]


def given_scores(
    scores: GivenScores, clips: Sequence[Clip], threshold: float | None, progress: Progress
) -> list[ScoredClip]:
    """Without a `threshold`, there are no events."""
    sources = _sources(scores, {clip.name for clip in clips})
    if missing := [clip.name for clip in clips if clip.name not in sources]:
        more = f" and {len(missing) - 1} more" * (len(missing) > 1)
        raise InputError(f"{name_of(scores)}: has no scores for the test clip {missing[0]}{more}")
    scored = [_scored(c, sources[c.name]) for c in tracked(clips, "Reading scores", progress)]
    if threshold is None:
        return scored
    return [replace(each, events=_events(each, threshold)) for each in scored]


def name_of(scores: GivenScores) -> str:
    return "scores" if isinstance(scores, Mapping) else str(scores)


def _sources(scores: GivenScores, clips: Collection[str]) -> dict[str, _Source]:
    origin = name_of(scores)
    if isinstance(scores, Mapping):
        return _by_clip(_of_arrays(scores, origin), clips)
    if not (path := Path(scores)).exists():
        raise UsageError(f"{path}: no such file or folder")
    if path.is_dir():
        files = (each for each in path.rglob("[!.]*") if each.suffix.lower() in {".npy", ".npz"})
        found = [(str(file), _Source(str(file), partial(_read_file, file))) for file in files]
        return _by_clip(found, clips)
    if path.suffix.lower() == ".npz":
        return _by_clip(_of_arrays(_read_archive(path), origin), clips)
    if path.suffix.lower() == ".npy":
        raise UsageError(f"{path}: give the folder, with a .npy file named after each clip")
    return _read_csv(path, clips)


def _of_arrays(arrays: Mapping[str, ArrayLike], origin: str) -> list[tuple[str, _Source]]:
    return [
        (str(name), _Source(f"{origin}, {name}", partial(_Series, np.asarray(array))))
        for name, array in arrays.items()
    ]


def _by_clip(named: list[tuple[str, _Source]], clips: Collection[str]) -> dict[str, _Source]:
    sources: dict[str, _Source] = {}
    for name, source in named:
        try:
            clip = clip_named(name, clips)
        except ValueError:  # such as the scores of a training clip
            continue
        if (other := sources.setdefault(clip, source)) is not source:
            raise InputError(f"{other.origin} and {source.origin} are both scores of {clip}")
    return sources


def _read_file(path: Path) -> _Series:
    if path.suffix.lower() == ".npy":
        return _Series(read_array(path))
    arrays = _read_archive(path)
    if "heat" not in arrays and len(arrays) != 1:
        raise InputError(f"{path}: must hold one array, or `heat` and `frame`")
    return _Series(arrays.get("heat", next(iter(arrays.values()))), arrays.get("frame"))


def _read_archive(path: Path) -> Arrays:
    try:
        with path.open("rb") as file:
            return dict(np.lib.npyio.NpzFile(file))
    except ValueError, EOFError, zipfile.BadZipFile, zlib.error:
        raise InputError(f"{path}: is damaged, or holds more than arrays of numbers") from None


def _read_csv(path: Path, clips: Collection[str]) -> dict[str, _Source]:
    found: dict[str, dict[int, float]] = defaultdict(dict)
    named = cache(lambda name: clip_named(name, clips))

    def parse(name: str, frame: str, score: str, origin: str) -> tuple[str, int, float]:
        clip, number = named(name), frame_number(frame)
        if number in found[clip]:
            raise ValueError(f"frame {number} of {clip} has a score already")
        try:
            return clip, number, float(score.replace(",", ".")) if score else math.nan
        except ValueError:
            raise ValueError(f"the score must be a number, not {score!r}") from None

    for clip, frame, score in read_table(path, ("clip", "frame", "score"), parse):
        found[clip][frame] = score
    sources = {}
    for clip, rows in found.items():
        frames, values = map(np.array, zip(*sorted(rows.items()), strict=True))
        sources[clip] = _Source(str(path), partial(_Series, values, frames))
    return sources


def _scored(clip: Clip, source: _Source) -> ScoredClip:
    report = ReadReport(clip.recording.source)
    seen = [(each.index, each.time) for each in clip.recording.pictures(Request(rate=1), report)]
    if report.error:
        raise InputError(f"{report.problem}, so its frames cannot be counted")
    times = times_of([index for index, _ in seen], [time for _, time in seen], report)
    try:
        frames, values = _checked(series := source.read(), report)
    except ValueError as error:
        raise InputError(f"{source.origin}: {clip.name} {error}") from None
    kept = np.flatnonzero(~np.isnan(values))
    held = np.diff(times.take(frames[kept], mode="clip"), prepend=0, append=times[-1])
    if held.max() > max(_LONGEST_HOLD, 2 * float(np.median(held[:-1]))):
        message = f"{source.origin}: {clip.name} has no score for {held.max():.0f} s on end"
        warnings.warn(message, OddcamWarning, stacklevel=5)

    def maps() -> list[Floats]:
        every = source.read().values
        return [every[place] for place in kept]

    has_maps = series.values.ndim == 3
    return ScoredClip(clip, report, times, frames[kept], values[kept], maps if has_maps else None)


def _checked(series: _Series, report: ReadReport) -> tuple[Ints, Floats]:
    """The frames, and a score for each: a map's is its highest value."""
    values, frames = series
    is_column = values.ndim == 2 and values.shape[1] == 1
    if values.dtype.kind not in "biuf" or not (values.ndim in {1, 3} or is_column):
        raise ValueError(
            "needs numbers shaped (frames,) or (frames, rows, columns), "
            f"not {values.dtype} {values.shape}"
        )
    if frames is None:
        if len(values) != report.frames and report.complete:
            raise ValueError(
                f"has {report.frames} frames but {len(values)} scores; "
                "give NaN for each frame that was not scored"
            )
        frames = np.arange(len(values))
    elif frames.shape != values.shape[:1] or (np.diff(frames, prepend=-1) <= 0).any():
        raise ValueError("needs a frame number for each score, from 0 and rising")
    elif len(frames) and frames[-1] >= report.frames and report.complete:
        raise ValueError(f"has frames 0 to {report.frames - 1}, but a score for {frames[-1]}")
    scores = np.asarray(values.max(axis=tuple(range(1, values.ndim))), np.float64)
    if np.isnan(scores).all():
        raise ValueError("has no score that is a number")
    if np.isinf(scores).any():
        raise ValueError(f"has an infinite score at frame {frames[np.isinf(scores).argmax()]}")
    return frames, scores


def _events(clip: ScoredClip, threshold: float) -> list[EventSpan]:
    """Alarms are one event across a short lull, as in a scan."""
    events: list[EventSpan] = []
    for run in runs_of(clip.own_scores >= threshold):
        first, last = clip.scored[list(run)].clip(max=len(clip.times) - 1).tolist()
        if events and clip.times[first] - clip.times[events[-1].last] < LONGEST_LULL:
            first = events.pop().first
        events.append(EventSpan(first, last))
    return events
