"""What the library is given to keep."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from oddcam.detectors.detection import Kind
from oddcam.events.event import Event
from oddcam.events.pictures import boxes_of, heat_sheet, overlay
from oddcam.features.areas import Area
from oddcam.geometry import Rect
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
    clip_start: float | None = None  # seconds from its start to its clip's, so mostly negative
    before: bytes | None = None  # a JPEG of the scene before it changed
    # For alerts, and not stored.
    is_clear: bool = True
    is_labelled: bool = True
    tracks: frozenset[int] = frozenset()
    box: Rect | None = None
    rules: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        event: Event,
        name: str,
        started_at: datetime,
        thumbnail: bytes,
        clip_start: float | None,
        *,
        is_ongoing: bool = False,
        played: Callable[[float], float] = float,
    ) -> Self:
        """`clip_start` is on the event's own clock, and `played` gives such a time in playback."""
        drawn = overlay(event)
        drawn["track"] = [(round(played(time), 3), boxes) for time, boxes in drawn["track"]]
        drawn |= {"start": played(event.start), "end": played(event.end)}
        drawn["clipStart"] = None if clip_start is None else played(clip_start)
        return cls(
            name,
            started_at,
            event.end - event.start,
            is_ongoing,
            event.score,
            event.kind,
            event.reason,
            clip_start is not None,
            thumbnail,
            heat_sheet([moment.heat.unpacked() for moment in event.moments]),
            {"boxes": boxes_of(event), "overlay": drawn},
            event.footprint,
            event.label,
            dict(zip(event.kinds[1:], event.reasons[1:], strict=True)),
            None if clip_start is None else clip_start - event.start,
            event.before,
            tracks=frozenset(event.tracks),
            box=event.moments[-1].box,
            rules=tuple(sorted(event.rules)),
        )

    def named(self, name: str) -> Self:
        return replace(self, id=name)


def event_id(start: float, suffix: str | None = None) -> str:
    """It begins with the time, in milliseconds."""
    return f"{max(0, round(start * 1000)):012x}{suffix or secrets.token_hex(3)}"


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
