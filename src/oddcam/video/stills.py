"""Pictures that each have their own time: snapshots, time-lapses and trail cameras."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Floats
from oddcam.video.camera_names import CameraKey, Named, camera_keys
from oddcam.video.folder import FrameFolder, exif_time
from oddcam.video.layouts import PathTime, RecorderClock
from oddcam.video.read_report import ReadReport
from oddcam.video.recording import STILL_GAP, playback_step

_MOST_A_SECOND = 60  # more pictures under one time are the numbered frames of a video
_MISSED = 3  # times a series' long intervals, before a wait counts as a pause
_LONG_INTERVAL = 0.9  # the quantile; a trail camera waits long between its bursts


class Still(NamedTuple):
    source: str  # its folder, as the user would write it
    file: Path  # absolute
    found: PathTime


class StillSeries(FrameFolder):
    """One camera's pictures in order of time, from however many folders of days or hours."""

    def __init__(self, stills: Sequence[Still], camera: CameraKey, clock: RecorderClock) -> None:
        stills = sorted(stills, key=_seconds)
        source = min((still.source for still in stills), key=len)
        for folder in {still.source for still in stills}:
            while not Path(folder).is_relative_to(source):
                source = str(Path(source).parent)
        super().__init__(source, [still.file for still in stills], None, clock)
        self.camera, self.path_time = camera, stills[0].found._replace(doubt=None, note=None)
        self._notes = sorted({still.found.note for still in stills if still.found.note})
        times = _spread(stills)
        steps = np.diff(times) if len(times) > 1 else np.ones(1)
        interval = float(np.median(steps))
        self._times = np.append(times, times[-1] + interval).round(6)
        self._playback = np.append(0, np.cumsum([playback_step(s) for s in np.diff(self._times)]))
        longest = max(STILL_GAP, _MISSED * np.quantile(steps, _LONG_INTERVAL, method="lower"))
        self._pauses = [
            (float(self._times[n] + interval), float(self._times[n + 1]))
            for n in np.flatnonzero(steps > longest)
        ]

    def to_playback(self, time: float) -> float:
        return float(np.interp(time, self._times, self._playback))

    def from_playback(self, seconds: float) -> float:
        return float(np.interp(seconds, self._playback, self._times))

    def fingerprint(self) -> list[object]:
        return [*super().fingerprint(), hash(tuple(self._times.tolist()))]

    def _describe(self, report: ReadReport) -> None:
        report.pauses += self._pauses
        report.notes += self._notes


def timed_stills(source: str, files: Sequence[Path], clock: RecorderClock) -> list[Still] | None:
    """A folder's pictures with the times in their names, or else in their EXIF tags.

    None if they are merely numbered. A stray such as `lastsnap.jpg` is left out.
    """
    stills = _by_name(source, files, clock) or _by_exif(source, files, clock)
    most = max(Counter(map(_seconds, stills)).values(), default=0)
    if not stills or most > _MOST_A_SECOND * stills[0].found.resolution:
        return None
    if most == len(stills) > 1 and len({still.found.before for still in stills}) == 1:
        return None
    if strays := len(files) - len(stills):
        note = f"has {strays} picture{'s' * (strays > 1)} with no time, left out of the series"
        stills[0] = stills[0]._replace(found=stills[0].found._replace(note=note))
    return stills


def series_of(stills: Sequence[Still], clock: RecorderClock) -> list[StillSeries]:
    """A series for each camera. A lone picture in a folder of its own is a cover."""
    keys = camera_keys([Named(each.file, each.found, is_picture=True) for each in stills])
    groups: dict[tuple[CameraKey, str], list[Still]] = defaultdict(list)
    for key, still in zip(keys, stills, strict=True):
        # Only folders of days and hours are joined, not `Test001` with `Test002`.
        groups[key, re.sub(r"(?<![a-zA-Z\d])\d+", "", still.source)].append(still)
    in_folder = Counter(still.source for still in stills)
    return [
        StillSeries(group, key, clock)
        for (key, _), group in groups.items()
        if len(group) > 1 or in_folder[group[0].source] > 1
    ]


def _by_name(source: str, files: Sequence[Path], clock: RecorderClock) -> list[Still]:
    def shape(file: Path) -> str:
        return re.sub(r"\d", "0", file.stem)

    found = {file: clock.read(file) for file in files}
    stills = [Still(source, file, each) for file, each in found.items() if each and each.time]
    strays = {shape(file) for file, each in found.items() if not (each and each.time)}
    # A counter reads as a time only up to 59.
    is_counter = any(shape(still.file) in strays for still in stills) or all(
        each.doubt and each.time and each.time.hour == 0 for *_, each in stills
    )
    return [] if is_counter or 2 * len(stills) <= len(files) else stills


def _by_exif(source: str, files: Sequence[Path], clock: RecorderClock) -> list[Still]:
    probes = {files[0], files[len(files) // 2], files[-1]}
    if not any(isinstance(exif_time(file), datetime) for file in probes):
        return []
    taken = [exif_time(file) for file in files]
    latest = next(each for each in taken if isinstance(each, datetime))
    stills = []
    for file, each in zip(files, taken, strict=True):
        if each is not None:  # a damaged file goes after its neighbour, to be reported there
            latest = each if isinstance(each, datetime) else latest
            stills.append(Still(source, file, PathTime(clock.corrected(latest), "", "")))
    return stills if 2 * len(stills) > len(files) else []


def _seconds(still: Still) -> float:
    return still.found.time.timestamp() if still.found.time else 0.0


def _spread(stills: Sequence[Still]) -> Floats:
    """Seconds from the first. Pictures with one time are spread evenly over its second."""
    runs = [(time, len(list(run))) for time, run in groupby(map(_seconds, stills))]
    usual, times = median_high(count for _, count in runs), list[float]()
    for (time, count), (later, _) in zip(runs, [*runs[1:], (np.inf, 0)], strict=True):
        step = min(stills[0].found.resolution, later - time) / max(count, usual)
        times += (time - runs[0][0] + place * step for place in range(count))
    return np.array(times)
