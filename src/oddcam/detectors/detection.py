"""What a detector says of one frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from oddcam.arrays import Floats
from oddcam.video.footage import Frame

Kind = Literal[
    "speed", "direction", "presence", "left-object", "appearance", "crowd", "view-changed"
]
Layers = Mapping[Kind, Floats]  # maps over the frame's crop; never negative

ALARM = 1.0


class Alarm(NamedTuple):
    heat: Floats
    words: str | None  # the detector's own account, if it has one


@dataclass(frozen=True, slots=True)
class Detection:
    frame: Frame
    heat: Floats  # a coarse map over the frame's crop; 1.0 is the alarm threshold
    score: float  # the map's highest value
    kind: Kind  # of the highest value
    alarms: Mapping[Kind, Alarm]  # each kind that reaches the threshold
