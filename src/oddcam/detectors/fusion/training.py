"""Learning a view from its frames, in one pass and bounded memory."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.fusion.cell_training import BLOCK, FOLDS, Block, CellTraining
from oddcam.detectors.fusion.cue import CellCue, Cue
from oddcam.detectors.fusion.hours import Hours
from oddcam.detectors.fusion.look_training import LookSample, learn_look
from oddcam.detectors.fusion.scene import SceneModel
from oddcam.detectors.fusion.track_sample import TrackSample
from oddcam.errors import InputError
from oddcam.features.spool import Spool
from oddcam.perception import networks
from oddcam.perception.background import BackgroundModel
from oddcam.perception.lighting import (
    BackgroundLearner,
    add_background,
    first_background,
    is_other_light,
    is_same_view,
)
from oddcam.perception.observer import Observation, Observer
from oddcam.progress import Progress
from oddcam.video.footage import Frame

_FIRST_SECONDS = 12.0  # whose median is the first picture of the empty scene
_FIRST_FRAMES = 20, 120  # at least, and at most
_MOST_BLOCKS = 2000
_MOST_BYTES = 200 * 2**20
_LEAST_SHARE = 0.05  # of the footage, that another light must last to be one of the view's


class SceneLearner:
    def __init__(self, cues: Sequence[Cue], rng: np.random.Generator) -> None:
        self.seconds = 0.0
        self._cues = cues
        self._first: list[tuple[Frame, Floats | None]] = []
        self._backgrounds: list[BackgroundModel] = []
        self._lasted: dict[BackgroundModel, int] = {}  # frames
        self._observer: Observer | None = None
        self._lighting = BackgroundLearner()
        # Each with its first frame's number, and its background's place in `_lasted`.
        self._blocks: Spool[tuple[int, int, list[Observation]]] = Spool(_MOST_BLOCKS, _MOST_BYTES)
        self._block: list[Observation] = []
        self._block_background = 0
        self._frames = 0
        self._hours = Hours()
        self._looks = LookSample()
        self._tracks = TrackSample(rng)
        self._clock = 0.0

    def add(self, frame: Frame, watched: Floats | None) -> None:
        self.seconds += frame.elapsed or 0
        if self._backgrounds:
            self._observe(frame, watched)
            return
        self._first.append((frame, watched))
        least, most = _FIRST_FRAMES
        if len(self._first) >= (least if self.seconds >= _FIRST_SECONDS else most):
            self._begin()

    def close(self) -> None:
        self._blocks.close()

    def learn(
        self, progress: Progress, span: float | None, *, is_suspect: bool = False
    ) -> SceneModel:
        if not self._backgrounds:
            self._begin()
        self._end_block()
        if not self._lasted:
            raise InputError("the camera sees nothing in this footage")
        backgrounds = self._lasting_view()
        places = {place for place, each in enumerate(self._lasted) if each in backgrounds}
        count = sum(len(block.observations) for block in self._blocks_of(places))
        pairs = self._looks.pairs(backgrounds)
        if count < FOLDS and len(pairs) < FOLDS:
            raise InputError("the recordings are too short to learn motion from")
        span = span or self.seconds
        ground = backgrounds[0].cell_colours
        cues = [cue for cue in self._cues if isinstance(cue, CellCue)]
        training = CellTraining(
            lambda: self._blocks_of(places), count, cues, ground, self._hours, progress, is_suspect
        )
        statistics, crowd, peaks, typical = training.learn(span)
        scene = SceneModel(backgrounds, statistics, self._hours, crowd, peaks, typical)
        can_look = len(cues) < len(self._cues) and networks.current().can_embed
        if can_look and (learned := learn_look(pairs, self.seconds, span, progress, is_suspect)):
            scene.look = learned[0]
            scene.peaks |= learned[1]
        scene.paths, scene.labels = self._tracks.paths(), self._tracks.labels()
        return scene

    def _begin(self) -> None:
        first, self._first = self._first, []
        self._backgrounds.append(first_background([frame for frame, _ in first]))
        for frame, watched in first:
            self._observe(frame, watched)

    def _observe(self, frame: Frame, watched: Floats | None) -> None:
        self._clock += frame.elapsed or 0
        self._frames += 1
        if frame.elapsed is None:
            self._looks.cut()
        if self._observer is None or (frame.elapsed is None and frame.gap is None):
            self._observer = Observer(self._backgrounds)
        observer = self._observer
        seen = observer.observe(frame, watched)
        background, blindness = observer.aligner.background, observer.blindness
        if blindness is None:
            self._lasted[background] = self._lasted.get(background, 0) + 1
        elif blindness.shows_a_view and (blindness.has_lasted or frame.index == 0):
            # Only at the end is it known which view is the one that lasts.
            add_background(self._backgrounds, frame)
            self._observer = None
        place = list(self._lasted).index(background) if blindness is None else -1
        if seen.motion is None or len(self._block) == BLOCK or place != self._block_background:
            self._end_block(1)
        if seen.motion is not None:
            self._block.append(seen)
            self._block_background = place
            self._hours.see(seen.wall_clock)
        if observer.aligned.still and blindness is None:
            busy = cv2.countNonZero(observer.covered) / observer.covered.size
            self._looks.add(self._clock, observer.aligned.still, background, busy)
            self._tracks.step(observer)
            self._lighting.step(observer, frame)

    def _end_block(self, later: int = 0) -> None:
        """`later` frames have come since its last."""
        if self._block:
            start = self._frames - later - len(self._block)
            self._blocks.add((start, self._block_background, self._block))
        self._block = []

    def _blocks_of(self, places: set[int]) -> Iterator[Block]:
        due = -1
        for start, place, observations in self._blocks:
            if place in places:
                yield Block(observations, start == due)
                due = start + len(observations)

    def _lasting_view(self) -> list[BackgroundModel]:
        """The background that lasted longest, and those of the same view under other lights."""
        candidates = [
            each for each in self._lasted if each in self._backgrounds
        ] or self._backgrounds
        longest, *others = sorted(candidates, key=lambda each: -self._lasted.get(each, 0))
        kept = [longest]
        for other in others:
            lasts = self._lasted.get(other, 0) >= _LEAST_SHARE * self._frames
            if is_same_view(other, kept) or (lasts and is_other_light(other, longest)):
                kept.append(other)
        return kept
