"""Publishing events to the hub as they begin, go on and end."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from oddcam.events.clip_span import pre_roll
from oddcam.events.describe import edges_touched
from oddcam.events.event import Event, Moment
from oddcam.events.pictures import thumbnail
from oddcam.events.track_record import TrackRecord
from oddcam.library.paths import clip_path
from oddcam.library.records import EventUpdate, event_id
from oddcam.live.recorder import Recorder
from oddcam.perception import networks
from oddcam.video.picture import Picture

_LARGE = 0.15  # share of the view; such a subject shows well enough though it is cut off
_REMEMBERED = 20  # events, which a track that ends later may have raised


@dataclass(slots=True)
class _OpenEvent:
    event: Event
    id: str
    started_at: datetime
    clip_start: float | None  # on the event's own clock
    portrait: tuple[Picture, Moment]
    published_at: float = -1e9
    published_as: tuple[object, ...] = ()

    @property
    def is_clear(self) -> bool:
        box = self.portrait[1].box
        return not edges_touched(box) or box.area >= _LARGE

    @property
    def gist(self) -> tuple[object, ...]:
        """What an alert may be waiting for."""
        return self.event.kind, self.event.label, self.is_clear, frozenset(self.event.rules)


class EventPublisher:
    def __init__(
        self, folder: Path, recorder: Recorder, send: Callable[[EventUpdate | TrackRecord], None]
    ) -> None:
        self._folder = folder
        self._recorder = recorder
        self._send = send
        self._open: dict[int, _OpenEvent] = {}
        self._recent: deque[tuple[Event, str, float]] = deque(maxlen=_REMEMBERED)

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
            pause = min(max(0.5, (event.end - event.start) / 5), 60)
            if event.end - known.published_at >= pause or known.published_as != known.gist:
                self._publish(known, is_ongoing=True)

    def end(self, event: Event) -> None:
        known = self._open.pop(id(event))
        ended = known.started_at.timestamp() + event.end - event.start
        self._recorder.stop(clip_path(self._folder, known.id), ended)
        self._publish(known, is_ongoing=False)

    def send_track(self, track: TrackRecord) -> None:
        """By the wall clock, since a stream's own begins again with each connection."""
        if track.started_at:
            origin = track.started_at.timestamp() - track.start
            raised = (n for event, n, at in self._recent if track.has_raised(event, at - origin))
            self._send(replace(track, event=next(raised, None)))

    def _begin(self, event: Event, picture: Picture) -> _OpenEvent:
        started_at = event.started_at or datetime.now(UTC)
        name = event_id(wall := started_at.timestamp())
        clip_wall = self._recorder.start(clip_path(self._folder, name), wall - pre_roll(event.kind))
        clip_start = None if clip_wall is None else event.start + clip_wall - wall
        self._recent.append((event, name, wall - event.start))
        return _OpenEvent(event, name, started_at, clip_start, (picture, event.portrait))

    def _publish(self, known: _OpenEvent, *, is_ongoing: bool) -> None:
        event = known.event
        known.published_at, known.published_as = event.end, known.gist
        jpeg = thumbnail(*known.portrait, event)
        update = EventUpdate.of(
            event, known.id, known.started_at, jpeg, known.clip_start, is_ongoing=is_ongoing
        )
        may_be_named = event.kind not in {"crowd", "scene-change"} and networks.current().can_detect
        is_labelled = event.label is not None or not may_be_named
        self._send(replace(update, is_clear=known.is_clear, is_labelled=is_labelled))
