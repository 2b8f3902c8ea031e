"""What the user has marked as normal."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.detection import STANDING, STATIC, Footprint, Kind, Label, Subject

SIGNATURE = "subject"  # its key in a footprint
CONTEXT = "context"  # likewise; left out where it is 0

_MARGIN = 1.3  # times the marked score, since the same thing never scores quite the same twice
_REACH = np.ones((5, 5), np.uint8)  # cells around the marked ones, since nor does it take one path
_SIZE_MARGIN = 1.5
_COLOUR_MARGIN = np.array([45, 10, 10])  # levels of luma, which light changes, and of Cb and Cr
_GROWING: frozenset[Kind] = STANDING | {"loitering"}  # with time
_COVERED = 0.9  # the score of what a lesson covers


def signature_of(
    sizes: Sequence[float], label: Label | None, colour: tuple[float, float, float]
) -> Floats:
    """One row: the least and the greatest size, the label's code and the colour."""
    return np.array([[min(sizes), max(sizes), _code(label), *colour]], np.float32)


def _code(label: Label | None) -> int:
    """Small enough to be exact in single precision."""
    return 1 + zlib.crc32(label.name.encode()) % 2**20 if label else 0


class Feedback:
    """Each lesson is an event's footprint: that much, of that kind, in those cells, is normal.

    If it says what its subject was like, it holds only for things like that.
    """

    def __init__(self, lessons: Mapping[str, Footprint] | None = None, context: int = 0) -> None:
        self.lessons, self._context = dict(lessons or {}), context
        self._for_anything: dict[tuple[str, tuple[int, ...]], Floats] = {}
        self._for_the_like: list[tuple[Floats, dict[str, Floats]]] = []
        for footprint in self.lessons.values():
            if np.sum(footprint.get(CONTEXT, 0)) != context:
                continue
            allowances: dict[str, Floats] = {
                kind: np.asarray(cv2.dilate(np.asarray(heat > 0, "f"), _REACH), "f")
                * (_MARGIN * heat.max())
                for kind, heat in footprint.items()
                if kind not in {SIGNATURE, CONTEXT}
            }
            if SIGNATURE in footprint:
                # Whatever moves oddly also looks a little odd, on one pass and not on the next.
                if allowances and allowances.keys().isdisjoint(STATIC):
                    way = np.float32(_MARGIN) * (np.max(list(allowances.values()), axis=0) > 0)
                    allowances = {"appearance": way} | allowances
                self._for_the_like.append((footprint[SIGNATURE][0], allowances))
                continue
            for kind, allowed in allowances.items():
                key = kind, allowed.shape  # a footprint from a model with another grid fits nothing
                self._for_anything[key] = np.maximum(self._for_anything.get(key, 1), allowed)

    def within(self, context: int) -> Feedback:
        return self if context == self._context else Feedback(self.lessons, context)

    def discount(self, kind: Kind, heat: Floats) -> None:
        """Lower `heat`, in place, by what the lessons allow to anything."""
        if (kind, heat.shape) in self._for_anything:
            heat /= self._for_anything[kind, heat.shape]

    def uncovered(self, subject: Subject, layers: Mapping[Kind, Floats]) -> Subject:
        """The subject with the alarms that no lesson covers. The others are lowered in `layers`."""
        alarms = {}
        for kind, alarm in subject.alarms.items():
            if self._covers(subject, kind, alarm.heat):
                np.minimum(layers[kind], _COVERED, out=layers[kind], where=alarm.heat > 0)
            else:
                alarms[kind] = alarm
        return replace(subject, alarms=alarms)

    def _covers(self, subject: Subject, kind: Kind, heat: Floats) -> bool:
        cell = int(heat.argmax())
        needed = 1 if kind in _GROWING else heat.flat[cell]
        return any(
            kind in allowances
            and allowances[kind].shape == heat.shape
            and allowances[kind].flat[cell] >= needed
            and _is_like(subject, signature, kind)
            for signature, allowances in self._for_the_like
        )


def _is_like(subject: Subject, signature: Floats, kind: Kind) -> bool:
    least, greatest, code, *colour = signature.tolist()
    if subject.box is None or subject.colour is None:
        return False
    size = math.sqrt(subject.box.area)
    if kind in STATIC:
        is_as_large = least / _SIZE_MARGIN <= size <= greatest * _SIZE_MARGIN
        off = np.abs(np.subtract(subject.colour, colour))
        return is_as_large and bool((off <= _COLOUR_MARGIN).all())
    # A mover shows only a part of itself at times, and at others makes one box with a passer-by.
    if size > greatest * _SIZE_MARGIN**2:
        return False
    return not (code and subject.label) or code == _code(subject.label)
