"""Naming a thing: the object detector on a crop of the full-size picture around it."""

from collections import Counter
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Pixels
from oddcam.geometry import UNIT_SQUARE, Rect
from oddcam.perception import networks
from oddcam.perception.networks import DetectedObject
from oddcam.video.picture import Picture, Scaler

PERSON = "person"
VEHICLES = frozenset({"bicycle", "motorcycle", "car", "bus", "truck", "train", "boat"})
ANIMALS = frozenset({"bird", "cat", "dog", "horse", "sheep", "cow", "bear"})
MOVERS = frozenset({PERSON, "skateboard", *VEHICLES, *ANIMALS})  # what comes and goes by itself
# What gets put down or taken. The detector sees its other classes in any box or post.
BELONGINGS = frozenset(
    {"backpack", "handbag", "suitcase", "umbrella", "chair", "couch", "bench", "potted plant"}
)

_CONTEXT = 1.6  # the crop's side, in the box's longer sides
_LEAST_SIDE = 0.12  # of the crop, in the picture's longer sides; a speck alone shows nothing
_CROP_PIXELS = 224  # what the network looks at
_SURE_OF_PERSON, _SURE = 0.6, 0.85  # confidence; it invents other things more readily
_SURE_OF_ANIMAL = 0.98  # it takes people who stoop or lie for animals
_CLOSE_FIT = 0.6  # intersection over union
_SAME_BOX = 0.3  # intersection over union
_PART = 0.7  # share of one box inside the other: a person's legs, or one person of a group
_MEMBER = 0.06  # of a group's box, that one of its members fills
_FAR_BEHIND = 0.1  # of the largest person's area
_OWN = 0.12  # the fit of a label, from which it is not a bystander's
_RIDDEN = {"bicycle": 0.8, "motorcycle": 0.9, "skateboard": 0.99}  # the confidence that each needs


class Crop(NamedTuple):
    rgb: Pixels
    box: Rect  # of the thing, normalised to the crop


def crop_around(source: Picture | Pixels, box: Rect, pixels: int = _CROP_PIXELS) -> Crop:
    """`box` is normalised to `source`. A picture's crop is at most `pixels` wide."""
    width, height = source.size if isinstance(source, Picture) else source.shape[1::-1]
    thing = box.scaled(width, height)
    side = max(_CONTEXT * max(thing.width, thing.height), _LEAST_SIDE * max(width, height))
    square = thing.grown((side - thing.width) / 2, (side - thing.height) / 2)
    part = square.scaled(1 / width, 1 / height).intersection(UNIT_SQUARE)
    if isinstance(source, Picture):
        shrink = min(1, pixels / side)
        source = Scaler().rgb(source, (round(width * shrink), round(height * shrink)))
    rgb = np.ascontiguousarray(source[part.scaled(*source.shape[1::-1]).slices()])
    inside = box.moved(-complex(part.left, part.top)).scaled(1 / part.width, 1 / part.height)
    return Crop(rgb, inside)


