"""Upright rectangles."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, rects: Iterable["Rect"]) -> Self:
        lefts, tops, rights, bottoms = zip(*rects, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def at(cls, x: float, y: float, width: float, height: float) -> Self:
        return cls(x, y, x + width, y + height)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    def intersection(self, other: "Rect") -> "Rect":
        """Of no area if they are apart."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Rect(left, top, min(self.right, other.right), min(self.bottom, other.bottom))

    def share_in(self, other: "Rect") -> float:
        return self.intersection(other).area / (self.area or 1)

    def iou(self, other: "Rect") -> float:
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared or 1)

    def distance(self, other: "Rect") -> float:
        """Between their nearest points."""
        between = self.intersection(other)
        return math.hypot(min(between.width, 0), min(between.height, 0))

    def moved(self, by: complex) -> "Rect":
        return Rect.at(self.left + by.real, self.top + by.imag, self.width, self.height)

    def grown(self, across: float, down: float | None = None) -> "Rect":
        down = across if down is None else down
        return Rect(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def scaled(self, across: float, down: float | None = None) -> "Rect":
        down = across if down is None else down
        return Rect(self.left * across, self.top * down, self.right * across, self.bottom * down)

    def within(self, outer: "Rect") -> "Rect":
        """From coordinates normalised to `outer`, to those that `outer` is given in."""
        return self.scaled(outer.width, outer.height).moved(complex(outer.left, outer.top))

    def slices(self, unit: float = 1) -> tuple[slice, slice]:
        """The rows and columns that it touches, on a grid whose squares are `unit` wide."""
        left, top, right, bottom = (max(side, 0) / unit for side in self)
        return slice(int(top), math.ceil(bottom)), slice(int(left), math.ceil(right))


UNIT_SQUARE = Rect(0, 0, 1, 1)
