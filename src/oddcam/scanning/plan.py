"""Cutting a camera's footage into pieces, and the pieces into jobs that can run apart."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from oddcam import __version__
from oddcam.detectors.base import Detector
from oddcam.video.footage import Passage

_LONGEST = 1200.0  # seconds of footage that an interruption may cost a worker
_MOST_PARTS = 16  # of one file, since each part reads through the packets before it
_SHORTEST = 60.0  # so that reading each part's context is a small share of the work
_HEAD_START = 20.0  # the first part has no context to read, and no process to wait for
_LAST_INSTANT = 1e-7


@dataclass(frozen=True, slots=True)
class Piece:
    """The unit of results: one stretch of one recording."""

    passage: Passage  # with a single span
    key: str  # changes with anything that its results depend on

    @property
    def start(self) -> float:
        return self.passage.spans[0][0]

    @property
    def end(self) -> float:
        return self.passage.spans[0][1]

    @property
    def seconds(self) -> float:
        return max(0.0, min(self.end, self.passage.recording.outline.duration) - self.start)


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr((__version__, parts)).encode()).hexdigest()[:32]


def pieces_of(
    passages: Sequence[Passage], detector: Detector[Any], workers: int, *, adapt: bool
) -> list[Piece]:
    model, total = detector.digest(), sum(each.recording.seconds for each in passages)
    prints = [(each.recording.fingerprint(), each.follows) for each in passages]
    pieces: list[Piece] = []
    for number, passage in enumerate(passages):
        before = _context(passages, number, -1, detector.memory)
        after = _context(passages, number, 1, detector.delay)
        around = prints[number - len(before) : number + len(after) + 1]
        for place, span in enumerate(_parts(passage, 1 if adapt else workers, total, adapt)):
            history = pieces[-1].key if adapt and pieces else None
            part = passage._replace(spans=[span], follows=passage.follows or place > 0)
            pieces.append(Piece(part, key_of(model, adapt, history, around, len(before), span)))
    return pieces


def jobs_of(pieces: Sequence[Piece], missing: Iterable[int], workers: int) -> list[range]:
    """Runs of neighbouring pieces, as places in `pieces`. Each run is worth starting up for."""
    places = sorted(missing)
    total = sum(pieces[place].seconds for place in places)
    share = total / (workers * math.ceil(total / (workers * _LONGEST) + 1e-9))
    jobs: list[range] = []
    seconds = 0.0
    for place in places:
        piece = pieces[place]
        is_next = bool(jobs) and jobs[-1].stop == place
        is_new_file = is_next and pieces[place - 1].passage.source != piece.passage.source
        # A break needs no context, so there the work can be shared out more finely.
        limit = max(share, _SHORTEST) if piece.passage.follows else share / 2
        if is_new_file and seconds + piece.seconds / 2 <= limit:
            jobs[-1], seconds = range(jobs[-1].start, place + 1), seconds + piece.seconds
        else:
            jobs.append(range(place, place + 1))
            seconds = piece.seconds
    return jobs


def with_context(pieces: Sequence[Piece], job: range, before: float, after: float) -> list[Passage]:
    """The job's passages, and the seconds around them that their scores depend on."""
    passages = [piece.passage for piece in pieces]
    first = job.start - len(_context(passages, job.start, -1, before))
    stop = job.stop + len(_context(passages, job.stop - 1, 1, after))
    spans = [(piece.start, piece.end) for piece in pieces[first:stop]]
    if first < job.start:
        lacking = before - sum(piece.seconds for piece in pieces[first + 1 : job.start])
        piece = pieces[first]
        spans[0] = max(piece.start, piece.start + piece.seconds - lacking), piece.end
    if stop > job.stop:
        lacking = after - sum(piece.seconds for piece in pieces[job.stop : stop - 1])
        spans[-1] = spans[-1][0], min(spans[-1][1], spans[-1][0] + lacking)
    joined: list[Passage] = []
    for passage, (start, end) in zip(passages[first:stop], spans, strict=True):
        if joined and joined[-1].source == passage.source:
            joined[-1] = joined[-1]._replace(spans=[(joined[-1].spans[0][0], end)])
        else:
            joined.append(passage._replace(spans=[(start, end)]))
    return joined


def _context(passages: Sequence[Passage], place: int, step: int, seconds: float) -> list[Passage]:
    """The passages that join up with this one, on one side and within `seconds` of it."""
    found = []
    while seconds > 0 and 0 <= place + step < len(passages):
        if not passages[max(place, place + step)].follows:
            break
        place += step
        found.append(passages[place])
        seconds -= max(Piece(passages[place], "").seconds, 0.1)
    return found


def _parts(
    passage: Passage, workers: int, total: float, adapt: bool
) -> Iterator[tuple[float, float]]:
    (start, end), seconds = passage.spans[0], passage.recording.seconds
    count = 1 if adapt else max(1, min(math.ceil(seconds / _LONGEST), _MOST_PARTS))
    if seconds > total / workers:  # other files would not keep the other workers busy
        count = max(1, min(workers * math.ceil(count / workers), int(seconds / _SHORTEST)))
    count = count if passage.recording.outline.can_skip else 1
    length = (seconds - _HEAD_START) / count
    edges = [start + round(_HEAD_START + length * part) for part in range(1, count)]
    return zip([start, *edges], [*(edge - _LAST_INSTANT for edge in edges), end], strict=True)
