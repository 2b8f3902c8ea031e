"""A restricted Boltzmann machine trained by contrastive divergence.

Equation numbers are those of Vu, Nguyen and Phung. Data are rows of M values in [0, 1].
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import repeat
from typing import Self

import numpy as np

from oddcam.arrays import Arrays, Floats, Ints
from oddcam.models.spins import Ascent, Rates, activate, centred, draw, probability, spin_mean

_STABILITY_MARGIN = 2 / 3


class RBM:
    """E = −(s − centre)ᵀ couplings t − visible_fieldᵀ s − hidden_fieldᵀ t, for spins s and t.

    `weights`, `visible_bias` and `hidden_bias` give the same model in the paper's 0/1 form.
    """

    def __init__(
        self, couplings: Floats, visible_field: Floats, hidden_field: Floats, centre: Floats
    ) -> None:
        self.couplings = couplings  # (M, K)
        self.visible_field = visible_field  # (M,)
        self.hidden_field = hidden_field  # (K,)
        self.centre = centre  # (M,)

    @classmethod
    def start(cls, data: Floats, hidden_units: int, rng: np.random.Generator) -> Self:
        """Small random weights, and biases that reproduce the mean row."""
        couplings = rng.normal(0, 0.01 / 4, (data.shape[1], hidden_units)).astype(data.dtype)
        centre = spin_mean(data)
        return cls(couplings, np.arctanh(centre), np.zeros(hidden_units, data.dtype), centre)

    @property
    def weights(self) -> Floats:
        return 4 * self.couplings

    @property
    def visible_bias(self) -> Floats:
        bias: Floats = 2 * (self.visible_field - self.couplings.sum(axis=1))
        return bias

    @property
    def hidden_bias(self) -> Floats:
        return np.asarray(2 * (self.hidden_field - (1 + self.centre) @ self.couplings))

    def hidden_given(self, visible: Floats) -> Floats:
        """p(h = 1 | v), equation 5: (N, M) to (N, K)."""
        return probability(self._up(centred(visible, self.centre)))

    def visible_given(self, hidden: Floats) -> Floats:
        """p(v = 1 | h), equation 4: (N, K) to (N, M)."""
        return probability(self._down(2 * hidden - 1))

    def reconstruct(self, visible: Floats) -> Floats:
        """`visible_given(hidden_given(visible))`, section III-C."""
        spins = self._down(self._up(centred(visible, self.centre)))
        spins += 1
        spins /= 2
        return spins

    def train(
        self, batches: Iterable[Floats], rates: Rates, rng: np.random.Generator | None = None
    ) -> None:
        """One step of CD-1 a batch, equations 8 to 10.

        With `rng` the hidden units are sampled; without it their probabilities stand in.
        """
        couplings, visible_field, hidden_field = map(
            Ascent, (self.couplings, self.visible_field, self.hidden_field)
        )
        rows, dtype = 0, self.couplings.dtype
        for batch in batches:
            if len(batch) != rows:
                # Data above reconstructions, so that one product gives the whole gradient.
                rows = len(batch)
                visible = np.empty((2 * rows, len(self.visible_field)), dtype)
                hidden = np.empty((2 * rows, len(self.hidden_field)), dtype)
                # Weights are 4 couplings and biases 2 fields, and spins are twice as large.
                signed = np.repeat(np.array([1, -1], dtype), rows) * (rates.learning_rate / rows)
                for_fields, for_couplings = signed / 4, signed[:, None] / 16
            centred(batch, self.centre, out=visible[:rows])
            driving = self._up(visible[:rows], out=hidden[:rows])
            self._down(driving if rng is None else draw(driving, rng), out=visible[rows:])
            visible[rows:] -= self.centre
            self._up(visible[rows:], out=hidden[rows:])

            visible_field.step(for_fields @ visible, rates.momentum)
            hidden_field.step(for_fields @ hidden, rates.momentum)
            hidden *= for_couplings
            decay = rates.learning_rate * rates.weight_decay
            couplings.step(visible.T @ hidden, rates.momentum, decay)

    def follow(self, batch: Floats, steps: int, rates: Rates) -> None:
        """Several steps on one batch, at `rates` or as near to them as is stable.

        The batch's mean squared length, in spins, bounds the curvature that a step meets. Steps
        with momentum m diverge once learning rate × curvature / 16 passes 2(1 + m).
        """
        visible = centred(batch, self.centre)
        curvature = float(np.square(visible).sum() + np.square(self._up(visible)).sum()) / len(
            batch
        )
        stable = _STABILITY_MARGIN * 32 * (1 + rates.momentum) / max(curvature, 1e-6)
        rates = replace(rates, learning_rate=min(rates.learning_rate, stable))
        self.train(repeat(batch, steps), rates)

    def contributions(self, data: Floats) -> Floats:
        """Algorithm 2's α: each hidden unit's mean of |weight × activation|."""
        alpha: Floats = np.abs(self.weights).mean(axis=0) * self.hidden_given(data).mean(axis=0)
        return alpha

    def reduced(self, data: Floats, hidden_units: int) -> Self:
        """Algorithm 2: keep the units that contribute most, and centre the result on `data`.

        The mean effect of the dropped units moves into the visible biases.
        """
        order = np.argsort(-self.contributions(data), kind="stable")
        kept, dropped = order[:hidden_units], order[hidden_units:]
        mean_spins = self._up(centred(data, self.centre)).mean(axis=0)
        centre = spin_mean(data)
        return type(self)(
            np.ascontiguousarray(self.couplings[:, kept]),
            self.visible_field + self.couplings[:, dropped] @ mean_spins[dropped],
            (self.hidden_field + (centre - self.centre) @ self.couplings)[kept],
            centre,
        )

    def arrays(self) -> Arrays:
        """`RBM(**rbm.arrays())` is the same machine."""
        return dict(vars(self))

    def _up(self, visible: Floats, out: Floats | None = None) -> Floats:
        return activate(visible, self.couplings, self.hidden_field, out)

    def _down(self, hidden: Floats, out: Floats | None = None) -> Floats:
        return activate(hidden, self.couplings.T, self.visible_field, out)


def binary_codes(probabilities: Floats) -> Ints:
    """Each row rounded to bits and read as a number: 0101 is 5."""
    codes: Ints = (probabilities > 0.5) @ (1 << np.arange(probabilities.shape[1])[::-1])
    return codes
