"""Support vector data description: the smallest sphere around the data, in feature space."""

import numpy as np

from oddcam.arrays import Floats

_TOLERANCE = 1e-6
_MOST_STEPS = 200_000


def solve_svdd(gram: Floats, penalty: float) -> Floats:
    """The α that minimises αᵀKα − αᵀdiag(K), with Σα = 1 and 0 ≤ α ≤ penalty.

    Each step moves weight between the pair that gains most (sequential minimal optimisation).
    A penalty under 1/n has no solution, and gives the nearest: the plain mean.
    """
    count = len(gram)
    if penalty * count <= 1:
        return np.full(count, 1 / count)
    diagonal = gram.diagonal()
    alpha = np.clip(1 - penalty * np.arange(count), 0, penalty)
    slope = 2 * gram @ alpha - diagonal
    for _ in range(_MOST_STEPS):
        gaining = np.where(alpha < penalty, slope, np.inf).argmin()
        drop = np.where(alpha > 0, slope - slope[gaining], 0).clip(min=0)
        if drop.max() < _TOLERANCE:
            break
        curvature = 2 * (diagonal[gaining] + diagonal - 2 * gram[gaining]).clip(min=1e-12)
        losing = (drop**2 / curvature).argmax()
        step = min(drop[losing] / curvature[losing], alpha[losing], penalty - alpha[gaining])
        alpha[gaining] += step
        alpha[losing] -= step
        slope += 2 * step * (gram[gaining] - gram[losing])
    return alpha
