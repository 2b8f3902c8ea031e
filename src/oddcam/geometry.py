"""Upright rectangles."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import cv2

from oddcam.arrays import Bools


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, rects: Iterable[Rect]) -> Self:
        lefts, tops, rights, bottoms = zip(*rects, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def at(cls, x: float, y: float, width: float, height: float) -> Self:
        return cls(x, y, x + width, y + height)

    @classmethod
    def bounding(cls, mask: Bools) -> Self:
        return cls.at(*cv2.boundingRect(mask.view("B")))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        left, top, right, bottom = self
        return (right - left) * (bottom - top) if right > left and bottom > top else 0

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    def intersection(self, other: Rect) -> Rect:
        """Of no area if they are apart."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Rect(left, top, min(self.right, other.right), min(self.bottom, other.bottom))

    def share_in(self, other: Rect) -> float:
        return self.intersection(other).area / (self.area or 1)

    def iou(self, other: Rect) -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared or 1)

    def distance(self, other: Rect) -> float:
        """Between their nearest points."""
        between = self.intersection(other)
        return math.hypot(min(between.width, 0), min(between.height, 0))

    def moved(self, by: complex) -> Rect:
        (left, top, right, bottom), x, y = self, by.real, by.imag
        return Rect(left + x, top + y, right + x, bottom + y)

    def grown(self, across: float, down: float | None = None) -> Rect:
        down = across if down is None else down
        return Rect(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def scaled(self, across: float, down: float | None = None) -> Rect:
        down = across if down is None else down
        return Rect(self.left * across, self.top * down, self.right * across, self.bottom * down)

    def within(self, outer: Rect) -> Rect:
        """From coordinates normalised to `outer`, to those that `outer` is given in."""
        return self.scaled(outer.width, outer.height).moved(complex(outer.left, outer.top))

    def slices(self, unit: float = 1) -> tuple[slice, slice]:
        """The rows and columns that it touches, on a grid whose squares are `unit` wide."""
        left, top, right, bottom = self
        return (
            slice(int(top / unit) if top > 0 else 0, math.ceil(bottom / unit) if bottom > 0 else 0),
            slice(int(left / unit) if left > 0 else 0, math.ceil(right / unit) if right > 0 else 0),
        )


UNIT_SQUARE = Rect(0, 0, 1, 1)
