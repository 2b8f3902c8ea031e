"""What a detector says of one frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from oddcam.arrays import Floats
from oddcam.geometry import Rect
from oddcam.video.footage import Frame

Kind = Literal[
    "speed",
    "direction",
    "presence",
    "appearance",
    "crowd",
    "loitering",
    "left-object",
    "removed-object",
    "scene-change",
    "view-changed",
    "rule",
]
STANDING: frozenset[Kind] = frozenset({"left-object", "removed-object"})  # of one thing
STATIC: frozenset[Kind] = STANDING | {"scene-change"}  # in which nothing need move
Layers = Mapping[Kind, Floats]  # maps over the frame's crop; never negative
Footprint = Mapping[str, Floats]  # of an event: its layers, and what its subject was like

ALARM = 1.0


class Alarm(NamedTuple):
    heat: Floats
    words: str | None  # the detector's own account, if it has one


class Label(NamedTuple):
    name: str  # a COCO class
    unlike: str | None = None  # what is usually there instead, in the plural, if this is not


class Tracked(NamedTuple):
    """A thing that is being followed. Its box is normalised to the frame's crop."""

    box: Rect
    label: Label | None


class Mover(NamedTuple):
    """A thing that has been seen to travel, usual or not. Boxes are normalised to the crop."""

    track: int
    box: Rect | None  # None while it is hidden
    origin: Rect  # where it was first seen
    age: float  # seconds since then
    label: str | None
    tightness: float  # the share of its box that is moving, and so is not dust, shadow or another


@dataclass(frozen=True, slots=True)
class Subject:
    """One thing or region, with its alarms. Boxes are normalised to the frame's crop."""

    alarms: Mapping[Kind, Alarm]
    box: Rect | None = None  # None if the detector knows only its maps
    track: int | None = None
    origin: Rect | None = None  # where its track began
    label: Label | None = None
    colour: tuple[float, float, float] | None = None  # its mean luma, Cb and Cr
    before: bytes | None = None  # a JPEG of the crop before the scene changed there
    context: int = 0  # such as the view; a lesson holds only in the one that it was drawn in
    reach: Rect | None = None  # its box, with all the cells of its alarms
    rules: tuple[str, ...] = ()  # the names of the user's rules that it meets

    @property
    def score(self) -> float:
        return max(float(alarm.heat.max()) for alarm in self.alarms.values())


@dataclass(frozen=True, slots=True)
class Detection:
    frame: Frame
    heat: Floats  # a coarse map over the frame's crop; 1.0 is the alarm threshold
    score: float  # the map's highest value
    kind: Kind  # of the highest value
    alarms: Mapping[Kind, Alarm]  # each kind that reaches the threshold
    subjects: Sequence[Subject]  # the same alarms, by what raises them
    tracks: Mapping[int, Tracked]  # those that have raised an alarm, and are still in view
    unjudged: str | None = None  # why nothing can be said of this frame
    history: float = 0.0  # seconds of earlier footage that a stay, or an alarm to come, rests on
    movers: Sequence[Mover] = ()

    @classmethod
    def of(
        cls,
        frame: Frame,
        layers: Layers,
        subjects: Sequence[Subject] | None = None,
        tracks: Mapping[int, Tracked] | None = None,
        unjudged: str | None = None,
        history: float = 0.0,
        movers: Sequence[Mover] = (),
    ) -> Self:
        """Without `subjects`, all that reaches the threshold is one."""
        kinds, heats = list(layers), np.array(list(layers.values()), np.float32)
        scores = heats.max(axis=(1, 2)).tolist()
        alarms = {}
        for kind, heat, score in zip(kinds, heats, scores, strict=True):
            if score >= ALARM:
                own = [each.alarms[kind] for each in subjects or () if kind in each.alarms]
                highest = max(own, key=lambda alarm: alarm.heat.max(), default=None)
                alarms[kind] = Alarm(heat, highest and highest.words)
        if subjects is None:
            subjects = [Subject(alarms)] if alarms else []
        score = max(scores)
        frame = replace(frame, picture=None) if frame.picture else frame  # callers keep these
        kind, heat = kinds[scores.index(score)], heats.max(axis=0)
        tracks = tracks or {}
        return cls(frame, heat, score, kind, alarms, subjects, tracks, unjudged, history, movers)
