"""The covariance paper's model of a crowd: a one-class SVM on the covariance of the whole flow."""

from collections.abc import Sequence

import numpy as np

from oddcam.arrays import Floats
from oddcam.features.covariance import cell_covariances, log_euclidean, pixel_features
from oddcam.models.kernels import typical_distance
from oddcam.models.online_svdd import OnlineSVDD
from oddcam.perception.flow import Motion
from oddcam.perception.grid import over_a_walker

_ATOMS = 48
_RIDGE = 1e-2  # a frame in which little moves has a singular covariance
_FEATURES = 8  # of F3: y, x, u, v and four derivatives
_U, _V = 2, 3
_ROWS, _COLUMNS = np.triu_indices(_FEATURES)
_FLOW_VARIANCES = np.flatnonzero((_ROWS == _COLUMNS) & np.isin(_ROWS, (_U, _V)))


def describe(motion: Motion) -> Floats:
    u, v = motion.raw_flow
    descriptors = log_euclidean(cell_covariances(pixel_features("F3", u, u, v), (1, 1)), _RIDGE)
    return np.asarray(descriptors[0])


def learn_crowd(descriptors: Sequence[Floats]) -> OnlineSVDD:
    atoms = np.array(descriptors[:: -(-len(descriptors) // _ATOMS)])
    weights = np.full(len(atoms), 1 / len(atoms))
    return OnlineSVDD(atoms, weights, typical_distance(atoms), len(descriptors))


def unrest(crowd: OnlineSVDD, motion: Motion) -> Floats | None:
    """The distance from the usual, shown where the flow is strongest.

    A crowd that is calmer than usual is no alarm, so only more varied flow counts.
    """
    descriptor = describe(motion)
    if (descriptor - crowd.mean_atom)[_FLOW_VARIANCES].sum() <= 0:
        return None
    strength = np.sqrt(over_a_walker(motion.raw_energy))
    distance = float(crowd.distance(descriptor[None])[0])
    return np.asarray(strength * (distance / (float(strength.max()) + 1e-6)))
