"""Which pictures of a recording a reader wants."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oddcam.arrays import Size

if TYPE_CHECKING:
    from oddcam.video.idle import IdleFilter

Span = tuple[float, float]  # seconds, both ends included
EVERYTHING: Span = (0.0, math.inf)


@dataclass(frozen=True, slots=True)
class Request:
    spans: Sequence[Span] = (EVERYTHING,)  # in order, and not overlapping
    rate: float | None = None  # the most pictures a second
    shrunk_to: Size | None = None  # they will be seen no larger, so fine detail may be lost
    idle: IdleFilter | None = None  # with one, what is idle need not be decoded

    def covers(self, time: float) -> bool:
        return self.next_start(time) <= time

    def next_start(self, time: float) -> float:
        """The start of the first span that has not ended by `time`."""
        place = bisect_left(self.spans, time, key=lambda span: span[1])
        return self.spans[place][0] if place < len(self.spans) else math.inf

    def wants(self, time: float, before: float | None) -> bool:
        """Whether the frame at `time` is wanted, given the time of the frame before it."""
        if not self.covers(time):
            return False
        return (
            self.rate is None or before is None or _tick(time, self.rate) > _tick(before, self.rate)
        )


def _tick(time: float, rate: float) -> int:
    """A fixed grid, so that the choice of frames does not depend on where reading began.

    The offset keeps frames of the common rates clear of the ticks' edges.
    """
    return math.floor(time * rate + 0.27)


def merged(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined
