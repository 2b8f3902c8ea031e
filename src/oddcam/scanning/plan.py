"""Cutting a camera's footage into chunks, and the chunks into jobs that can run apart."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from oddcam import __version__
from oddcam.detectors.base import Detector
from oddcam.perception import networks
from oddcam.video.footage import Segment

_LONGEST = 1200.0  # seconds of footage that an interruption may cost a worker
_MOST_PARTS = 16  # of one file, since each part reads through the packets before it
_SHORTEST = 60.0  # so that reading each part's context is a small share of the work
_HEAD_START = 20.0  # the first part has no context to read, and no process to wait for
_LAST_INSTANT = 1e-7


@dataclass(frozen=True, slots=True)
class Chunk:
    """The unit of results: one stretch of one recording."""

    segment: Segment  # with a single span
    key: str  # changes with anything that its results depend on

    @property
    def start(self) -> float:
        return self.segment.spans[0][0]

    @property
    def end(self) -> float:
        return self.segment.spans[0][1]

    @property
    def seconds(self) -> float:
        """Of playback, which is the measure of work."""
        return self.segment.recording.playback_length(self.segment.spans[0])

    @property
    def footage_seconds(self) -> float:
        return max(0.0, min(self.end, self.segment.recording.metadata.duration) - self.start)


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr((__version__, parts)).encode()).hexdigest()[:32]


def networks_of(detector: Detector[Any]) -> str | None:
    return networks.identity() if detector.uses_networks else None


def chunks_of(
    segments: Sequence[Segment], detector: Detector[Any], workers: int, *, adapt: bool
) -> list[Chunk]:
    model = detector.digest(), networks_of(detector)
    total = sum(each.recording.playback_seconds for each in segments)
    prints = [key_of(each.recording.fingerprint(), each.follows) for each in segments]
    chunks: list[Chunk] = []
    for number, segment in enumerate(segments):
        before = _context(segments, number, -1, detector.memory)
        after = _context(segments, number, 1, detector.delay)
        around = prints[number - len(before) : number + len(after) + 1]
        for place, span in enumerate(_parts(segment, 1 if adapt else workers, total, adapt)):
            history = chunks[-1].key if adapt and chunks else None
            part = segment._replace(spans=[span], follows=segment.follows or place > 0)
            chunks.append(Chunk(part, key_of(model, adapt, history, around, len(before), span)))
    return chunks


def jobs_of(chunks: Sequence[Chunk], missing: Iterable[int], workers: int) -> list[range]:
    """Runs of neighbouring chunks, as places in `chunks`. Each run is worth starting up for."""
    places = sorted(missing)
    total = sum(chunks[place].seconds for place in places)
    share = total / (workers * math.ceil(total / (workers * _LONGEST) + 1e-9))
    jobs: list[range] = []
    seconds = 0.0
    for place in places:
        chunk = chunks[place]
        is_next = bool(jobs) and jobs[-1].stop == place
        is_new_file = is_next and chunks[place - 1].segment.source != chunk.segment.source
        # A break needs no context, so there the work can be shared out more finely.
        limit = max(share, _SHORTEST) if chunk.segment.follows else share / 2
        if is_new_file and seconds + chunk.seconds / 2 <= limit:
            jobs[-1], seconds = range(jobs[-1].start, place + 1), seconds + chunk.seconds
        else:
            jobs.append(range(place, place + 1))
            seconds = chunk.seconds
    return jobs


def with_context(chunks: Sequence[Chunk], job: range, before: float, after: float) -> list[Segment]:
    """The job's segments, and the seconds around them that their scores depend on."""
    segments = [chunk.segment for chunk in chunks]
    first = job.start - len(_context(segments, job.start, -1, before))
    stop = job.stop + len(_context(segments, job.stop - 1, 1, after))
    spans = [(chunk.start, chunk.end) for chunk in chunks[first:stop]]
    if first < job.start:
        lacking = before - sum(chunk.seconds for chunk in chunks[first + 1 : job.start])
        chunk = chunks[first]
        spans[0] = (
            chunk.segment.recording.after(chunk.start, max(0, chunk.seconds - lacking)),
            chunk.end,
        )
    if stop > job.stop:
        lacking = after - sum(chunk.seconds for chunk in chunks[job.stop : stop - 1])
        start, end = spans[-1]
        spans[-1] = start, min(end, segments[stop - 1].recording.after(start, lacking))
    joined: list[Segment] = []
    for segment, (start, end) in zip(segments[first:stop], spans, strict=True):
        if joined and joined[-1].source == segment.source:
            joined[-1] = joined[-1]._replace(spans=[(joined[-1].spans[0][0], end)])
        else:
            joined.append(segment._replace(spans=[(start, end)]))
    return joined


def _context(segments: Sequence[Segment], place: int, step: int, seconds: float) -> list[Segment]:
    """The segments that join up with this one, on one side and within `seconds` of it."""
    found = []
    while seconds > 0 and 0 <= place + step < len(segments):
        if not segments[max(place, place + step)].follows:
            break
        place += step
        found.append(segments[place])
        seconds -= max(segments[place].recording.playback_length(segments[place].spans[0]), 0.1)
    return found


def _parts(
    segment: Segment, workers: int, total: float, adapt: bool
) -> Iterator[tuple[float, float]]:
    (start, end), seconds = segment.spans[0], segment.recording.playback_seconds
    count = 1 if adapt else max(1, min(math.ceil(seconds / _LONGEST), _MOST_PARTS))
    if seconds > total / workers:  # other files would not keep the other workers busy
        count = max(1, min(workers * math.ceil(count / workers), int(seconds / _SHORTEST)))
    count = count if segment.recording.metadata.can_skip else 1
    length = (seconds - _HEAD_START) / count
    ends = (round(_HEAD_START + length * part) for part in range(1, count))
    edges = [round(segment.recording.after(start, each), 6) for each in ends]
    return zip([start, *edges], [*(edge - _LAST_INSTANT for edge in edges), end], strict=True)
