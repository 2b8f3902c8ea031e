"""Attaching the cues' evidence to the things and regions that it is about, and naming those."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats
from oddcam.detectors.detection import ALARM, Alarm, Kind, Label, Subject, Tracked
from oddcam.geometry import Rect
from oddcam.perception import networks
from oddcam.perception.changes import Changes
from oddcam.perception.grid import CELL
from oddcam.perception.labels import MOVERS, Naming
from oddcam.perception.light import SQUARE
from oddcam.perception.observer import Observer
from oddcam.perception.stationary import StationaryObject
from oddcam.perception.stills import Still
from oddcam.perception.tracks import Track


class Evidence(Protocol):
    """Of the cue behind an alarm, given the alarm's kind and its hottest cell."""

    def words(self, kind: Kind, cell: int) -> str | None: ...

    @property
    def is_cluttered(self) -> bool:
        """Whether usual footage has things that stay for long all over the view."""

    def instant(self, kind: Kind, cell: int) -> Floats:
        """Its map for this frame alone, without the trail that a mover leaves in its heat."""


_WARM = 0.8  # heat down to which an alarm's cells are one region
_CORE = 0.45  # of a region's peak; heat spreads further the hotter it is
_MATCH = 0.25  # overlap of a box with a region's core, over the geometric mean of their areas
_LOOK_MATCH = 0.4  # the same for a change of look, whose box is tighter
_ONE_THING = 0.3  # overlap
_WHOLE = 0.5  # share of a track's box, from which an alarm is about all of it
_MOST_ASKED = 3  # times that the detector is asked about one thing
_ASK_AGAIN = 1.0  # seconds, times the number of times asked
_REGION_MEMORY = 10.0  # seconds
_LABEL_WAIT = 2.0  # seconds for which a scene change waits to learn whether it is a person
_LARGE_OBJECT = 0.06  # share of the view; what is larger and has no name is a change of the scene
_SMALL_OBJECT = 0.01  # share of the view
_STANDING: frozenset[Kind] = frozenset({"left-object", "removed-object"})
_PARTS: frozenset[Kind] = frozenset({"speed", "direction", "presence"})
_LOOKS: frozenset[Kind] = frozenset({"appearance", "scene-change"})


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


