"""Learning while detecting, without learning an incident while it goes on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddcam.arrays import Arrays, Floats, nested, within
from oddcam.detectors.calibration import DAY
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cues import Cue
from oddcam.detectors.fusion.frame_features import FrameFeatures
from oddcam.detectors.fusion.temporal import note
from oddcam.detectors.fusion.training import APART, Learned

_QUARANTINE = 3600.0  # seconds
_REMEMBERED = 14 * DAY


@dataclass(slots=True)
class _Stretch:
    habits: CellStatistics
    peaks: Floats  # (separate moments, cues)

    @classmethod
    def empty(cls, ground: Floats, cues: int, moments: int = 0) -> Self:
        return cls(CellStatistics(ground), np.zeros((moments, cues)))


class Adapter:
    """Quiet stretches are learned at once. Those in or beside an alarm wait one to two hours."""

    def __init__(self, cues: Sequence[Cue], ground: Floats) -> None:
        self._cues = cues
        self._ground = ground
        self._current = _Stretch.empty(ground, len(cues), 1)
        self._previous: _Stretch | None = None
        self._alarms = [False, False, False]  # before the previous stretch, in it, and in this one
        self._waiting = [_Stretch.empty(ground, len(cues)) for _ in range(2)]  # the older first
        self._waited = 0.0
        self._in_incident = False

    def take(self, sight: FrameFeatures, scores: Floats, is_alarm: bool, learned: Learned) -> bool:
        """Whether `learned` has changed."""
        current = self._current
        note(sight, self._cues, current.habits)
        np.maximum(current.peaks, scores, out=current.peaks)
        self._alarms[2] |= is_alarm
        if current.habits.seconds < APART:
            return False
        if self._previous and any(self._alarms):
            self._hold(self._previous)
        elif self._previous:
            self._learn(self._previous, learned)
        self._in_incident = any(self._alarms)
        self._previous, self._alarms = current, [*self._alarms[1:], False]
        self._current = _Stretch.empty(self._ground, len(self._cues), 1)
        self._waited += current.habits.seconds
        if self._waited >= _QUARANTINE:
            self._learn(self._waiting.pop(0), learned)
            self._waiting.append(_Stretch.empty(self._ground, len(self._cues)))
            self._waited = 0.0
        return True

    def _hold(self, stretch: _Stretch) -> None:
        held = self._waiting[1]
        held.habits.add([stretch.habits])
        # Neighbouring stretches are one moment, but alarms that go on for minutes are several.
        if self._in_incident and len(held.peaks) and held.habits.seconds < 60 * len(held.peaks):
            held.peaks[-1] = np.maximum(held.peaks[-1], stretch.peaks[0])
        else:
            held.peaks = np.concatenate([held.peaks, stretch.peaks])

    def _learn(self, stretch: _Stretch, learned: Learned) -> None:
        learned.habits.add([stretch.habits]).fade(_REMEMBERED)
        for cue, peaks in zip(self._cues, stretch.peaks.T, strict=True):
            learned.peaks[cue.name].add(peaks, stretch.habits.seconds)

    def arrays(self) -> Arrays:
        arrays: Arrays = {"waited": np.array([self._waited])}
        for number, held in enumerate(self._waiting):
            arrays |= nested(f"habits{number}", held.habits.arrays()) | {
                f"peaks{number}": held.peaks
            }
        return arrays

    def restore(self, arrays: Arrays) -> None:
        self._waited = arrays["waited"].item()
        self._waiting = [
            _Stretch(
                CellStatistics(self._ground, within(f"habits{n}", arrays)), arrays[f"peaks{n}"]
            )
            for n in range(2)
        ]
