"""An event: a stretch of one recording in which something was unusual."""

import zlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from oddcam.arrays import Floats, Size
from oddcam.detectors.detection import Footprint, Kind, Label
from oddcam.detectors.feedback import CONTEXT, SIGNATURE, signature_of
from oddcam.geometry import Rect
from oddcam.perception.labels import MOVERS
from oddcam.video.framing import Crop

_FAINT = 0.6  # heat under this is neither drawn nor taught
_PART = 0.3  # of the cells
_MOST_MOMENTS = 600
# How much each kind's evidence counts in naming an event. Whatever is unusual also tends to look
# it and to be out of place, and what explains the rest comes first.
_WEIGHTS: dict[Kind, float] = {
    "appearance": 0.25,
    "speed": 2,
    "loitering": 4,
    "crowd": 4,
    "rule": 10,
    "scene-change": 20,
    "left-object": 30,
    "removed-object": 30,
    "view-changed": 1000,
}


class Box(NamedTuple):
    """In the source's displayed pixels, from its top left."""

    x: int
    y: int
    width: int
    height: int


class Join(NamedTuple):
    """Where an incident stood when a recording, or a part of one, ended."""

    box: Rect | None
    is_standing: bool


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
    clarity: float = 0.0  # how well its subject can be seen
    colour: tuple[float, float, float] | None = None  # of its subject

    @property
    def box(self) -> Rect:
        """The first of its boxes, normalised to the view."""
        return Rect.at(*self.boxes[0]).scaled(1 / self.size[0], 1 / self.size[1])


@dataclass(slots=True)
class Cause:
    """What one kind of alarm has come to over an event."""

    evidence: float  # the sum of its scores
    score: float  # the highest
    reason: str  # at the highest
    footprint: PackedHeat = field(repr=False)  # the highest at each place

    def joined(self, later: Cause) -> Cause:
        highest = later if later.score > self.score else self
        footprint = PackedHeat.of(np.maximum(self.footprint.unpacked(), later.footprint.unpacked()))
        return Cause(self.evidence + later.evidence, highest.score, highest.reason, footprint)


@dataclass(slots=True)
class Event:
    moments: list[Moment] = field(repr=False)  # a long event keeps only some, but always its ends
    peak: Moment = field(repr=False)
    portrait: Moment = field(repr=False)  # in which its subject is seen best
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
    subject: Label | None = None
    context: int = field(default=0, repr=False)  # its first subject's
    before: bytes | None = field(default=None, repr=False)  # a JPEG, from before the scene changed
    rules: set[str] = field(default_factory=set, repr=False)  # the names of those that it met
    tracks: set[int] = field(default_factory=set, repr=False)  # as its detector numbered them
    follows: Join | None = field(default=None, repr=False)  # an earlier event of its incident
    left_open: Join | None = field(default=None, repr=False)  # a later one may follow it

    @property
    def label(self) -> str | None:
        name = self.subject.name if self.subject else None
        # What comes by itself is not left behind: it only passed what was.
        return None if name in MOVERS and self.kind == "left-object" else name

    @property
    def kinds(self) -> list[Kind]:
        """All that it raised, the most telling first."""
        # The door that a visitor opens is not the news.
        weights = _WEIGHTS | {"scene-change": 0.25} if self.subject else _WEIGHTS
        if self._is_only_a_part("left-object") or self._is_only_a_part("removed-object"):
            weights = weights | {"left-object": 1, "removed-object": 1}
        return sorted(self.causes, key=lambda k: -self.causes[k].evidence * weights.get(k, 1))

    @property
    def kind(self) -> Kind:
        return self.kinds[0]

    @property
    def reason(self) -> str:
        words = self.causes[self.kind].reason
        if not (self.subject and self.label) or self.kind in {"crowd", "scene-change"}:
            return words
        name = self.subject.name
        if self.subject.unlike and self.kind in {"appearance", "presence"}:
            words = f"where there are usually only {self.subject.unlike}"
        article = "" if name in {"skis", "scissors"} else "an " if name[0] in "aeiou" else "a "
        return (
            f"{article}{name}, {words.removeprefix('moving ') if self.kind == 'speed' else words}"
        )

    @property
    def reasons(self) -> list[str]:
        """`reason`, then one for each of its other kinds."""
        return [self.reason, *(self.causes[kind].reason for kind in self.kinds[1:])]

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
    def footprint(self) -> Footprint:
        """What `Detector.teach` takes, to make this event normal."""
        layers = {str(kind): cause.footprint.unpacked() for kind, cause in self.causes.items()}
        if colour := self.portrait.colour:
            area = Rect(*self.crop).area
            sizes = [(each.box.area / area) ** 0.5 for each in self.moments]
            layers[SIGNATURE] = signature_of(sizes, self.subject, colour)
        if self.context:
            layers[CONTEXT] = np.array([[self.context]], np.float32)
        return layers

    def _is_only_a_part(self, kind: Kind) -> bool:
        """Of a change of the scene, as what has fallen is of a fire."""
        if self.subject or not {kind, "scene-change"} <= self.causes.keys():
            return False
        own, whole = (self.causes[each].footprint.unpacked() > 0 for each in (kind, "scene-change"))
        return bool(own.sum() < _PART * whole.sum())

    def extend(self, later: Event) -> None:
        is_in_order = later.start > self.end
        self.moments += later.moments
        if not is_in_order:
            self.moments.sort(key=lambda each: each.time)
        if later.portrait.clarity > self.portrait.clarity:
            self.portrait = later.portrait
        self.before, self.subject = self.before or later.before, later.subject or self.subject
        self.left_open = later.left_open
        self.rules, self.tracks = self.rules | later.rules, self.tracks | later.tracks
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