class SubjectFinder:
    def __init__(self, observer: Observer, label: Callable[[str | None], Label | None]) -> None:
        self._observer, self._label = observer, label
        self._regions: list[_Region] = []
        self._ids = count(-1, -1)
        self._wanted: dict[Owner, _Wanted] = {}
        self._suspects: list[Track] = []  # those that have raised an alarm
        self._before: dict[int, bytes] = {}

    def tracks(self) -> dict[int, Tracked]:
        return {
            each.id: Tracked(self._observer.normalised(each.box), self._label(each.naming.label))
            for each in self._suspects
        }

    def find(
        self, layers: dict[Kind, Floats], evidence: Evidence, changes: Changes | None
    ) -> list[Subject]:
        """What is better explained as another kind, or as no news, is moved in `layers`."""
        observer = self._observer
        self._regions = [r for r in self._regions if observer.clock - r.seen_at < _REGION_MEMORY]
        found: dict[Owner, tuple[dict[Kind, Alarm], Rect]] = {}
        reach: dict[Owner, Rect] = {}
        hot = [(kind, heat.copy()) for kind, heat in layers.items() if heat.max() >= ALARM]
        for kind, heat in hot:
            for cells, core in _regions_of(heat, whole=kind == "crowd"):
                if kind in _LOOKS and changes and (changed := changes.pixels_in(cells)).any():
                    core = Rect.at(*cv2.boundingRect(changed.view("B"))).scaled(2)
                own = heat * cells
                cell = int(own.argmax())
                if kind in _PARTS and (now := evidence.instant(kind, cell) * cells).any():
                    head = Rect.at(*cv2.boundingRect((now >= _CORE * now.max()).view("B")))
                    trail, core = core, head.scaled(CELL)
                else:
                    trail = core
                owner = self._owner(kind, core)
                box = owner.box
                if kind in _PARTS and (part := box.intersection(core)).area < _WHOLE * box.area:
                    box = part  # one fast thing among several that make one blob
                reach[owner] = Rect.around(
                    [reach.get(owner, box), box, trail if kind == "speed" else box]
                )
                if kind != "crowd":
                    self._name(owner, box)
                said = evidence.words(kind, cell)
                better, said = self._explained(kind, said, owner, box)
                if kind in _STANDING and _is_clutter(owner, evidence.is_cluttered, observer):
                    better = None
                if better != kind:
                    layers[kind][cells] = np.minimum(own[cells], _WARM)
                if better is None:
                    continue
                layers[better] = np.maximum(layers.get(better, own), own)
                alarms, known = found.setdefault(owner, ({}, box))
                if better in alarms:
                    other = alarms[better]
                    said = other.words if other.heat.max() > own.max() else said
                    own = np.maximum(own, other.heat)
                alarms[better] = Alarm(own, said)
                found[owner] = alarms, Rect.around([known, box]) if kind in _PARTS else known
        alive = {*observer.tracks, *self._regions}
        self._suspects = [
            t
            for t in dict.fromkeys([*self._suspects, *found])
            if isinstance(t, Track) and t in alive
        ]
        self._wanted = {owner: time for owner, time in self._wanted.items() if owner in alive}
        for owner in self._wanted:  # an alarm may be over before the next picture comes
            if isinstance(owner, Track) and owner not in found and owner.naming.label is None:
                self._name(owner, owner.pictured)
        self._before = {o.id: self._before[o.id] for o in found if o.id in self._before}
        return [self._subject(owner, *rest, reach[owner]) for owner, rest in found.items()]

    def _owner(self, kind: Kind, core: Rect) -> Owner:
        observer = self._observer

        def match(owner: Owner) -> float:
            shared = owner.box.intersection(core).area
            return float(shared / (owner.box.area * core.area + 1e-9) ** 0.5)

        tracks = [each for each in observer.tracks if not each.hidden_for]
        still = [each for each in observer.objects if not each.is_mover]
        # Somebody who stands still has both. The track goes on when they walk away.
        choices: list[Sequence[Owner]] = [tracks]
        if kind in _STANDING or kind == "crowd":
            choices = [still] * (kind != "crowd")
        elif kind in _LOOKS:
            choices = [still, tracks, observer.objects]
        elif kind == "loitering":
            choices = [tracks, observer.objects]
        for things in choices:
            best = max(things, key=match, default=None)
            if best and match(best) >= (_LOOK_MATCH if kind in _LOOKS else _MATCH):
                return best
        region = max(self._regions, key=match, default=None)
        if region is None or not match(region):
            self._regions.append(region := _Region(next(self._ids), core, observer.clock))
        region.box, region.seen_at = core, observer.clock
        return region

    def _explained(
        self, kind: Kind, words: str | None, owner: Owner, box: Rect
    ) -> tuple[Kind | None, str | None]:
        """The kind that an alarm is, given what raised it. None if it is no news, or not yet."""
        observer, label = self._observer, owner.naming.label
        is_large = box.area > _LARGE_OBJECT * observer.aligned.pixels.size and label is None
        wanted = self._wanted.get(owner)
        is_awaited = wanted is not None and (owner.naming.is_pending or not owner.naming.asked)
        is_late = wanted is not None and is_awaited and observer.clock - wanted.since > _LABEL_WAIT
        if kind == "speed" and words is None:
            return "presence", "moving fast where nothing usually moves"
        if (
            isinstance(owner, StationaryObject)
            and kind in _STANDING
            and (owner.is_mover or owner.is_vacated)
        ):
            return None, None
        if kind in _STANDING and is_large:
            return "scene-change", None
        if kind == "loitering" and networks.current().can_detect:
            own = (each for each in observer.objects if each.box.iou(owner.box) > _ONE_THING)
            # A blob of many, such as a queue, stays while each of them moves on.
            is_mover = (label in MOVERS and owner.naming.fit >= _ONE_THING) or any(
                each.is_mover for each in own
            )
            return (kind, words) if is_mover or is_late else (None, None)
        if kind in _LOOKS and isinstance(owner, StationaryObject) and not is_large:
            return (kind, words) if kind == "appearance" and label in MOVERS else (None, None)
        if kind != "scene-change":
            return kind, words
        if isinstance(owner, Track) and owner.has_travelled and label in MOVERS:
            return None, None  # it is loitering, if it stays long enough
        if is_awaited and not is_late:
            return None, None
        if label in MOVERS:
            return "appearance", "staying where nothing usually does"
        return kind, words

    def _name(self, owner: Owner, box: Rect | None) -> None:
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
        if box and is_due and self._observer.aligned.still and (crop := self._observer.crop(box)):
            naming.ask(crop, has_moved=isinstance(owner, Track) and owner.has_come)
            wanted.due = clock + _ASK_AGAIN * naming.asked**2

    def _subject(self, owner: Owner, alarms: dict[Kind, Alarm], box: Rect, reach: Rect) -> Subject:
        observer, name = self._observer, owner.naming.label
        if isinstance(owner, StationaryObject):
            label = Label(name) if name else None
        else:
            label = self._label(name if name in MOVERS else None)
        is_mover = isinstance(owner, Track) and owner.has_travelled
        origin = (
            observer.normalised(owner.origin) if isinstance(owner, Track) and is_mover else None
        )
        if alarms.keys() & {"removed-object", "scene-change"} and owner.id not in self._before:
            self._before[owner.id] = self._scene_before(owner).jpeg()
        window = box.slices(2)
        colour = (
            cv2.mean(observer.aligned.half[window])[0],
            *cv2.mean(observer.still.chroma[window])[:2],
        )
        if isinstance(owner, StationaryObject):  # which may be hidden, or just gone
            colour = owner.colour
        before = self._before.get(owner.id)
        return Subject(
            alarms,
            observer.normalised(box),
            owner.id,
            origin,
            label,
            colour,
            before,
            reach=observer.normalised(reach),
        )

    def _scene_before(self, owner: Owner) -> Still:
        observer = self._observer
        if isinstance(owner, StationaryObject) and observer.recent:
            return observer.recent.still
        learned = observer.aligner.background
        luma = cv2.resize(learned.picture, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        return Still(np.asarray(luma, np.uint8), learned.chroma_or_grey)


def _is_clutter(owner: Owner, is_cluttered: bool, observer: Observer) -> bool:
    """In a busy hall, a small thing with no name is a bit of a stall, or of a sitter."""
    is_small = owner.box.area < _SMALL_OBJECT * observer.aligned.pixels.size
    return is_cluttered and is_small and owner.naming.label is None


def _regions_of(heat: Floats, *, whole: bool) -> Iterator[tuple[Bools, Rect]]:
    """The cells of each region that reaches the threshold, and the box of its core in pixels."""
    is_warm = heat >= _WARM
    number, labels = (2, is_warm) if whole else cv2.connectedComponents(is_warm.view("B"))
    for label in range(1, number):
        cells = np.asarray(labels == label)
        if (peak := heat[cells].max()) >= ALARM:
            around = np.asarray(cv2.dilate(cells.view("B"), SQUARE), bool)
            core = around & (heat >= max(_CORE * peak, _WARM * _WARM))
            yield cells, Rect.at(*cv2.boundingRect(core.view("B"))).scaled(CELL)
