"""Publishing events to the hub as they begin, go on and end."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from oddcam.detectors.detection import Kind
from oddcam.events.clip_span import pre_roll
from oddcam.events.event import Event, Moment
from oddcam.events.pictures import boxes_of, heat_sheet, overlay, thumbnail
from oddcam.library.paths import clip_path
from oddcam.library.records import EventUpdate
from oddcam.live.recorder import Recorder
from oddcam.video.picture import Picture


@dataclass(slots=True)
class _OpenEvent:
    event: Event
    id: str
    started_at: datetime
    clip_start: float | None  # on the event's own clock
    portrait: tuple[Picture, Moment]
    published_at: float = -1e9
    published_as: tuple[Kind, str | None] | None = None  # its kind and label


class EventPublisher:
    def __init__(
        self, folder: Path, recorder: Recorder, send: Callable[[EventUpdate], None]
    ) -> None:
        self._folder = folder
        self._recorder = recorder
        self._send = send
        self._open: dict[int, _OpenEvent] = {}

    def follow(self, events: Sequence[Event], picture: Picture) -> None:
        """`picture` is that of the latest detection."""
        # One that is no longer open, and has not ended, has turned out to be a part of another.
        for key in self._open.keys() - set(map(id, events)):
            self.end(self._open[key].event)
        for event in events:
            if id(event) not in self._open:
                self._open[id(event)] = self._begin(event, picture)
            known = self._open[id(event)]
            if event.portrait.frame == picture.index:
                known.portrait = picture, event.portrait
            # The longer it has gone on, the less there is to add.
            is_due = event.end - known.published_at >= min(
                max(1, (event.end - event.start) / 5), 60
            )
            if is_due or known.published_as != (event.kind, event.label):
                self._publish(event, known, is_ongoing=True)

    def end(self, event: Event) -> None:
        known = self._open.pop(id(event))
        ended = known.started_at.timestamp() + event.end - event.start
        self._recorder.stop(clip_path(self._folder, known.id), ended)
        self._publish(event, known, is_ongoing=False)

    def _begin(self, event: Event, picture: Picture) -> _OpenEvent:
        started_at = event.started_at or datetime.now(UTC)
        wall = started_at.timestamp()
        name = f"{round(wall * 1000):012x}{secrets.token_hex(3)}"  # sorts by time
        clip_wall = self._recorder.start(clip_path(self._folder, name), wall - pre_roll(event.kind))
        clip_start = None if clip_wall is None else event.start + clip_wall - wall
        return _OpenEvent(event, name, started_at, clip_start, (picture, event.portrait))

    def _publish(self, event: Event, known: _OpenEvent, *, is_ongoing: bool) -> None:
        known.published_at, known.published_as = event.end, (event.kind, event.label)
        times = {"start": event.start, "end": event.end, "clipStart": known.clip_start}
        self._send(
            EventUpdate(
                known.id,
                known.started_at,
                event.end - event.start,
                is_ongoing,
                event.score,
                event.kind,
                event.reason,
                known.clip_start is not None,
                thumbnail(*known.portrait, event),
                heat_sheet([moment.heat.unpacked() for moment in event.moments]),
                {"boxes": boxes_of(event), "overlay": overlay(event) | times},
                event.footprint,
                event.label,
                dict(zip(event.kinds[1:], event.reasons[1:], strict=True)),
            )
        )
