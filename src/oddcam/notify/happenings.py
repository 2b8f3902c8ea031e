"""Which of a camera's events are worth an alert: one for each happening, once it can be shown."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from oddcam.config.notify import AlertFilter
from oddcam.detectors.detection import STANDING, STATIC, Kind
from oddcam.geometry import Rect
from oddcam.library.records import EventUpdate

LONGEST_HOLD = 2.0  # seconds for which an alert waits for a good picture and a label
_HANDOVER = 3.0  # seconds within which a lost subject may be found again as a new track
_REPEAT = 30.0  # seconds within which the same stir in the same place is no news
_REMEMBERED = 600.0  # seconds after its end; a visitor may keep still for that long
_SAME_PLACE = 0.3  # share of the smaller box that lies in the other
# What is news even of a subject that the user has been told of. The other kinds only say in
# which way the same subject is unusual.
_TURNS: frozenset[Kind] = STATIC | {"crowd", "view-changed"}


class Step(NamedTuple):
    """What to do with an alert. One that is kept is stored, so that a crash does not lose it."""

    action: Literal["keep", "post", "discard"]
    update: EventUpdate
    revision: int
    is_provisional: bool


@dataclass(slots=True, eq=False)
class _Event:
    update: EventUpdate  # the latest
    first_box: Rect | None
    first_seen: float
    last_seen: float
    is_provisional: bool
    is_armed: bool
    is_held: bool = False
    alerts: int = 0
    told: set[str] = field(default_factory=set)  # by its own alerts
    told_by: dict[str, set[str]] = field(default_factory=dict)  # by its happening's other events

    @property
    def start(self) -> float:
        return self.update.started_at.timestamp()

    @property
    def end(self) -> float:
        return self.start + self.update.seconds

    @property
    def known(self) -> set[str]:
        return self.told.union(*self.told_by.values())

    @property
    def news(self) -> set[str]:
        rules = (f"rule {name}" for name in self.update.rules)
        return {"seen", *_TURNS & _kinds(self.update), *rules} - self.known

    def is_ready(self, now: float) -> bool:
        is_shown = _is_blinding(self.update) or (self.update.is_clear and self.update.is_labelled)
        return self.is_held and (is_shown or now - self.first_seen >= LONGEST_HOLD)

    def step(self, action: Literal["keep", "post", "discard"]) -> Step:
        return Step(action, self.update, self.alerts + 1, self.is_provisional)


class Happenings:
    """`now` is on a monotonic clock."""

    def __init__(self, cooldown: float) -> None:
        self._cooldown = cooldown
        self._events: dict[str, _Event] = {}
        self._posted_at: dict[object, float] = {}

    def updated(
        self,
        update: EventUpdate,
        now: float,
        wanted: AlertFilter,
        *,
        is_armed: bool,
        is_provisional: bool,
    ) -> list[Step]:
        """`is_armed` says whether alerts are wanted at the time of its latest alarm."""
        if update.id not in self._events:
            self._forget(now)
            self._events[update.id] = _Event(update, update.box, now, now, is_provisional, is_armed)
        event = self._events[update.id]
        # Otherwise, arming a camera would alert the user's own leaving, as that event ends.
        has_new_alarm = update.is_ongoing and update.seconds > event.update.seconds
        event.is_armed = is_armed and (event.is_armed or has_new_alarm)
        event.update, event.last_seen = update, now
        event.told_by = {
            name: news
            for name, news in event.told_by.items()
            if name not in self._events or not _have_parted(event, self._events[name])
        }
        is_wanted = _is_blinding(update) or wanted.takes(_kinds(update), update.label)
        was_held, event.is_held = event.is_held, event.is_armed and is_wanted and bool(event.news)
        steps = [event.step("keep" if event.is_held else "discard")] * (was_held or event.is_held)
        return steps + self.due(now)

    def tell_blinding(self, since: float, now: float) -> list[Step] | None:
        """Alert the `view-changed` event seen since then, armed or not. None if there is none."""
        for event in reversed(self._events.values()):
            if _is_blinding(event.update) and (event.update.is_ongoing or event.last_seen >= since):
                event.is_held = bool(event.news)
                return self.due(now)
        return None

    def is_due(self, now: float) -> bool:
        return any(each.is_ready(now) for each in self._events.values())

    def due(self, now: float) -> list[Step]:
        """The alerts that have waited enough."""
        return [self._release(each, now) for each in self._events.values() if each.is_ready(now)]

    def interrupt(self) -> None:
        """The camera's process may be gone, and the next one numbers its tracks anew."""
        for event in self._events.values():
            if event.update.is_ongoing or event.update.tracks:
                event.update = replace(event.update, is_ongoing=False, tracks=frozenset())

    def _forget(self, now: float) -> None:
        for name, event in list(self._events.items()):
            if event.update.is_ongoing or event.is_held:
                continue
            if now - event.last_seen > _REMEMBERED:
                del self._events[name]
            elif now - event.last_seen > _REPEAT and event.update.thumbnail:
                event.update = replace(
                    event.update, thumbnail=b"", heat_sheet=b"", details={}, footprint={}
                )

    def _release(self, event: _Event, now: float) -> Step:
        """Of a happening's events, the first that can be shown speaks for the others."""
        event.is_held, update = False, event.update
        for name, other in self._events.items():
            if other is not event and other.known and _are_one(event, other):
                event.told_by[name] = other.known
        key = update.kind, update.label, frozenset(event.news)
        is_cooling = now - self._posted_at.get(key, -math.inf) < self._cooldown
        if not event.news:
            return event.step("discard")
        if is_cooling and not _is_blinding(update):
            event.is_armed = False  # so it is told only if it outlasts the cooldown
            return event.step("discard")
        step = event.step("post")
        event.told |= event.news
        event.alerts += 1
        self._posted_at[key] = now
        return step


def _kinds(update: EventUpdate) -> set[Kind]:
    return {update.kind, *update.other_reasons}


def _is_blinding(update: EventUpdate) -> bool:
    return "view-changed" in _kinds(update)


def _are_one(event: _Event, other: _Event) -> bool:
    new, old = event.update, other.update
    if new.kind in STANDING or _is_blinding(new):
        return False
    if new.tracks & old.tracks:
        return True
    if old.kind in STATIC or _is_blinding(old) or _have_parted(event, other):
        return False
    if (gap := event.start - other.end) <= _HANDOVER:
        return _is_at(event.first_box, old.box) or _is_at(new.box, old.box)
    # Something nameless that stirs in one place again and again, as a tarpaulin does.
    is_alike = new.label is None and old.label is None and new.kind == old.kind
    boxes = other.first_box, old.box, event.first_box
    return gap <= _REPEAT and is_alike and all(_is_at(new.box, box) for box in boxes)


def _have_parted(event: _Event, other: _Event) -> bool:
    """Whether they have turned out to be two things: by their labels, or by being apart at once."""
    new, old = event.update, other.update
    if new.tracks & old.tracks:
        return False
    if new.label and old.label and new.label != old.label:
        return True
    # The longer an event is, the rarer are its updates.
    is_recent = old.is_ongoing and event.end - other.end <= 1 + old.seconds / 4
    return is_recent and other.end - event.start > 1 and not _is_at(new.box, old.box)


def _is_at(one: Rect | None, other: Rect | None) -> bool:
    return bool(one and other and max(one.share_in(other), other.share_in(one)) >= _SAME_PLACE)
