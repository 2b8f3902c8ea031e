"""The clustering-and-reconstruction deep Boltzmann machine of Vu, Nguyen and Phung, Table I.

    v1 ── h1 ── h2 ── v2

Both visible layers hold the same patch. The few units of h1 cluster it, and h2 reconstructs it.
Each end of the chain is an RBM, and the DBM adds the couplings between their hidden layers.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from oddcam.arrays import Arrays, Floats, nested, within
from oddcam.models.rbm import RBM
from oddcam.models.spins import Ascent, Rates, activate, centred, draw, probability

_MOST_MEAN_FIELD_STEPS = 30
_SETTLED = 1e-3


class Layers(NamedTuple):
    """Spins, a row for each patch or chain. The visible ones are centred."""

    v1: Floats
    h1: Floats
    h2: Floats
    v2: Floats


class DBM:
    def __init__(self, clustering: RBM, reconstruction: RBM, couplings: Floats) -> None:
        self.clustering = clustering  # v1 and h1
        self.reconstruction = reconstruction  # v2 and h2
        self.couplings = couplings  # (K1, K2), between spins; the paper's W⁽²⁾ is 4 times this

    @classmethod
    def joining(cls, clustering: RBM, reconstruction: RBM) -> Self:
        """The DBM made of two pretrained layers. Each has seen its own visible layer in full."""
        shape = len(clustering.hidden_field), len(reconstruction.hidden_field)
        return cls(clustering, reconstruction, np.zeros(shape, clustering.couplings.dtype))

    def h1_given(self, v1: Floats, h2: Floats) -> Floats:
        """Equation 28, in spins."""
        return activate(h2, self.couplings.T, _input(self.clustering, v1))

    def h2_given(self, h1: Floats, v2: Floats) -> Floats:
        """Equation 29, in spins."""
        return activate(h1, self.couplings, _input(self.reconstruction, v2))

    def mean_field(self, data: Floats) -> Layers:
        """The fixed point of equations 31 and 32, for rows of values in [0, 1]."""
        v1 = centred(data, self.clustering.centre)
        v2 = centred(data, self.reconstruction.centre)
        from_v1, from_v2 = _input(self.clustering, v1), _input(self.reconstruction, v2)
        h1 = np.tanh(from_v1)
        h2 = activate(h1, self.couplings, from_v2)
        for _ in range(_MOST_MEAN_FIELD_STEPS):
            before, h1 = h1, activate(h2, self.couplings.T, from_v1)
            activate(h1, self.couplings, from_v2, out=h2)
            if np.abs(h1 - before).max() < _SETTLED:
                break
        return Layers(v1, h1, h2, v2)

    def hidden_given(self, data: Floats) -> tuple[Floats, Floats]:
        """The mean-field probabilities of the clustering and the reconstruction units."""
        layers = self.mean_field(data)
        return probability(layers.h1), probability(layers.h2)

    def reconstruct(self, data: Floats) -> Floats:
        return probability(_visible(self.reconstruction, self.mean_field(data).h2))

    def gibbs_step(
        self, chains: Layers, rng: np.random.Generator, *, sample_all: bool = False
    ) -> Layers:
        """Equations 27 to 30. As in the paper only h1 is sampled, unless `sample_all`."""

        def state(means: Floats) -> Floats:
            return draw(means, rng) if sample_all else means

        h1 = draw(self.h1_given(chains.v1, chains.h2), rng)
        v2 = state(_visible(self.reconstruction, chains.h2)) - self.reconstruction.centre
        v1 = state(_visible(self.clustering, h1)) - self.clustering.centre
        return Layers(v1, h1, state(self.h2_given(h1, v2)), v2)

    def train(self, batches: Iterable[Floats], rates: Rates, rng: np.random.Generator) -> None:
        """Persistent contrastive divergence, equations 22 to 26. The chains start at the data."""
        ascents = [Ascent(parameter) for parameter in self.parameters()]
        chains = None
        for batch in batches:
            data = self.mean_field(batch)
            chains = self.gibbs_step(chains or data, rng)
            for ascent, slope in zip(ascents, self.gradient(data, chains), strict=True):
                # Weights are 4 couplings and biases 2 fields, and spins are twice as large.
                scale = rates.learning_rate / (16 if slope.ndim == 2 else 4)
                decay = rates.learning_rate * rates.weight_decay * (slope.ndim == 2)
                ascent.step(scale * slope, rates.momentum, decay)

    def parameters(self) -> list[Floats]:
        """The three couplings, then the four fields, from v1 to v2."""
        first, second = self.clustering, self.reconstruction
        return [
            *(first.couplings, self.couplings, second.couplings),
            *(first.visible_field, first.hidden_field, second.hidden_field, second.visible_field),
        ]

    @staticmethod
    def gradient(data: Layers, model: Layers) -> list[Floats]:
        """Of the log-likelihood, in the order of `parameters`."""

        def means(x: Layers) -> list[Floats]:
            products = (x.v1.T @ x.h1, x.h1.T @ x.h2, x.v2.T @ x.h2)
            return [p / len(x.h1) for p in products] + [layer.mean(axis=0) for layer in x]

        return [seen - expected for seen, expected in zip(means(data), means(model), strict=True)]

    def cut(self, data: Floats) -> RBM:
        """The v2–h2 end alone. What h1 gives h2 on average over `data` moves into h2's biases."""
        rbm = RBM(**{name: array.copy() for name, array in self.reconstruction.arrays().items()})
        rbm.hidden_field += self.mean_field(data).h1.mean(axis=0) @ self.couplings
        return rbm

    def arrays(self) -> Arrays:
        return {
            "couplings": self.couplings,
            **nested("clustering", self.clustering.arrays()),
            **nested("reconstruction", self.reconstruction.arrays()),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        ends = (RBM(**within(name, arrays)) for name in ("clustering", "reconstruction"))
        return cls(next(ends), next(ends), arrays["couplings"])


def _input(end: RBM, visible: Floats) -> Floats:
    return np.asarray(visible @ end.couplings + end.hidden_field)


def _visible(end: RBM, hidden: Floats) -> Floats:
    return activate(hidden, end.couplings.T, end.visible_field)
