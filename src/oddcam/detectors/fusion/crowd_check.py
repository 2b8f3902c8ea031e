"""Whether a crowd's alarm comes from several people, and not from one large thing."""

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels
from oddcam.detectors.detection import ALARM
from oddcam.geometry import Rect
from oddcam.perception import networks
from oddcam.perception.flow import Motion
from oddcam.perception.grid import CELL
from oddcam.perception.labels import PERSON, Naming
from oddcam.perception.observer import Observer
from oddcam.perception.tracks import effective_number

_SEVERAL_TRACKS = 3.0  # effective ones
_SEVERAL_PEOPLE = 4  # that the object detector finds; a dense crowd is a single track
_STEADY = 3  # frames, whose median counts
_MOST_ASKED = 3  # times in an alarm
_STRONG = 0.5  # of the peak, down to which the flow is the alarm's
_FILL_GRID, _FILLED = (8, 6), 0.6  # a share of 3×3 such blocks, which is a fifth of the view


class CrowdCheck:
    def __init__(self) -> None:
        self._movers: list[float] = []
        self._naming = Naming()
        self._is_several = False

    def allows(self, heat: Floats, observer: Observer, motion: Motion | None) -> bool:
        """Once it has, it does until the alarm ends, since the last to leave are few."""
        if (peak := float(heat.max())) < ALARM:
            self._movers, self._naming, self._is_several = [], Naming(), False
            return True
        if not self._is_several:
            self._movers.append(effective_number(observer.tracks, motion) if motion else 0.0)
            is_tracked = np.median(self._movers[-_STEADY:]) >= _SEVERAL_TRACKS
            self._is_several = bool(is_tracked) and not _is_filled(observer.covered)
        if not self._is_several:
            self._count_people(heat >= _STRONG * peak, observer)
            self._is_several = self._naming.people >= _SEVERAL_PEOPLE
        return self._is_several

    def is_one_person(self, observer: Observer) -> bool:
        """Whether an alarm that is not allowed comes from somebody who fills the view."""
        return self._naming.label == PERSON and _is_filled(observer.covered)

    def _count_people(self, cells: Bools, observer: Observer) -> None:
        naming = self._naming
        # Only in a new picture: the last one may show the passers-by that a large thing now hides.
        is_due = observer.aligned.still and naming.asked < _MOST_ASKED
        if is_due and not naming.is_pending and networks.current().can_detect:
            box = Rect.bounding(cells).scaled(CELL)
            if crop := observer.crop(box):
                naming.ask(crop)


def _is_filled(covered: Pixels) -> bool:
    """Whether one thing fills much of the view. The tracks may have it in many pieces."""
    coarse = cv2.resize(covered, _FILL_GRID, interpolation=cv2.INTER_AREA)
    return bool(cv2.blur(coarse, (3, 3)).max() > 255 * _FILLED)
