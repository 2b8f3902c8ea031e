"""What a cue is: it learns what is usual in each cell, and says how far a frame is from that."""

from abc import ABC, abstractmethod
from typing import ClassVar

from oddcam.arrays import Floats
from oddcam.detectors.detection import Kind
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.frame_features import FrameFeatures


class Cue:
    name: ClassVar[str]
    kind: ClassVar[Kind]
    floor: ClassVar[float]  # the least raw value that can be an alarm
    warm_up: ClassVar[float] = 0.0  # seconds of footage with which that floor is twice as high
    power: ClassVar[float] = 1.0  # above 1, it has little say in the score until near an alarm


class CellCue(Cue, ABC):
    """One whose model is a set of sums in each cell."""

    lag: ClassVar[float] = 0.0  # seconds, of the moving average over its evidence
    release: ClassVar[float] = 0.0  # seconds over which its evidence dies away, if that is slower
    is_z_score: ClassVar[bool] = False
    accumulates: ClassVar[bool] = False  # its evidence is a rate, summed along a mover's way

    @abstractmethod
    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None: ...

    @abstractmethod
    def expect(self, statistics: CellStatistics, hour: int | None) -> Floats:
        """What is usual, in the form that `raw` takes. `hour` is given if days of it were seen."""

    @abstractmethod
    def raw(self, seen: FrameFeatures, usual: Floats) -> Floats | float: ...

    @abstractmethod
    def words(self, seen: FrameFeatures, usual: Floats, cell: int) -> str: ...
