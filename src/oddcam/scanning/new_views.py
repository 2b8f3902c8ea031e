"""A camera that was moved: finding its footage of a new view, and splicing in a scan of that.

Where the view changes, the detector of the earlier view keeps the footage until it has said so.
That is the one short `view-changed` event.
"""

import copy
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from oddcam.events.event import Event
from oddcam.perception.visibility import WORDS
from oddcam.scanning.pieces import FIRST, LAST, Piece, Place, Row
from oddcam.scanning.plan import Chunk
from oddcam.video.footage import Segment
from oddcam.video.request import Span, merged

MOST_NEW_VIEWS = 4  # of one camera, since each costs a pass over what is left
_MOVED = WORDS["moved"]
_NOTICE = 1.5  # seconds of `view-changed`
_GLIMPSE = 10  # frames for which another view may pass for the learned one
_INSTANT = 1e-6  # seconds
# Seconds of playback.
_WORTH_LEARNING = 15.0  # in all
_WORTH_SPLICING = 1.0  # of one stretch, after its notice
_OVERRUN = 5.0  # past a view's end, in which its detector notices that


class _Stretch(NamedTuple):
    """From a frame of another view, up to the next frame that could be judged."""

    start: Place
    noticed: Place
    end: Place


class Views:
    """One camera's results, each piece from the detector that knows its view."""

    def __init__(
        self, segments: Sequence[Segment], pieces: Iterable[Piece], *, is_self_learned: bool
    ) -> None:
        self._files = [Chunk(each) for each in segments]
        self._row = Row(list(pieces), {each.source: n for n, each in enumerate(segments)})
        self._is_self_learned = is_self_learned
        self._latest = 0
        self._home = 0  # the view that came first, whose return is no news
        self._stretches = self._find_stretches()
        self._unknown_before = math.inf

    @property
    def pieces(self) -> Sequence[Piece]:
        return self._row.pieces

    @property
    def has_new_view(self) -> bool:
        """Not if the last detector was of no help, as for a camera that keeps panning."""
        return _WORTH_LEARNING <= self._unknown() <= self._unknown_before - _WORTH_SPLICING

    def to_learn(self) -> list[Segment]:
        """Each has a recording of its own, since learning takes the whole of its window."""
        moved = (c for each in self._stretches for c in self._moved(each.start, each.end))
        segments = self._segments(moved)
        for number, segment in enumerate(segments):
            recording = copy.copy(segment.recording)
            [recording.window] = segment.spans
            segments[number] = segment._replace(recording=recording)
        return segments

    def to_scan(self) -> list[Segment]:
        return self._segments(c for each in self._stretches for c in self._with_overrun(each))

    def splice(self, scanned: Iterable[Piece]) -> None:
        """Take a further detector's scan of `to_scan`."""
        self._latest += 1
        old, stretches = self._row, self._stretches
        new = replace(old, pieces=[piece._replace(view=self._latest) for piece in scanned])
        first = stretches[0]
        # A detector that was learned from this footage knows its commonest view, not its first.
        is_first = not _is_judged(old.between(FIRST, first.start))
        if self._is_self_learned and is_first and _is_judged(new.between(first.start, first.end)):
            self._home = self._latest
        pieces, reached = list[Piece](), FIRST
        limits = [*(each.start for each in stretches[1:]), LAST]
        for (start, noticed, end), limit in zip(stretches, limits, strict=True):
            cut = start if self._home == self._latest else noticed
            pieces += old.between(reached, cut)
            if cut > start:
                _say_moved(pieces[-1])
            following = next((p for p in old.between(end, limit) if p.result.scores.time), None)
            is_news = following is not None and following.view != self._home
            reached = _after_notice(new, end, limit) if is_news else end
            pieces += new.between(cut, reached)
        self._unknown_before = self._unknown()
        self._row = replace(old, pieces=[*pieces, *old.between(reached, LAST)])
        self._stretches = self._find_stretches()

    def _unknown(self) -> float:
        return sum(self._moved_seconds(each) for each in self._stretches)

    def _moved_seconds(self, stretch: _Stretch) -> float:
        return sum(chunk.seconds for chunk in self._moved(stretch.noticed, stretch.end))

    def _moved(self, start: Place, end: Place) -> Iterator[Chunk]:
        for piece in self._row.between(start, end):
            for each in piece.result.unjudged:
                if each.reason == _MOVED:
                    yield piece.chunk.between(each.start, each.end - _INSTANT / 10)

    def _find_stretches(self) -> list[_Stretch]:
        row, found = self._row, list[tuple[Place, Place]]()
        frames, blind_until = 0, -math.inf  # frames are counted, so that a break changes nothing
        for piece in row.pieces:
            times = piece.result.scores.time
            for each in piece.result.unjudged:
                if frames + bisect_left(times, each.start) - blind_until <= _GLIMPSE:
                    start, _ = found.pop()
                elif each.reason == _MOVED:
                    start = row.place(piece, each.start)
                else:
                    continue
                found.append((start, row.place(piece, each.end)))
                blind_until = frames + bisect_left(times, each.end)
            frames += len(times)
        stretches = (_Stretch(start, _after_notice(row, start, end), end) for start, end in found)
        return [each for each in stretches if self._moved_seconds(each) >= _WORTH_SPLICING]

    def _with_overrun(self, stretch: _Stretch) -> Iterator[Chunk]:
        start, end, left = stretch.start, stretch.end, _OVERRUN
        for file in range(start.file, len(self._files)):
            chunk = self._files[file].between(start.time if file == start.file else 0, math.inf)
            if file >= end.file:
                own = chunk.seconds_until(end.time) if file == end.file else 0
                chunk = chunk.head(own + left) if own + left < chunk.seconds else chunk
                left -= chunk.seconds - own
            yield chunk
            if left < _WORTH_SPLICING:
                return

    def _segments(self, chunks: Iterable[Chunk]) -> list[Segment]:
        """In order, and with no overlap. One follows another only where their files do."""
        spans: dict[int, list[Span]] = defaultdict(list)
        for chunk in chunks:
            # Neighbours are an instant apart.
            spans[self._row.files[chunk.segment.source]].append((chunk.start, chunk.end + _INSTANT))
        segments: list[Segment] = []
        reached = -1  # the last file that was taken to its end
        for number in sorted(spans):
            file = self._files[number]
            for start, end in merged(spans[number]):
                part = file.between(start, end)
                follows = file.segment.follows and reached == number - 1 and start <= file.start
                segments.append(part.segment._replace(follows=follows))
                reached = number if file.seconds - file.seconds_until(end) < _NOTICE else -1
        return segments


def _notices(piece: Piece) -> list[Event]:
    return [event for event in piece.result.events if event.kind == "view-changed"]


def _after_notice(row: Row, start: Place, end: Place) -> Place:
    """Where the first `view-changed` between two places has gone on for long enough."""
    for piece in row.between(start, end):
        for event in _notices(piece):
            return min(row.place(piece, min(event.start + _NOTICE, event.end) + _INSTANT), end)
    return start


def _say_moved(piece: Piece) -> None:
    """Its words are of the fault that it began with, such as the hand that turned the camera."""
    for event in _notices(piece)[-1:]:
        if _MOVED not in (cause := event.causes["view-changed"]).reason:
            event.causes["view-changed"] = replace(cause, reason=f"{cause.reason}; then {_MOVED}")


def _is_judged(pieces: Iterable[Piece]) -> bool:
    """Whether more than a glimpse of them could be judged."""
    judged = 0
    for piece in pieces:
        times = piece.result.scores.time
        blind = (
            bisect_left(times, u.end) - bisect_left(times, u.start) for u in piece.result.unjudged
        )
        judged += len(times) - sum(blind)
        if judged > _GLIMPSE:
            return True
    return False
