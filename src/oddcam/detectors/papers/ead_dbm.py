"""`ead-dbm`: one deep Boltzmann machine a scale both clusters and reconstructs."""

from collections.abc import Iterator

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
from oddcam.detectors.papers.patch_detector import MERGE_HELP, Merge, learning_stage
from oddcam.features.patches import PatchSample
from oddcam.features.regions import vote
from oddcam.models.dbm import DBM
from oddcam.models.rbm import RBM, binary_codes
from oddcam.models.spins import Rates
from oddcam.progress import Progress


class DbmSettings(EnergySettings):
    merge: Merge | None = Field("mean", description=MERGE_HELP)
    hidden_units: int = Field(200, ge=1, le=2000, description="Of the reconstruction layer.")
    pretraining_steps: int = Field(20_000, ge=1, description="Batches of 100 patches, by CD-1.")
    steps: int = Field(2000, ge=1, description="Batches of 100 patches, by PCD.")
    pcd_rate: float = Field(0.001, gt=0, le=1, description="The learning rate of PCD.")
    reduced_units: int = Field(100, ge=1, description="--adapt: hidden units of a region's RBM.")
    tuning_steps: int = Field(500, ge=0, description="--adapt: batches that fine-tune that RBM.")


class DbmScale(EnergyScale):
    def __init__(
        self, settings: DbmSettings, regions: Ints, streaming: RegionRBMs, dbm: DBM
    ) -> None:
        super().__init__(settings, regions, streaming)
        self.dbm = dbm

    def reconstruct(self, patches: Floats) -> Floats:
        return self.dbm.reconstruct(patches)

    def activations(self, patches: Floats) -> tuple[Floats, Floats]:
        return self.dbm.hidden_given(patches)

    def filters(self) -> dict[str, Floats]:
        return {
            "clustering": self.dbm.clustering.weights.T,
            "reconstruction": self.dbm.reconstruction.weights.T,
        }

    def arrays(self) -> Arrays:
        return super().arrays() | nested("dbm", self.dbm.arrays())


class EadDbm(EnergyDetector[DbmSettings, DbmScale]):
    name = "ead-dbm"
    summary = "A deep Boltzmann machine that clusters and reconstructs patches of the whole scene."
    settings_type = DbmSettings

    def _learn_scale(
        self, sample: PatchSample, rng: np.random.Generator, progress: Progress
    ) -> DbmScale:
        settings = self.settings

        def batches(steps: int, what: str) -> Iterator[Floats]:
            for done, batch in enumerate(sample.batches(steps, BATCH, rng), 1):
                yield batch
                if done % 200 == 0 or done == steps:
                    progress(learning_stage(sample, what), done, steps)

        def cut_region(places: Ints, rng: np.random.Generator) -> RBM:
            patches = sample.draw(START_PATCHES, rng, places)
            rbm = dbm.cut(patches).reduced(patches, settings.reduced_units)
            tuning = sample.batches(settings.tuning_steps, BATCH, rng, places)
            return train_rbm(rbm, tuning, settings, rng)

        reconstruction = RBM.start(sample.draw(START_PATCHES, rng), settings.hidden_units, rng)
        train_rbm(reconstruction, batches(settings.pretraining_steps, "pretraining"), settings, rng)
        dbm = DBM.joining(learn_clustering(sample, settings, rng), reconstruction)
        dbm.train(batches(settings.steps, "learning the DBM"), Rates(settings.pcd_rate), rng)

        regions = vote(sample, lambda patches: binary_codes(dbm.hidden_given(patches)[0]))
        stage = learning_stage(sample, "cutting region RBMs")
        streaming = RegionRBMs.learn(regions, cut_region, rng, stage, progress)
        streaming.settle(sample, settings, progress)
        return DbmScale(settings, regions, streaming, dbm)

    def _restore_scale(self, arrays: Arrays) -> DbmScale:
        streaming = RegionRBMs.from_arrays("streaming", arrays)
        dbm = DBM.from_arrays(within("dbm", arrays))
        return DbmScale(self.settings, arrays["regions"], streaming, dbm)
