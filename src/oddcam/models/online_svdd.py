"""The online one-class SVM of Wang, Chen and Snoussi.

It follows the data's mean in feature space with a sparse centre Σ αk φ(xk) over a dictionary:
α = K⁻¹κ̄, where κ̄k is the mean of κ(xk, x) over all samples x seen.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddcam.arrays import Arrays, Floats
from oddcam.models.kernels import distance_to_centre, gaussian

RIDGE = 1e-2  # neighbouring frames are near-duplicates, which leaves K close to singular


@dataclass(frozen=True, slots=True)
class Policy:
    coherence: float  # μ0: a sample joins when no atom is more similar to it than this
    capacity: int  # the most atoms
    least_step: float = 0.0  # a floor under 1/t, so that the centre can follow drift


class OnlineSVDD:
    def __init__(
        self, atoms: Floats, alpha: Floats, sigma: float, seen: int, ridge: float = RIDGE
    ) -> None:
        self.atoms = atoms  # (m, D)
        self.alpha = alpha  # (m,)
        self.sigma = sigma
        self.seen = seen
        self.ridge = ridge
        self._inverse: Floats | None = None

    @classmethod
    def of_mean(cls, atoms: Floats, samples: Floats, sigma: float, ridge: float = RIDGE) -> Self:
        """The batch solution for `samples` on a given dictionary."""
        model = cls(atoms, np.zeros(len(atoms)), sigma, len(samples), ridge)
        model.alpha = model.inverse @ gaussian(atoms, samples, sigma).mean(axis=1)
        return model

    @property
    def inverse(self) -> Floats:
        """(K + ridge·I)⁻¹, which only learning needs."""
        if self._inverse is None:
            gram = gaussian(self.atoms, self.atoms, self.sigma)
            self._inverse = np.linalg.inv(gram + self.ridge * np.eye(len(gram)))
        return self._inverse

    @property
    def mean_atom(self) -> Floats:
        """A point that stands for the centre, which itself exists only in feature space."""
        return np.asarray(self.alpha @ self.atoms / self.alpha.sum())

    def distance(self, points: Floats) -> Floats:
        return distance_to_centre(points, self.atoms, self.alpha, self.sigma)

    def learn(self, x: Floats, policy: Policy, past: Floats | None = None) -> None:
        """Take in one sample.

        A new atom needs its mean similarity to all earlier samples. That is exact if they are
        given as `past`; otherwise the centre stands in for them.
        """
        self.seen += 1
        step = max(1 / self.seen, policy.least_step)
        b = gaussian(x[None], self.atoms, self.sigma)[0]
        z = self.inverse @ b
        earlier = self.alpha
        self.alpha = (1 - step) * earlier + step * z
        if b.max() > policy.coherence:
            return
        to_past = b @ earlier if past is None else gaussian(x[None], past, self.sigma).mean()
        mean_similarity = (1 - step) * to_past + step
        schur = 1 + self.ridge - b @ z
        w = np.append(-z, 1.0)
        self._inverse = np.pad(self.inverse, (0, 1)) + np.outer(w, w) / schur
        self.alpha = np.append(self.alpha, 0.0) + w * (mean_similarity - b @ self.alpha) / schur
        self.atoms = np.vstack([self.atoms, x])
        while len(self.atoms) > policy.capacity:
            self._evict()

    def _evict(self) -> None:
        """Drop the atom whose loss moves the centre least, and share its weight among the rest."""
        inverse = self.inverse
        # The newest has had no time to gather weight, so it is spared.
        leaving = (self.alpha**2 / inverse.diagonal())[:-1].argmin()
        kept = np.arange(len(self.atoms)) != leaving
        share = inverse[kept, leaving] / inverse[leaving, leaving]
        self.atoms = self.atoms[kept]
        self.alpha = self.alpha[kept] - share * self.alpha[leaving]
        self._inverse = inverse[np.ix_(kept, kept)] - np.outer(share, inverse[leaving, kept])

    def arrays(self) -> Arrays:
        scalars = {"sigma": np.array([self.sigma]), "seen": np.array([self.seen])}
        return {"atoms": self.atoms, "alpha": self.alpha, **scalars}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["atoms"], arrays["alpha"], arrays["sigma"].item(), arrays["seen"].item())
