"""ROC curves at frame, pixel and dual-pixel level.

Every curve is exact: it has a point for each threshold at which anything changes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Bools, Floats, Ints
from oddcam.features.pooling import cell_of

NORMAL, ANOMALY, IGNORE = 0, 1, -1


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
    def from_level(cls, level: float) -> Hit:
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
    negated, step = np.unique(-heat.ravel(), return_inverse=True)
    true_cells, areas = cells_under(mask, heat.shape)
    found = np.bincount(step[true_cells], minlength=len(negated)).cumsum()
    flagged = np.bincount(step, areas).cumsum()

    def when(is_hit: Bools) -> Hit:
        changes = np.diff(is_hit.astype(int), prepend=0)
        return Hit(-negated[changes != 0], changes[changes != 0])

    covers = 5 * found >= 2 * len(true_cells)
    return when(covers), when(covers & (20 * found >= flagged))


def cells_under(mask: Bools, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    """With a map of `shape` stretched over `mask`: each true pixel's cell, and each cell's area."""
    rows, columns = map(cell_of, mask.shape, shape, strict=True)
    areas = np.outer(*map(np.bincount, (rows, columns), (None, None), shape, strict=True))
    true_rows, true_columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return rows[true_rows] * shape[1] + columns[true_columns], areas.ravel()


def runs_of(flags: Bools) -> list[tuple[int, int]]:
    """The first and last index of each run of true values."""
    edges = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0)).tolist()
    return [(first, after - 1) for first, after in zip(edges[::2], edges[1::2], strict=True)]
