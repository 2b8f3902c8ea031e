"""Binary units written as spins, s = 2x − 1, which is how the Boltzmann machines compute.

A unit's mean is then one `tanh`, where a sigmoid costs four passes over the array. Visible spins
are also centred on the data's mean. That leaves the model as it is, but keeps the mean brightness
from swamping the gradient, so learning needs far fewer steps.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddcam.arrays import Floats

_MOST_BIAS = 0.96  # keeps the bias of an all-black or all-white pixel finite


@dataclass(frozen=True, slots=True)
class Rates:
    """Settings of gradient ascent, on the scale of the paper's weights."""

    learning_rate: float = 0.1
    momentum: float = 0.0
    weight_decay: float = 0.0


class Ascent:
    """Gradient ascent with momentum on one array, in place."""

    def __init__(self, parameter: Floats) -> None:
        self._parameter = parameter
        self._velocity = np.zeros_like(parameter)

    def step(self, change: Floats, momentum: float, decay: float = 0.0) -> None:
        if decay:
            change -= decay * self._parameter
        self._velocity *= momentum
        self._velocity += change
        self._parameter += self._velocity


def spin_mean(data: Floats) -> Floats:
    mean: Floats = np.clip(2 * data.mean(axis=0) - 1, -_MOST_BIAS, _MOST_BIAS)
    return mean


def centred(data: Floats, centre: Floats, out: Floats | None = None) -> Floats:
    """Values in [0, 1] as centred spins."""
    spins: Floats = np.multiply(data, 2, out=out)
    spins -= 1 + centre
    return spins


def probability(spins: Floats) -> Floats:
    return (spins + 1) / 2


def activate(inputs: Floats, couplings: Floats, field: Floats, out: Floats | None = None) -> Floats:
    """The mean of each spin in a layer, given the layer that feeds it."""
    total: Floats = np.matmul(inputs, couplings, out=out)
    total += field
    return np.tanh(total, out=total)


def draw(means: Floats, rng: np.random.Generator) -> Floats:
    """Spins of −1 or 1 with the given means."""
    dtype: Any = means.dtype
    margin: Floats = rng.random(means.shape, dtype=dtype)
    margin *= -2
    margin += 1
    margin += means
    return np.copysign(1, margin, out=margin)
