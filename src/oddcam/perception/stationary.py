"""Stationary objects: things that have come or gone, followed for as long as that stays so."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np

from oddcam.arrays import Bools, Pixels
from oddcam.geometry import Rect
from oddcam.perception.arrivals import SMALLEST, Learned, change_in
from oddcam.perception.labels import MOVERS, VEHICLES, Naming
from oddcam.perception.lettering import lettering
from oddcam.perception.light import SQUARE, over
from oddcam.perception.segmentation import RecentBackground
from oddcam.perception.settling import MARGIN, SETTLED, Blob, SettlingPixels, differs
from oddcam.perception.stills import Still
from oddcam.perception.tracks import Track

LONGEST_STAY = 300.0  # seconds, after which a thing is part of the background
_UNDECIDED = 20.0  # seconds for which a part of a track may be neither an object nor the scene
_MOST = 0.75  # share of a blob's pixels
_SAME_BOX, _CLOSE_BOX = 0.3, 0.6  # intersection over union

_NAMED_AFTER = 3.5  # seconds alone, after which it is worth the detector's time
_NAMED_ANYWAY = 12.0  # seconds; somebody who waits where others pass is never alone
_NAME_LASTS = 5.0  # seconds, however it changes
_NAMED_AGAIN = 2.0  # times its age; a person who is so still may be a thing after all
_UPRIGHT = 3.0  # height over width: somebody standing, too far away to be named
_JUST_COME = 3.0  # seconds; later, a passer-by's track may stick to it
_CARRIED = 2.0  # times its area, that a thing and its carrier have at least

_NEAR = 0.5  # of a thing's size, within which somebody attends it
_RESTLESS = 0.25  # of its area, that may keep changing there; a person is never all still
_SURROUNDED = 0.45  # share of what is around a blob that has changed too, if it is a part of more
_OVERDUE = 15.0  # seconds; by then a thing that is alone has raised its own alarm
_PASSED = 0.05  # share of a blob's window
_PASSING = 2.5  # seconds for which a passer-by is beside a thing
_FORGOTTEN = 0.5  # seconds that a thing's time alone loses, for each in which it is attended


@dataclass(slots=True, eq=False)
class StationaryObject:
    """Lengths are in pixels of the analysed frame."""

    id: int
    box: Rect
    tested: Rect  # its box when it was last told from light; what is left of it may be that
    is_removal: bool  # it is the bare place where a part of the scene was
    age: float = 0.0  # seconds
    unattended: float = 0.0  # seconds for which nothing has stirred or lingered beside it
    disturbed: float = 0.0  # seconds for which something has
    colour: tuple[float, float, float] = (0, 0, 0)  # its mean luma, Cb and Cr
    is_in_sight: bool = True
    is_part: bool = False  # of a larger change
    came_by_itself: bool = False
    naming: Naming = field(default_factory=Naming)
    before: Naming = field(default_factory=Naming)  # of what the background shows in its place
    named: tuple[Rect, float] | None = None  # its box and age when it was last named

    @property
    def needs_name(self) -> bool:
        """Again when it has changed its shape, as it does when its owner leaves it."""
        is_due = self.unattended >= _NAMED_AFTER or (self.age >= _NAMED_ANYWAY and not self.named)
        if not (is_due and self.is_in_sight) or self.naming.is_pending:
            return False
        if self.named is None:
            return True
        box, age = self.named
        is_doubtful = (
            self.is_mover and self.naming.label not in VEHICLES and self.age > _NAMED_AGAIN * age
        )
        return is_doubtful or (self.box.iou(box) < _CLOSE_BOX and self.age > age + _NAME_LASTS)

    @property
    def is_overlooked(self) -> bool:
        """Whether it has been here for long, but is too restless or busy ever to count as left."""
        is_thing = not (self.is_mover or self.is_vacated)
        return is_thing and self.age >= _OVERDUE and self.unattended < SETTLED

    @property
    def is_vacated(self) -> bool:
        """Whether it is only where somebody was. People may keep still, but are not the scene."""
        return self.before.label in (MOVERS - VEHICLES if self.is_removal else MOVERS)

    @property
    def is_mover(self) -> bool:
        if self.is_removal:
            return False
        if label := self.naming.label:
            return label in MOVERS
        return self.came_by_itself or self.box.height > _UPRIGHT * self.box.width


class StationaryObjects:
    def __init__(self, still: Still, ids: Iterator[int]) -> None:
        self.objects: list[StationaryObject] = []
        self.held: Pixels = np.zeros(still.chroma.shape[:2], np.uint8)  # a mask of their pixels
        self._ids = ids
        self._pixels = SettlingPixels(still)

    def update(
        self,
        still: Still,
        background: RecentBackground,
        learned: Learned,
        tracks: Sequence[Track],
        seconds: float,
    ) -> None:
        """What settles and is no object goes into `background`."""
        pixels = self._pixels
        pixels.update(still, background, seconds)
        earlier, self.objects = self.objects, []
        was_held, self.held = self.held, np.zeros_like(self.held)
        if not (is_settled := pixels.age >= SETTLED).any():
            return
        # The learned scene's return is no arrival.
        is_learned = ~differs(still, learned.luma, learned.chroma, background.threshold)
        is_ghost = (
            cv2.morphologyEx((pixels.is_steady & is_learned).view("B"), cv2.MORPH_OPEN, SQUARE) > 0
        )
        # Part of somebody who has stopped is not yet the scene, even if it is no object either.
        is_absorbed = is_settled & pixels.is_steady
        for window in (track.box.slices(2) for track in tracks):
            is_absorbed[window] &= is_ghost[window] | (pixels.age[window] > _UNDECIDED)
        is_written = lettering(still.luma) > 0
        for blob in pixels.blobs(is_settled & ~is_ghost, was_held):
            if blob.mean(is_written) > _MOST:
                continue
            found = self._identified(blob, earlier, background, learned)
            if found == "light":
                is_absorbed[blob.window] |= blob.inside & pixels.is_steady[blob.window]
            elif found:
                self._keep(found, blob, tracks)
        self._attend(pixels.is_restless, seconds)
        self.held = over(cv2.dilate(self.held, SQUARE), 0)
        is_absorbed &= (self.held | was_held) == 0  # one step's doubt does not erase an object
        if is_absorbed.any():
            background.absorb(still, is_absorbed.view("B"))
            pixels.age *= ~is_absorbed

    def _identified(
        self,
        blob: Blob,
        earlier: list[StationaryObject],
        background: RecentBackground,
        learned: Learned,
    ) -> StationaryObject | Literal["light"] | None:
        """A known object is taken from `earlier`, and tested again if it has changed its shape."""
        box = blob.box
        known = max(earlier, key=lambda each: each.box.iou(box), default=None)
        known = known if known and known.box.iou(box) >= _SAME_BOX else None
        if known:
            earlier.remove(known)
            if known.tested.iou(box) > _SAME_BOX:
                return known
        recent = np.dstack([background.half[blob.window], background.still.chroma[blob.window]])
        now = self._pixels.picture(blob)
        # Somebody who passes a patch of light would lend it an outline.
        is_brighter = (now[blob.inside, 0] > recent[blob.inside, 0]).all()
        if is_brighter and not known and self._pixels.is_restless[blob.window].mean() > _PASSED:
            return None
        change = change_in(blob, now, recent, learned)
        if change is None or change == "light":
            return change
        if known and known.is_removal == (change == "removal"):
            known.tested = box
            return known
        return StationaryObject(next(self._ids), box, box, change == "removal", unattended=SETTLED)

    def _keep(self, thing: StationaryObject, blob: Blob, tracks: Sequence[Track]) -> None:
        pixels, (window, inside) = self._pixels, blob
        age = float(np.median((pixels.age[window] - pixels.hidden[window])[inside]))
        if age >= LONGEST_STAY or blob.area < SMALLEST:
            return
        thing.box, thing.age = blob.box, max(age, thing.age)
        thing.is_in_sight = blob.mean(pixels.is_steady) > _MOST
        if thing.is_in_sight:
            luma, blue, red = pixels.picture(blob)[inside].mean(axis=0)
            thing.colour = luma, blue, red
        far, near = (cv2.dilate(inside.view("B"), SQUARE, iterations=n) for n in (MARGIN, 1))
        around = pixels.differs[window][far > near]
        thing.is_part = bool(around.sum() > _SURROUNDED * len(around))
        if thing.age < _JUST_COME:
            thing.came_by_itself |= any(_is_its_own(each, thing.box) for each in tracks)
        self.objects.append(thing)
        self.held[window][inside] = 255

    def _attend(self, is_restless: Bools, seconds: float) -> None:
        people = [each for each in self.objects if each.is_mover]
        for thing in self.objects:
            reach = _NEAR * math.sqrt(thing.box.area)
            stirring = 4 * is_restless[thing.box.grown(reach).slices(2)].sum()
            is_attended = stirring > _RESTLESS * thing.box.area or any(
                each is not thing and each.box.distance(thing.box) < reach for each in people
            )
            is_disturbed = is_attended or thing.is_part or not thing.is_in_sight
            thing.disturbed = (thing.disturbed + seconds) * is_disturbed
            has_company = thing.disturbed > min(_PASSING, thing.age - SETTLED)
            rate = -_FORGOTTEN if has_company else float(thing.is_in_sight)
            thing.unattended = max(thing.unattended + rate * seconds, 0)


def _is_its_own(track: Track, box: Rect) -> bool:
    """Whether the track was no larger on its way here, so that nobody was carrying it."""
    is_same = track.has_left_origin and track.box.iou(box) > _CLOSE_BOX
    return is_same and track.moving_area < _CARRIED * box.area
