"""An event: a stretch of one recording in which something was unusual."""

from dataclasses import dataclass, field
from typing import NamedTuple

from oddcam.arrays import Pixels, Size
from oddcam.detectors.base import Kind

ALARM = 1.0
HEAT_STEPS = 128  # kept heat maps are bytes, in which this is the alarm threshold


class Box(NamedTuple):
    """In the source's displayed pixels, from its top left."""

    x: int
    y: int
    width: int
    height: int


@dataclass(slots=True)
class Moment:
    """One alarmed frame."""

    frame: int
    time: float
    score: float
    size: Size
    boxes: list[Box]  # the most unusual first
    heat: Pixels | None = field(repr=False, compare=False)  # long events keep only some


@dataclass(slots=True)
class Event:
    id: int
    incident: int  # shared by the parts of an event that crosses files
    source: str
    source_index: int  # tells apart two sources with one path
    kind: Kind
    reason: str
    moments: list[Moment] = field(repr=False)
    peak: Moment = field(repr=False)
    thumbnail: str | None = None  # within the output folder
    clip: str | None = None
    clip_start: float | None = None  # the source's time at the clip's first frame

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
