"""Where a picture's edges lie and which way they run: what light does not change about a view."""

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels, Size

STRUCTURE_SIZE = (96, 64)
_LEAST_EDGE = 6.0  # in Sobel's units: under one grey level a pixel
_LEAST_SHARE = 0.01  # of the picture, that must be edge
_LEAST_LOCAL_ENERGY = 0.06  # likewise of a block, where noise averages out less


def structure_of(pixels: Pixels) -> Floats:
    """(2, places). Angles are doubled, so an edge is the same whichever side is the brighter."""
    small = cv2.resize(pixels, STRUCTURE_SIZE, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0)
    across = np.asarray(cv2.Sobel(smooth, -1, 1, 0), np.float32).ravel()
    down = np.asarray(cv2.Sobel(smooth, -1, 0, 1), np.float32).ravel()
    energy = across * across + down * down
    # Edges count against the picture's own contrast, so that dimming changes nothing.
    faint = max(_LEAST_EDGE**2, float(np.median(energy[::5])))
    weight = energy / (energy + faint) ** 2
    edges = np.stack([(across * across - down * down) * weight, 2 * across * down * weight])
    # Two views of upright things would otherwise agree by that alone.
    edges -= edges.mean(axis=1, keepdims=True)
    return edges


def has_structure(edges: Floats) -> bool:
    return bool(np.vdot(edges, edges) > _LEAST_SHARE * edges.shape[1])


def agreement(known: Floats, seen: Floats) -> float:
    """The share of the `known` edges that are `seen`: 1 for one view, and near 0 for two."""
    known_energy, seen_energy = float(np.vdot(known, known)), float(np.vdot(seen, seen))
    # Dim light weakens every edge alike, which is no reason to disagree.
    expected = (known_energy * min(known_energy, max(seen_energy, known_energy / 9))) ** 0.5
    return float(np.vdot(known, seen)) / max(expected, 1e-9)


def local_agreement(known: Floats, seen: Floats, blocks: Size) -> tuple[Floats, Bools]:
    """`agreement` in each block of a grid, and which blocks have edges enough to say."""

    def mean_product(one: Floats, other: Floats) -> Floats:
        product = (one * other).sum(axis=0).reshape(STRUCTURE_SIZE[::-1])
        return np.asarray(cv2.resize(product, blocks, interpolation=cv2.INTER_AREA), np.float32)

    energy = mean_product(known, known)
    expected = np.sqrt(energy * np.clip(mean_product(seen, seen), energy / 9, energy))
    return mean_product(known, seen) / (expected + 1e-9), energy > _LEAST_LOCAL_ENERGY
