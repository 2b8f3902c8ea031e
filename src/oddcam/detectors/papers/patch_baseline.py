"""What `ocsvm` and `gmm` share: k-means regions, and a scikit-learn model for each.

scikit-learn only fits. Scoring is NumPy on the fitted arrays, so a model file needs no pickle.
"""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats, Ints, each_within, numbered
from oddcam.detectors.figures import Figure, Footage
from oddcam.detectors.papers.energy_figures import regions_panel
from oddcam.detectors.papers.paper_detector import DRIFT_HELP
from oddcam.detectors.papers.patch_detector import PatchDetector, PatchSettings, learning_stage
from oddcam.features.patches import PatchSample
from oddcam.features.regions import kmeans_regions, places_of
from oddcam.progress import Progress, tracked

_MEAN_FRAMES = 200


class BaselineSettings(PatchSettings):
    clusters: int = Field(8, ge=1, le=64, description="The k of k-means.")
    patches: int = Field(4000, ge=100, le=100_000, description="Training patches for each region.")
    drift_rate: float = Field(0.02, gt=0, le=1, description=DRIFT_HELP)


class BaselineScale:
    def __init__(
        self, arrays: Arrays, score_region: Callable[[Arrays, Floats], Floats], drift_rate: float
    ) -> None:
        self.regions: Ints = arrays["regions"]
        self._arrays = arrays
        self._fitted = list(zip(places_of(self.regions), each_within("fit", arrays), strict=True))
        self._score_region = score_region
        self._drift_rate = drift_rate

    def score(self, patches: Floats, adapt: bool) -> Floats:
        if adapt:
            # The paper has no streaming baselines. Ours take out the drift of each place's mean.
            drift = self._arrays["drift"]
            patches = patches - drift
            drift += self._drift_rate * (patches - self._arrays["mean"])
        scores = np.empty(len(patches), np.float32)
        for places, fitted in self._fitted:
            scores[places] = self._score_region(fitted, patches[places])
        return scores

    def arrays(self) -> Arrays:
        return self._arrays


class PatchBaseline[B: BaselineSettings](PatchDetector[B, BaselineScale]):
    _adapting_shifts_scores = True

    def figures(self, footage: Footage) -> list[Figure]:
        row = [
            regions_panel("regions", "k-means", grid, model.regions, self.background)
            for grid, model in self.scales
        ]
        text = (
            "Each frame is cut into small overlapping patches, at full size and shrunk. Places "
            "whose patches usually look alike form a region, and each region has its own model."
        )
        return [Figure("The regions of the scene", text, [row])]

    @abstractmethod
    def _fit_region(self, patches: Floats, seed: int) -> Arrays: ...

    @staticmethod
    @abstractmethod
    def _score_region(fitted: Arrays, patches: Floats) -> Floats: ...

    def _learn_scale(
        self, sample: PatchSample, rng: np.random.Generator, progress: Progress
    ) -> BaselineScale:
        regions = kmeans_regions(sample, self.settings.clusters, rng)
        stage = learning_stage(sample, "learning regions")
        fits = [
            self._fit_region(sample.draw(self.settings.patches, rng, at), int(rng.integers(2**31)))
            for at in tracked(places_of(regions), stage, progress)
        ]
        frames = sample.spread(_MEAN_FRAMES)
        mean = np.asarray(sum(map(sample.patches_of, frames)), np.float32) / len(frames)
        arrays: Arrays = {"regions": regions, "mean": mean, "drift": np.zeros_like(mean)}
        return self._restore_scale(arrays | numbered("fit", fits))

    def _restore_scale(self, arrays: Arrays) -> BaselineScale:
        return BaselineScale(arrays, self._score_region, self.settings.drift_rate)
