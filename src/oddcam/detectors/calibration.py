"""Setting an alarm threshold from the peaks that usual footage reaches."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from oddcam.arrays import Arrays, Floats
from oddcam.clock import DAY

_MOST_PEAKS = 200
_REMEMBERED = 7 * DAY
_MARGIN = 1.08  # so that minutes of footage stay clear of their own threshold
_LEAD = 1.3  # a few peaks this far above all the others are incidents, not usual footage
_MOST_INCIDENTS = 10
_STIRRING = 0.1  # of the least threshold; lower peaks are moments in which nothing happened
_FEWEST_PEAKS = 4
_BULK, _BULK_REACH = 0.4, 2.3  # a quantile of the peaks, and how many times it usual ones reach
_MOST_OUTLIERS, _MOST_SHARE = 30, 0.45  # of the peaks, that can be incidents
_BENEFIT = 8  # peaks, among which an incident of usual footage must stand twice as high
_RARE = 10  # of usual footage, one peak may be an incident, and one more among so many
_CLEAR_GAP = 1.15  # ratio of two neighbouring peaks
_LEAST_TRUSTED = 14.0  # seconds; even a glimpse must not make it blind to the obvious
_TAIL = 12  # peaks, whose spread says how much higher longer footage would reach


@dataclass(slots=True)
class Peaks:
    """The highest raw scores of separate moments, in footage that the model had not learned."""

    floor: float  # the least threshold, for scenes in which nothing ever changes
    warm_up: float = 0.0  # with only this many seconds of footage, the floor is twice as high
    seconds: float = 0.0  # that were scored
    span: float = 0.0  # seconds of footage that those are a sample of
    values: Floats = field(default_factory=lambda: np.empty(0))  # highest first
    added_at: Floats = field(default_factory=lambda: np.empty(0))  # in terms of `seconds`

    def add(self, values: Floats, seconds: float, span: float | None = None) -> None:
        self.seconds += seconds
        self.span += max(seconds, span or 0)
        added_at = np.append(self.added_at, np.full(len(values), self.seconds))
        values = np.append(self.values, values)
        order = np.argsort(-values, kind="stable")
        kept = order[added_at[order] > self.seconds - _REMEMBERED][:_MOST_PEAKS]
        self.values, self.added_at = values[kept], added_at[kept]

    @property
    def caution(self) -> float:
        """A few seconds show only part of what is usual, so little footage earns little trust."""
        return 1 + self.warm_up / max(self.seconds, _LEAST_TRUSTED)

    @property
    def least(self) -> float:
        return self.floor * self.caution

    def usual(self) -> Floats:
        """The peaks less the incidents, which would otherwise hide themselves and their like."""
        most = min(_MOST_INCIDENTS, max(1, len(self.values) // 8), len(self.values) - 2)
        for count in range(most, 0, -1):
            # Among a handful of peaks, a long lead is often chance.
            lead = _LEAD + 4 / len(self.values)
            if self.values[count - 1] > lead * max(self.values[count], self.least):
                return self.values[count:]
        return self.values

    def threshold(self, sensitivity: float, cues: int = 1) -> float:
        """The level that usual footage passes `sensitivity` times a day, shared among `cues`.

        From less than a day, it is that many times in as much footage as there was.
        """
        peaks = self.usual()
        if not len(peaks):
            return self.least
        period = min(self.span, cues * DAY) / sensitivity
        rank = min(self.seconds, _REMEMBERED) / max(period, 1e-9)
        level = float(np.interp(rank, np.arange(1, len(peaks) + 1), peaks))
        if 0 < rank < 1 and len(peaks) > 1:
            tail = peaks[:_TAIL]
            level -= float(np.mean(tail[:-1] - tail[-1])) * math.log(rank)  # an exponential tail
        margin = _MARGIN ** max(0.0, 1 - self.span / DAY)
        floor = self.least / sensitivity**0.1
        return float(max(margin * level * self.caution**0.4, floor))

    def arrays(self) -> Arrays:
        totals = np.array([self.floor, self.warm_up, self.seconds, self.span])
        return {"totals": totals, "values": self.values, "added_at": self.added_at}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        floor, warm_up, seconds, span = arrays["totals"].tolist()
        return cls(floor, warm_up, seconds, span, arrays["values"], arrays["added_at"])


def incident_level(peaks: Floats, least: float, *, is_suspect: bool = True) -> float:
    """The level over which the peaks of unlabelled footage are incidents, and not its own tail.

    It is a multiple of a low quantile, which even many incidents do not move, and is shifted to
    the widest gap nearby. What happens more than a few dozen times is usual, whatever it scores.

    Unless the footage `is_suspect`, it was chosen as usual, and the fewer its peaks the further
    one must stand out.
    """
    ranked = np.sort(peaks)[::-1]
    stirring = ranked[ranked > _STIRRING * least]
    if not is_suspect:
        level = incident_level(peaks, least) * (1 + _BENEFIT / max(len(peaks), _BENEFIT))
        return float(ranked[1 + len(stirring) // _RARE :].max(initial=level))
    if len(stirring) < _FEWEST_PEAKS:
        return least * _LEAD
    level = max(least, _BULK_REACH * float(np.quantile(stirring, _BULK)))
    most = min(_MOST_OUTLIERS, int(_MOST_SHARE * len(ranked)))
    level = max(level, float(ranked[most]))
    below = np.maximum(ranked[1 : most + 1], least)
    gaps = ranked[:most] / below * (ranked[:most] > level / _LEAD) * (below < level * _LEAD)
    return float(below[gaps.argmax()]) if gaps.max(initial=0) > _CLEAR_GAP else level * _LEAD


def separate_peaks(scores: Floats, apart: int) -> Floats:
    """The highest scores that lie more than `apart` frames from any higher one's shoulder."""
    rest, peaks = scores.astype(np.float64), list[float]()
    while len(peaks) < _MOST_PEAKS and len(rest) and rest[top := int(rest.argmax())] >= 0:
        peaks.append(rest[top])
        # One long incident is one peak, so it is followed for as long as it stays high.
        high = np.flatnonzero(rest >= max(0.7 * rest[top], 1e-9))
        runs = np.split(high, np.flatnonzero(np.diff(high) > apart // 2) + 1)
        run = next((each for each in runs if len(each) and each[0] <= top <= each[-1]), [top])
        first, last = max(run[0], top - 4 * apart), min(run[-1], top + 4 * apart)
        rest[max(0, first - apart // 2) : last + apart // 2 + 1] = -1
    return np.array(peaks)
