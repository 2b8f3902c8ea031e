"""The cues of how long things stay: loitering, left objects and removed objects."""

from typing import ClassVar

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.clock import DAY
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cue import CellCue
from oddcam.detectors.fusion.frame_features import FrameFeatures
from oddcam.perception.stationary import LONGEST_STAY
from oddcam.perception.stays import NEARBY

LENGTHS = 2.0 * 2 ** np.arange(8)  # seconds, at which the stays that have lasted are counted
MUCH_LONGER = 3.0  # times the usual stay
_SEVERAL = 4  # places; fewer may be incidents
_SAME_STAY = 0.5  # of a place's longest stay, down to which its neighbours are that place too
_ELSEWHERE = 3.0  # times the stay that several places reach
_LONGEST_THRESHOLD = 0.8 * LONGEST_STAY  # or nothing could ever reach it
_ONCE, _USUAL = 1.2, 2.0  # stays; one may be the incident itself


class Stay(CellCue):
    """Seconds, discounted where the survival curve of a cell's stays says that they last long."""

    power = 10.0
    verb: ClassVar[str]
    field: ClassVar[str]  # of `Stays`

    def seconds(self, seen: FrameFeatures) -> Floats | None:
        seconds: Floats | None = getattr(seen.stays, self.field)
        return seconds

    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None:
        if record := seen.records.get(self.field):
            lengths = LENGTHS[:, None, None]
            survivors = statistics.of(f"stays of {self.name}", len(LENGTHS))
            survivors += (record.before < lengths) & (record.after >= lengths)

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
            rest[cv2.dilate(np.asarray(plateaus == plateaus[row, column], "B"), NEARBY) > 0] = 0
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
    name, kind, field, floor, warm_up = "loitering", "loitering", "loitering", 18.0, 10.0
    verb = "staying for {}, much longer than is usual here"


class LeftObject(Stay):
    name, kind, field, floor = "left-object", "left-object", "left", 7.0
    verb = "left behind for {}"


class RemovedObject(Stay):
    name, kind, field, floor = "removed-object", "removed-object", "removed", 7.0
    verb = "gone from its place for {}"
