"""What passes between a camera's process and the hub."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from oddcam.arrays import Size
from oddcam.detectors.detection import Kind
from oddcam.features.areas import Area
from oddcam.live.footprints import Footprint
from oddcam.video.framing import Crop

State = Literal["connecting", "learning", "watching", "blind", "offline"]


@dataclass(slots=True)
class Status:
    state: State = "connecting"
    problem: str | None = None  # why it is blind or offline
    learned: float = 0.0  # the share of the learning time that has passed
    score: float | None = None
    analysed: int = 0
    dropped: int = 0
    picture: bytes | None = None
    size: Size | None = None  # of its pictures
    crop: Crop | None = None  # the part of the view that its model covers, if it has one


@dataclass(frozen=True, slots=True)
class EventUpdate:
    """An event as it stands so far."""

    id: str
    started_at: datetime
    seconds: float
    is_ongoing: bool
    score: float
    kind: Kind
    reason: str
    has_clip: bool
    thumbnail: bytes
    heat_sheet: bytes
    details: dict[str, Any]  # boxes, and what a page draws over the clip
    footprint: Footprint
    label: str | None = None
    other_reasons: dict[Kind, str] = field(default_factory=dict)  # the most telling first


def reasons_json(kind: str, reason: str, others: Mapping[Any, str]) -> dict[str, Any]:
    """Why an event is one, as the API and notifications give it."""
    return {
        "kind": kind,
        "reason": reason,
        "kinds": [kind, *others],
        "reasons": [reason, *others.values()],
    }


class HasLearned:
    """The camera has a new model of its own."""


@dataclass(frozen=True, slots=True)
class CameraOverrides:
    """What the user has said on the page."""

    watch: Area = ()
    ignore: Area = ()
    lessons: dict[str, Footprint] = field(default_factory=dict)


Report = Status | EventUpdate | HasLearned
Command = CameraOverrides | Literal["learn again", "preview", "stop"]
