"""The cues of how long things stay: loitering, left objects and removed objects."""

from abc import abstractmethod
from typing import ClassVar

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.calibration import DAY
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cue import CellCue
from oddcam.detectors.fusion.frame_features import FrameFeatures
from oddcam.perception.stationary import LONGEST_STAY

LENGTHS = 2.0 * 2 ** np.arange(8)  # seconds, at which the stays that have lasted are counted
MUCH_LONGER = 3.0  # times the usual stay
_COUNTED_FOR = 1.0  # seconds after each of those lengths
_NEARBY = np.ones((5, 5), np.uint8)  # cells
_SEVERAL = 4  # places; fewer may be incidents
_SAME_STAY = 0.5  # of a place's longest stay, down to which its neighbours are that place too
_ELSEWHERE = 3.0  # times the stay that several places reach
_LONGEST_THRESHOLD = 0.8 * LONGEST_STAY  # or nothing could ever reach it
_ONCE, _USUAL = 1.2, 2.0  # stays; one may be the incident itself


class Stay(CellCue):
    """Seconds, discounted where the survival curve of a cell's stays says that they last long."""

    power = 10.0
    verb: ClassVar[str]

    @abstractmethod
    def seconds(self, seen: FrameFeatures) -> Floats | None: ...

    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None:
        if (seconds := self.seconds(seen)) is None:
            return
        survivors = statistics.of(f"stays of {self.name}", len(LENGTHS))
        for layer, length in zip(survivors, LENGTHS[seconds.max() >= LENGTHS], strict=False):
            has_lasted = ((seconds >= length) & (seconds < length + _COUNTED_FOR)).astype("f")
            layer += cv2.dilate(has_lasted, _NEARBY) * (seen.seconds / _COUNTED_FOR)

    def usual_stay(self, statistics: CellStatistics) -> Floats:
        """The seconds that several stays a day last, in each cell."""
        survivors = statistics.of(f"stays of {self.name}", len(LENGTHS))
        daily = survivors / max(1, statistics.seconds / DAY)
        is_usual = ((daily - _ONCE) / (_USUAL - _ONCE)).clip(0, 1)
        return np.asarray((is_usual * LENGTHS[:, None, None]).max(axis=0))

    def expect(self, statistics: CellStatistics, hour: int | None) -> Floats:
        """How many times longer than elsewhere a stay may last."""
        return np.maximum(MUCH_LONGER * self.usual_stay(statistics) / self.floor, 1).astype("f")

    def peaks(self, highest: Floats) -> Floats:
        """For calibration, from the highest raw score of each cell in usual footage.

        Where several places have long stays, as in a shopping centre, any place may have one.
        """
        places, rest = list[float](), highest.copy()
        while len(places) < _SEVERAL:
            row, column = divmod(int(rest.argmax()), rest.shape[1])
            places.append(float(rest[row, column]))
            plateaus = cv2.connectedComponents((rest >= _SAME_STAY * places[-1]).view("B"))[1]
            rest[cv2.dilate(np.asarray(plateaus == plateaus[row, column], "B"), _NEARBY) > 0] = 0
        # Twice, since a lone peak would be taken for an incident.
        return np.full(2, min(_ELSEWHERE * places[-1], _LONGEST_THRESHOLD))

    def raw(self, seen: FrameFeatures, usual: Floats) -> Floats | float:
        seconds = self.seconds(seen)
        return 0.0 if seconds is None else seconds / usual

    def words(self, seen: FrameFeatures, usual: Floats, cell: int) -> str:
        stays = self.seconds(seen)
        seconds = 0.0 if stays is None else float(stays.flat[cell])
        return self.verb.format(f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min")


class Loitering(Stay):
    name, kind, floor, warm_up = "loitering", "loitering", 18.0, 10.0
    verb = "staying for {}, much longer than is usual here"

    def seconds(self, seen: FrameFeatures) -> Floats | None:
        return seen.stays.loitering


class LeftObject(Stay):
    name, kind, floor, verb = "left-object", "left-object", 6.5, "left here for {}"

    def seconds(self, seen: FrameFeatures) -> Floats | None:
        return seen.stays.left


class RemovedObject(Stay):
    name, kind, floor, verb = "removed-object", "removed-object", 6.5, "gone from its place for {}"

    def seconds(self, seen: FrameFeatures) -> Floats | None:
        return seen.stays.removed
