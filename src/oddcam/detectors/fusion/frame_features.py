"""An observation in the terms that the cues share."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from oddcam.arrays import Arrays, Floats, Ints, Pixels, nested, within
from oddcam.features.covariance import cell_covariances, log_euclidean, pixel_features
from oddcam.models.kernels import typical_distance
from oddcam.models.online_svdd import OnlineSVDD
from oddcam.models.rbm import RBM
from oddcam.models.spins import Rates
from oddcam.perception.flow import Motion
from oddcam.perception.grid import spread
from oddcam.perception.observer import Observation
from oddcam.perception.silhouettes import PATCH

_HIDDEN_UNITS = 32
_STEPS = 3000
_BATCH = 100
_ATOMS = 48
_STIRRING = 0.1
# Contrast saturates, so that a white coat is no stranger than a grey one.
_SHADES = (0.5 + 0.25 * np.tanh(np.arange(256) / 45)).astype(np.float32)


@dataclass(slots=True)
class FrameFeatures:
    """Maps are on the grid of places, and averaged over a window the size of a small walker."""

    seconds: float
    hour: int | None
    weight: Floats  # how much moves
    velocity: Floats  # u and v, times the weight
    travelled: Floats  # the weight of what has come some way
    places: Ints | None
    errors: Floats | None  # of the RBM, at those places
    crowd: Floats | None  # how far the whole frame's motion is from the usual, where it is wildest
    stays: Floats | None


class FeatureModels:
    """The papers' two models, put to the foreground: an RBM on its patches, and a one-class SVM on
    the covariance of its flow."""

    def __init__(self, rbm: RBM, crowd: OnlineSVDD) -> None:
        self.rbm = rbm
        self.crowd = crowd

    @classmethod
    def learn(cls, patches: Pixels, descriptors: Floats, rng: np.random.Generator) -> Self:
        data = as_rows(patches)
        rbm = RBM.start(data, _HIDDEN_UNITS, rng)
        batches = (
            data[rng.integers(len(data), size=_BATCH)] for _ in range(min(_STEPS, len(data)))
        )
        rbm.train(batches, Rates(0.3, 0.9, 2e-4))
        atoms = descriptors[:: -(-len(descriptors) // _ATOMS)]
        weights = np.full(len(atoms), 1 / len(atoms))
        return cls(rbm, OnlineSVDD(atoms, weights, typical_distance(atoms), len(descriptors)))

    def sight(self, seen: Observation, motion: Motion, *, with_crowd: bool = True) -> FrameFeatures:
        weight, travelled = over_a_walker(motion.weight), over_a_walker(motion.travelled)
        errors = None
        if seen.patches is not None:
            rows = as_rows(seen.patches)
            # A patch that something large fills is plain, and an RBM redraws it all too well.
            fullness = (4 * rows.mean(axis=1) - 2) ** 6
            rows -= self.rbm.reconstruct(rows)
            errors = np.sqrt(np.einsum("np,np->n", rows, rows)) + 0.7 * fullness
        return FrameFeatures(
            min(seen.elapsed or 0.0, 2.0),
            seen.wall_clock.hour if seen.wall_clock else None,
            weight,
            over_a_walker(motion.momentum),
            travelled,
            seen.places,
            errors,
            self._unrest(motion) if with_crowd and is_stirring(weight) else None,
            seen.stays,
        )

    def _unrest(self, motion: Motion) -> Floats | None:
        """A crowd that is calmer than usual is no alarm, so only more varied flow counts."""
        descriptor = describe(motion)
        if (descriptor - self.crowd.mean_atom)[_FLOW_VARIANCES].sum() <= 0:
            return None
        wild = np.sqrt(
            over_a_walker((motion.raw_momentum**2).sum(axis=0) / (motion.raw_weight + 0.3))
        )
        distance = float(self.crowd.distance(descriptor[None])[0])
        return np.asarray(wild * (distance / (float(wild.max()) + 1e-6)))

    def arrays(self) -> Arrays:
        return nested("rbm", self.rbm.arrays()) | nested("crowd", self.crowd.arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(RBM(**within("rbm", arrays)), OnlineSVDD.from_arrays(within("crowd", arrays)))


_FLOW_VARIANCES = [15, 21]  # of u and v, in the upper triangle of F3's covariance
BLANK_PATCH = np.zeros((1, PATCH * PATCH), np.uint8)


def over_a_walker(maps: Floats) -> Floats:
    return spread(maps, 1.0, 1.3)


def is_stirring(weight: Floats) -> bool:
    return bool(weight.max() > _STIRRING)


def describe(motion: Motion) -> Floats:
    u, v = motion.raw_momentum / (motion.raw_weight + 0.3)
    descriptors = log_euclidean(cell_covariances(pixel_features("F3", u, u, v), (1, 1)), 1e-2)
    return np.asarray(descriptors[0])


def as_rows(patches: Pixels) -> Floats:
    return np.asarray(cv2.LUT(patches, _SHADES), np.float32)
