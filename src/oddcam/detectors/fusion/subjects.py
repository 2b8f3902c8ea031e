"""Attaching the cues' evidence to the things and regions that it is about."""

from collections.abc import Callable, Iterator
from typing import Protocol

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats
from oddcam.detectors.detection import ALARM, Alarm, Kind, Label, Mover, Subject, Tracked
from oddcam.detectors.fusion.owners import LOOKS, Owner, Owners
from oddcam.geometry import Rect
from oddcam.perception.changes import Changes
from oddcam.perception.flow import Motion
from oddcam.perception.grid import CELL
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
_SOME = 0.05  # of raw evidence; less is the tail of a blur
_WHOLE = 0.5  # share of a track's box, from which an alarm is about all of it
_PARTS: frozenset[Kind] = frozenset({"speed", "direction", "presence"})


class SubjectFinder:
    def __init__(self, observer: Observer, label: Callable[[str | None], Label | None]) -> None:
        self._observer, self._label = observer, label
        self._owners = Owners(observer)
        self._suspects: list[Track] = []  # those that have raised an alarm
        self._before: dict[int, bytes] = {}

    def tracks(self) -> dict[int, Tracked]:
        return {
            each.id: Tracked(self._observer.normalised(each.box), self._label(each.naming.mover))
            for each in self._suspects
        }

    def movers(self, motion: Motion | None) -> list[Mover]:
        normalised, clock = self._observer.normalised, self._observer.clock
        moving = motion.travelling if motion and self._observer.aligned.still else None
        return [
            Mover(
                each.id,
                None if each.hidden_for else normalised(each.box),
                normalised(each.origin),
                clock - each.born,
                each.naming.mover,
                0.0 if moving is None else cv2.mean(moving[each.box.slices(CELL)].view("B"))[0],
            )
            for each in self._observer.tracks
            if each.is_mover or (each.has_travelled and each in self._suspects)
        ]

    def find(
        self, layers: dict[Kind, Floats], evidence: Evidence, changes: Changes | None
    ) -> list[Subject]:
        """What is better explained as another kind, or as no news, is moved in `layers`."""
        observer = self._observer
        found: dict[Owner, tuple[dict[Kind, Alarm], Rect]] = {}
        reach: dict[Owner, Rect] = {}
        hot = [(kind, heat.copy()) for kind, heat in layers.items() if heat.max() >= ALARM]
        for kind, heat in hot:
            for cells, core in _regions_of(heat, whole=kind == "crowd"):
                if kind in LOOKS and changes and (changed := changes.pixels_in(cells)).any():
                    core = Rect.bounding(changed).scaled(2)
                own = heat * cells
                cell = int(own.argmax())
                if kind in _PARTS and (now := evidence.instant(kind, cell) * cells).max() > _SOME:
                    head = Rect.bounding(now >= _CORE * now.max())
                    trail, core = core, head.scaled(CELL)
                elif kind in _PARTS and kind != "speed":  # only the trail of one that has gone
                    layers[kind][cells] = np.minimum(own[cells], _WARM)
                    continue
                else:
                    trail = core
                owner = self._owners.of(kind, core)
                box = owner.box
                if kind in _PARTS and (part := box.intersection(core)).area < _WHOLE * box.area:
                    box = part  # one fast thing among several that make one blob
                reach[owner] = Rect.around(
                    [reach.get(owner, box), box, trail if kind == "speed" else box]
                )
                if kind != "crowd":
                    self._owners.name(owner, box)
                said = evidence.words(kind, cell)
                better, said = self._owners.explained(kind, said, owner, box, evidence.is_cluttered)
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
        self._owners.end_frame(found)
        alive = observer.tracks if found or self._suspects else []
        self._suspects = [each for each in alive if each in found or each in self._suspects]
        self._before = {o.id: self._before[o.id] for o in found if o.id in self._before}
        return [self._subject(owner, *rest, reach[owner]) for owner, rest in found.items()]

    def _subject(self, owner: Owner, alarms: dict[Kind, Alarm], box: Rect, reach: Rect) -> Subject:
        observer, name = self._observer, owner.naming.label
        if isinstance(owner, StationaryObject):
            label = Label(name) if name else None
        else:
            label = self._label(owner.naming.mover)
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


def _regions_of(heat: Floats, *, whole: bool) -> Iterator[tuple[Bools, Rect]]:
    """The cells of each region that reaches the threshold, and the box of its core in pixels.

    The hottest comes first, so that it is the first to be named.
    """
    is_warm = heat >= _WARM
    number, labels = (2, is_warm) if whole else cv2.connectedComponents(is_warm.view("B"))
    regions = [np.asarray(labels == label) for label in range(1, number)]
    for cells in sorted(regions, key=lambda each: -heat[each].max()):
        if (peak := float(heat[cells].max())) >= ALARM:
            around = np.asarray(cv2.dilate(cells.view("B"), SQUARE), bool)
            core = around & (heat >= max(_CORE * peak, _WARM * _WARM))
            yield cells, Rect.bounding(core).scaled(CELL)
