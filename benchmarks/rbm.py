"""CD-1 training against scikit-learn's `BernoulliRBM`: the same shapes, on one thread each."""

import time

import numpy as np
from common import publish, table
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

from oddcam.models.rbm import RBM
from oddcam.models.spins import Rates

PATCHES = np.random.default_rng(0).random((100_000, 216), dtype=np.float32)


def ours(rates, *, is_sampled):
    rng = np.random.default_rng(0)
    RBM.start(PATCHES[:4000], 100, rng).train(
        PATCHES.reshape(-1, 100, 216), rates, rng if is_sampled else None
    )


def products_alone():
    weights, hidden = PATCHES[:100].T.copy(), PATCHES[:200, :100].copy()
    for _ in range(len(PATCHES) // 100):
        np.matmul(PATCHES[:100] @ weights @ weights.T, weights)
        np.matmul(PATCHES[:200].T, hidden)


WAYS = {
    "scikit-learn": lambda: BernoulliRBM(100, batch_size=100, n_iter=1, random_state=0).fit(
        PATCHES
    ),
    "oddcam, with sampled hidden units as there": lambda: ours(Rates(), is_sampled=True),
    "oddcam, as the detectors train": lambda: ours(Rates(0.1, 0.9, 2e-4), is_sampled=False),
    "The limit: CD-1's matrix products alone": products_alone,
}


def main():
    best = dict.fromkeys(WAYS, 0.0)
    with threadpool_limits(1):
        for _ in range(7):
            for name, train in WAYS.items():
                began = time.perf_counter()
                train()
                best[name] = max(best[name], len(PATCHES) / (time.perf_counter() - began))
    rows = [
        [name, f"{rate:,.0f}", f"{rate / best['scikit-learn']:.1f}"] for name, rate in best.items()
    ]
    publish("speed.md", "rbm", table(("", "Patches/s", "Ratio"), rows))


if __name__ == "__main__":
    main()
