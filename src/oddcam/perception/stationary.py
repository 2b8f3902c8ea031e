"""Stationary objects: what has come to differ from the background, and stays as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels
from oddcam.geometry import Rect
from oddcam.perception.labels import MOVERS, Naming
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
_LINGERING = 3.0  # seconds; a passer-by is gone sooner
_IN_SIGHT = 0.75  # share of a blob's pixels
_SAME_BOX = 0.3  # intersection over union
_SLIVER = 0.005  # share of the view; less, at its edge, is a bit of somebody who is outside it
_LARGEST = 0.3  # share of the view
_MARGIN = 3  # pixels around a blob that its tests look at
_JOINED = np.ones((5, 5), np.uint8)
_ARRIVED, _REMOVED = (0.5, 1.25), (-0.2, 0.3)  # see `_outline`
_LEAST_OUTLINE = 5.0  # grey levels a pixel
_CHANNEL_WEIGHTS = np.array([1, 2, 2], np.float32)  # colour varies less than brightness
_RESTLESS = 0.2  # of a blob's area, that may keep changing beside it; a person is never all still
_NEAR = 0.6  # of an owner's length, within which a thing is attended


@dataclass(slots=True, eq=False)
class StationaryObject:
    """Lengths are in pixels of the analysed frame."""

    id: int
    box: Rect
    is_removal: bool  # it is the bare place where a part of the scene was
    age: float = 0.0  # seconds
    unattended: float = 0.0  # seconds for which nothing has stirred or lingered beside it
    is_in_sight: bool = True
    is_stirring: bool = False
    naming: Naming = field(default_factory=Naming)
    named: tuple[Rect, float] | None = None  # its box and age when it was last named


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
        learned: tuple[Pixels, Pixels | None],
        tracks: Sequence[Track],
        seconds: float,
    ) -> None:
        """What settles and is no object goes into `background`.

        `learned` is the luma and chroma of the learned scene, whose return is no arrival.
        """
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
        self.held = np.zeros_like(self.held)
        if not is_settled.any():
            return
        is_ghost = is_steady & ~differs_from(*learned)
        is_ghost = cv2.morphologyEx(is_ghost.view("B"), cv2.MORPH_OPEN, SQUARE) > 0
        is_restless = differs & (self._age < _SETTLED / 2)
        # Part of somebody who has stopped is not yet the scene, even if it is no object either.
        is_absorbed = is_settled & is_steady
        for track in tracks:
            window = track.box.slices(2)
            is_absorbed[window] &= is_ghost[window] | (self._age[window] > _UNDECIDED)
        for window, inside in _blobs(is_settled & ~is_ghost):
            age = float(np.median((self._age[window] - self._hidden[window])[inside]))
            box = Rect.at(*cv2.boundingRect(inside.view("B")))
            box = box.moved(complex(window[1].start, window[0].start)).scaled(2)
            found = _taken_from(earlier, box)
            if found is None and is_light(*self._pictures(window, background), inside):
                is_absorbed[window] |= inside & is_steady[window]
                continue
            found = found or self._new_object(box, window, inside, background, learned[0])
            if found and age < LONGEST_STAY:
                found.box, found.age = box, max(age, found.age)
                found.is_in_sight = bool(is_steady[window][inside].mean() > _IN_SIGHT)
                found.is_stirring = bool(is_restless[window].sum() > _RESTLESS * inside.sum())
                self.objects.append(found)
                self.held[window][inside] = 255
        people = [each for each in tracks if self._is_alive(each, is_restless)]
        for thing in self.objects:
            if any(_attends(each, thing) for each in people):
                thing.unattended = max(thing.unattended - seconds, 0)
            elif thing.is_in_sight and not thing.is_stirring:
                thing.unattended += seconds
        self.held = over(cv2.dilate(self.held, SQUARE), 0)
        is_absorbed &= self.held == 0
        if is_absorbed.any():
            background.absorb(still, is_absorbed.view("B"))
            self._age *= ~is_absorbed

    def _is_alive(self, track: Track, is_restless: Bools) -> bool:
        if track.dwell < _LINGERING or not track.has_travelled:
            return False
        own = (each for each in self.objects if each.box.share_in(track.box) > 0.5)
        stirring = is_restless[track.box.slices(2)].sum() / max(track.box.area / 4, 1)
        return bool(stirring > _RESTLESS / 2 or any(each.naming.label in MOVERS for each in own))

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
        learned: Pixels,
    ) -> StationaryObject | None:
        """A thing that arrives brings an outline, and one that is removed takes it away."""
        view = Rect(0, 0, *background.still.luma.shape[::-1])
        if box.share_in(view.grown(-2)) < 1 and box.area < _SLIVER * view.area:
            return None
        before = background.half[window]
        share, contrast = _outline(*self._pictures(window, background), inside)
        if contrast < _LEAST_OUTLINE:
            return None
        if _ARRIVED[0] <= share <= _ARRIVED[1]:
            return StationaryObject(next(self._ids), box, is_removal=False)
        # Only what the learned scene has too was a lasting part of it.
        was_there = cv2.absdiff(before, learned[window]) <= 2 * background.threshold[window]
        if _REMOVED[0] <= share <= _REMOVED[1] and was_there[inside].mean() > _IN_SIGHT:
            return StationaryObject(next(self._ids), box, is_removal=True)
        return None


def _taken_from(objects: list[StationaryObject], box: Rect) -> StationaryObject | None:
    known = max(objects, key=lambda each: each.box.iou(box), default=None)
    if known is None or known.box.iou(box) < _SAME_BOX:
        return None
    objects.remove(known)
    return known


def _blobs(mask: Bools) -> Iterator[tuple[Window, Bools]]:
    """Each as a window with a margin, and its pixels in that."""
    # A thing is solid, where the strokes of a clock's digits and a shifted branch are not.
    solid = cv2.morphologyEx(cv2.medianBlur(mask.view("B"), 3), cv2.MORPH_OPEN, SQUARE)
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _JOINED) & mask.view("B")
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
    for label, (x, y, width, height, area) in enumerate(stats.tolist()):
        if label and area <= _LARGEST * mask.size:
            window = Rect.at(x, y, width, height).grown(_MARGIN).slices()
            yield window, labels[window] == label


def _outline(now: Pixels, before: Pixels, inside: Bools) -> tuple[float, float]:
    """The share of the change's outline that is in `now` rather than `before`, and its contrast.

    The share is the regression of the one's gradients on the change's: 1 for a thing that has come
    and 0 for one that has gone. Light that only scales old edges gives far more, or less.
    """
    outline = local_range(inside.astype(np.uint8)) > 0
    ours, theirs = (
        np.array(np.gradient(each * _CHANNEL_WEIGHTS, axis=(0, 1)))[:, outline] for each in (now, before)
    )
    change = ours - theirs
    energy = float((change * change).sum()) + 1e-6
    return float((ours * change).sum()) / energy, (energy / max(outline.sum(), 1)) ** 0.5


def _attends(track: Track, thing: StationaryObject) -> bool:
    """Whether it lingers beside the thing, or the thing is a part of it."""
    is_itself = track.box.share_in(thing.box.grown(2 * _MARGIN)) > 0.6
    reach = _NEAR * min(track.length, 3 * max(thing.box.width, thing.box.height))
    return track.box.distance(thing.box) < reach and not is_itself
