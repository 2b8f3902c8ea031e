"""Where a picture's edges lie and which way they run: what light does not change about a view.

It is a field of gradient orientations in the double-angle form of the structure tensor, with
divisive contrast normalisation. Two fields are compared by normalised correlation.
"""

from typing import Any

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels, Size

_Sums = Floats | np.floating[Any]

STRUCTURE_SIZE = (96, 64)  # pixels; so small that noise, rain and a slight shake average out
_LEAST_EDGE = 6.0  # in Sobel's units, 8 to a grey level a pixel; a codec's banding is weaker
_LEAST_ENERGY = 0.01  # mean over the picture, where a strong edge has 1; a blank one has less
_LEAST_LOCAL_ENERGY = 0.06  # likewise over a block, where noise averages out less
FAINTEST = 1 / 9  # share of their energy to which dim light may weaken edges that still count
_SMOOTHING = 3, 3  # pixels, of a Gaussian, so that edges a pixel apart still overlap
_MEDIAN_STRIDE = 5  # pixels; a sample is enough, and a stride prime to the width visits each column
_TINY = 1e-9  # keeps a blank picture from dividing by zero


def structure_of(pixels: Pixels, *, is_local: bool = False) -> Floats:
    """(2, places). Angles are doubled, so an edge is the same whichever side is the brighter.

    If it `is_local`, no part depends on the rest of the picture, which may be covered.
    """
    small = cv2.resize(pixels, STRUCTURE_SIZE, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small.astype(np.float32), _SMOOTHING, 0)
    across = np.asarray(cv2.Sobel(smooth, -1, 1, 0), np.float32).ravel()
    down = np.asarray(cv2.Sobel(smooth, -1, 0, 1), np.float32).ravel()
    energy = across * across + down * down
    # Edges count against the picture's own contrast, so that dimming changes nothing.
    faint = max(_LEAST_EDGE**2, 0 if is_local else middle(energy[::_MEDIAN_STRIDE]))
    weight = energy / (energy + faint) ** 2
    edges = np.stack([(across * across - down * down) * weight, 2 * across * down * weight])
    if not is_local:  # two views of upright things would otherwise agree by that alone
        edges -= edges.mean(axis=1, keepdims=True)
    return edges


def middle(values: Floats) -> float:
    """The upper median of a vector, several times sooner than `np.median`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def has_structure(edges: Floats) -> bool:
    return bool(np.vdot(edges, edges) > _LEAST_ENERGY * edges.shape[1])


def _correlation(product: _Sums, known_energy: _Sums, seen_energy: _Sums) -> Floats:
    """Normalised so that edges which dim light has weakened agree, and further edges do no harm."""
    credited = seen_energy.clip(FAINTEST * known_energy, known_energy)
    return np.asarray(product / (np.sqrt(known_energy * credited) + _TINY))


def agreement(known: Floats, seen: Floats) -> float:
    """The share of the `known` edges that are `seen`: 1 for one view, and near 0 for two."""
    return float(_correlation(np.vdot(known, seen), np.vdot(known, known), np.vdot(seen, seen)))


def mean_product(one: Floats, other: Floats, blocks: Size) -> Floats:
    """The mean inner product of two fields in each block of a grid."""
    product = (one[0] * other[0] + one[1] * other[1]).reshape(STRUCTURE_SIZE[::-1])
    return np.asarray(cv2.resize(product, blocks, interpolation=cv2.INTER_AREA), np.float32)


def local_agreement(known: Floats, seen: Floats, blocks: Size) -> tuple[Floats, Bools]:
    """`agreement` in each block of a grid, and which blocks have edges enough to say."""
    energy, product = mean_product(known, known, blocks), mean_product(known, seen, blocks)
    shares = _correlation(product, energy, mean_product(seen, seen, blocks))
    return shares, energy > _LEAST_LOCAL_ENERGY


def best_shift(known: Floats, seen: Floats) -> tuple[float, float]:
    """The peak of their cross-correlation: the shift as a share of the view, and the agreement."""
    width, height = STRUCTURE_SIZE
    known, seen = (each - each.mean(axis=1, keepdims=True) for each in (known, seen))
    ours, theirs = (np.fft.fft2((e[0] + 1j * e[1]).reshape(height, width)) for e in (known, seen))
    products = np.fft.ifft2(ours.conj() * theirs).real
    row, column = divmod(int(products.argmax()), width)
    shift = np.hypot(min(column, width - column) / width, min(row, height - row) / height)
    peak = _correlation(products[row, column], np.vdot(known, known), np.vdot(seen, seen))
    return float(shift), float(peak)
