"""`pca`: the energy-based paper's baseline on optical flow.

Each frame is a vector of how much of each grid cell moves. What its principal components cannot
account for is the score.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats
from oddcam.detectors.figures import Figure, Panel
from oddcam.detectors.papers.flow_detector import FlowDetector, FlowSettings
from oddcam.detectors.papers.paper_detector import DRIFT_HELP, Evidence
from oddcam.progress import Progress
from oddcam.video.footage import Frame

_GRID = (12, 18)  # rows and columns, of square cells


class PcaSettings(FlowSettings):
    components: int = Field(10, ge=1, le=200, description="The size of the normal subspace.")
    moving: float = Field(
        0.5, gt=0, description="The flow that counts, in pixels of 180×120 a tenth of a second."
    )
    drift_rate: float = Field(0.005, gt=0, le=1, description=DRIFT_HELP)


class Pca(FlowDetector[PcaSettings]):
    name = "pca"
    summary = "Baseline: principal components of optical flow counts over a grid."
    settings_type = PcaSettings
    _noise_floor = 0.05

    def _describe(self, frame: Frame, u: Floats, v: Floats) -> Floats:
        is_moving = (u * u + v * v > self.settings.moving**2).astype(np.float32)
        shares = cv2.resize(is_moving, _GRID[::-1], interpolation=cv2.INTER_AREA)
        return np.asarray(shares, np.float64).ravel()

    def _learn(self, frames: Iterator[Frame], rng: np.random.Generator, progress: Progress) -> None:
        from sklearn.decomposition import PCA

        counts = self._sample(frames, rng)
        with np.errstate(invalid="ignore"):  # still footage has no variance to explain
            pca = PCA(min(self.settings.components, len(counts) - 1), svd_solver="full").fit(counts)
        varying = pca.components_[pca.explained_variance_ > 1e-12]
        self._restore_model({"mean": pca.mean_, "components": np.ascontiguousarray(varying)})

    def _measure(self, frame: Frame, adapt: bool) -> Evidence | None:
        counts = self._next_description(frame)
        if counts is None:
            return None
        deviation = counts - self._mean
        residual = deviation - (self._components @ deviation) @ self._components
        if adapt:
            self._mean += self.settings.drift_rate * deviation
        return Evidence(np.abs(residual).reshape(_GRID), "presence")

    def _model_figure(self, description: Floats) -> Figure:
        counts = [
            Panel("counts/usual", "On average", self._mean.reshape(_GRID), "heat"),
            Panel("counts/frame", "In this frame", description.reshape(_GRID), "heat", 1),
        ]
        components = [
            Panel(f"component/{number}", f"Pattern {number}", each.reshape(_GRID), "signed")
            for number, each in enumerate(self._components, 1)
        ]
        text = (
            "The share of each cell that moves, and the patterns in which it usually varies. "
            "Movement that no mix of these patterns accounts for is unusual."
        )
        return Figure("Where things move", text, [counts, components])

    def _model_arrays(self) -> Arrays:
        return {"mean": self._mean, "components": self._components}

    def _restore_model(self, arrays: Arrays) -> None:
        self._mean: Floats = arrays["mean"]
        self._components: Floats = arrays["components"]
