"""`covariance`: a one-class SVM on the covariance of each frame's flow and intensity."""

from collections import deque
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats, each_within, numbered
from oddcam.detectors.detection import Kind
from oddcam.detectors.figures import Figure, Panel
from oddcam.detectors.papers.flow_detector import FlowDetector, FlowSettings
from oddcam.detectors.papers.paper_detector import MIN_FRAMES_HELP, Evidence
from oddcam.detectors.settings import SEPARATED
from oddcam.features.covariance import (
    FEATURES,
    FeatureSet,
    as_matrix,
    cell_covariances,
    log_euclidean,
    pixel_features,
)
from oddcam.models.kernels import gaussian, typical_distance
from oddcam.models.online_svdd import OnlineSVDD, Policy
from oddcam.models.svdd import solve_svdd
from oddcam.progress import Progress, tracked
from oddcam.video.footage import Frame

_FIRST_FRAMES = 100
_TRIAL_FRAMES = 20
_LEAST_EXCUSED = 0.9  # the score down to which adapting may lower a frame's

_Cells = Annotated[int, Field(ge=1, le=12)]


class CovarianceSettings(FlowSettings):
    min_frames: int = Field(1, ge=1, le=50, description=MIN_FRAMES_HELP)
    features: FeatureSet = Field("F5", description="The feature set, F1 to F5.")
    grid: Annotated[tuple[_Cells, _Cells], SEPARATED] = Field(
        (1, 1), description="Rows x columns of descriptors, such as 3x4, to say where."
    )
    training: Literal["online", "offline"] = Field(
        "online", description="online (Strategy 1), or offline (one SVDD on all frames)."
    )
    sigma: float | None = Field(
        None, ge=1e-3, description="The kernel's width σ; by default, from the training frames."
    )
    penalty: float = Field(0.02, gt=0, le=1, description="The SVDD's penalty C.")
    coherence: float = Field(
        0.95, gt=0, lt=1, description="μ0: a frame less similar to every atom joins them."
    )
    dictionary_cap: int = Field(200, ge=2, le=2000, description="The most atoms learned online.")
    drift_rate: float = Field(
        0.02, gt=0, le=1, description="--adapt: the least weight of a frame in the centre."
    )
    ridge: float = Field(1e-3, ge=1e-12, description="Added to each covariance's diagonal.")


class CovarianceDetector(FlowDetector[CovarianceSettings]):
    name = "covariance"
    summary = "An online one-class SVM on the covariance of optical flow; for crowds."
    settings_type = CovarianceSettings
    _noise_floor = 0.5

    learned: list[OnlineSVDD]  # one for each cell
    adapted: list[OnlineSVDD]  # the same, carried on by Strategy 2

    def __init__(self, settings: CovarianceSettings) -> None:
        super().__init__(settings)
        self._on_trial: deque[Floats] = deque()

    def _describe(self, frame: Frame, u: Floats, v: Floats) -> Floats:
        """(cells, D): each cell's covariance as a log-Euclidean vector."""
        features = pixel_features(self.settings.features, frame.pixels / np.float32(255), u, v)
        return log_euclidean(cell_covariances(features, self.settings.grid), self.settings.ridge)

    def _learn(self, frames: Iterator[Frame], rng: np.random.Generator, progress: Progress) -> None:
        cells = list(self._sample(frames, rng).swapaxes(0, 1))
        self.learned = [self._learn_cell(cell) for cell in tracked(cells, "Learning", progress)]
        self.adapted = [OnlineSVDD.from_arrays(model.arrays()) for model in self.learned]

    def _learn_cell(self, samples: Floats) -> OnlineSVDD:
        settings = self.settings
        sigma = settings.sigma or typical_distance(samples)
        is_offline = settings.training == "offline"
        first = samples if is_offline else samples[: min(_FIRST_FRAMES, settings.dictionary_cap)]
        alpha = solve_svdd(gaussian(first, first, sigma), settings.penalty)
        support = alpha > 0
        if is_offline:
            return OnlineSVDD(first[support], alpha[support], sigma, len(samples))
        model = OnlineSVDD.of_mean(first[support], first, sigma)
        policy = Policy(settings.coherence, settings.dictionary_cap)
        for seen in range(len(first), len(samples)):
            model.learn(samples[seen], policy, past=samples[:seen])
        return model

    def _measure(self, frame: Frame, adapt: bool) -> Evidence | None:
        cells = self._next_description(frame)
        if cells is None:
            return None
        raw = _distances(self.learned, cells)
        if adapt:
            # The adapted centre only takes alarms away. It also learns whatever stays just under
            # the threshold, so it must not decide how such frames rank.
            threshold, adapted = self.threshold(adapt=True), _distances(self.adapted, cells)
            raw = np.minimum(raw, np.maximum(adapted, _LEAST_EXCUSED * threshold))
            self._adapt(cells, is_normal=bool(raw.max() < threshold))
        worst = int(raw.argmax())
        return Evidence(raw.reshape(self.settings.grid), self._kind(worst, cells[worst]))

    def _adapt(self, cells: Floats, *, is_normal: bool) -> None:
        """A frame is judged normal only if no alarm follows soon, or an incident's own beginning
        would teach the model the rest of it."""
        self._on_trial.append(cells)
        if not is_normal:
            self._on_trial.clear()
        if len(self._on_trial) > _TRIAL_FRAMES:
            settings = self.settings
            policy = Policy(settings.coherence, settings.dictionary_cap, settings.drift_rate)
            for model, cell in zip(self.adapted, self._on_trial.popleft(), strict=True):
                model.learn(cell, policy)

    def _kind(self, cell: int, descriptor: Floats) -> Kind:
        """Whether it is the variance of the flow that has grown, or something else that changed."""
        names = FEATURES[self.settings.features]
        change = as_matrix(descriptor - self.learned[cell].mean_atom).diagonal()
        most = np.abs(change).argmax()
        if names[most][0] in "uv" and change[most] > 0:
            return "crowd" if len(self.learned) == 1 else "speed"
        return "appearance"

    def _model_figure(self, description: Floats) -> Figure:
        cell = int(_distances(self.learned, description).argmax())
        model = self.learned[cell]
        usual, now = as_matrix(model.mean_atom), as_matrix(description[cell])
        row = [
            Panel("descriptor/usual", "Usually", usual, "signed", 8),
            Panel("descriptor/frame", "In this frame", now, "signed", 8),
            Panel("descriptor/change", "The difference", now - usual, "signed", 2),
        ]
        text = (
            "A frame is summed up by how its features vary together: the logarithm of their "
            f"covariance, with rows and columns {', '.join(FEATURES[self.settings.features])} "
            "(position, flow u and v, intensity I, and their derivatives). Red on the diagonal of "
            "the difference is a feature that varies more than usual. The model compares each "
            f"frame with a dictionary of {len(model.atoms)} usual ones."
        )
        return Figure("The descriptor", text, [row])

    def _model_arrays(self) -> Arrays:
        learned = numbered("learned", (model.arrays() for model in self.learned))
        return learned | numbered("adapted", (model.arrays() for model in self.adapted))

    def _restore_model(self, arrays: Arrays) -> None:
        self.learned = [OnlineSVDD.from_arrays(each) for each in each_within("learned", arrays)]
        self.adapted = [OnlineSVDD.from_arrays(each) for each in each_within("adapted", arrays)]


def _distances(models: list[OnlineSVDD], cells: Floats) -> Floats:
    return np.concatenate([m.distance(cell[None]) for m, cell in zip(models, cells, strict=True)])
