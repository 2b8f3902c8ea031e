"""Weighing sights against habits, one after another."""

import math
from collections.abc import Container, Sequence

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cues import Cue
from oddcam.detectors.fusion.frame_features import FrameFeatures

_LAPSE = 0.8  # seconds
_MOST_SUM = 6.0
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def note(sight: FrameFeatures, cues: Sequence[Cue], habits: CellStatistics) -> None:
    habits.total("seconds")[0] += sight.seconds
    if sight.hour is not None:
        habits.total(f"seconds at {sight.hour}")[0] += sight.seconds
    if sight.stays is not None or sight.weight.any():
        for cue in cues:
            cue.note(sight, habits)


class Expectations:
    """What each cue expects, worked out when it is first needed."""

    def __init__(
        self, cues: Sequence[Cue], habits: CellStatistics, known_hours: Container[int]
    ) -> None:
        self.cues = cues
        self._habits = habits
        self._known_hours = known_hours
        self._latest: tuple[int | None, list[Floats]] | None = None

    def at(self, hour: int | None) -> list[Floats]:
        hour = hour if hour is not None and hour in self._known_hours else None
        if self._latest is None or self._latest[0] != hour:
            self._latest = hour, [cue.expect(self._habits, hour) for cue in self.cues]
        return self._latest[1]


class TemporalFilter:
    """Averages each cue's evidence over the last moments, letting it follow what moves."""

    def __init__(self) -> None:
        self._evidence: Floats | None = None
        self._seconds = 0.0

    def weigh(self, sight: FrameFeatures, expectations: Expectations) -> Floats:
        """(cues, rows, columns), raw."""
        cues = expectations.cues
        raw = np.zeros((len(cues), *sight.weight.shape), np.float32)
        if sight.stays is not None or sight.weight.any():
            for layer, cue, usual in zip(raw, cues, expectations.at(sight.hour), strict=True):
                layer[:] = cue.raw(sight, usual)
        self._seconds += sight.seconds
        before = np.zeros_like(raw) if self._evidence is None else self._evidence
        if raw.any() or before.any():
            is_moving = sight.weight > 0.02
            for layer, earlier, cue in zip(raw, before, cues, strict=True):
                if cue.adds_up:
                    # It stays with the mover, and is soon lost once that is somewhere usual.
                    kept = np.where(layer > 0.02, 1, np.float32(math.exp(-sight.seconds / _LAPSE)))
                    layer *= sight.seconds
                    layer += np.where(is_moving, cv2.dilate(earlier, _NEIGHBOURS), earlier) * kept
                    np.minimum(layer, _MOST_SUM, out=layer)
                elif cue.lag:
                    # Just after a cut, it is the mean of what little there is, and of a doubt.
                    rate = max(
                        1 - math.exp(-sight.seconds / cue.lag),
                        sight.seconds / (self._seconds + 0.07),
                    )
                    carried = earlier + cv2.dilate(earlier, _NEIGHBOURS)
                    cv2.addWeighted(layer, rate, carried, (1 - rate) / 2, 0, layer)
                if cue.release and self._seconds > cue.release:
                    np.maximum(layer, earlier * math.exp(-sight.seconds / cue.release), out=layer)
            raw[raw < 1e-3] = 0
        self._evidence = raw
        return raw
