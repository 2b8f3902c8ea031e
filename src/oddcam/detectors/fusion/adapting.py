"""Learning while detecting, without learning an incident while it goes on."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddcam.arrays import Arrays, Floats, nested, within
from oddcam.clock import DAY
from oddcam.detectors.calibration import Peaks
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cell_training import APART
from oddcam.detectors.fusion.cue import Cue
from oddcam.detectors.fusion.look_adapting import LookAdapter
from oddcam.detectors.fusion.scene import SceneModel
from oddcam.detectors.fusion.scorer import Scorer
from oddcam.detectors.fusion.temporal import note

_QUARANTINE = 3600.0  # seconds
_REMEMBERED = 14 * DAY
_RECURRING = 3  # separate hours of a day, and separate places, with alarms of one cue
_ELSEWHERE = 6  # cells
_MOST_RISE = 1.05  # of a threshold, for each such hour


@dataclass(slots=True)
class _Stretch:
    statistics: CellStatistics
    peaks: Floats  # (cues, 3): the highest raw score, with its row and column

    @classmethod
    def empty(cls, ground: Floats, cues: int) -> Self:
        return cls(CellStatistics(ground), np.zeros((cues, 3)))

    def take_peaks(self, peaks: Floats) -> None:
        self.peaks = np.where(peaks[:, :1] > self.peaks[:, :1], peaks, self.peaks)


class Adapter:
    """Quiet stretches are learned at once. Those in or beside an alarm wait one to two hours.

    Even then they teach only their own cells. A threshold holds for the whole view, so it rises
    only for alarms that keep coming, hour after hour and all over the view.
    """

    def __init__(self, cues: Sequence[Cue], ground: Floats) -> None:
        self._cues, self._ground = cues, ground
        self._current = self._empty()
        self._previous: _Stretch | None = None
        self._alarms = [False, False, False]  # before the previous stretch, in it, and in this one
        self._waiting = [self._empty(), self._empty()]  # the older first
        self._waited = self._since_picture = 0.0
        self._look = LookAdapter()
        self._released: deque[Floats] = deque(maxlen=24)  # the peaks of the last day's hours

    def take(self, scorer: Scorer, seconds: float, is_alarm: bool) -> None:
        self._since_picture += seconds
        if scorer.look and scorer.observer.aligned.still:
            self._look.take(scorer.look, self._since_picture, _QUARANTINE)
            self._since_picture = 0.0
        if scorer.features is None:
            return
        current, scene = self._current, scorer.scene
        note(scorer.features, scorer.cell_cues, current.statistics)
        flat = scorer.raw.reshape(len(self._cues), -1)
        current.take_peaks(
            np.stack([flat.max(axis=1), *np.divmod(flat.argmax(axis=1), self._ground.shape[1])], 1)
        )
        self._alarms[2] |= is_alarm
        if current.statistics.seconds < APART:
            return
        if self._previous and any(self._alarms):
            self._waiting[1].statistics.add([self._previous.statistics])
            self._waiting[1].take_peaks(self._previous.peaks)
        elif self._previous:
            self._learn(
                self._previous.statistics,
                np.minimum(self._previous.peaks[:, 0], scorer.thresholds),
                scene,
            )
        self._previous, self._alarms = current, [*self._alarms[1:], False]
        self._current = self._empty()
        self._waited += current.statistics.seconds
        if self._waited >= _QUARANTINE:
            self._release(self._waiting.pop(0), scorer)
            self._waiting.append(self._empty())
            self._waited = 0.0
        scorer.refresh()

    def arrays(self) -> Arrays:
        released = np.array(self._released).reshape(-1, len(self._cues), 3)
        arrays: Arrays = {"waited": np.array([self._waited]), "released": released}
        for number, held in enumerate(self._waiting):
            arrays |= nested(f"statistics{number}", held.statistics.arrays())
            arrays[f"peaks{number}"] = held.peaks
        return arrays | nested("look", self._look.arrays())

    def restore(self, arrays: Arrays) -> None:
        self._waited = arrays["waited"].item()
        self._look.restore(within("look", arrays))
        self._released.extend(arrays.get("released", ()))
        for number, held in enumerate(self._waiting):
            held.statistics.sums = within(f"statistics{number}", arrays)
            held.peaks = arrays.get(f"peaks{number}", held.peaks)

    def _empty(self) -> _Stretch:
        return _Stretch.empty(self._ground, len(self._cues))

    def _release(self, held: _Stretch, scorer: Scorer) -> None:
        self._released.append(held.peaks * (held.peaks[:, :1] >= scorer.thresholds[:, None]))
        places = np.array(self._released).swapaxes(0, 1)
        recurs = [
            own[-1, 0] > 0 and _count_places(own[own[:, 0] > 0, 1:]) >= _RECURRING for own in places
        ]
        peaks = np.minimum(held.peaks[:, 0], _MOST_RISE * scorer.thresholds) * recurs
        self._learn(held.statistics, peaks, scorer.scene)

    def _learn(self, statistics: CellStatistics, peaks: Floats, scene: SceneModel) -> None:
        scene.statistics.add([statistics]).decay(_REMEMBERED)
        for cue, peak in zip(self._cues, peaks, strict=True):
            known = scene.peaks.setdefault(
                cue.name, Peaks(cue.floor, cue.warm_up, scene.statistics.seconds)
            )
            known.add(np.array([peak]), statistics.seconds)


def _count_places(cells: Floats) -> int:
    places: list[Floats] = []
    for cell in cells:
        if all(np.abs(cell - known).max() > _ELSEWHERE for known in places):
            places.append(cell)
    return len(places)
