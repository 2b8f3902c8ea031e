"""The Gaussian kernel, κ(x, y) = exp(−‖x − y‖² / 2σ²)."""

import numpy as np

from oddcam.arrays import Floats

_LEAST_NET_SHARE = 1e-2


def squared_distances(first: Floats, second: Floats) -> Floats:
    """(N, D) and (M, D) to (N, M)."""
    origin = second.mean(axis=0)  # near the data, so that the subtraction below keeps its digits
    first, second = first - origin, second - origin
    squares: Floats = first @ second.T
    squares *= -2
    squares += np.einsum("nd,nd->n", first, first)[:, None]
    squares += np.einsum("md,md->m", second, second)
    return np.maximum(squares, 0, out=squares)


def gaussian(first: Floats, second: Floats, sigma: float) -> Floats:
    kernel: Floats = np.exp(squared_distances(first, second) / (-2 * sigma**2))
    return kernel


def typical_distance(samples: Floats) -> float:
    """A width σ that suits the samples, even if they are all alike."""
    return max(1.0, float(np.sqrt(squared_distances(samples, samples).mean())))


def distance_to_centre(points: Floats, atoms: Floats, alpha: Floats, sigma: float) -> Floats:
    """How far each point is from the centre Σ αk φ(atom k), in the log domain.

    The squared distance in feature space, αᵀKα − 2αᵀb + 1, falls as αᵀb rises, but far from the
    atoms it rounds to a constant. σ·sqrt(−2 log αᵀb) ranks points in the same order, keeps
    growing, and for a single atom is the plain distance to it.
    """
    exponents = squared_distances(points, atoms) / (-2 * sigma**2)
    largest = exponents.max(axis=1, keepdims=True)
    kernel = np.exp(exponents - largest)
    # An online α has negative entries, which far from the data can cancel the rest.
    similarity = np.maximum(kernel @ alpha, _LEAST_NET_SHARE * (kernel @ np.abs(alpha)))
    log_similarity = np.log(similarity.clip(min=np.finfo(kernel.dtype).tiny)) + largest[:, 0]
    distances: Floats = sigma * np.sqrt((-2 * log_similarity).clip(min=0))
    return distances
