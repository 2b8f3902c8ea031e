"""Learning the cell statistics, and by cross-validation the peaks that usual footage reaches."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy  # whose subpackages load when they are first used

from oddcam.arrays import Bools, Floats
from oddcam.detectors.calibration import Peaks, incident_level, separate_peaks
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.crowd import describe, learn_crowd
from oddcam.detectors.fusion.cue import CellCue
from oddcam.detectors.fusion.frame_features import FrameFeatures, is_stirring
from oddcam.detectors.fusion.hours import Hours
from oddcam.detectors.fusion.stay_cues import Stay
from oddcam.detectors.fusion.temporal import Expectations, TemporalFilter, note
from oddcam.models.online_svdd import OnlineSVDD
from oddcam.perception.flow import Motion
from oddcam.perception.grid import over_a_walker
from oddcam.perception.observer import Observation
from oddcam.progress import Progress

BLOCK = 100  # observations
APART = 10.0  # seconds between separate peaks
FOLDS = 8
_TRIMMED = 0.45  # share of the frames that the first robust fit leaves out
_ONSET, _ONSET_OF_SUM = 0.7, 0.15  # of the level of an incident, from which a frame is a part of it
_FEWEST_FRAMES, _BRIEFEST = 4, 0.5  # frames and seconds of an incident
_REFITS = 2
_MARGIN = 1.0  # seconds on each side of an incident that belong to it
_DILUTING = 3600.0  # seconds of footage, in which a few dozen incidents no longer bend the fit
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
        is_suspect: bool,
    ) -> None:
        self._is_suspect = is_suspect
        self._blocks, self._count = blocks, count
        self._cues, self._ground, self._hours, self._progress = cues, ground, hours, progress

    def learn(self, span: float) -> CellModel:
        """Least trimmed squares, so that incidents in the footage neither teach nor hide others.

        A fit to the most typical frames shows up the incidents. All the rest is then learned.
        """
        crowd, folds = self._crowd(), self._note(None)
        scores, seconds, highest = self._score(crowd, folds)
        is_incident = np.zeros(len(scores), bool)
        if seconds > 0:
            margin = round(_MARGIN * len(scores) / seconds)
            trial = scores
            if seconds < _DILUTING and scores.any():
                trial = self._score(crowd, self._note(self._least_typical(scores, margin)))[0]
            for _ in range(_REFITS):
                is_incident = _widened(self._incidents(trial, seconds), margin)
                if not is_incident.any():
                    break
                folds = self._note(is_incident)
                scores = trial = self._score(crowd, folds)[0]
        peaks, typical = {}, {}
        for cue, series, cells in zip(self._cues, scores.T, highest, strict=True):
            typical[cue.name] = float(np.median(series)) if len(series) else 0.0
            values = (
                cue.peaks(cells)
                if isinstance(cue, Stay)
                else _peaks_of(series * ~is_incident, seconds)
            )
            peaks[cue.name] = Peaks(cue.floor, cue.warm_up)
            peaks[cue.name].add(values, seconds, span)
        return CellModel(CellStatistics(self._ground).add(folds), crowd, peaks, typical)

    def _least_typical(self, scores: Floats, margin: int) -> Bools:
        """By the cues that are z-scores, whose estimates an incident pulls furthest."""
        shares = [
            s / cue.floor for cue, s in zip(self._cues, scores.T, strict=True) if cue.is_z_score
        ]
        highest = scipy.ndimage.maximum_filter1d(
            np.max(shares or [np.zeros(len(scores))], axis=0), 2 * margin + 1
        )
        return np.asarray(highest > np.quantile(highest, 1 - _TRIMMED))

    def _incidents(self, scores: Floats, seconds: float) -> Bools:
        """Hysteresis thresholding, since an incident begins before its evidence has built up.

        What is over at once is a fault of the flow, and belongs to the usual tail.
        """
        found = np.zeros(len(scores), bool)
        for cue, series, level in zip(
            self._cues, scores.T, self._incident_levels(scores, seconds), strict=True
        ):
            is_high = series > level * (_ONSET_OF_SUM if cue.accumulates else _ONSET)
            runs = np.cumsum(~is_high)
            lasts = np.bincount(runs, is_high)[runs] >= max(
                _FEWEST_FRAMES, _BRIEFEST * len(scores) / seconds
            )
            found |= is_high & lasts & np.isin(runs, runs[series > level])
        return found

    def _incident_levels(self, scores: Floats, seconds: float) -> Floats:
        levels = [
            incident_level(
                _peaks_of(series, seconds),
                Peaks(cue.floor, cue.warm_up, seconds).least,
                is_suspect=self._is_suspect,
            )
            if not isinstance(cue, Stay)
            else np.inf
            for cue, series in zip(self._cues, scores.T, strict=True)
        ]
        return np.array(levels)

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

    def _score(
        self, crowd: OnlineSVDD, folds: list[CellStatistics]
    ) -> tuple[Floats, float, Floats]:
        """(frames, cues), the seconds that those cover, and each cue's highest in each cell."""
        others = (
            CellStatistics(self._ground).add(f for f in folds if f is not own) for own in folds
        )
        expected = [Expectations(self._cues, each, self._hours) for each in others]
        temporal, scores, seconds = TemporalFilter(), array("f"), 0.0
        highest = np.zeros((len(self._cues), *self._ground.shape[:2]), np.float32)
        for seen, fold, is_first in self._features(crowd, "Calibrating"):
            temporal = TemporalFilter() if is_first else temporal
            raw = temporal.step(seen, expected[fold])
            scores.extend(raw.max(axis=(1, 2)).tolist())
            np.maximum(highest, raw, out=highest)
            seconds += seen.seconds
        return np.array(scores).reshape(-1, len(self._cues)), seconds, highest


def _peaks_of(series: Floats, seconds: float) -> Floats:
    apart = round(APART * len(series) / max(seconds, 1e-9))
    return separate_peaks(series, max(2, min(apart, len(series) // FOLDS)))


def _widened(frames: Bools, margin: int) -> Bools:
    return np.asarray(scipy.ndimage.maximum_filter1d(frames, 2 * margin + 1))
