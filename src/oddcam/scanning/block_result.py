"""Scanning one block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import AfterValidator, GetCoreSchemaHandler, GetPydanticSchema, PlainSerializer

from oddcam import pipeline
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.events.rules import RuleTerms
from oddcam.events.track_record import TrackRecord
from oddcam.results import Scores, Unjudged
from oddcam.scanning.near_misses import KEPT, PeakFinder, most_unusual
from oddcam.scanning.plan import Block
from oddcam.video.footage import Frame, analysed_frames
from oddcam.video.read_report import ReadReport

_FIRST_FRAME = 0.001  # seconds that a frame after a cut stands for, until the next has come


def _as_columns(_: object, handler: GetCoreSchemaHandler) -> Any:
    """In the cache, scores are the bytes of their columns."""
    return handler.generate_schema(
        Annotated[
            tuple[bytes, bytes, bytes],
            AfterValidator(Scores.from_bytes),
            PlainSerializer(Scores.as_bytes),
        ]
    )


@dataclass(slots=True)
class ChunkResult:
    scores: Annotated[Scores, GetPydanticSchema(_as_columns)] = field(default_factory=Scores)
    events: list[Event] = field(default_factory=list)
    report: ReadReport = field(default_factory=lambda: ReadReport(""))
    near_misses: list[Event] = field(default_factory=list)
    unjudged: list[Unjudged] = field(default_factory=list)
    tracks: list[TrackRecord] = field(default_factory=list)  # those that begin in it


@dataclass(slots=True)
class BlockResult:
    chunks: list[ChunkResult]
    context: float  # seconds that were read before it
    history: float = 0.0  # seconds before its end that a stay or an open event rests on
    unread: list[int] = field(default_factory=list)  # places in `Block.reach` that gave an error


def scan_block(
    block: Block,
    detector: Detector[Any],
    context: float,
    *,
    adapt: bool,
    rules: Sequence[RuleTerms],
    advance: Callable[[float], None],
    on_detection: Callable[[Detection], None] | None,
) -> BlockResult:
    """`detector` is at the start of a recording."""
    chunks = {chunk.segment.source: chunk for chunk in block.chunks}
    results = {source: ChunkResult() for source in chunks}
    reports: dict[int, ReadReport] = {}

    def counts(frame: Frame) -> bool:
        chunk = chunks.get(frame.source)
        return chunk is not None and chunk.start <= frame.time <= chunk.end

    def keep(track: TrackRecord) -> None:
        results[track.source_index].tracks.append(track)

    frames = analysed_frames(block.segments(context), detector, advance, reports)
    linker, peaks, stay, history = Linker(), PeakFinder(), 0.0, 0.0
    for found in pipeline.run(
        detector, frames, adapt=adapt, linker=linker, counts=counts, rules=rules, on_track=keep
    ):
        if isinstance(found, Event):
            results[found.source_index].events.append(found)
            continue
        frame = found.frame
        # What was there when the camera lost sight may still be there.
        hidden = stay + (frame.elapsed or 0) if stay and found.unjudged else 0.0
        stay = max(found.history, hidden)
        peaks.push(found)
        if counts(frame):
            _note(results[frame.source], found)
            history = max(stay, linker.history)
            if on_detection:
                on_detection(found)
    _keep_near_misses(peaks.close(), block, results)
    for source, chunk in chunks.items():
        own = [d for d in reports[source].damage if d.end >= chunk.start and d.start <= chunk.end]
        results[source].report = replace(reports[source], damage=own)
    failed = {source for source, report in reports.items() if report.error}
    unread = [place for place, chunk in enumerate(block.reach) if chunk.segment.source in failed]
    return BlockResult(list(results.values()), context, history, unread)


def _note(result: ChunkResult, detection: Detection) -> None:
    """A frame stands for the time up to the next one."""
    frame, spans, times = detection.frame, result.unjudged, result.scores.time
    goes_on = bool(spans) and spans[-1].end > times[-1] and frame.elapsed is not None
    if goes_on:
        spans[-1] = spans[-1]._replace(end=frame.time)
    if reason := detection.unjudged:
        start = spans.pop().start if goes_on and spans[-1].reason == reason else frame.time
        end = round(frame.time + (frame.elapsed or _FIRST_FRAME), 6)
        spans.append(Unjudged(frame.source, start, end, reason))
    result.scores.add(detection)


def _keep_near_misses(peaks: list[Event], block: Block, results: dict[int, ChunkResult]) -> None:
    parts = []
    for chunk in block.chunks:
        source = chunk.segment.source
        own = [p for p in peaks if p.source_index == source and chunk.start <= p.start <= chunk.end]
        parts.append((chunk, results[source].events, own))
    for each in most_unusual(parts, KEPT):
        results[each.source_index].near_misses.append(each)
