"""A test clip with its scores, whoever made them, beside its labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Bools, Floats, Ints
from oddcam.errors import InputError
from oddcam.evaluation.datasets import Clip
from oddcam.evaluation.metrics import ANOMALY, IGNORE, NORMAL
from oddcam.video.read_report import ReadReport

type Maps = Sequence[Floats] | Floats  # one for each scored frame


class EventSpan(NamedTuple):
    first: int
    last: int  # inclusive
    reason: str = ""


@dataclass(frozen=True)
class ScoredClip:
    clip: Clip
    report: ReadReport
    times: Floats  # of every frame
    scored: Ints  # the frames that have a score of their own, in order
    own_scores: Floats
    maps: Callable[[], Maps] | None  # they are large, so they stay on disk
    events: Sequence[EventSpan] = ()

    @cached_property
    def latest(self) -> Ints:
        """For every frame, a place in `scored`: one without a score keeps the last before it."""
        frames = np.arange(len(self.times))
        return (np.searchsorted(self.scored, frames, side="right") - 1).clip(min=0)

    @cached_property
    def scores(self) -> Floats:
        return self.own_scores[self.latest]

    @cached_property
    def labels(self) -> Ints:
        count, clip = len(self.times), self.clip
        if clip.labelled_frames and self.report.complete and clip.labelled_frames[0] != count:
            labelled, file = clip.labelled_frames
            raise InputError(f"{file}: labels {labelled} frames, but {clip.name} has {count}")
        labels = np.full(count, NORMAL)
        for interval in sorted(clip.intervals, key=lambda each: not each.is_anomaly):
            if interval.last >= count and self.report.complete:
                raise InputError(
                    f"{interval.origin}: the label runs to frame {interval.last}, "
                    f"but the frames of {clip.name} are 0 to {count - 1}"
                )
            labels[interval.first : interval.last + 1] = ANOMALY if interval.is_anomaly else IGNORE
        return labels

    @cached_property
    def classes(self) -> dict[str, Bools]:
        """The anomalous frames of each class that it has. Classes may overlap."""
        classes: dict[str, Bools] = {}
        for each in self.clip.intervals:
            frames = classes.setdefault(each.label, np.zeros(len(self.times), bool))
            frames[each.first : each.last + 1] = True
        anomalous = {name: frames & (self.labels == ANOMALY) for name, frames in classes.items()}
        return {name: frames for name, frames in anomalous.items() if frames.any()}

    def masks(self) -> Iterator[tuple[int, Bools]]:
        """Of the anomalous frames that have true pixels."""
        for frame, mask in self.clip.masks() if self.clip.masks else ():
            if 0 <= frame < len(self.labels) and self.labels[frame] == ANOMALY and mask.any():
                yield frame, mask


def times_of(frames: Sequence[int], times: Sequence[float], report: ReadReport) -> Floats:
    """Every frame's time, from those of a few."""
    end = max([report.duration, *times[-1:]])
    return np.interp(np.arange(report.frames), [*frames, report.frames], [*times, end])
