"""Pixels that have come to differ from the background and keep their new look, as blobs."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels
from oddcam.geometry import Rect
from oddcam.perception.light import SQUARE
from oddcam.perception.segmentation import RecentBackground
from oddcam.perception.stills import LEAST_TINT, Still, chroma_distance
from oddcam.video.halving import shrunk

SETTLED = 2.0  # seconds for which a pixel must keep its new look
MARGIN = 3  # pixels around a blob that its tests look at
_HIDDEN = 6.0  # seconds for which passers-by may hide a thing
_BARE_WEIGHT = 6.0  # the bare ground in a thing's place says so much more than a passer-by does
_JOINED = np.ones((5, 5), np.uint8)  # parts this near are one blob
_LARGEST = 0.3  # share of the view
_DECILES = np.linspace(0.2, 0.8, 7)
_MUCH_LATER = 6.0  # seconds between two deciles of a blob's ages, which make it two things
_SMALLEST_PART = 40  # pixels; less is a fringe that comes and goes


class Blob(NamedTuple):
    window: tuple[slice, slice]  # with a margin
    inside: Bools  # its pixels in that

    @property
    def area(self) -> int:
        return int(self.inside.sum())

    @property
    def box(self) -> Rect:
        """In pixels of the analysed frame."""
        corner = complex(self.window[1].start, self.window[0].start)
        return Rect.bounding(self.inside).moved(corner).scaled(2)

    def mean(self, image: Floats | Bools) -> float:
        return float(image[self.window][self.inside].mean())


class SettlingPixels:
    """Works at half size, in colour. Its masks are those of the latest picture."""

    def __init__(self, still: Still) -> None:
        self.luma, self.chroma = shrunk(still.luma, 2), still.chroma.copy()  # each pixel lately
        self.age: Floats = np.zeros(self.luma.shape, np.float32)  # seconds
        self.hidden: Floats = np.zeros(self.luma.shape, np.float32)  # seconds
        self.differs: Bools = np.zeros(self.luma.shape, bool)  # from the background
        self.is_steady = self.differs  # and looks as it lately has

    @property
    def is_restless(self) -> Bools:
        return self.differs & (self.age < SETTLED / 2)

    def update(self, still: Still, background: RecentBackground, seconds: float) -> None:
        threshold = background.threshold
        self.differs = differs(still, background.half, background.still.chroma, threshold)
        self.differs &= background.covered > 0
        self.is_steady = self.differs & ~differs(still, self.luma, self.chroma, threshold)
        bare = np.float32(_BARE_WEIGHT * seconds)
        self.hidden += np.where(self.differs, np.float32(seconds), bare)
        self.hidden *= ~self.is_steady
        is_gone = self.hidden > np.minimum(self.age / 2, _HIDDEN)
        self.age += seconds
        self.age *= ~is_gone
        cv2.copyTo(shrunk(still.luma, 2), is_gone.view("B"), self.luma)
        cv2.copyTo(still.chroma, is_gone.view("B"), self.chroma)

    def picture(self, blob: Blob) -> Pixels:
        """Luma, Cb and Cr of what has settled in its window."""
        return np.dstack([self.luma[blob.window], self.chroma[blob.window]])

    def blobs(self, mask: Bools, held: Pixels) -> Iterator[Blob]:
        """`held` masks those that are known already. What came much later is another blob."""
        # A thing is solid, where the strokes of a clock's digits and a shifted branch are not.
        solid = cv2.morphologyEx(cv2.medianBlur(mask.view("B"), 3), cv2.MORPH_OPEN, SQUARE)
        solid = cv2.max(solid, mask.view("B") & held)  # a faint one, once found, need not stay so
        solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _JOINED) & mask.view("B")
        _, labels, stats, _ = cv2.connectedComponentsWithStats(solid)
        for label, (x, y, width, height, area) in enumerate(stats.tolist()):
            if label and area <= _LARGEST * mask.size:
                window = Rect.at(x, y, width, height).grown(MARGIN).slices()
                parts = _by_age(np.asarray(labels[window] == label), self.age[window])
                yield from (Blob(window, part) for part in parts)


def differs(still: Still, luma: Pixels, chroma: Pixels | None, threshold: Pixels) -> Bools:
    found = np.asarray(cv2.absdiff(shrunk(still.luma, 2), luma) > threshold)
    if chroma is not None:
        found |= chroma_distance(still.chroma, chroma) > LEAST_TINT
    return found


def _by_age(inside: Bools, ages: Floats) -> list[Bools]:
    deciles = np.quantile(ages[inside], _DECILES)
    gap = int(np.diff(deciles).argmax())
    if deciles[gap + 1] - deciles[gap] < _MUCH_LATER:
        return [inside]
    is_older = ages > (deciles[gap] + deciles[gap + 1]) / 2
    parts = [_largest(inside & each) for each in (is_older, ~is_older)]
    return parts if min(part.sum() for part in parts) >= _SMALLEST_PART else [inside]


def _largest(mask: Bools) -> Bools:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view("B"))
    return np.asarray(labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())
