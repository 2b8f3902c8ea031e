"""Scoring a data set's test clips with one of our detectors, as `scan` does."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oddcam import api
from oddcam.arrays import Floats
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.errors import InputError, OddcamWarning
from oddcam.evaluation.datasets import Clip, Dataset
from oddcam.evaluation.scored import EventSpan, ScoredClip, times_of
from oddcam.progress import Progress
from oddcam.report.tables import write_scores
from oddcam.results import ScanResult, Scores
from oddcam.scanning.cameras import one_camera
from oddcam.scanning.scanner import Assignment, Scanner
from oddcam.scanning.workers import Workers
from oddcam.video.sources import find_recordings

FILES = ("scores.csv", "maps/**/*.npz")


def scan_clips(
    data: Dataset,
    chosen: Detector[Any],
    folder: Path,
    progress: Progress,
    *,
    adapt: bool,
    fps: float | None,
    seed: int,
) -> list[ScoredClip]:
    """Learn each scene, unless `chosen` has learned. The scores and maps go into `folder`."""
    scenes = list(dict.fromkeys(clip.scene for clip in data.clips))
    _check_scenes(data, scenes, chosen)
    chosen.prepare(progress)
    scored, scans = [], []
    for scene in scenes:
        told = partial(_tell_of, scene, progress) if scene else progress
        learned = chosen
        if chosen.training is None:
            footage = find_recordings(data.training_clips(scene), fps=fps)
            learned = api.fit(chosen, footage, seed, told)
        clips = [clip for clip in data.clips if clip.scene == scene]
        maps = _MapWriter(clips, folder / "maps")
        scanner = Scanner(Workers(1), told, adapt=adapt, on_detection=maps.add)
        recordings = [clip.recording for clip in clips]
        scan = scanner.scan([Assignment(one_camera(recordings)[0], learned)], recordings)
        maps.flush()
        scans.append(scan)
        scored += [_scored(clip, n, scan, maps.path(n)) for n, clip in enumerate(clips)]
    columns = [each for scan in scans for each in scan.scores]
    together = replace(scans[0], sources=[each.report for each in scored], scores=columns)
    write_scores(together, folder / "scores.csv")
    return scored


def _check_scenes(data: Dataset, scenes: Sequence[str], chosen: Detector[Any]) -> None:
    if chosen.training and len(scenes) > 1:
        warnings.warn(
            f"the data set has {len(scenes)} scenes, and a model fits only one: "
            "without a model, each is learned",
            OddcamWarning,
            stacklevel=5,
        )
    for scene in () if chosen.training else scenes:
        if data.train is None:
            raise InputError("the data set has no train folder to learn from; give a model")
        if not data.training_clips(scene):
            raise InputError(f"{data.train}: has no clips of scene {scene} to learn from")


def _tell_of(scene: str, progress: Progress, stage: str, done: float, total: float) -> None:
    progress(f"Scene {scene}: {stage}", done, total)


def _scored(clip: Clip, source: int, scan: ScanResult, maps: Path) -> ScoredClip:
    report, scores = scan.sources[source], scan.scores[source]
    own = (each for each in scan.events if each.source_index == source)
    return ScoredClip(
        clip,
        report,
        times_of(scores.frame, scores.time, report),
        np.asarray(scores.frame),
        np.asarray(scores.score),
        lambda: np.load(maps)["heat"],
        [EventSpan(each.first_frame, each.last_frame, each.reason) for each in own],
    )


class _MapWriter:
    """Maps are large, so only those of the clip in hand are kept in memory."""

    def __init__(self, clips: Sequence[Clip], folder: Path) -> None:
        self._clips = clips
        self._folder = folder
        self._source = 0
        self._scores = Scores()
        self._heat: list[Floats] = []

    def path(self, source: int) -> Path:
        return self._folder / f"{self._clips[source].name}.npz"

    def add(self, detection: Detection) -> None:
        if detection.frame.source != self._source:
            self.flush()
            self._source = detection.frame.source
        self._scores.add(detection)
        self._heat.append(_over_whole_view(detection))

    def flush(self) -> None:
        if self._heat:
            path, scores = self.path(self._source), self._scores
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, frame=scores.frame, time=scores.time, heat=np.stack(self._heat))
        self._scores, self._heat = Scores(), []


def _over_whole_view(detection: Detection) -> Floats:
    (rows, columns), (left, top, right, bottom) = detection.heat.shape, detection.frame.crop
    down, across = rows / (bottom - top), columns / (right - left)
    margins = np.array([(top * down, (1 - bottom) * down), (left * across, (1 - right) * across)])
    return np.pad(detection.heat, margins.round().astype(int)) if margins.any() else detection.heat
