"""One job: the same function on this core, on another, or on another machine."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from oddcam import pipeline
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.event import Event
from oddcam.scanning.cache import Cache, Finding
from oddcam.scanning.plan import Piece
from oddcam.video.footage import Frame, Passage, analysed_frames

_CHECKPOINT_EVERY = 5.0  # seconds of work


@dataclass(slots=True)
class Job:
    detector: Detector[Any]
    pieces: list[Piece]  # each of another recording
    passages: list[Passage]  # the pieces with their context
    adapt: bool = False
    is_thorough: bool = False  # the context is as long as the detector's whole memory
    cache: Cache = field(default_factory=Cache)
    on_detection: Callable[[Detection], None] | None = None

    @property
    def seconds(self) -> float:
        return sum(piece.seconds for piece in self.pieces)

    def __call__(
        self, advance: Callable[[float], None]
    ) -> tuple[list[Finding], Detector[Any] | None]:
        """A finding for each piece, and the detector if it has adapted."""
        detector = self.detector.copy()
        places = {piece.passage.source: place for place, piece in enumerate(self.pieces)}
        recordings = {passage.source: passage.recording for passage in self.passages}
        findings = [Finding() for _ in self.pieces]
        finished, saved_at = 0, time.monotonic()

        def counts(frame: Frame) -> bool:
            piece = self.pieces[places[frame.source]] if frame.source in places else None
            return piece is not None and piece.start <= frame.time <= piece.end

        def finish(count: int) -> None:
            nonlocal finished, saved_at
            for piece, finding in zip(
                self.pieces[finished:count], findings[finished:], strict=False
            ):
                reading = recordings[piece.passage.source].reading
                own = [d for d in reading.damage if d.end >= piece.start and d.start <= piece.end]
                finding.reading = replace(reading, damage=own)
                self.cache.put(piece.key, finding)
            is_due = count == len(findings) or time.monotonic() - saved_at > _CHECKPOINT_EVERY
            if self.adapt and count > finished and is_due:
                self.cache.put_model(self.pieces[count - 1].key, detector, replacing=True)
                saved_at = time.monotonic()
            finished = count

        frames = analysed_frames(self.passages, detector, advance)
        alarms_before: list[str] = []
        for found in pipeline.run(detector, frames, adapt=self.adapt, counts=counts):
            if isinstance(found, Event):
                findings[places[found.source_index]].events.append(found)
                continue
            if counts(found.frame):
                finding = findings[place := places[found.frame.source]]
                if not finding.scores.frame:
                    finish(place)
                    finding.is_joined = found.frame.elapsed is not None
                    finding.alarms_before = None if self.is_thorough else alarms_before
                finding.scores.add(found)
                finding.alarms_at_end = list(found.alarms)
                if self.on_detection:
                    self.on_detection(found)
            alarms_before = list(found.alarms)
        finish(len(findings))
        return findings, detector if self.adapt else None
