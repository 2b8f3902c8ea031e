"""Which of a camera's blocks are still to be scanned, and in which jobs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from oddcam.detectors.base import Detector
from oddcam.events.rules import RuleTerms
from oddcam.scanning.block_result import BlockResult
from oddcam.scanning.cache import Cache
from oddcam.scanning.job import CHECKPOINTS, JobResult, checkpoint_key
from oddcam.scanning.pieces import Piece
from oddcam.scanning.plan import Block, blocks_of
from oddcam.video.footage import Segment

_LONGEST_JOB = 3600.0  # seconds of footage that the loss of a cluster's node may cost
_JOBS_A_WORKER = 2  # where breaks allow it, so that the workers end at nearly the same time


@dataclass(slots=True)
class Schedule:
    """One detector's pass over one camera's footage."""

    detector: Detector[Any]  # as far as it has adapted
    blocks: list[Block]
    adapt: bool
    rules: Sequence[RuleTerms]
    results: dict[int, BlockResult] = field(default_factory=dict)
    _reused: set[int] = field(default_factory=set)

    @classmethod
    def resumed(
        cls,
        segments: Sequence[Segment],
        detector: Detector[Any],
        rules: Sequence[RuleTerms],
        cache: Cache,
        *,
        adapt: bool,
    ) -> Self:
        blocks = blocks_of(segments, detector, adapt=adapt, rules=rules)
        results = {n: found for n, block in enumerate(blocks) if (found := cache.get(block))}
        if adapt:  # it can go on only from where the adapted model was kept too
            count = next(place for place in range(len(blocks) + 1) if place not in results)
            while count and not (adapted := cache.get_model(checkpoint_key(blocks[count - 1]))):
                count -= 1
            detector = adapted if count and adapted else detector
            results = {place: results[place] for place in range(count)}
        return cls(detector, blocks, adapt, rules, results, set(results))

    @property
    def keys(self) -> list[str]:
        """Of all that a later scan may want."""
        last = self.blocks[-CHECKPOINTS:] if self.adapt else []
        return [*(block.key for block in self.blocks), *map(checkpoint_key, last)]

    @property
    def reused(self) -> float:
        """Seconds of footage whose results came from the cache."""
        return sum(c.footage_seconds for n in self._reused for c in self.blocks[n].chunks)

    def history_before(self, place: int) -> float:
        """Until the block before it is done, the guess is that nothing is going on."""
        return self.results[place - 1].history if place - 1 in self.results else 0.0

    def pending(self) -> list[int]:
        """The blocks that have no result, or one from a wrong guess at their context."""
        return [place for place in range(len(self.blocks)) if not self._is_settled(place)]

    def take(self, places: range, done: JobResult) -> None:
        self.results.update(zip(places, done.blocks, strict=True))
        self._reused.difference_update(places)
        self.detector = next(reversed(done.checkpoints.values()), self.detector)

    def pieces(self) -> Iterator[Piece]:
        for place, block in enumerate(self.blocks):
            result = self.results[place]
            for number, pair in enumerate(zip(block.chunks, result.chunks, strict=True)):
                yield Piece(*pair, math.inf if number else result.context)

    def _is_settled(self, place: int) -> bool:
        if (result := self.results.get(place)) is None:
            return False
        wanted = self.blocks[place].context(self.detector, self.history_before(place))
        return place - 1 not in self.results or result.context == wanted


def jobs_of(schedules: Sequence[Schedule], workers: int) -> list[tuple[Schedule, range]]:
    """The pending blocks, in runs of neighbours.

    Only the first block of a job can be scanned in vain, so a job is a worker's whole share,
    and a single worker never has to guess.
    """
    pending = [(schedule, place) for schedule in schedules for place in schedule.pending()]
    total = sum(schedule.blocks[place].seconds for schedule, place in pending)
    share = total / (workers * (total // (workers * _LONGEST_JOB) + 1))
    jobs: list[tuple[Schedule, range]] = []
    seconds = 0.0
    for schedule, place in pending:
        block = schedule.blocks[place]
        is_next = bool(jobs) and jobs[-1][0] is schedule and jobs[-1][1].stop == place
        limit = share if block.before else share / _JOBS_A_WORKER
        if is_next and (workers == 1 or schedule.adapt or seconds + block.seconds / 2 <= limit):
            jobs[-1] = schedule, range(jobs[-1][1].start, place + 1)
        else:
            jobs.append((schedule, range(place, place + 1)))
            seconds = 0.0
        seconds += block.seconds
    return jobs
