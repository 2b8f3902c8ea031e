"""The covariance descriptor of Wang, Chen and Snoussi."""

from functools import cache
from itertools import pairwise, product
from typing import Literal

import numpy as np

from oddcam.arrays import Floats, Ints
from oddcam.features.flow import derivative

FeatureSet = Literal["F1", "F2", "F3", "F4", "F5"]

_F3 = ("y", "x", "u", "v", "ux", "uy", "vx", "vy")
_F4 = (*_F3, "uxx", "uyy", "vxx", "vyy")
FEATURES: dict[FeatureSet, tuple[str, ...]] = {
    "F1": ("y", "x", "u", "v", "ux", "uy"),
    "F2": ("y", "x", "u", "v", "vx", "vy"),
    "F3": _F3,
    "F4": _F4,
    "F5": (*_F4, "I", "Ix", "Iy", "Ixx", "Iyy"),
}


def pixel_features(feature_set: FeatureSet, intensity: Floats, u: Floats, v: Floats) -> Floats:
    """(features, H, W). A name's letters after the first are derivatives: uxx is ∂²u/∂x²."""
    y, x = np.arange(len(u), dtype=u.dtype)[:, None], np.arange(u.shape[1], dtype=u.dtype)
    fields = {"y": y, "x": x, "u": u, "v": v, "I": intensity}
    features = np.empty((len(FEATURES[feature_set]), *u.shape), np.float32)
    for plane, name in zip(features, FEATURES[feature_set], strict=True):
        field, axes = fields[name[0]], name[1:]
        plane[:] = derivative(field, axes.count("x"), axes.count("y")) if axes else field
    return features


def cell_covariances(features: Floats, grid: tuple[int, int]) -> Floats:
    """The sample covariance over each cell of a grid of (rows, columns): (cells, F, F).

    Cells do not overlap, so one product a cell does less work than integral images would.
    """
    rows, columns = (
        pairwise([round(length * part / count) for part in range(count + 1)])
        for length, count in zip(features.shape[1:], grid, strict=True)
    )
    cells = (features[:, slice(*row), slice(*column)] for row, column in product(rows, columns))
    return np.array([_covariance(cell.reshape(len(features), -1)) for cell in cells])


def _covariance(rows: Floats) -> Floats:
    """`np.cov`, which takes three times as long."""
    centred = rows.astype(np.float64)
    centred -= centred.mean(axis=1, keepdims=True)
    return np.asarray(centred @ centred.T / (rows.shape[1] - 1))


def log_euclidean(covariances: Floats, ridge: float) -> Floats:
    """log(C + ridge·I) as vectors, whose distances are the matrices' Frobenius distances.

    A still frame's covariance is singular, and the ridge is what keeps its logarithm finite.
    """
    values, axes = np.linalg.eigh(covariances)
    logs = (axes * np.log(values.clip(min=0) + ridge)[..., None, :]) @ axes.swapaxes(-1, -2)
    row, column, weights = _triangle(covariances.shape[-1])
    vectors: Floats = logs[..., row, column] * weights
    return vectors


def as_matrix(vector: Floats) -> Floats:
    """The symmetric matrix that `log_euclidean` made this vector from."""
    side = int((2 * len(vector)) ** 0.5)
    row, column, weights = _triangle(side)
    matrix = np.empty((side, side))
    matrix[row, column] = matrix[column, row] = vector / weights
    return matrix


@cache
def _triangle(side: int) -> tuple[Ints, Ints, Floats]:
    row, column = np.triu_indices(side)
    return row, column, np.where(row == column, 1, np.sqrt(2))
