"""What the user has marked as normal."""

from collections.abc import Mapping

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.detection import Kind, Layers

_MARGIN = 1.3  # times the marked score, since the same thing never scores quite the same twice
_REACH = np.ones((5, 5), np.uint8)  # cells around the marked ones, since nor does it take one path


class Feedback:
    """Each lesson is an event's footprint: that much, of that kind, in those cells, is normal."""

    def __init__(self, lessons: Mapping[str, Layers] | None = None) -> None:
        self.lessons = dict(lessons or {})
        self._allowances: dict[tuple[Kind, tuple[int, ...]], Floats] = {}
        for footprint in self.lessons.values():
            for kind, heat in footprint.items():
                where = cv2.dilate(np.asarray(heat > 0, np.float32), _REACH)
                reach = where * (_MARGIN * float(heat.max()))
                key = kind, heat.shape  # a footprint from a model with another grid fits nothing
                self._allowances[key] = np.maximum(self._allowances.get(key, 1), reach)

    def discount(self, kind: Kind, heat: Floats) -> None:
        """Lower `heat`, in place, by what the lessons allow."""
        if (kind, heat.shape) in self._allowances:
            heat /= self._allowances[kind, heat.shape]
