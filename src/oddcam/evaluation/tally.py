"""Meeting a scan's detections with a data set's labels, one clip at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oddcam.arrays import Floats, Ints
from oddcam.detectors.detection import Detection
from oddcam.errors import InputError
from oddcam.evaluation import metrics
from oddcam.evaluation.datasets import Clip
from oddcam.evaluation.metrics import ANOMALY, IGNORE, NORMAL, EventTally, Hit
from oddcam.evaluation.result import Evaluation
from oddcam.results import ScanResult, Scores


class Tally:
    """Heat maps are large, so only those of the clip in hand are kept."""

    def __init__(self, clips: Sequence[Clip], maps_folder: Path | None) -> None:
        self._clips = clips
        self._maps_folder = maps_folder
        self._source = 0
        self._scores = Scores()
        self._heat: list[Floats] = []
        self._frames: dict[int, tuple[Floats, Ints, Floats]] = {}  # scores, labels, times
        self._pixel_hits: list[Hit] = []
        self._dual_hits: list[Hit] = []
        self._masked_normal: list[Floats] = [np.empty(0)]

    def add(self, detection: Detection) -> None:
        if detection.frame.source != self._source:
            self._finish_clip()
            self._source = detection.frame.source
        self._scores.add(detection)
        self._heat.append(_over_whole_view(detection))

    def result(self, dataset: str, scan: ScanResult) -> Evaluation:
        self._finish_clip()
        if not self._frames:
            raise InputError(f"{dataset}: the test clips are too short to score")
        events = EventTally()
        for source, (_, labels, times) in self._frames.items():
            its = [(e.first_frame, e.last_frame) for e in scan.events if e.source_index == source]
            events.add(labels, times, its)
        scores, labels, _ = (np.concatenate(c) for c in zip(*self._frames.values(), strict=True))
        masked_normal = np.concatenate(self._masked_normal)
        frame = metrics.frame_roc(scores, labels.astype(int))
        pixel = metrics.roc(self._pixel_hits, masked_normal)
        dual = metrics.roc(self._dual_hits, masked_normal)
        by_clip = [c.auc for s, y, _ in self._frames.values() if (c := metrics.frame_roc(s, y))]
        hours = sum(reading.duration for reading in scan.sources) / 3600
        curves = {"frame": frame, "pixel": pixel, "dual_pixel": dual}
        return Evaluation(
            dataset=dataset,
            detector=scan.detector.name,
            adapt=scan.adapt,
            complete=scan.complete,
            clips=len(self._frames),
            clips_with_masks=sum(bool(self._clips[source].masks) for source in self._frames),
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
        labels = _labels(clip)
        frames = np.arange(len(labels))
        # A frame that was not analysed keeps the last score before it.
        latest = (np.searchsorted(analysed.frame, frames, side="right") - 1).clip(min=0)
        scores = np.asarray(analysed.score)[latest]
        end = max(clip.recording.reading.duration, analysed.time[-1])
        times = np.interp(frames, [*analysed.frame, len(labels)], [*analysed.time, end])
        self._frames[self._source] = scores, labels, times
        if clip.masks:
            self._masked_normal.append(scores[labels == NORMAL])
            for frame, mask in clip.masks():
                if 0 <= frame < len(labels) and labels[frame] == ANOMALY and mask.any():
                    pixel, dual = metrics.localisation(heat[latest[frame]], mask)
                    self._pixel_hits.append(pixel)
                    self._dual_hits.append(dual)
        if self._maps_folder:
            path = self._maps_folder / f"{clip.name}.npz"
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(path, frame=analysed.frame, time=analysed.time, heat=np.stack(heat))


def _over_whole_view(detection: Detection) -> Floats:
    (rows, columns), (left, top, right, bottom) = detection.heat.shape, detection.frame.crop
    down, across = rows / (bottom - top), columns / (right - left)
    margins = np.array([(top * down, (1 - bottom) * down), (left * across, (1 - right) * across)])
    return np.pad(detection.heat, margins.round().astype(int)) if margins.any() else detection.heat


def _labels(clip: Clip) -> Ints:
    reading = clip.recording.reading
    labels = np.full(reading.frames, NORMAL)
    for first, last, is_anomaly, row in sorted(
        clip.intervals, key=lambda each: not each.is_anomaly
    ):
        if last >= reading.frames and reading.complete:
            raise InputError(
                f"{row}: the label runs to frame {last}, "
                f"but the frames of {clip.name} are 0 to {reading.frames - 1}"
            )
        labels[first : last + 1] = ANOMALY if is_anomaly else IGNORE
    return labels


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
