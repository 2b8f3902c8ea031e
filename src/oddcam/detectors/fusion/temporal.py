"""Comparing frames with the cell statistics, one after another."""

import math
from collections.abc import Container, Sequence

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cue import CellCue
from oddcam.detectors.fusion.frame_features import FrameFeatures

_LEAK = 0.8  # seconds in which a sum decays, once its mover is somewhere usual
_MOST_SUM = 6.0  # seconds, so that it also ends soon
_SOME = 0.02  # of weight or evidence; less is the tail of a blur
_PRIOR_FRAMES = 0.7  # of no evidence, that the average after a cut is shrunk by
_MOST_RATE = 0.5  # so that no one frame decides, however far apart they are
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def note(seen: FrameFeatures, cues: Sequence[CellCue], statistics: CellStatistics) -> None:
    statistics.total("seconds")[0] += seen.seconds
    if seen.hour is not None:
        statistics.total(f"seconds at {seen.hour}")[0] += seen.seconds
    for cue in () if seen.is_empty else cues:
        cue.note(seen, statistics)


class Expectations:
    """What each cue expects, worked out when it is first needed."""

    def __init__(
        self, cues: Sequence[CellCue], statistics: CellStatistics, known_hours: Container[int]
    ) -> None:
        self.cues = cues
        self._statistics = statistics
        self._known_hours = known_hours
        self._latest: tuple[int | None, list[Floats]] | None = None

    def at(self, hour: int | None) -> list[Floats]:
        hour = hour if hour is not None and hour in self._known_hours else None
        if self._latest is None or self._latest[0] != hour:
            self._latest = hour, [cue.expect(self._statistics, hour) for cue in self.cues]
        return self._latest[1]


class TemporalFilter:
    """Averages or sums each cue's evidence over time. Dilation lets it follow what moves."""

    def __init__(self) -> None:
        self._evidence: Floats | None = None
        self._seconds = 0.0
        self.instant: Floats = np.empty(0)  # the latest frame's own evidence

    def step(self, seen: FrameFeatures, expectations: Expectations) -> Floats:
        """(cues, rows, columns), raw."""
        cues = expectations.cues
        raw = np.zeros((len(cues), *seen.weight.shape), np.float32)
        if not seen.is_empty:
            for layer, cue, usual in zip(raw, cues, expectations.at(seen.hour), strict=True):
                layer[:] = cue.raw(seen, usual)
        self._seconds, self.instant = self._seconds + seen.seconds, raw.copy()
        before = np.zeros_like(raw) if self._evidence is None else self._evidence
        if not seen.is_empty or before.any():
            for layer, earlier, cue in zip(raw, before, cues, strict=True):
                if cue.accumulates:
                    _accumulate(layer, earlier, seen)
                elif cue.lag:
                    self._average(layer, earlier, seen.seconds, cue.lag)
                if cue.release and self._seconds > cue.release:
                    np.maximum(layer, earlier * math.exp(-seen.seconds / cue.release), out=layer)
            raw[raw < 1e-3] = 0
        self._evidence = raw
        return raw

    def _average(self, layer: Floats, earlier: Floats, seconds: float, lag: float) -> None:
        """A bias-corrected exponential moving average, shrunk towards zero after a cut."""
        rate = min(1 - math.exp(-seconds / lag), _MOST_RATE)
        rate = max(rate, seconds / (self._seconds + _PRIOR_FRAMES * seconds + 1e-9))
        carried = earlier + cv2.dilate(earlier, _NEIGHBOURS)
        cv2.addWeighted(layer, rate, carried, (1 - rate) / 2, 0, layer)


def _accumulate(layer: Floats, earlier: Floats, seen: FrameFeatures) -> None:
    """A leaky integrator, which leaks only where there is no new evidence."""
    kept = np.where(layer > _SOME, 1, np.float32(math.exp(-seen.seconds / _LEAK)))
    layer *= seen.seconds
    layer += np.where(seen.weight > _SOME, cv2.dilate(earlier, _NEIGHBOURS), earlier) * kept
    np.minimum(layer, _MOST_SUM, out=layer)
