"""One job: the same function on this core, on another, or on another machine."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from oddcam import pipeline
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.scanning.cache import Cache, ChunkResult
from oddcam.scanning.plan import Chunk
from oddcam.video.footage import Frame, Segment, analysed_frames
from oddcam.video.read_report import ReadReport

_CHECKPOINT_EVERY = 5.0  # seconds of work


@dataclass(slots=True)
class Job:
    detector: Detector[Any]
    chunks: list[Chunk]  # each of another recording
    segments: list[Segment]  # the chunks with their context
    adapt: bool = False
    is_thorough: bool = False  # the context is as long as the detector's whole memory
    cache: Cache = field(default_factory=Cache)
    on_detection: Callable[[Detection], None] | None = None

    @property
    def seconds(self) -> float:
        return sum(chunk.seconds for chunk in self.chunks)

    def __call__(
        self, advance: Callable[[float], None]
    ) -> tuple[list[ChunkResult], Detector[Any] | None]:
        """A result for each chunk, and the detector if it has adapted."""
        detector = self.detector.copy()
        places = {chunk.segment.source: place for place, chunk in enumerate(self.chunks)}
        reports: dict[int, ReadReport] = {}
        results = [ChunkResult() for _ in self.chunks]
        finished, saved_at = 0, time.monotonic()

        def counts(frame: Frame) -> bool:
            chunk = self.chunks[places[frame.source]] if frame.source in places else None
            return chunk is not None and chunk.start <= frame.time <= chunk.end

        def finish(count: int) -> None:
            nonlocal finished, saved_at
            for chunk, result in zip(self.chunks[finished:count], results[finished:], strict=False):
                report = reports[chunk.segment.source]
                own = [d for d in report.damage if d.end >= chunk.start and d.start <= chunk.end]
                result.report = replace(report, damage=own)
                self.cache.put(chunk.key, result)
            is_due = count == len(results) or time.monotonic() - saved_at > _CHECKPOINT_EVERY
            if self.adapt and count > finished and is_due:
                self.cache.put_model(self.chunks[count - 1].key, detector, replacing=True)
                saved_at = time.monotonic()
            finished = count

        frames = analysed_frames(self.segments, detector, advance, reports)
        alarms_before: list[str] = []
        for found in pipeline.run(detector, frames, adapt=self.adapt, counts=counts):
            if isinstance(found, Event):
                results[places[found.source_index]].events.append(found)
                continue
            if counts(found.frame):
                result = results[place := places[found.frame.source]]
                if not result.scores.frame:
                    finish(place)
                    result.is_joined = found.frame.elapsed is not None
                    result.alarms_before = None if self.is_thorough else alarms_before
                result.scores.add(found)
                result.alarms_at_end = list(found.alarms)
                if self.on_detection:
                    self.on_detection(found)
            alarms_before = list(found.alarms)
        finish(len(results))
        return results, detector if self.adapt else None
