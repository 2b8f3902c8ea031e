"""ROC curves at frame, pixel and dual-pixel level, and the figures for events.

Every curve is exact: it has a point for each threshold at which anything changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Bools, Floats, Ints

NORMAL, ANOMALY, IGNORE = 0, 1, -1
_GRACE = 0.5  # seconds on each side of a labelled interval, in which labellers disagree


class Roc(NamedTuple):
    false_positive_rate: Floats
    true_positive_rate: Floats

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    @property
    def eer(self) -> float:
        """The false positive rate where it equals the miss rate, on a curve that never falls."""
        excess = self.false_positive_rate - (1 - self.true_positive_rate)
        return float(np.interp(0, excess, self.false_positive_rate))


class Hit(NamedTuple):
    """When an anomalous frame is a hit: as the threshold falls to each level, +1 or −1."""

    levels: Floats
    changes: Ints

    @classmethod
    def from_level(cls, level: float) -> "Hit":
        return cls(np.array([level]), np.array([1]))


def roc(hits: Sequence[Hit], normal_scores: Floats) -> Roc | None:
    """The curve for these anomalous and normal frames. There is none without both."""
    if not hits or not len(normal_scores):
        return None
    levels = np.concatenate([*(hit.levels for hit in hits), normal_scores])
    changes = np.concatenate([hit.changes for hit in hits])
    _, step = np.unique(-levels, return_inverse=True)
    true = np.bincount(step[: len(changes)], changes, step.max() + 1).cumsum()
    false = np.bincount(step[len(changes) :], minlength=step.max() + 1).cumsum()
    return Roc(np.append(0, false / len(normal_scores)), np.append(0, true / len(hits)))


def frame_roc(scores: Floats, labels: Ints) -> Roc | None:
    return roc([Hit.from_level(s) for s in scores[labels == ANOMALY]], scores[labels == NORMAL])


def localisation(heat: Floats, mask: Bools) -> tuple[Hit, Hit]:
    """When `heat`, stretched over `mask`, is a hit at pixel level and at dual-pixel level.

    A hit flags at least 40% of the true pixels. For a dual hit, at least 5% of the flagged pixels
    must be true as well, so a falling threshold can lose it again.
    """
    rows, columns = (
        ((np.arange(pixels) + 0.5) * cells / pixels).astype(int)
        for pixels, cells in zip(mask.shape, heat.shape, strict=True)
    )
    area = np.outer(*map(np.bincount, (rows, columns), (None, None), heat.shape))
    true_rows, true_columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    negated, step = np.unique(-heat.ravel(), return_inverse=True)
    true_cells = rows[true_rows] * heat.shape[1] + columns[true_columns]
    found = np.bincount(step[true_cells], minlength=len(negated)).cumsum()
    flagged = np.bincount(step, area.ravel()).cumsum()

    def when(is_hit: Bools) -> Hit:
        changes = np.diff(is_hit.astype(int), prepend=0)
        return Hit(-negated[changes != 0], changes[changes != 0])

    covers = 5 * found >= 2 * len(true_cells)
    return when(covers), when(covers & (20 * found >= flagged))


def runs_of(flags: Bools) -> list[tuple[int, int]]:
    """The first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0)).tolist()
    return [(first, after - 1) for first, after in zip(edges[::2], edges[1::2], strict=True)]


@dataclass(slots=True)
class EventCounts:
    """How events compare with labelled intervals, summed over clips."""

    intervals: int = 0
    delays: list[float] = field(default_factory=list)  # one for each interval that was caught
    normal_frames: int = 0
    normal_frames_alarmed: int = 0
    false_events: int = 0

    def add(self, labels: Ints, times: Floats, events: Sequence[tuple[int, int]]) -> None:
        """One clip: each frame's label and time, and each event's first and last frame."""
        in_event = np.zeros(len(labels), bool)
        for first, last in events:
            in_event[first : last + 1] = True
            self.false_events += bool((labels[first : last + 1] == NORMAL).all())
        counts = labels == NORMAL
        for first, last in runs_of(labels == ANOMALY):
            self.intervals += 1
            if (alarmed := np.flatnonzero(in_event[first : last + 1])).size:
                self.delays.append(float(times[first + alarmed[0]] - times[first]))
            reach = _GRACE + 1e-6
            counts[slice(*np.searchsorted(times, (times[first] - reach, times[last] + reach)))] = 0
        self.normal_frames += int(counts.sum())
        self.normal_frames_alarmed += int((counts & in_event).sum())
