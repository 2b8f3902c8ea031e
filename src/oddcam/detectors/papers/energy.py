"""What `ead-rbm` and `ead-dbm` share: patch errors, an RBM for each region, and streaming."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats, Ints, each_within, numbered
from oddcam.detectors.papers.patch_detector import PatchSettings, learning_stage
from oddcam.features.patches import PatchSample, patch_errors
from oddcam.features.regions import places_of
from oddcam.models.rbm import RBM
from oddcam.models.spins import Rates
from oddcam.parallel import in_threads
from oddcam.progress import Progress, tracked

BATCH = 100
START_PATCHES = 4000  # for a mean patch, or a hidden unit's mean activation
_CLUSTERING_STEPS = 3000
_SETTLING_FRAMES = 150


class EnergySettings(PatchSettings):
    cluster_units: int = Field(4, ge=1, le=6, description="Binary units that name the regions.")
    learning_rate: float = Field(0.1, gt=0, le=10, description="Of contrastive divergence.")
    momentum: float = Field(0.9, ge=0, lt=1, description="In learning and in --adapt.")
    weight_decay: float = Field(2e-4, ge=0, le=0.1, description="In learning and in --adapt.")
    sample_hidden: bool = Field(False, description="Sample hidden units when learning an RBM.")
    updates: int = Field(20, ge=1, le=500, description="--adapt: updates a frame.")
    update_rate: float = Field(1.0, gt=0, le=10, description="--adapt: the highest learning rate.")
    update_patches: int = Field(
        64, ge=1, description="--adapt: a region learns from this many of its worst patches."
    )

    @property
    def rates(self) -> Rates:
        return Rates(self.learning_rate, self.momentum, self.weight_decay)

    @property
    def update_rates(self) -> Rates:
        return Rates(self.update_rate, self.momentum, self.weight_decay)


def train_rbm(
    rbm: RBM, batches: Iterator[Floats], settings: EnergySettings, rng: np.random.Generator
) -> RBM:
    rbm.train(batches, settings.rates, rng if settings.sample_hidden else None)
    return rbm


def learn_clustering(
    sample: PatchSample, settings: EnergySettings, rng: np.random.Generator
) -> RBM:
    """Its units are always sampled: only as true bits do they split up the work of clustering."""
    rbm = RBM.start(sample.draw(START_PATCHES, rng), settings.cluster_units, rng)
    rbm.train(sample.batches(_CLUSTERING_STEPS, BATCH, rng), settings.rates, rng)
    return rbm


class RegionRBMs:
    """An RBM for each region of one scale."""

    def __init__(self, regions: Ints, rbms: list[RBM]) -> None:
        self.places = places_of(regions)
        self.rbms = rbms

    @classmethod
    def learn(
        cls,
        regions: Ints,
        learn_one: Callable[[Ints, np.random.Generator], RBM],
        rng: np.random.Generator,
        stage: str,
        progress: Progress,
    ) -> RegionRBMs:
        places = places_of(regions)
        # A generator each, so that the result does not depend on the threads' timing.
        jobs = zip(places, rng.spawn(len(places)), strict=True)
        learned = in_threads(lambda job: learn_one(*job), jobs)
        return cls(regions, [next(learned) for _ in tracked(places, stage, progress)])

    def reconstruct(self, patches: Floats) -> Floats:
        reconstructed = np.empty_like(patches)
        for places, rbm in zip(self.places, self.rbms, strict=True):
            reconstructed[places] = rbm.reconstruct(patches[places])
        return reconstructed

    def stream(self, patches: Floats, settings: EnergySettings) -> Floats:
        """Algorithm 1 with lines 19 to 22: a frame's errors, after which the frame is learned.

        A patch that is already reconstructed well adds nothing to the gradient but dilutes it, so
        a large region learns from its worst patches only.
        """
        errors = patch_errors(patches, self.reconstruct(patches))
        for places, rbm in zip(self.places, self.rbms, strict=True):
            worst = places[np.argsort(-errors[places], kind="stable")[: settings.update_patches]]
            rbm.follow(patches[worst], settings.updates, settings.update_rates)
        return errors

    def settle(self, sample: PatchSample, settings: EnergySettings, progress: Progress) -> None:
        """Stream over training frames, so that `--adapt` does not begin with a spell of alarms.

        Streaming takes larger steps than learning, and its errors fall for a while at first.
        """
        frames = sample.spread(_SETTLING_FRAMES)
        for frame in tracked(frames, learning_stage(sample, "preparing --adapt"), progress):
            self.stream(sample.patches_of(frame), settings)

    def arrays(self, prefix: str) -> Arrays:
        return numbered(prefix, (rbm.arrays() for rbm in self.rbms))

    @classmethod
    def from_arrays(cls, prefix: str, arrays: Arrays) -> RegionRBMs:
        return cls(arrays["regions"], [RBM(**each) for each in each_within(prefix, arrays)])


class EnergyScale(ABC):
    """One scale of an energy-based detector: a frozen model, and the RBMs that `--adapt` uses."""

    def __init__(self, settings: EnergySettings, regions: Ints, streaming: RegionRBMs) -> None:
        self.settings = settings
        self.regions = regions
        self.streaming = streaming

    @abstractmethod
    def reconstruct(self, patches: Floats) -> Floats:
        """All of a frame's patches, by the frozen model."""

    @abstractmethod
    def activations(self, patches: Floats) -> tuple[Floats, Floats]:
        """The probabilities of the clustering units, and of the reconstruction units."""

    @abstractmethod
    def filters(self) -> dict[str, Floats]:
        """Named sets of weights, each (units, 216)."""

    def score(self, patches: Floats, adapt: bool) -> Floats:
        if adapt:
            return self.streaming.stream(patches, self.settings)
        return patch_errors(patches, self.reconstruct(patches))

    def arrays(self) -> Arrays:
        return {"regions": self.regions, **self.streaming.arrays("streaming")}
