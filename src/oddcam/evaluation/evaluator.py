"""Comparing the scores of a data set's clips with its labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from oddcam.arrays import Bools, Floats
from oddcam.evaluation import metrics
from oddcam.evaluation.event_level import EventCounts
from oddcam.evaluation.metrics import NORMAL, Hit, Roc, runs_of
from oddcam.evaluation.region_level import RegionCounts, sweep_levels
from oddcam.evaluation.result import ClassFigures, Evaluation
from oddcam.evaluation.scored import Maps, ScoredClip
from oddcam.progress import Progress, tracked


def compare(
    clips: Sequence[ScoredClip],
    progress: Progress,
    *,
    dataset: str,
    detector: str,
    adapt: bool,
    complete: bool,
) -> Evaluation:
    """The figures that need no threshold."""
    scores = np.concatenate([clip.scores for clip in clips])
    labels = np.concatenate([clip.labels for clip in clips])
    frame = metrics.frame_roc(scores, labels)
    by_clip = [c.auc for clip in clips if (c := metrics.frame_roc(clip.scores, clip.labels))]
    located = _localisation([clip for clip in clips if clip.clip.masks and clip.maps], progress)
    curves = {name: curve for name, curve in ({"frame": frame} | located).items() if curve}
    areas = {name: curve.auc for name, curve in curves.items()}
    classes = dict(_classes(clips, scores[labels == NORMAL]))
    return Evaluation(
        dataset=dataset,
        detector=detector,
        adapt=adapt,
        complete=complete,
        clips=len(clips),
        clips_with_masks=sum(bool(clip.clip.masks) for clip in clips),
        frames=len(labels),
        frame_auc=areas.get("frame"),
        frame_eer=frame.eer if frame else None,
        mean_clip_auc=_share(sum(by_clip), len(by_clip)),
        pixel_auc=areas.get("pixel"),
        pixel_eer=curves["pixel"].eer if "pixel" in curves else None,
        dual_pixel_auc=areas.get("dual_pixel"),
        rbdc=areas.get("region"),
        tbdc=areas.get("track"),
        intervals=sum(each.intervals for each in classes.values()),
        classes=classes,
        curves=curves,
    )


def with_events(result: Evaluation, clips: Sequence[ScoredClip]) -> Evaluation:
    counts = EventCounts()
    for clip in clips:
        counts.add(clip)
    delays = [delay for own in counts.delays.values() for delay in own]
    hours = sum(clip.report.duration for clip in clips) / 3600
    return replace(
        result,
        classes={
            name: replace(each, intervals_caught=len(counts.delays.get(name, ())) / each.intervals)
            for name, each in result.classes.items()
        },
        events=sum(len(clip.events) for clip in clips),
        intervals_caught=_share(len(delays), result.intervals),
        normal_frames_alarmed=_share(counts.normal_frames_alarmed, counts.normal_frames),
        false_events_per_hour=sum(each.kind != "missed" for each in counts.mistakes) / hours,
        median_delay=round(float(np.median(delays)), 6) if delays else None,
        mistakes=counts.mistakes,
    )


def _classes(clips: Sequence[ScoredClip], normal: Floats) -> Iterator[tuple[str, ClassFigures]]:
    for name in sorted({name for clip in clips for name in clip.classes}):
        own = [(clip, clip.classes[name]) for clip in clips if name in clip.classes]
        hits = [Hit.from_level(score) for clip, frames in own for score in clip.scores[frames]]
        intervals, curve = sum(len(runs_of(frames)) for _, frames in own), metrics.roc(hits, normal)
        yield name, ClassFigures(intervals, None, curve.auc if curve else None)


def _localisation(clips: Sequence[ScoredClip], progress: Progress) -> dict[str, Roc | None]:
    """For clips that have both masks and maps."""
    if not clips:
        return {}
    scores = np.concatenate([clip.own_scores for clip in clips])
    regions = RegionCounts(sweep_levels(scores, (clip.maps() for clip in clips if clip.maps)))
    hits: list[tuple[Hit, Hit]] = []

    def anomalous(clip: ScoredClip, maps: Maps) -> Iterator[tuple[int, int, Bools]]:
        """Masks are slow to read, so one pass serves the pixel levels as well."""
        for frame, mask in clip.masks():
            place = int(clip.latest[frame])
            hits.append(metrics.localisation(np.asarray(maps[place], np.float64), mask))
            yield frame, place, mask

    for clip in tracked(clips, "Comparing with masks", progress):
        maps = clip.maps() if clip.maps else ()
        regions.add(maps, clip.latest[clip.labels == NORMAL], anomalous(clip, maps))
    normal = np.concatenate([clip.scores[clip.labels == NORMAL] for clip in clips])
    region, track = regions.curves()
    return {
        "pixel": metrics.roc([pixel for pixel, _ in hits], normal),
        "dual_pixel": metrics.roc([dual for _, dual in hits], normal),
        "region": region,
        "track": track,
    }


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
