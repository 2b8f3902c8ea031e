"""Stationary objects: what has come to differ from the background, and stays as it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels
from oddcam.geometry import Rect
from oddcam.perception.labels import MOVERS, VEHICLES, Naming
from oddcam.perception.lettering import lettering
from oddcam.perception.light import SQUARE, is_light, local_range, over
from oddcam.perception.segmentation import RecentBackground
from oddcam.perception.stills import LEAST_TINT, Still, chroma_distance
from oddcam.perception.tracks import Track
from oddcam.video.halving import shrunk

Window = tuple[slice, slice]

LONGEST_STAY = 300.0  # seconds, after which a thing is part of the background
_SETTLED = 2.0  # seconds for which a pixel must keep its new look
_HIDDEN = 6.0  # seconds for which passers-by may hide a thing
_BARE_WEIGHT = 6.0  # the bare ground in a thing's place says so much more than a passer-by does
_UNDECIDED = 20.0  # seconds for which a part of a track may be neither an object nor the scene
_IN_SIGHT = 0.75  # share of a blob's pixels
_SAME_BOX = 0.3  # intersection over union
_NAMED_AFTER = 3.5  # seconds alone, after which it is worth the detector's time
_NAMED_AGAIN = 2.0  # times its age; a person who is so still may be a thing after all
_ARRIVING = 5.0  # seconds
_UPRIGHT = 3.0  # height over width: somebody standing, too far away to be named
_DECILES = np.linspace(0.2, 0.8, 7)
_SMALLEST_PART = 40  # pixels; less is a fringe that comes and goes
_MUCH_LATER = 6.0  # seconds between two deciles of a blob's ages
# The share of the time for which a place must have looked as learned, for a thing to be left there,
# and to be removed from it. Where trains come and go, no one look is the scene's.
_LEAST_SEEN = 0.5, 0.5
_PASSING = 2.5  # seconds for which a passer-by is beside a thing
_FORGOTTEN = 0.5  # seconds that a thing's time alone loses, for each in which it is attended
_SAME_LIGHT = 0.05  # share of the view
_STALE = 0.7  # of a change, by which what was there before may differ from the learned scene
_OTHER_LIGHT = 0.25  # share of the view
_CARRIED = 2.0  # times its area, that a thing and its carrier have at least
_SLIVER = 0.005  # share of the view; less, at its edge, is a bit of somebody who is outside it
_LARGEST = 0.3  # share of the view
_MARGIN = 3  # pixels around a blob that its tests look at
_JOINED = np.ones((5, 5), np.uint8)
_ARRIVED, _REMOVED = (0.5, 1.25), (-0.2, 0.3)  # see `_outline`
_LEAST_OUTLINE = 5.0  # grey levels a pixel
_DOUBT = 60.0  # grey levels more, times the share of the view that the light has changed
_AGREEING = 0.6  # of its contrast with the recent scene, that it must have with the learned one
_SMALLEST, _SMALLEST_REMOVED = 9, 25  # pixels
_SURROUNDED = 0.45  # share of what is around a blob that has changed too, if it is a part of more
_CHANNEL_WEIGHTS = np.array([1, 2, 2], np.float32)  # colour varies less than brightness
_NEAR = 0.5  # of a thing's size, within which somebody attends it
_RESTLESS = 0.25  # of its area, that may keep changing there; a person is never all still


class Learned(NamedTuple):
    """The learned scene, whose return is no arrival."""

    luma: Pixels
    chroma: Pixels | None
    seen: Floats  # see `BackgroundModel`
    misfit: float  # the share of the view that differs from it


@dataclass(slots=True, eq=False)
class StationaryObject:
    """Lengths are in pixels of the analysed frame."""

    id: int
    box: Rect
    tested: Rect  # its box when it was last told from light; what is left of it may be that
    is_removal: bool  # it is the bare place where a part of the scene was
    age: float = 0.0  # seconds
    unattended: float = 0.0  # seconds for which nothing has stirred or lingered beside it
    colour: tuple[float, float, float] = (0, 0, 0)  # its mean luma, Cb and Cr
    disturbed: float = 0.0  # seconds for which something has
    is_in_sight: bool = True
    is_part: bool = False  # of a larger change
    came_by_itself: bool = False
    naming: Naming = field(default_factory=Naming)
    before: Naming = field(default_factory=Naming)  # of what the background shows in its place
    named: tuple[Rect, float] | None = None  # its box and age when it was last named

    @property
    def needs_name(self) -> bool:
        """Again when it has changed its shape, as it does when its owner leaves it."""
        if self.unattended < _NAMED_AFTER or not self.is_in_sight or self.naming.is_pending:
            return False
        if self.named is None:
            return True
        box, age = self.named
        is_doubtful = (
            self.is_mover and self.naming.label not in VEHICLES and self.age > _NAMED_AGAIN * age
        )
        return is_doubtful or (self.box.iou(box) < 2 * _SAME_BOX and self.age > age + _ARRIVING)

    @property
    def is_vacated(self) -> bool:
        """Whether it is only where somebody was. People may keep still, but are not the scene."""
        return self.before.label in MOVERS - VEHICLES

    @property
    def is_mover(self) -> bool:
        if self.is_removal:
            return False
        if label := self.naming.label:
            return label in MOVERS
        return self.came_by_itself or self.box.height > _UPRIGHT * self.box.width


class StationaryObjects:
    """Works at half size, in colour, a few times a second."""

    def __init__(self, still: Still, ids: Iterator[int]) -> None:
        self.objects: list[StationaryObject] = []
        self.held: Pixels = np.zeros(still.chroma.shape[:2], np.uint8)  # a mask of their pixels
        self._ids = ids
        self._luma, self._chroma = shrunk(still.luma, 2), still.chroma.copy()  # each pixel lately
        self._age: Floats = np.zeros(self.held.shape, np.float32)
        self._hidden: Floats = np.zeros(self.held.shape, np.float32)

    def update(
        self,
        still: Still,
        background: RecentBackground,
        learned: Learned,
        tracks: Sequence[Track],
        seconds: float,
    ) -> None:
        """What settles and is no object goes into `background`."""
        luma, threshold = shrunk(still.luma, 2), background.threshold

        def differs_from(other: Pixels, chroma: Pixels | None) -> Bools:
            differs = cv2.absdiff(luma, other) > threshold
            if chroma is not None:
                differs |= chroma_distance(still.chroma, chroma) > LEAST_TINT
            return np.asarray(differs)

        differs = differs_from(background.half, background.still.chroma) & (background.covered > 0)
        is_steady = differs & ~differs_from(self._luma, self._chroma)
        self._hidden += np.where(differs, np.float32(seconds), np.float32(_BARE_WEIGHT * seconds))
        self._hidden *= ~is_steady
        is_gone = self._hidden > np.minimum(self._age / 2, _HIDDEN)
        self._age += seconds
        self._age *= ~is_gone
        cv2.copyTo(luma, is_gone.view("B"), self._luma)
        cv2.copyTo(still.chroma, is_gone.view("B"), self._chroma)
        is_settled = self._age >= _SETTLED
        earlier, self.objects = self.objects, []
        was_held, self.held = self.held, np.zeros_like(self.held)
        if not is_settled.any():
            return
        is_ghost = is_steady & ~differs_from(learned.luma, learned.chroma)
        is_ghost = cv2.morphologyEx(is_ghost.view("B"), cv2.MORPH_OPEN, SQUARE) > 0
        is_restless = differs & (self._age < _SETTLED / 2)
        # Part of somebody who has stopped is not yet the scene, even if it is no object either.
        is_absorbed = is_settled & is_steady
        for track in tracks:
            window = track.box.slices(2)
            is_absorbed[window] &= is_ghost[window] | (self._age[window] > _UNDECIDED)
        is_written = lettering(still.luma) > 0
        for window, inside in _blobs(is_settled & ~is_ghost, was_held, self._age):
            age = float(np.median((self._age[window] - self._hidden[window])[inside]))
            box = Rect.at(*cv2.boundingRect(inside.view("B")))
            box = box.moved(complex(window[1].start, window[0].start)).scaled(2)
            if is_written[window][inside].mean() > _IN_SIGHT:
                continue
            known = _taken_from(earlier, box)
            found = known if known and known.tested.iou(box) > _SAME_BOX else None
            if found is None and _is_light(*self._pictures(window, background), inside, learned):
                is_absorbed[window] |= inside & is_steady[window]
                continue
            found = found or self._new_object(box, window, inside, background, learned)
            if known and found and found.is_removal == known.is_removal:
                known.tested, found = found.tested, known
            if found and age < LONGEST_STAY and inside.sum() >= _SMALLEST:
                found.box, found.age = box, max(age, found.age)
                if is_steady[window][inside].mean() > _IN_SIGHT:
                    luma_mean, blue, red = self._pictures(window, background)[0][inside].mean(
                        axis=0
                    )
                    found.colour = luma_mean, blue, red
                found.is_in_sight = bool(is_steady[window][inside].mean() > _IN_SIGHT)
                around = cv2.dilate(inside.view("B"), SQUARE, iterations=_MARGIN) > cv2.dilate(
                    inside.view("B"), SQUARE
                )
                found.is_part = bool(differs[window][around].sum() > _SURROUNDED * around.sum())
                found.came_by_itself |= found.age < 1.5 * _SETTLED and any(
                    _is_its_own(each, box) for each in tracks
                )
                self.objects.append(found)
                self.held[window][inside] = 255
        people = [each.box for each in self.objects if each.is_mover]
        for thing in self.objects:
            reach = _NEAR * math.sqrt(thing.box.area)
            stirring = 4 * is_restless[thing.box.grown(reach).slices(2)].sum()
            is_attended = stirring > _RESTLESS * thing.box.area or any(
                box is not thing.box and box.distance(thing.box) < reach for box in people
            )
            is_disturbed = is_attended or thing.is_part or not thing.is_in_sight
            thing.disturbed = (thing.disturbed + seconds) * is_disturbed
            has_company = thing.disturbed > min(_PASSING, thing.age - _SETTLED)
            rate = -_FORGOTTEN if has_company else float(thing.is_in_sight)
            thing.unattended = max(thing.unattended + rate * seconds, 0)
        self.held = over(cv2.dilate(self.held, SQUARE), 0)
        is_absorbed &= (self.held | was_held) == 0  # one step's doubt does not erase an object
        if is_absorbed.any():
            background.absorb(still, is_absorbed.view("B"))
            self._age *= ~is_absorbed

    def _pictures(self, window: Window, background: RecentBackground) -> tuple[Pixels, Pixels]:
        """Luma, Cb and Cr of what has settled, and of what was there before."""
        now = np.dstack([self._luma[window], self._chroma[window]])
        return now, np.dstack([background.half[window], background.still.chroma[window]])

    def _new_object(
        self,
        box: Rect,
        window: Window,
        inside: Bools,
        background: RecentBackground,
        learned: Learned,
    ) -> StationaryObject | None:
        """A thing that arrives brings an outline, and one that is removed takes it away.

        The learned scene must agree, since the recent one may hold scraps of passers-by and light.
        """
        view = Rect(0, 0, *background.still.luma.shape[::-1])
        is_sliver = box.share_in(view.grown(-2)) < 1 and box.area < _SLIVER * view.area
        if is_sliver:
            return None
        now, recent = self._pictures(window, background)
        chroma = recent[..., 1:] if learned.chroma is None else learned.chroma[window]
        lasting = np.dstack([learned.luma[window], chroma])
        # Somebody who stood here as the recording began leaves a hole, which is no thing.
        stale, change = (cv2.absdiff(recent, each)[inside].mean() for each in (lasting, now))
        if stale > _STALE * change and learned.misfit < _OTHER_LIGHT:
            return None
        (share, contrast), (lasting_share, lasting_contrast) = (
            _outline(now, before, inside) for before in (recent, lasting)
        )
        least = max(_LEAST_OUTLINE + _DOUBT * learned.misfit, _AGREEING * contrast)
        if min(contrast, lasting_contrast) < least:
            return None
        for (low, high), is_removal in (_ARRIVED, False), (_REMOVED, True):
            is_enough = inside.sum() >= (_SMALLEST_REMOVED if is_removal else _SMALLEST)
            is_enough &= learned.seen[window][inside].mean() >= _LEAST_SEEN[is_removal]
            if is_enough and low <= share <= high and low <= lasting_share <= high:
                return StationaryObject(next(self._ids), box, box, is_removal, unattended=_SETTLED)
        return None


def _is_light(now: Pixels, before: Pixels, inside: Bools, learned: Learned) -> bool:
    """A lamp may light one patch, but shadows do not come alone, and a bag may pass for one."""
    is_darker = now[inside, 0].mean() < before[inside, 0].mean()
    return not (is_darker and learned.misfit < _SAME_LIGHT) and is_light(now, before, inside)


def _taken_from(objects: list[StationaryObject], box: Rect) -> StationaryObject | None:
    known = max(objects, key=lambda each: each.box.iou(box), default=None)
    if known is None or known.box.iou(box) < _SAME_BOX:
        return None
    objects.remove(known)
    return known


def _blobs(mask: Bools, held: Pixels, ages: Floats) -> Iterator[tuple[Window, Bools]]:
    """Each as a window with a margin, and its pixels in that. What came much later is another."""
    # A thing is solid, where the strokes of a clock's digits and a shifted branch are not.
    solid = cv2.morphologyEx(cv2.medianBlur(mask.view("B"), 3), cv2.MORPH_OPEN, SQUARE)
    solid = cv2.max(solid, mask.view("B") & held)  # a faint one, once found, need not stay so
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _JOINED) & mask.view("B")
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    for label, (x, y, width, height, area) in enumerate(stats.tolist()):
        if label and area <= _LARGEST * mask.size:
            window = Rect.at(x, y, width, height).grown(_MARGIN).slices()
            inside = np.asarray(labels[window] == label)
            deciles = np.quantile(ages[window][inside], _DECILES)
            gap = int(np.diff(deciles).argmax())
            is_older = ages[window] > (deciles[gap] + deciles[gap + 1]) / 2
            parts = [inside]
            if deciles[gap + 1] - deciles[gap] >= _MUCH_LATER:
                parts = [_largest(inside & each) for each in (is_older, ~is_older)]
            is_several = min(part.sum() for part in parts) >= _SMALLEST_PART
            yield from ((window, part) for part in (parts if is_several else [inside]))


def _largest(mask: Bools) -> Bools:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view("B"))
    return np.asarray(labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def _outline(now: Pixels, before: Pixels, inside: Bools) -> tuple[float, float]:
    """The share of the change's outline that is in `now` rather than `before`, and its contrast.

    The share is the regression of the one's gradients on the change's: 1 for a thing that has come
    and 0 for one that has gone. Light that only scales old edges gives far more, or less.
    """
    outline = local_range(inside.astype(np.uint8)) > 0
    ours, theirs = (
        np.array(np.gradient(each * _CHANNEL_WEIGHTS, axis=(0, 1)))[:, outline]
        for each in (now, before)
    )
    change = ours - theirs
    energy = float((change * change).sum()) + 1e-6
    return float((ours * change).sum()) / energy, (energy / max(outline.sum(), 1)) ** 0.5


def _is_its_own(track: Track, box: Rect) -> bool:
    """Whether the track was no larger on its way here, so that nobody was carrying it."""
    is_same = track.has_left_origin and track.box.iou(box) > 2 * _SAME_BOX
    return is_same and track.moving_area < _CARRIED * box.area
