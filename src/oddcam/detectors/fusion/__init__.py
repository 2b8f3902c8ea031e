"""`fusion`: cues of motion, staying and look, each judged against its own place, then combined."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from oddcam.arrays import Arrays, Floats, Size
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import ALARM, Alarm, Detection, Layers, Subject
from oddcam.detectors.figures import DeferredFigures, Figure, Footage
from oddcam.detectors.fusion import figures, frame_figures, migration
from oddcam.detectors.fusion.cue import Cue
from oddcam.detectors.fusion.cues import CUES
from oddcam.detectors.fusion.scene import SceneModel
from oddcam.detectors.fusion.scorer import Scorer
from oddcam.detectors.fusion.training import SceneLearner
from oddcam.detectors.fusion.views import NewViewLearner, View, Views
from oddcam.detectors.model_file import Header
from oddcam.detectors.settings import SEPARATED, Settings
from oddcam.detectors.view import watched_mask
from oddcam.perception.grid import CELL
from oddcam.perception.lighting import BackgroundLearner, add_background
from oddcam.perception.rest import Reference
from oddcam.perception.stationary import LONGEST_STAY
from oddcam.perception.visibility import WORDS, Blindness
from oddcam.progress import Progress
from oddcam.video.footage import Frame

_SETTLING = 15.0  # seconds after which little remains of a cut
_PICTURE_INTERVAL = 0.5  # seconds
_BLIND_SCORE = 3.0  # above most incidents, since a blind camera may hide any of them
_SEARCH_INTERVAL = 5.0  # seconds between looks for the first view; each takes a millisecond or two
_SAID = 8.0  # seconds of a lost view, by which its alarm has been on for a few


class FusionSettings(Settings):
    size: int = Field(384, ge=96, le=1920, description="The longer side of the analysed picture.")
    cues: Annotated[tuple[str, ...], SEPARATED] = Field(
        tuple(CUES), min_length=1, description="The cues to use."
    )
    skip_idle: bool = Field(True, description="Decode only keyframes where nothing happens.")

    @field_validator("cues")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        chosen = {name.strip() for name in names}
        if chosen - CUES.keys():
            raise ValueError(f"choose from {', '.join(CUES)}")
        return tuple(name for name in CUES if name in chosen)


class Fusion(Detector[FusionSettings]):
    name = "fusion"
    summary = "How things move, how long they stay and how the scene looks, place by place."
    settings_type = FusionSettings
    uses_networks = True

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__(settings)
        self._views = Views()
        self._view: View | None = None  # the one that `_scorer` is for
        self._scorer: Scorer | None = None
        self._lighting = BackgroundLearner()
        self._new_view: NewViewLearner | None = None
        self._since_search = 0.0  # seconds

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a new recording, and what the networks are asked cannot be copied."""
        fresh = {"_scorer": None, "_new_view": None, "_lighting": BackgroundLearner()}
        return self.__dict__ | fresh

    @property
    def scenes(self) -> list[SceneModel]:
        """One for each view that it knows, in the order of learning."""
        return [each.scene for each in self._views.in_order]

    @property
    def cues(self) -> list[Cue]:
        return [CUES[name] for name in self.settings.cues]

    @property
    def cue_scores(self) -> dict[str, float]:
        """Of the latest frame, before areas and lessons."""
        pairs = zip(self._scorer.cues, self._scorer.heats, strict=True) if self._scorer else ()
        return {cue.name: float(heat.max()) for cue, heat in pairs}

    @property
    def picture_interval(self) -> float:
        return _PICTURE_INTERVAL

    @property
    def memory(self) -> float:
        return LONGEST_STAY + _SETTLING

    @property
    def quiet_memory(self) -> float:
        return _SETTLING

    @property
    def skips_idle(self) -> bool:
        return self.settings.skip_idle

    def are_alike(self, one: Frame, other: Frame) -> bool:
        watched = watched_mask(self.settings, one, _grid(one.pixels.shape))
        return Reference(one.pixels, watched).matches(other.pixels)

    def figures(self, footage: Footage) -> list[Figure]:
        view = self._views.current
        others = [each.scene for each in self._views.in_order if each is not view]
        return figures.of_scene(view.scene, self.cues, others)

    def figures_behind(self, detection: Detection) -> DeferredFigures:
        assert self._scorer
        return frame_figures.Evidence.of(self._scorer, detection).figures

    def _frame_size(self, seen: Size) -> Size:
        scale = self.settings.size / max(seen)
        width, height = (max(4, round(side * scale / CELL)) * CELL for side in seen)
        return width, height

    def _fit(
        self,
        frames: Iterator[Frame],
        rng: np.random.Generator,
        progress: Progress,
        span: float | None,
    ) -> None:
        with closing(SceneLearner(self.cues, rng)) as learner:
            for frame in frames:
                learner.add(frame, watched_mask(self.settings, frame, _grid(frame.pixels.shape)))
            scene = learner.learn(progress, span, is_suspect=self._is_suspect)
        self._views, self._new_view = Views([View.of(0, scene, self.cues)]), None
        self._use(self._views.current)

    def _score(self, frame: Frame, adapt: bool) -> list[Detection]:
        watched = watched_mask(self.settings, frame, _grid(frame.pixels.shape))
        scorer = self._scorer or self._begin(self._views.current)
        layers = scorer.step(frame, watched)
        if view := self._other_view(frame, watched, scorer, adapt):
            scorer = self._begin(view)
            layers = scorer.step(frame, watched)
            if adapt:
                self._use(view)
        assert self._view
        if blindness := scorer.observer.blindness:
            return [self._blind(frame, layers, blindness, scorer.observer.view.history)]
        context = self._view.number
        self._feedback = self._feedback.within(context)
        layers = self._discounted(frame, layers)
        found = scorer.subjects.find(layers, scorer, scorer.look.changes if scorer.look else None)
        subjects = [
            replace(s, context=context)
            for each in found
            if (s := self._feedback.uncovered(each, layers)).alarms
        ]
        tracks, movers = scorer.subjects.tracks(), scorer.subjects.movers(scorer.motion)
        detection = Detection.of(frame, layers, subjects, tracks, None, scorer.history, movers)
        if adapt:
            scorer.scene.hours.see(frame.wall_clock)
            self._view.adapter.take(scorer, frame.elapsed or 0.0, bool(found))
            self._lighting.step(scorer.observer, frame)
        return [detection]

    def _begin(self, view: View) -> Scorer:
        settings, self._view, self._since_search = self.settings, view, math.inf
        self._scorer = Scorer(view.scene, self.cues, settings.sensitivity, settings.threshold or 1)
        return self._scorer

    def _use(self, view: View) -> None:
        """Later recordings begin with it."""
        self._views.use(view)
        self._new_view = None
        self.background = view.scene.picture

    def _other_view(
        self, frame: Frame, watched: Floats | None, scorer: Scorer, adapt: bool
    ) -> View | None:
        """The view to change to: a known one that has come back, or one that is newly learned."""
        blindness, (first, *later) = scorer.observer.blindness, self._views.in_order
        self._since_search += frame.elapsed or 0.0
        is_lost = blindness is not None and blindness.shows_a_view
        if frame.picture and (is_lost or self._since_search >= _SEARCH_INTERVAL):
            self._since_search = 0.0
            # A sharp or whole picture also fits a view that was learned blurred or covered, so the
            # first is always sought. Going back to a later one is news, and is said before.
            is_said = is_lost and (not adapt or scorer.observer.view.lost_for >= _SAID)
            for view in (first, *later) if is_said else (first,):
                if view is not self._view and view.is_shown_by(frame):
                    return view
        if blindness is None:
            self._new_view = None
        elif adapt and (blindness.has_lasted or self._new_view):
            self._new_view = self._new_view or NewViewLearner(self.cues)
            if scene := self._new_view.take(frame, watched, blindness, self.heartbeat):
                if blindness.fault != "night":
                    return self._views.add(scene, self.cues)
                add_background(scorer.scene.backgrounds, frame)
                return self._view
        return None

    def _blind(
        self, frame: Frame, layers: Layers, blindness: Blindness, history: float
    ) -> Detection:
        """Each fault has a context of its own, so that a lesson on one silences no other."""
        layers, subjects = self._discounted(frame, layers), []
        if blindness.is_alarm:
            context = -1 - list(WORDS).index(blindness.fault)
            self._feedback = self._feedback.within(context)
            alarm = np.full(_grid(frame.pixels.shape), _BLIND_SCORE, np.float32)
            layers |= self._discounted(frame, {"view-changed": alarm})
            if (heat := layers["view-changed"]).max() >= ALARM:
                subjects = [
                    Subject({"view-changed": Alarm(heat, blindness.words)}, context=context)
                ]
        return Detection.of(frame, layers, subjects, unjudged=blindness.words, history=history)

    def _bridge(self) -> list[Detection]:
        return []

    def _flush(self) -> list[Detection]:
        self._scorer = None
        return []

    def _arrays(self) -> Arrays:
        return self._views.arrays()

    def restore(self, header: Header, arrays: Arrays) -> None:
        if migration.is_format_1(arrays):
            arrays = arrays | migration.migrated(arrays, header.settings["cues"])
            if migration.has_all_cues(header.settings["cues"]):
                self.settings = self.settings.model_copy(update={"cues": tuple(CUES)})
        super().restore(header, arrays)

    def _restore(self, arrays: Arrays) -> None:
        self._views = Views.from_arrays(arrays, self.cues)


def _grid(shape: tuple[int, ...]) -> tuple[int, int]:
    return shape[0] // CELL, shape[1] // CELL
