"""`fusion`: cues of motion, staying and look, each judged against its own place, then combined."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field, field_validator

from oddcam.arrays import Arrays, Size, each_within, numbered
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Alarm, Detection, Subject
from oddcam.detectors.figures import Figure, Footage
from oddcam.detectors.fusion import figures, migration
from oddcam.detectors.fusion.adapting import Adapter
from oddcam.detectors.fusion.cue import Cue
from oddcam.detectors.fusion.cues import CUES
from oddcam.detectors.fusion.scene import SceneModel
from oddcam.detectors.fusion.scorer import Scorer
from oddcam.detectors.fusion.training import SceneLearner
from oddcam.detectors.model_file import Header
from oddcam.detectors.settings import SEPARATED, Settings
from oddcam.detectors.view import watched_mask
from oddcam.perception.grid import CELL
from oddcam.perception.lighting import BackgroundLearner
from oddcam.perception.stationary import LONGEST_STAY
from oddcam.progress import Progress
from oddcam.video.footage import Frame

_SETTLING = 15.0  # seconds after which little remains of a cut
_PICTURE_INTERVAL = 0.5  # seconds
_BLIND_SCORE = 3.0


class FusionSettings(Settings):
    size: int = Field(384, ge=96, le=1920, description="The longer side of the analysed picture.")
    cues: Annotated[tuple[str, ...], SEPARATED] = Field(
        tuple(CUES), min_length=1, description="The cues to use."
    )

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
        self.scenes: list[SceneModel] = []
        self._adapters: list[Adapter] = []
        self._scorer: Scorer | None = None
        self._lighting = BackgroundLearner()

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a new recording, and what the networks are asked cannot be copied."""
        return self.__dict__ | {"_scorer": None, "_lighting": BackgroundLearner()}

    @property
    def cues(self) -> list[Cue]:
        return [CUES[name] for name in self.settings.cues]

    @property
    def picture_interval(self) -> float:
        return _PICTURE_INTERVAL

    @property
    def memory(self) -> float:
        return LONGEST_STAY + _SETTLING

    @property
    def quiet_memory(self) -> float:
        return _SETTLING

    def figures(self, footage: Footage) -> list[Figure]:
        twin = self.copy()
        for frame in footage.run[: footage.focus + 1]:
            twin.score(frame)
        assert twin._scorer
        return figures.draw(twin._scorer, footage, self.background)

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
            scene = learner.learn(progress, span)
        self.scenes, self._adapters = [scene], [Adapter(self.cues, scene.statistics.ground)]
        self.background = np.asarray(
            cv2.resize(scene.backgrounds[0].picture, None, fx=2, fy=2), "B"
        )

    def _score(self, frame: Frame, adapt: bool) -> list[Detection]:
        settings, shape = self.settings, _grid(frame.pixels.shape)
        if self._scorer is None:
            self._scorer = Scorer(
                self.scenes[0], self.cues, settings.sensitivity, settings.threshold or 1
            )
        scorer = self._scorer
        layers = self._discounted(frame, scorer.step(frame, watched_mask(settings, frame, shape)))
        if blindness := scorer.observer.blindness:
            if blindness.is_alarm:
                layers |= self._discounted(frame, {"view-changed": np.full(shape, _BLIND_SCORE)})
            heat = layers.get("view-changed")
            subjects = (
                [Subject({"view-changed": Alarm(heat, blindness.words)})]
                if heat is not None and heat.max() >= 1
                else []
            )
            return [Detection.of(frame, layers, subjects, unjudged=blindness.words)]
        found = scorer.subjects.find(
            layers, scorer.words, scorer.look.changes if scorer.look else None
        )
        subjects = [s for each in found if (s := self._feedback.uncovered(each, layers)).alarms]
        detection = Detection.of(
            frame, layers, subjects, scorer.subjects.tracks(), history=scorer.history
        )
        if adapt:
            scorer.scene.hours.see(frame.wall_clock)
            self._adapters[0].take(scorer, bool(found))
            self._lighting.step(scorer.observer, frame)
        return [detection]

    def _bridge(self) -> list[Detection]:
        return []

    def _flush(self) -> list[Detection]:
        self._scorer = None
        return []

    def _arrays(self) -> Arrays:
        scenes = numbered("scene", (each.arrays() for each in self.scenes))
        return scenes | numbered("adapter", (each.arrays() for each in self._adapters))

    def restore(self, header: Header, arrays: Arrays) -> None:
        if migration.is_format_1(arrays):
            arrays = arrays | migration.migrated(arrays, header.settings["cues"])
            if migration.has_all_cues(header.settings["cues"]):
                self.settings = self.settings.model_copy(update={"cues": tuple(CUES)})
        super().restore(header, arrays)

    def _restore(self, arrays: Arrays) -> None:
        self.scenes = [SceneModel.from_arrays(each) for each in each_within("scene", arrays)]
        self._adapters = [Adapter(self.cues, each.statistics.ground) for each in self.scenes]
        for adapter, own in zip(self._adapters, each_within("adapter", arrays), strict=True):
            adapter.restore(own)


def _grid(shape: tuple[int, ...]) -> tuple[int, int]:
    return shape[0] // CELL, shape[1] // CELL
