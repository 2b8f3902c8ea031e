"""Learning habits from a sample of observations, and the peaks that usual footage reaches."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from oddcam.arrays import Bools, Floats
from oddcam.detectors.calibration import Peaks, separate_peaks
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cues import Cue
from oddcam.detectors.fusion.frame_features import (
    BLANK_PATCH,
    FeatureModels,
    FrameFeatures,
    describe,
    is_stirring,
    over_a_walker,
)
from oddcam.detectors.fusion.hours import Hours
from oddcam.detectors.fusion.temporal import Expectations, TemporalFilter, note
from oddcam.errors import InputError
from oddcam.features.spool import Spool
from oddcam.perception.flow import Motion
from oddcam.perception.observer import Observation
from oddcam.progress import Progress

BLOCK = 100  # observations
APART = 10.0  # seconds between separate peaks
_MOST_BLOCKS = 2000
_MOST_BYTES = 200 * 2**20
_FOLDS = 8
_SENSE_BLOCKS = 40
_PATCHES_A_FRAME = 8


@dataclass(slots=True)
class Learned:
    senses: FeatureModels
    habits: CellStatistics
    hours: Hours
    peaks: dict[str, Peaks]
    typical: Floats  # each cue's median raw score


class Sample:
    """Each frame is scored by habits from other stretches of footage, as a new frame would be."""

    def __init__(self, cues: Sequence[Cue], ground: Floats) -> None:
        self._cues = cues
        self._ground = ground
        self._blocks: Spool[tuple[int, list[Observation]]] = Spool(_MOST_BLOCKS, _MOST_BYTES)
        self._block: list[Observation] = []
        self._hours = Hours()
        self._seen = 0
        self._count = 0  # of those, the ones whose motion is known
        self._seconds = 0.0

    def add(self, seen: Observation) -> None:
        if seen.motion is None or len(self._block) == BLOCK:
            self._end_block()
        if seen.motion is not None:
            self._block.append(seen)
            self._hours.see(seen.wall_clock)
            self._count += 1
            self._seconds += seen.elapsed or 0
        self._seen += 1

    def close(self) -> None:
        self._blocks.close()

    def learn(self, rng: np.random.Generator, progress: Progress, span: float | None) -> Learned:
        self._end_block()
        if self._count < _FOLDS:
            raise InputError("the recordings are too short to learn motion from")
        senses, span = self._learn_senses(rng), span or self._seconds
        folds = self._note(senses, None, progress)
        scores, seconds = self._score(senses, folds, progress)
        peaks = self._peaks(scores, seconds, span)
        # The footage is unlabelled, and its incidents must not pass for habits.
        usual = [
            max(each.usual().max(initial=0), each.floor * each.caution) for each in peaks.values()
        ]
        is_incident = (scores > usual).any(axis=1)
        if is_incident.any():
            reach = np.ones(2 * round(len(scores) / seconds) + 1)
            left_out = np.convolve(is_incident, reach)[len(reach) // 2 :][: len(scores)] > 0
            if left_out.mean() < 0.5:
                folds = self._note(senses, left_out, progress)
                peaks = self._peaks(np.where(left_out[:, None], 0, scores), seconds, span)
        habits = CellStatistics(self._ground).add(folds)
        return Learned(senses, habits, self._hours, peaks, np.median(scores, axis=0))

    def _end_block(self) -> None:
        if self._block:
            self._blocks.add((self._seen - len(self._block), self._block))
        self._block = []

    def _learn_senses(self, rng: np.random.Generator) -> FeatureModels:
        patches, descriptors = [BLANK_PATCH], []
        blocks = self._blocks.every(1 + len(self._blocks) // _SENSE_BLOCKS)
        for number, seen in enumerate(chain.from_iterable(block for _, block in blocks)):
            if seen.patches is not None:
                patches.append(rng.permutation(seen.patches)[:_PATCHES_A_FRAME])
            motion = seen.motion
            if number % 4 == 0 and motion is not None and is_stirring(over_a_walker(motion.weight)):
                descriptors.append(describe(motion))
        descriptors = descriptors or [describe(Motion.none(self._ground.shape))]
        return FeatureModels.learn(np.concatenate(patches), np.array(descriptors), rng)

    def _sights(
        self, senses: FeatureModels, stage: str, progress: Progress, *, in_full: bool
    ) -> Iterator[tuple[FrameFeatures, int, bool]]:
        """Each with its fold, and whether it follows a break."""
        stretch, count, due = min(BLOCK, self._count // _FOLDS), 0, -1
        for done, (start, block) in enumerate(self._blocks):
            progress(stage, done, len(self._blocks))
            for seen in block:
                if seen.motion is not None:
                    sight = senses.sight(seen, seen.motion, with_crowd=in_full)
                    yield sight, count // stretch % _FOLDS, seen is block[0] and start != due
                    count += 1
            due = start + len(block)

    def _note(
        self, senses: FeatureModels, left_out: Bools | None, progress: Progress
    ) -> list[CellStatistics]:
        folds = [CellStatistics(self._ground) for _ in range(_FOLDS)]
        sights = self._sights(senses, "Learning habits", progress, in_full=False)
        for number, (sight, fold, _) in enumerate(sights):
            if left_out is None or not left_out[number]:
                note(sight, self._cues, folds[fold])
        return folds

    def _score(
        self, senses: FeatureModels, folds: list[CellStatistics], progress: Progress
    ) -> tuple[Floats, float]:
        """(frames, cues), and the seconds that those frames cover."""
        others = (
            CellStatistics(self._ground).add(f for f in folds if f is not own) for own in folds
        )
        expected = [Expectations(self._cues, habits, self._hours) for habits in others]
        judge, scores, seconds = TemporalFilter(), array("f"), 0.0
        for sight, fold, is_first in self._sights(senses, "Calibrating", progress, in_full=True):
            judge = TemporalFilter() if is_first else judge
            scores.extend(judge.weigh(sight, expected[fold]).max(axis=(1, 2)).tolist())
            seconds += sight.seconds
        return np.array(scores).reshape(-1, len(self._cues)), seconds

    def _peaks(self, scores: Floats, seconds: float, span: float) -> dict[str, Peaks]:
        apart = max(2, min(round(APART * len(scores) / seconds), len(scores) // _FOLDS))
        peaks = {cue.name: Peaks(cue.floor, cue.warm_up) for cue in self._cues}
        for each, series in zip(peaks.values(), scores.T, strict=True):
            each.add(separate_peaks(series, apart), seconds, span)
        return peaks
