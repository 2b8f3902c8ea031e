"""Learning the cell statistics, and by cross-validation the peaks that usual footage reaches."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Bools, Floats
from oddcam.detectors.calibration import Peaks, separate_peaks
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.crowd import describe, learn_crowd
from oddcam.detectors.fusion.cue import CellCue
from oddcam.detectors.fusion.frame_features import FrameFeatures, is_stirring
from oddcam.detectors.fusion.hours import Hours
from oddcam.detectors.fusion.temporal import Expectations, TemporalFilter, note
from oddcam.models.online_svdd import OnlineSVDD
from oddcam.perception.flow import Motion
from oddcam.perception.grid import over_a_walker
from oddcam.perception.observer import Observation
from oddcam.progress import Progress

BLOCK = 100  # observations
APART = 10.0  # seconds between separate peaks
FOLDS = 8
_DESCRIPTORS = 1000  # at most, for the crowd's model


class Block(NamedTuple):
    """Consecutive observations, all with their motion."""

    observations: list[Observation]
    follows: bool  # it carries on from the block before it


class CellModel(NamedTuple):
    statistics: CellStatistics
    crowd: OnlineSVDD
    peaks: dict[str, Peaks]
    typical: dict[str, float]


class CellTraining:
    """Blocked cross-validation: each frame is scored by other stretches, as a new one would be."""

    def __init__(
        self,
        blocks: Callable[[], Iterable[Block]],
        count: int,
        cues: Sequence[CellCue],
        ground: Floats,
        hours: Hours,
        progress: Progress,
    ) -> None:
        self._blocks, self._count = blocks, count
        self._cues, self._ground, self._hours, self._progress = cues, ground, hours, progress

    def learn(self, span: float) -> CellModel:
        crowd = self._crowd()
        folds = self._note(None)
        scores, seconds = self._score(crowd, folds)
        peaks = self._peaks(scores, seconds, span)
        usual = [
            max(each.usual().max(initial=0), each.floor * each.caution)
            if cue.is_calibrated
            else np.inf
            for cue, each in zip(self._cues, peaks.values(), strict=True)
        ]
        is_incident = (scores > usual).any(axis=1)
        if is_incident.any():
            reach = np.ones(2 * round(len(scores) / seconds) + 1)
            left_out = np.convolve(is_incident, reach)[len(reach) // 2 :][: len(scores)] > 0
            if left_out.mean() < 0.5:
                folds = self._note(left_out)
                peaks = self._peaks(np.where(left_out[:, None], 0, scores), seconds, span)
        typical = {
            cue.name: float(np.median(each)) for cue, each in zip(self._cues, scores.T, strict=True)
        }
        peaks = {cue.name: peaks[cue.name] for cue in self._cues if cue.is_calibrated}
        return CellModel(CellStatistics(self._ground).add(folds), crowd, peaks, typical)

    def _crowd(self) -> OnlineSVDD:
        every = max(4, self._count // _DESCRIPTORS)
        observations = chain.from_iterable(block.observations for block in self._blocks())
        motions = (seen.motion for number, seen in enumerate(observations) if number % every == 0)
        found = [
            describe(each) for each in motions if each and is_stirring(over_a_walker(each.weight))
        ]
        return learn_crowd(found or [describe(Motion.none(self._ground.shape[:2]))])

    def _features(
        self, crowd: OnlineSVDD | None, stage: str
    ) -> Iterator[tuple[FrameFeatures, int, bool]]:
        """Each with its fold, and whether it follows a cut."""
        stretch, done = max(1, min(BLOCK, self._count // FOLDS)), 0
        for observations, follows in self._blocks():
            self._progress(stage, done, self._count)
            for seen in observations:
                assert seen.motion
                is_first = seen is observations[0] and not follows
                yield FrameFeatures.of(seen, seen.motion, crowd), done // stretch % FOLDS, is_first
                done += 1

    def _note(self, left_out: Bools | None) -> list[CellStatistics]:
        folds = [CellStatistics(self._ground) for _ in range(FOLDS)]
        for number, (seen, fold, _) in enumerate(self._features(None, "Learning motion")):
            if left_out is None or not left_out[number]:
                note(seen, self._cues, folds[fold])
        return folds

    def _score(self, crowd: OnlineSVDD, folds: list[CellStatistics]) -> tuple[Floats, float]:
        """(frames, cues), and the seconds that those frames cover."""
        others = (
            CellStatistics(self._ground).add(f for f in folds if f is not own) for own in folds
        )
        expected = [Expectations(self._cues, each, self._hours) for each in others]
        temporal, scores, seconds = TemporalFilter(), array("f"), 0.0
        for seen, fold, is_first in self._features(crowd, "Calibrating"):
            temporal = TemporalFilter() if is_first else temporal
            scores.extend(temporal.step(seen, expected[fold]).max(axis=(1, 2)).tolist())
            seconds += seen.seconds
        return np.array(scores).reshape(-1, len(self._cues)), seconds

    def _peaks(self, scores: Floats, seconds: float, span: float) -> dict[str, Peaks]:
        apart = max(2, min(round(APART * len(scores) / seconds), len(scores) // FOLDS))
        peaks = {cue.name: Peaks(cue.floor, cue.warm_up) for cue in self._cues}
        for each, series in zip(peaks.values(), scores.T, strict=True):
            each.add(separate_peaks(series, apart), seconds, span)
        return peaks
