"""An event: a stretch of one recording in which something was unusual."""

import zlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from oddcam.arrays import Floats, Size
from oddcam.detectors.detection import Kind
from oddcam.video.framing import Crop

_FAINT = 0.6  # heat under this is neither drawn nor taught
_MOST_MOMENTS = 600
# Whatever is unusual also tends to look it, and a changed view explains everything else.
_SAY: dict[Kind, float] = {"appearance": 0.25, "view-changed": 1000}


class Box(NamedTuple):
    """In the source's displayed pixels, from its top left."""

    x: int
    y: int
    width: int
    height: int


class PackedHeat(NamedTuple):
    """A heat map in the few bytes that its warm places need."""

    rows: int
    columns: int
    data: bytes

    @classmethod
    def of(cls, heat: Floats) -> Self:
        warm = np.where(heat < _FAINT, 0, np.minimum(heat, 60_000)).astype("<f2")
        return cls(heat.shape[0], heat.shape[1], zlib.compress(warm.tobytes(), 1))

    def unpacked(self) -> Floats:
        values = np.frombuffer(zlib.decompress(self.data), "<f2")
        return values.reshape(self.rows, self.columns).astype(np.float32)


@dataclass(slots=True)
class Moment:
    """One alarmed frame."""

    frame: int
    time: float
    score: float
    size: Size
    boxes: list[Box]  # the most unusual first
    heat: PackedHeat = field(repr=False)


@dataclass(slots=True)
class Cause:
    """What one kind of alarm has come to over an event."""

    evidence: float  # the sum of its scores
    score: float  # the highest
    reason: str  # at the highest
    footprint: PackedHeat = field(repr=False)  # the highest at each place

    def joined(self, later: "Cause") -> "Cause":
        highest = later if later.score > self.score else self
        footprint = PackedHeat.of(np.maximum(self.footprint.unpacked(), later.footprint.unpacked()))
        return Cause(self.evidence + later.evidence, highest.score, highest.reason, footprint)


@dataclass(slots=True)
class Event:
    moments: list[Moment] = field(repr=False)  # a long event keeps only some, but always its ends
    peak: Moment = field(repr=False)
    causes: dict[Kind, Cause] = field(repr=False)
    crop: Crop  # the part of the view that its heat maps cover
    source_index: int  # tells apart two sources with one path
    source: str = ""
    camera: str = ""  # its name
    id: int = 0
    incident: int = 0  # shared by the parts of an event that crosses files
    started_at: datetime | None = None  # on the camera's clock, where that is known
    thumbnail: str | None = None  # within the output folder
    clip: str | None = None
    clip_start: float | None = None  # the source's time at the clip's first frame

    @property
    def kind(self) -> Kind:
        return max(self.causes, key=lambda kind: self.causes[kind].evidence * _SAY.get(kind, 1))

    @property
    def reason(self) -> str:
        return self.causes[self.kind].reason

    @property
    def first_frame(self) -> int:
        return self.moments[0].frame

    @property
    def last_frame(self) -> int:
        return self.moments[-1].frame

    @property
    def start(self) -> float:
        return self.moments[0].time

    @property
    def end(self) -> float:
        return self.moments[-1].time

    @property
    def score(self) -> float:
        return self.peak.score

    @property
    def footprint(self) -> dict[Kind, Floats]:
        """What `Detector.teach` takes, to make this event normal."""
        return {kind: cause.footprint.unpacked() for kind, cause in self.causes.items()}

    def extend(self, later: "Event") -> None:
        self.moments += later.moments
        while len(self.moments) > _MOST_MOMENTS:
            # Its beginning is what its clip shows, so that stays whole.
            kept = _MOST_MOMENTS * 2 // 3
            self.moments[kept:-1] = self.moments[kept:-1:2]
        self.peak = later.peak if later.score > self.score else self.peak
        for kind, cause in later.causes.items():
            self.causes[kind] = self.causes[kind].joined(cause) if kind in self.causes else cause

    def __repr__(self) -> str:
        return (
            f"Event({self.id}, {self.source!r}, {self.start:.1f} to {self.end:.1f} s, "
            f"score {self.score:.2f}, {self.kind}: {self.reason})"
        )
