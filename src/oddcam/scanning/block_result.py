"""Scanning one block."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import AfterValidator, GetCoreSchemaHandler, GetPydanticSchema, PlainSerializer

from oddcam import pipeline
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.results import Scores
from oddcam.scanning.plan import Block
from oddcam.video.footage import Frame, analysed_frames
from oddcam.video.read_report import ReadReport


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

    frames = analysed_frames(block.segments(context), detector, advance, reports)
    linker, stay, history = Linker(), 0.0, 0.0
    for found in pipeline.run(detector, frames, adapt=adapt, linker=linker, counts=counts):
        if isinstance(found, Event):
            results[found.source_index].events.append(found)
            continue
        frame = found.frame
        # What was there when the camera lost sight may still be there.
        stay = stay + (frame.elapsed or 0) if stay and found.unjudged else found.history
        if counts(frame):
            results[frame.source].scores.add(found)
            history = max(stay, linker.history)
            if on_detection:
                on_detection(found)
    for source, chunk in chunks.items():
        own = [d for d in reports[source].damage if d.end >= chunk.start and d.start <= chunk.end]
        results[source].report = replace(reports[source], damage=own)
    failed = {source for source, report in reports.items() if report.error}
    unread = [place for place, chunk in enumerate(block.reach) if chunk.segment.source in failed]
    return BlockResult(list(results.values()), context, history, unread)
