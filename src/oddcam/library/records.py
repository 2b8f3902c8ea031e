"""What the library is given to keep."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from oddcam.detectors.detection import Kind
from oddcam.features.areas import Area
from oddcam.library.footprints import Footprint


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


@dataclass(frozen=True, slots=True)
class CameraOverrides:
    """What the user has said on the page."""

    watch: Area = ()
    ignore: Area = ()
    lessons: dict[str, Footprint] = field(default_factory=dict)
