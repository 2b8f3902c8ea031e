"""The views that a camera has had: finding one again, and learning a new one while it watches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oddcam.arrays import Arrays, Floats, each_within, numbered
from oddcam.detectors.fusion.adapting import Adapter
from oddcam.detectors.fusion.cue import Cue
from oddcam.detectors.fusion.scene import SceneModel
from oddcam.detectors.fusion.training import SceneLearner
from oddcam.errors import InputError
from oddcam.perception.alignment import Aligner
from oddcam.perception.tampering import MOVED, Fault, ViewSignature, view_fault
from oddcam.perception.visibility import Blindness
from oddcam.progress import Progress
from oddcam.video.footage import Frame
from oddcam.video.halving import shrunk

_MOST_VIEWS = 4  # each takes about 4 MB
_LEARNING = 30.0  # seconds of a steady view; adapting teaches the rest
_LEAST_FRAMES = 40  # which stills take longer to give
_UNSTEADY = 3.0  # seconds of yet another view, after which learning begins again; a lorry is less
# Seconds before learning begins. A spoilt view is worth less, so someone has time to put it right.
_WAITS: dict[Fault, float] = {"partly covered": 600.0, "blurred": 600.0}


@dataclass(slots=True)
class View:
    number: int  # 0 for the one first learned; never used twice, since lessons refer to it
    scene: SceneModel
    adapter: Adapter

    @classmethod
    def of(cls, number: int, scene: SceneModel, cues: Sequence[Cue]) -> Self:
        return cls(number, scene, Adapter(cues, scene.statistics.ground))

    def is_shown_by(self, frame: Frame) -> bool:
        """Clearly so, or a borderline view would be left and found again and again."""
        aligner = Aligner(self.scene.backgrounds)
        aligned = aligner.align(frame, None, 0.0)
        seen, known = ViewSignature(aligned.half), aligner.background.signature
        return aligned.moved < MOVED and view_fault(seen, known, was_lost=True) is None


class Views:
    """The first is always kept. Of the others, the least recently used makes room."""

    def __init__(self, views: Sequence[View] = ()) -> None:
        self.by_use = list(views)  # the current one first

    @property
    def current(self) -> View:
        return self.by_use[0]

    @property
    def in_order(self) -> list[View]:
        return sorted(self.by_use, key=lambda each: each.number)

    def use(self, view: View) -> None:
        self.by_use = [view, *(each for each in self.by_use if each is not view)]

    def add(self, scene: SceneModel, cues: Sequence[Cue]) -> View:
        view = View.of(self.in_order[-1].number + 1, scene, cues)
        if len(self.by_use) == _MOST_VIEWS:
            stale = next(each for each in reversed(self.by_use) if each.number)
            self.by_use = [each for each in self.by_use if each is not stale]
        self.use(view)
        return view

    def arrays(self) -> Arrays:
        views = self.in_order
        return {
            **numbered("scene", (each.scene.arrays() for each in views)),
            **numbered("adapter", (each.adapter.arrays() for each in views)),
            "views_by_use": np.array([each.number for each in self.by_use]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, cues: Sequence[Cue]) -> Self:
        numbers = arrays.get("views_by_use", np.zeros(1, int)).tolist()
        parts = sorted(numbers), each_within("scene", arrays), each_within("adapter", arrays)
        views = {}
        for number, scene, adapter in zip(*parts, strict=True):
            views[number] = View.of(number, SceneModel.from_arrays(scene), cues)
            views[number].adapter.restore(adapter)
        return cls([views[number] for number in numbers])


class NewViewLearner:
    """Takes the frames of a lost view. It outlasts cuts, since a camera may keep reconnecting."""

    def __init__(self, cues: Sequence[Cue]) -> None:
        self._cues = cues
        self._learner: SceneLearner | None = None
        self._first: ViewSignature | None = None
        self._waited = self._unsteady_for = 0.0
        self._frames = 0
        self._is_steady = True

    def take(
        self, frame: Frame, watched: Floats | None, blindness: Blindness, progress: Progress
    ) -> SceneModel | None:
        """The model of the new view, once that has been steady for long enough."""
        elapsed = frame.elapsed or 0.0
        self._waited += elapsed
        if not blindness.shows_a_view:
            self._is_steady = False
        elif frame.picture:
            seen = ViewSignature(shrunk(frame.pixels, 2))
            self._first = self._first or seen
            self._is_steady = view_fault(seen, self._first) is None
        self._unsteady_for = 0.0 if self._is_steady else self._unsteady_for + elapsed
        if self._unsteady_for > _UNSTEADY:
            self._waited = 0.0
            self._forget()
        is_due = self._waited >= _WAITS.get(blindness.fault, 0.0) or self._learner
        if not (self._is_steady and is_due):
            return None
        if self._learner is None:
            self._learner = SceneLearner(self._cues, np.random.default_rng(0))
        self._learner.add(frame, watched)
        self._frames += 1
        if self._learner.seconds < _LEARNING or self._frames < _LEAST_FRAMES:
            return None
        try:
            return self._learner.learn(progress, None)
        except InputError:  # too little of it could be seen
            return None
        finally:
            self._forget()

    def _forget(self) -> None:
        self._learner, self._first, self._frames = None, None, 0
