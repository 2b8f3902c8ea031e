"""Comparing a scan's detections with a data set's labels, one clip at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oddcam.arrays import Floats, Ints
from oddcam.detectors.detection import Detection
from oddcam.errors import InputError
from oddcam.evaluation import metrics
from oddcam.evaluation.datasets import Clip
from oddcam.evaluation.metrics import ANOMALY, IGNORE, NORMAL, EventCounts, Hit
from oddcam.evaluation.result import Evaluation
from oddcam.results import ScanResult, Scores
from oddcam.video.read_report import ReadReport


class Evaluator:
    """Heat maps are large, so only those of the clip in hand are kept."""

    def __init__(self, clips: Sequence[Clip], maps_folder: Path | None) -> None:
        self._clips = clips
        self._maps_folder = maps_folder
        self._source = 0
        self._scores = Scores()
        self._heat: list[Floats] = []
        self._analysed: dict[int, Scores] = {}  # of the finished clips
        self._hits: list[tuple[int, int, Hit, Hit]] = []  # source, frame, pixel and dual-pixel

    def add(self, detection: Detection) -> None:
        if detection.frame.source != self._source:
            self._finish_clip()
            self._source = detection.frame.source
        self._scores.add(detection)
        self._heat.append(_over_whole_view(detection))

    def result(self, dataset: str, scan: ScanResult) -> Evaluation:
        self._finish_clip()
        frames = {
            source: _every_frame(self._clips[source], analysed, scan.sources[source])
            for source, analysed in self._analysed.items()
        }
        if not frames:
            raise InputError(f"{dataset}: the test clips are too short to score")
        events = EventCounts()
        for source, (_, labels, times) in frames.items():
            its = [(e.first_frame, e.last_frame) for e in scan.events if e.source_index == source]
            events.add(labels, times, its)
        scores, labels, _ = (np.concatenate(c) for c in zip(*frames.values(), strict=True))
        masked_normal = np.concatenate(
            [[], *(s[y == NORMAL] for n, (s, y, _) in frames.items() if self._clips[n].masks)]
        )
        hits = [hit for hit in self._hits if hit[1] < scan.sources[hit[0]].frames]
        frame = metrics.frame_roc(scores, labels.astype(int))
        pixel = metrics.roc([pixel for _, _, pixel, _ in hits], masked_normal)
        dual = metrics.roc([dual for _, _, _, dual in hits], masked_normal)
        by_clip = [c.auc for s, y, _ in frames.values() if (c := metrics.frame_roc(s, y))]
        hours = sum(report.duration for report in scan.sources) / 3600
        curves = {"frame": frame, "pixel": pixel, "dual_pixel": dual}
        return Evaluation(
            dataset=dataset,
            detector=scan.detector.name,
            adapt=scan.adapt,
            complete=scan.complete,
            clips=len(frames),
            clips_with_masks=sum(bool(self._clips[source].masks) for source in frames),
            frames=len(labels),
            frame_auc=frame.auc if frame else None,
            frame_eer=frame.eer if frame else None,
            mean_clip_auc=_share(sum(by_clip), len(by_clip)),
            pixel_auc=pixel.auc if pixel else None,
            pixel_eer=pixel.eer if pixel else None,
            dual_pixel_auc=dual.auc if dual else None,
            events=len(scan.events),
            intervals=events.intervals,
            intervals_caught=_share(len(events.delays), events.intervals),
            normal_frames_alarmed=_share(events.normal_frames_alarmed, events.normal_frames),
            false_events_per_hour=events.false_events / hours,
            median_delay=round(float(np.median(events.delays)), 6) if events.delays else None,
            curves={name: curve for name, curve in curves.items() if curve},
        )

    def _finish_clip(self) -> None:
        if not self._heat:
            return
        clip, analysed, heat = self._clips[self._source], self._scores, self._heat
        self._scores, self._heat = Scores(), []
        self._analysed[self._source] = analysed
        for frame, mask in clip.masks() if clip.masks else ():
            is_anomalous = any(i.is_anomaly and i.first <= frame <= i.last for i in clip.intervals)
            if is_anomalous and mask.any():
                hits = metrics.localisation(heat[_latest(analysed, frame)], mask)
                self._hits.append((self._source, frame, *hits))
        if self._maps_folder:
            path = self._maps_folder / f"{clip.name}.npz"
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, frame=analysed.frame, time=analysed.time, heat=np.stack(heat))


def _over_whole_view(detection: Detection) -> Floats:
    (rows, columns), (left, top, right, bottom) = detection.heat.shape, detection.frame.crop
    down, across = rows / (bottom - top), columns / (right - left)
    margins = np.array([(top * down, (1 - bottom) * down), (left * across, (1 - right) * across)])
    return np.pad(detection.heat, margins.round().astype(int)) if margins.any() else detection.heat


def _latest(analysed: Scores, frames: int | Ints) -> Any:
    """A frame that was not analysed keeps the last score before it."""
    return (np.searchsorted(analysed.frame, frames, side="right") - 1).clip(min=0)


def _every_frame(clip: Clip, analysed: Scores, report: ReadReport) -> tuple[Floats, Ints, Floats]:
    """The score, the label and the time of each frame."""
    frames, end = np.arange(report.frames), max(report.duration, analysed.time[-1])
    times = np.interp(frames, [*analysed.frame, report.frames], [*analysed.time, end])
    return np.asarray(analysed.score)[_latest(analysed, frames)], _labels(clip, report), times


def _labels(clip: Clip, report: ReadReport) -> Ints:
    labels = np.full(report.frames, NORMAL)
    for first, last, is_anomaly, row in sorted(
        clip.intervals, key=lambda each: not each.is_anomaly
    ):
        if last >= report.frames and report.complete:
            raise InputError(
                f"{row}: the label runs to frame {last}, "
                f"but the frames of {clip.name} are 0 to {report.frames - 1}"
            )
        labels[first : last + 1] = ANOMALY if is_anomaly else IGNORE
    return labels


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
