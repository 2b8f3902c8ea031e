"""What passes between a camera's process and the hub."""

from dataclasses import dataclass, field
from typing import Literal

from oddcam.arrays import Size
from oddcam.events.track_record import TrackRecord
from oddcam.library.records import CameraOverrides, EventUpdate
from oddcam.video.framing import Crop

State = Literal["connecting", "learning", "watching", "following", "blind", "offline"]


@dataclass(slots=True)
class Status:
    state: State = "connecting"
    problem: str | None = None  # why it is blind or offline
    learned: float = 0.0  # the share of the learning time that has passed
    score: float | None = None
    scores: list[tuple[float, float]] = field(default_factory=list)  # since the last, by time
    analysed: int = 0
    dropped: int = 0
    waiting: int = 0  # files that are still to be scanned
    picture: bytes | None = None
    size: Size | None = None  # of its pictures
    crop: Crop | None = None  # the part of the view that its model covers, if it has one


class HasLearned:
    """The camera has a new model of its own."""


Report = Status | EventUpdate | TrackRecord | HasLearned
Command = CameraOverrides | Literal["learn again", "preview", "stop"]