def label_among(
    found: list[DetectedObject], box: Rect, *, has_moved: bool = True
) -> tuple[str, float] | None:
    """The name of the thing in `box` and how well it fits. Bystanders are found too."""

    def fit(each: DetectedObject) -> float:
        theirs = Rect(*each.box)
        overlap = box.iou(theirs)
        if each.label == "skateboard":  # only ever under a rider
            return 0.0
        if each.label not in MOVERS:
            is_in = theirs.share_in(box) >= _PART and overlap >= _SAME_BOX / 2  # with its shadow
            is_match = each.label in BELONGINGS and (overlap >= _SAME_BOX or is_in)
            return each.confidence * overlap * (each.confidence >= _SURE and is_match)
        needed = (
            _SURE_OF_ANIMAL if each.label in ANIMALS else max(_SURE, _RIDDEN.get(each.label, 0))
        )
        if each.label == PERSON:
            needed = _SURE_OF_PERSON if has_moved else _SURE
        elif not has_moved and overlap < _CLOSE_FIT:  # it sees vehicles in smoke and rubble
            return 0.0
        is_member = theirs.share_in(box) >= _PART and overlap >= _MEMBER
        is_match = overlap >= _SAME_BOX or box.share_in(theirs) >= _PART or is_member
        return each.confidence * overlap * (each.confidence >= needed and is_match)

    best = max(found, key=fit, default=None)
    if best is None or not fit(best):
        return None
    rider = Rect(*best.box)
    legs = rider._replace(top=rider.centre.imag).grown(0, 0.1 * rider.height)
    for each in found if best.label == PERSON else ():
        vehicle = Rect(*each.box)
        is_under = max(legs.share_in(vehicle), vehicle.share_in(legs)) >= 0.4
        # Often only a rider's torso is found. A vehicle in the same moving box is still theirs.
        is_along = vehicle.share_in(box) >= _PART and vehicle.top > rider.top
        is_under |= is_along and vehicle.left < rider.centre.real < vehicle.right
        if each.confidence >= _RIDDEN.get(each.label, np.inf) and is_under:
            return each.label, 10 * fit(best)  # the rider alone is seen from more sides
    return best.label, fit(best)


def people_in(found: list[DetectedObject], box: Rect) -> int:
    """Without the detector's duplicates, and without those far behind the nearest."""
    people = [e for e in found if e.label == PERSON and e.confidence >= _SURE_OF_PERSON]
    parts = sorted((Rect(*e.box).intersection(box) for e in people), key=lambda part: -part.area)
    distinct: list[Rect] = []
    for part in parts:
        is_near = part.area > _FAR_BEHIND * parts[0].area
        if is_near and all(part.share_in(other) < _PART for other in distinct):
            distinct.append(part)
    return len(distinct)


class NamingBudget:
    """A token bucket for questions to the object detector, each of which costs many frames."""

    def __init__(self, interval: float, burst: int) -> None:
        """One further question is earned in each `interval` seconds of footage."""
        self._interval, self._burst, self._full_at = interval, burst, 0.0

    def has(self, clock: float, share: float = 0.0) -> bool:
        """Whether more than this share of it is left."""
        return (self._full_at - clock) / self._interval < self._burst * (1 - share)

    def spend(self, clock: float) -> None:
        self._full_at = max(self._full_at, clock) + self._interval


class Naming:
    """What the detector has said of one thing. Asking never waits for the answer."""

    def __init__(self) -> None:
        self.asked = 0
        self._people = 0
        self.fit = 0.0  # of the best answer: its confidence times its overlap
        self._has_moved = True
        self._votes: Counter[str] = Counter()
        self._pending: tuple[Future[list[DetectedObject]], Rect] | None = None

    @property
    def is_pending(self) -> bool:
        self._collect()
        return self._pending is not None

    @property
    def label(self) -> str | None:
        self._collect()
        return self._votes.most_common(1)[0][0] if self._votes else None

    @property
    def mover(self) -> str | None:
        """Luggage does not move or loiter by itself, and a bystander fills little of the box."""
        label = self.label
        return label if label in MOVERS and self.fit >= _OWN else None

    @property
    def people(self) -> int:
        """The most that one answer has found in the box."""
        self._collect()
        return self._people

    def ask(self, crop: Crop, *, has_moved: bool = True) -> None:
        self._has_moved = has_moved
        self.asked += 1
        self._pending = networks.current().detect(crop.rgb), crop.box

    def _collect(self) -> None:
        if self._pending and self._pending[0].done():
            (answer, box), self._pending = self._pending, None
            if answer.exception():
                self.asked -= 1
                return
            self._people = max(self._people, people_in(answer.result(), box))
            if named := label_among(answer.result(), box, has_moved=self._has_moved):
                self.fit = max(self.fit, named[1])
                self._votes[named[0]] += round(100 * named[1])
