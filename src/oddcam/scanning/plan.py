"""Cutting a camera's footage into blocks, on a grid that depends on the footage alone.

A block's result depends on its footage, the model and the length of its context. That length
follows from the result of the block before it. So no result depends on who computes it, or when.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from oddcam import __version__
from oddcam.detectors.base import Detector
from oddcam.events.linker import LONGEST_LULL
from oddcam.events.rules import RuleTerms
from oddcam.perception import networks
from oddcam.video.footage import Segment

# Lengths are in seconds of playback.
_SHORTEST = 240.0  # the limit of a run's first blocks, so that a few minutes use several cores
_LONGEST = 960.0  # that of later ones, whose context is then a small share of the work
_GROWTH = 1 / 8  # the limit in between, as a share of the run so far
_MOST_PARTS = 32  # of one file, since each part reads through the packets before it
_MARGIN = 10.0  # of the scene as it was before a stay or an alarm began
_CONTEXT_STEP = 15.0  # so that a slightly different result seldom changes the next block's context
_LEAST_CHUNK = 0.1  # so that a context holds a bounded number of empty files
_SLOWEST_RATE = 2.0  # frames a second at which a detector's delay is still covered
_LAST_INSTANT = 1e-7


@dataclass(frozen=True, slots=True)
class Chunk:
    """One stretch of one recording."""

    segment: Segment  # with a single span

    @property
    def start(self) -> float:
        return self.segment.spans[0][0]

    @property
    def end(self) -> float:
        return self.segment.spans[0][1]

    @property
    def seconds(self) -> float:
        """Of playback, which is the measure of work."""
        return self.seconds_until(self.end)

    @property
    def footage_seconds(self) -> float:
        return max(0.0, min(self.end, self.segment.recording.metadata.duration) - self.start)

    def seconds_until(self, time: float) -> float:
        return self.segment.recording.playback_length((self.start, time))

    def between(self, start: float, end: float) -> Chunk:
        follows = self.segment.follows or start > self.start
        span = max(start, self.start), min(end, self.end)
        return Chunk(self.segment._replace(spans=[span], follows=follows))

    def head(self, seconds: float) -> Chunk:
        return self.between(self.start, self.segment.recording.after(self.start, seconds))

    def tail(self, seconds: float) -> Chunk:
        skipped = max(self.seconds - seconds, 0)
        return self.between(self.segment.recording.after(self.start, skipped), self.end)


@dataclass(frozen=True, slots=True)
class Block:
    """The unit of work: footage that a fresh detector scans in one pass."""

    chunks: list[Chunk]  # each of another recording
    before: list[Chunk]  # the longest context that it may need, the nearest first
    after: list[Chunk]  # what a detector that holds frames back must see
    key: str  # changes with anything that its result depends on, but the length of its context

    @property
    def seconds(self) -> float:
        return sum(chunk.seconds for chunk in self.chunks)

    @property
    def reach(self) -> list[Chunk]:
        """All that it may read."""
        return [*self.before, *self.chunks, *self.after]

    def context(self, detector: Detector[Any], history: float) -> float:
        """The seconds to read before it, if the block before it ends with this `history`."""
        if not self.before:
            return 0.0
        least, needed = detector.quiet_memory + LONGEST_LULL, history + _MARGIN
        steps = max(0, math.ceil((needed - least) / _CONTEXT_STEP))
        return min(least + steps * _CONTEXT_STEP, _longest_context(detector))

    def segments(self, context: float) -> list[Segment]:
        """What to read, with `context` seconds before its own."""
        before = [chunk.tail(left) for chunk, left in _filling(self.before, context)]
        joined: list[Segment] = []
        for chunk in *reversed(before), *self.chunks, *self.after:
            if joined and joined[-1].source == chunk.segment.source:
                joined[-1] = joined[-1]._replace(spans=[(joined[-1].spans[0][0], chunk.end)])
            else:
                joined.append(chunk.segment)
        return joined


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr((__version__, parts)).encode()).hexdigest()[:32]


def networks_of(detector: Detector[Any]) -> str | None:
    return networks.identity() if detector.uses_networks else None


def blocks_of(
    segments: Sequence[Segment],
    detector: Detector[Any],
    *,
    adapt: bool,
    rules: Sequence[RuleTerms] = (),
) -> list[Block]:
    """Appending files changes none but the last. Each segment has a single span."""
    model = detector.digest(), networks_of(detector), adapt, tuple(rules)
    prints = {each.source: key_of(each.recording.fingerprint()) for each in segments}
    groups = _grouped(map(Chunk, segments), adapt)
    chunks = [chunk for group in groups for chunk in group]
    delay = detector.delay / min(detector.rate, _SLOWEST_RATE)
    blocks: list[Block] = []
    for first, stop in pairwise(accumulate(map(len, groups), initial=0)):
        earlier = _filling(_joined_to(chunks, first, -1), _longest_context(detector))
        before = [chunk for chunk, _ in earlier]
        after = [c.head(left) for c, left in _filling(_joined_to(chunks, stop - 1, 1), delay)]
        footage = [
            [(prints[c.segment.source], c.start, c.end, c.segment.follows) for c in part]
            for part in (before, chunks[first:stop], after)
        ]
        adapted_by = blocks[-1].key if adapt and blocks else None
        blocks.append(Block(chunks[first:stop], before, after, key_of(model, adapted_by, footage)))
    return blocks


def _longest_context(detector: Detector[Any]) -> float:
    """The detector must have settled in time to raise the alarms that an event carries on from."""
    return detector.memory + LONGEST_LULL


def _grouped(files: Iterable[Chunk], adapt: bool) -> list[list[Chunk]]:
    """Short files share a block, and each part of a long one has its own.

    A detector that adapts must take its blocks in order, so they are long, and span the breaks.
    """
    groups: list[list[Chunk]] = []
    run = room = 0.0  # seconds since the last break, and left in the last group
    for file in files:
        is_break = not (file.segment.follows or adapt)
        run, seconds = 0.0 if is_break else run, file.seconds
        limit = _LONGEST if adapt else min(max(_SHORTEST, _GROWTH * run), _LONGEST)
        if groups and not is_break and seconds <= room:
            groups[-1].append(file)
            room -= seconds
        else:
            groups += ([part] for part in _parts(file, limit))
            room = limit - seconds
        run += seconds
    return groups


def _parts(file: Chunk, limit: float) -> list[Chunk]:
    """Equal parts, and an even number of them, since cores come in even numbers."""
    recording = file.segment.recording
    if file.seconds <= limit or not recording.metadata.can_skip:
        return [file]
    count = min(2 * math.ceil(file.seconds / (2 * limit)), _MOST_PARTS)
    starts = (round(file.seconds * part / count) for part in range(1, count))
    edges = [round(recording.after(file.start, each), 6) for each in starts]
    return [
        file.between(start, end - _LAST_INSTANT)
        for start, end in pairwise([file.start, *edges, math.inf])
    ]


def _joined_to(chunks: Sequence[Chunk], place: int, step: int) -> Iterator[Chunk]:
    """The chunks on one side of this one, up to a break."""
    while 0 <= place + step < len(chunks) and chunks[max(place, place + step)].segment.follows:
        place += step
        yield chunks[place]


def _filling(chunks: Iterable[Chunk], seconds: float) -> Iterator[tuple[Chunk, float]]:
    """As many as it takes to fill `seconds`, each with what is left to fill."""
    for chunk in chunks:
        if seconds <= 0:
            return
        yield chunk, seconds
        seconds -= max(chunk.seconds, _LEAST_CHUNK)
