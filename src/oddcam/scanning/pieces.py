"""A camera's results as a row of pieces, which can be cut at any frame."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from oddcam.events.event import Event, Join
from oddcam.events.linker import LONGEST_LULL
from oddcam.results import Scores
from oddcam.scanning.block_result import ChunkResult
from oddcam.scanning.plan import Chunk


class Piece(NamedTuple):
    chunk: Chunk
    result: ChunkResult
    context: float  # seconds of playback before it that its linker had seen
    view: int = 0  # which of the camera's detectors it is from


class Place(NamedTuple):
    """In a camera's footage."""

    file: int  # counts the camera's recordings, in their order
    time: float


FIRST, LAST = Place(0, 0.0), Place(2**62, 0.0)


@dataclass(slots=True)
class Row:
    pieces: Sequence[Piece]  # in order
    files: Mapping[int, int]  # `Place.file` of each source

    def place(self, piece: Piece, time: float) -> Place:
        return Place(self.files[piece.chunk.segment.source], time)

    def between(self, start: Place, end: Place) -> Iterator[Piece]:
        """From `start`, and up to but without `end`."""
        first = bisect_right(self.pieces, start, key=lambda each: self.place(each, each.chunk.end))
        stop = bisect_left(self.pieces, end, key=lambda each: self.place(each, each.chunk.start))
        for number in range(first, stop if start < end else first):
            piece = self.pieces[number]
            file = self.files[piece.chunk.segment.source]
            since = start.time if file == start.file else 0.0
            until = end.time if file == end.file else math.inf
            piece = _trimmed(piece, since, until)
            yield piece._replace(context=LONGEST_LULL) if number == first else piece


def _trimmed(piece: Piece, start: float, end: float) -> Piece:
    chunk, whole = piece.chunk.between(start, end), piece.result
    times = whole.scores.time
    kept = slice(bisect_left(times, start), bisect_left(times, end))
    result = ChunkResult(
        Scores(whole.scores.frame[kept], times[kept], whole.scores.score[kept]),
        [part for event in whole.events if (part := _part_of(event, chunk, start, end))],
        whole.report,
        [each for each in whole.near_misses if start <= each.start < end],
        [
            each._replace(start=max(each.start, start), end=min(each.end, end))
            for each in whole.unjudged
            if each.start < end and each.end > start
        ],
        [each for each in whole.tracks if start <= each.start < end],
    )
    return piece._replace(chunk=chunk, result=result)


def _part_of(event: Event, chunk: Chunk, start: float, end: float) -> Event | None:
    moments = [each for each in event.moments if start <= each.time < end]
    if len(moments) in {0, len(event.moments)}:
        return event if moments else None
    # If neither detector can see at a cut, that is one event.
    join = Join(None, is_standing=False) if event.kind == "view-changed" else None
    return replace(
        event,
        moments=moments,
        peak=max(moments, key=lambda each: each.score),
        portrait=max(moments, key=lambda each: each.clarity),
        causes=dict(event.causes),
        started_at=chunk.segment.recording.wall_clock(moments[0].time),
        follows=join if event.start < start else event.follows,
        left_open=join if event.end >= end else event.left_open,
    )
