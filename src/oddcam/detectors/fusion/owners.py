"""The track, object or region that an alarm is about, its name, and what that makes the alarm."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import count

from oddcam.detectors.detection import STANDING, Kind
from oddcam.geometry import Rect
from oddcam.perception import networks
from oddcam.perception.labels import MOVERS, PERSON, Naming, NamingBudget
from oddcam.perception.observer import Observer
from oddcam.perception.stationary import StationaryObject
from oddcam.perception.tracks import Track

_MATCH = 0.25  # overlap of a box with a region's core, over the geometric mean of their areas
_LOOK_MATCH = 0.4  # the same for a change of look, whose box is tighter
_ONE_THING = 0.3  # overlap of a box with that of the one thing in it
_MOST_ASKED = 3  # times that the detector is asked about one thing
_ASK_AGAIN = 1.0  # seconds, times the square of the number of times asked
_NAMING = 2.0, 8  # see `NamingBudget`
_RESERVE = 0.5  # of that, which is kept for things that have not been asked about at all
_REGION_MEMORY = 10.0  # seconds
_LABEL_WAIT = 2.0  # seconds for which a scene change waits to learn whether it is a person
_LINGERING = 5.0  # seconds; one who has stayed for less only passes a loiterer
_LARGE_OBJECT = 0.06  # share of the view; what is larger and has no name is a change of the scene
_SMALL_OBJECT = 0.01  # share of the view
LOOKS: frozenset[Kind] = frozenset({"appearance", "scene-change"})


@dataclass(slots=True, eq=False)
class _Region:
    """An alarm's place, where no track or object is."""

    id: int
    box: Rect
    seen_at: float
    naming: Naming = field(default_factory=Naming)


@dataclass(slots=True)
class _Wanted:
    """A name that is being asked for."""

    since: float
    due: float = 0.0


Owner = Track | StationaryObject | _Region


class Owners:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._regions: list[_Region] = []
        self._ids = count(-1, -1)
        self._wanted: dict[Owner, _Wanted] = {}
        self._budget = NamingBudget(*_NAMING)

    def end_frame(self, alarmed: Container[Owner]) -> None:
        clock = self._observer.clock
        self._regions = [each for each in self._regions if clock - each.seen_at < _REGION_MEMORY]
        alive = {*self._observer.tracks, *self._regions}
        self._wanted = {owner: each for owner, each in self._wanted.items() if owner in alive}
        for owner in self._wanted:  # an alarm may be over before the next picture comes
            if isinstance(owner, Track) and owner not in alarmed and owner.naming.label is None:
                self.name(owner, owner.pictured)

    def of(self, kind: Kind, core: Rect) -> Owner:
        observer = self._observer

        def match(owner: Owner) -> float:
            shared = owner.box.intersection(core).area
            return float(shared / (owner.box.area * core.area + 1e-9) ** 0.5)

        tracks = [each for each in observer.tracks if not each.hidden_for]
        still = [each for each in observer.objects if not each.is_mover]
        # Somebody who stands still has both. The track goes on when they walk away.
        choices: list[Sequence[Owner]] = [tracks]
        if kind in STANDING or kind == "crowd":
            choices = [still] * (kind != "crowd")
        elif kind in LOOKS:
            choices = [still, tracks, observer.objects]
        elif kind == "loitering":
            choices = [[each for each in tracks if each.dwell >= _LINGERING], observer.objects]
        for things in choices:
            best = max(things, key=match, default=None)
            if best and match(best) >= (_LOOK_MATCH if kind in LOOKS else _MATCH):
                return best
        region = max(self._regions, key=match, default=None)
        if region is None or not match(region):
            self._regions.append(region := _Region(next(self._ids), core, observer.clock))
        region.box, region.seen_at = core, observer.clock
        return region

    def name(self, owner: Owner, box: Rect | None) -> None:
        """A few times, since the first crop may show only a sliver of it."""
        if not networks.current().can_detect:
            return
        if isinstance(owner, StationaryObject):
            if owner.named is None and owner.is_in_sight and self._observer.aligned.still:
                self._observer.name(owner)
            return
        naming, clock = owner.naming, self._observer.clock
        wanted = self._wanted.setdefault(owner, _Wanted(clock))
        is_due = clock >= wanted.due and naming.asked < _MOST_ASKED and not naming.is_pending
        is_due &= self._budget.has(clock, _RESERVE * bool(naming.asked))
        if box and is_due and self._observer.aligned.still and (crop := self._observer.crop(box)):
            self._budget.spend(clock)
            naming.ask(crop, has_moved=isinstance(owner, Track) and owner.has_come)
            wanted.due = clock + _ASK_AGAIN * naming.asked**2

    def explained(
        self, kind: Kind, words: str | None, owner: Owner, box: Rect, is_cluttered: bool
    ) -> tuple[Kind | None, str | None]:
        """The kind that an alarm is, given what raised it. None if it is no news, or not yet."""
        observer, label = self._observer, owner.naming.label
        fills_view = box.area > _LARGE_OBJECT * observer.aligned.pixels.size
        is_large = fills_view and label is None
        wanted = self._wanted.get(owner)
        is_awaited = wanted is not None and (owner.naming.is_pending or not owner.naming.asked)
        is_late = wanted is not None and is_awaited and observer.clock - wanted.since > _LABEL_WAIT
        if kind == "speed" and words is None:
            return "presence", "moving fast where nothing usually moves"
        if (
            isinstance(owner, StationaryObject)
            and kind in STANDING
            and (owner.is_mover or owner.is_vacated)
        ):
            return None, None
        # In a busy hall, a small thing with no name is a bit of a stall, or of a sitter.
        is_small = owner.box.area < _SMALL_OBJECT * observer.aligned.pixels.size
        if kind in STANDING and is_cluttered and is_small and label is None:
            return None, None
        if kind in STANDING and is_large:
            return "scene-change", None
        if kind == "loitering" and networks.current().can_detect:
            own = (each for each in observer.objects if each.box.iou(owner.box) > _ONE_THING)
            # A blob of many, such as a queue, stays while each of them moves on.
            is_one = label in MOVERS and owner.naming.fit >= _ONE_THING
            # A building in changing light makes a blob too, and may pass for a vehicle.
            has_come = label == PERSON or not isinstance(owner, Track) or owner.has_come
            is_mover = (is_one and has_come) or any(each.is_mover for each in own)
            return (kind, words) if is_mover or is_late else (None, None)
        if kind in LOOKS and isinstance(owner, StationaryObject) and not is_large:
            if kind == "scene-change" and owner.is_overlooked and not is_cluttered:
                return kind, words
            return (kind, words) if kind == "appearance" and label in MOVERS else (None, None)
        is_visitor = isinstance(owner, Track) and owner.has_left_origin and label in MOVERS
        if kind in LOOKS and is_visitor and fills_view and label == PERSON:
            return "appearance", "closer than is usual here"
        if kind != "scene-change":
            return kind, words
        if is_visitor:
            return None, None  # it is loitering, if it stays long enough
        if is_awaited and not is_late:
            return None, None
        if label in MOVERS:
            return "appearance", "staying where nothing usually does"
        return kind, words
