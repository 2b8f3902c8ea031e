"""`ead-rbm`: a clustering RBM names the scene's regions, and an RBM for each reconstructs it."""

from copy import deepcopy

import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats, Ints, nested, within
from oddcam.detectors.papers.energy import (
    BATCH,
    START_PATCHES,
    EnergyScale,
    EnergySettings,
    RegionRBMs,
    learn_clustering,
    train_rbm,
)
from oddcam.detectors.papers.energy_detector import EnergyDetector
from oddcam.detectors.papers.patch_detector import learning_stage
from oddcam.features.patches import PatchSample
from oddcam.features.regions import vote
from oddcam.models.rbm import RBM, binary_codes
from oddcam.progress import Progress


class RbmSettings(EnergySettings):
    hidden_units: int = Field(100, ge=1, le=2000, description="Of each region's RBM.")
    steps: int = Field(4000, ge=1, description="Batches of 100 patches for each region's RBM.")


class RbmScale(EnergyScale):
    def __init__(
        self,
        settings: RbmSettings,
        regions: Ints,
        streaming: RegionRBMs,
        clustering: RBM,
        frozen: RegionRBMs,
    ) -> None:
        super().__init__(settings, regions, streaming)
        self.clustering = clustering
        self.frozen = frozen

    def reconstruct(self, patches: Floats) -> Floats:
        return self.frozen.reconstruct(patches)

    def activations(self, patches: Floats) -> tuple[Floats, Floats]:
        hidden = np.empty((len(patches), len(self.frozen.rbms[0].hidden_field)), np.float32)
        for places, rbm in zip(self.frozen.places, self.frozen.rbms, strict=True):
            hidden[places] = rbm.hidden_given(patches[places])
        return self.clustering.hidden_given(patches), hidden

    def filters(self) -> dict[str, Floats]:
        labels = np.unique(self.regions)
        return {"clustering": self.clustering.weights.T} | {
            f"region {label}": rbm.weights.T
            for label, rbm in zip(labels, self.frozen.rbms, strict=True)
        }

    def arrays(self) -> Arrays:
        clustering = nested("clustering", self.clustering.arrays())
        return super().arrays() | clustering | self.frozen.arrays("frozen")


class EadRbm(EnergyDetector[RbmSettings, RbmScale]):
    name = "ead-rbm"
    summary = "Restricted Boltzmann machines that reconstruct patches of each region of the scene."
    settings_type = RbmSettings

    def _learn_scale(
        self, sample: PatchSample, rng: np.random.Generator, progress: Progress
    ) -> RbmScale:
        settings = self.settings

        def learn_region(places: Ints, rng: np.random.Generator) -> RBM:
            rbm = RBM.start(sample.draw(START_PATCHES, rng, places), settings.hidden_units, rng)
            return train_rbm(rbm, sample.batches(settings.steps, BATCH, rng, places), settings, rng)

        clustering = learn_clustering(sample, settings, rng)
        regions = vote(sample, lambda patches: binary_codes(clustering.hidden_given(patches)))
        stage = learning_stage(sample, "learning regions")
        frozen = RegionRBMs.learn(regions, learn_region, rng, stage, progress)
        streaming = deepcopy(frozen)
        streaming.settle(sample, settings, progress)
        return RbmScale(settings, regions, streaming, clustering, frozen)

    def _restore_scale(self, arrays: Arrays) -> RbmScale:
        return RbmScale(
            self.settings,
            arrays["regions"],
            RegionRBMs.from_arrays("streaming", arrays),
            RBM(**within("clustering", arrays)),
            RegionRBMs.from_arrays("frozen", arrays),
        )
