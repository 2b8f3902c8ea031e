"""RBMs and DBMs small enough to enumerate every state of."""

from itertools import product

import numpy as np
import pytest

from oddcam.models.dbm import DBM, Layers
from oddcam.models.rbm import RBM, binary_codes
from oddcam.models.spins import Rates, centred


def bits(count):
    return np.array(list(product((0.0, 1.0), repeat=count)))


def random_rbm(rng, visible=4, hidden=3, scale=0.4):
    return RBM(*(rng.normal(0, scale, s) for s in ((visible, hidden), visible, hidden, visible)))


def joint(rbm):
    """p(v, h) from the paper's energy."""
    v, h = bits(len(rbm.visible_bias)), bits(len(rbm.hidden_bias))
    weights = np.exp(v @ rbm.weights @ h.T + (v @ rbm.visible_bias)[:, None] + h @ rbm.hidden_bias)
    return v, h, weights / weights.sum()


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_rbm_conditionals(rng):
    v, h, p = joint(rbm := random_rbm(rng))
    assert np.allclose(rbm.hidden_given(v), p @ h / p.sum(axis=1)[:, None])
    assert np.allclose(rbm.visible_given(h), p.T @ v / p.sum(axis=0)[:, None])
    assert np.allclose(rbm.reconstruct(v), rbm.visible_given(rbm.hidden_given(v)))


def test_the_mean_cd_step_is_the_enumerated_one(rng):
    v, h, p = joint(rbm := random_rbm(rng))
    data, up = v[[3, 9, 14]], (p / p.sum(axis=1)[:, None])[[3, 9, 14]]
    redrawn = rbm.visible_given(h)

    def statistics(visible):
        return (
            centred(visible, rbm.centre)[:, :, None] * (2 * rbm.hidden_given(visible) - 1)[:, None]
        )

    expected = statistics(data).mean(axis=0) - np.tensordot(up.mean(axis=0), statistics(redrawn), 1)
    before = rbm.weights
    rbm.train([np.tile(data, (40_000, 1))], Rates(1.0), rng)
    assert np.allclose(rbm.weights - before, expected / 4, atol=0.003)


def test_cd_raises_the_exact_likelihood(rng):
    data = np.tile(bits(4)[[3, 12]], (50, 1))
    rbm = RBM.start(data, 3, rng)
    assert joint(rbm)[2].sum(axis=1)[[3, 12]].sum() < 0.15
    rbm.train([data] * 800, Rates(0.2, 0.5), rng)
    assert joint(rbm)[2].sum(axis=1)[[3, 12]].sum() > 0.6


def test_following_one_batch_stays_stable_at_any_rate(rng):
    batch = rng.random((8, 216), dtype=np.float32)
    rbm = RBM.start(np.full_like(batch, 0.1), 50, rng)
    before = np.abs(rbm.reconstruct(batch) - batch).mean()
    rbm.follow(batch, 200, Rates(10.0, 0.9))
    assert np.abs(rbm.reconstruct(batch) - batch).mean() < before / 3


def test_algorithm_2_keeps_the_units_that_contribute_most(rng):
    rbm, data = random_rbm(rng, 6, 5), rng.random((30, 6))
    rbm.couplings[:, [0, 3]] *= 1e-4
    terms = np.abs(rbm.weights[None] * rbm.hidden_given(data)[:, None])
    assert np.allclose(rbm.contributions(data), terms.mean(axis=(0, 1)))
    smaller = rbm.reduced(data, 3)
    assert smaller.weights.shape == (6, 3)
    assert np.allclose(smaller.reconstruct(data), rbm.reconstruct(data), atol=1e-3)


def test_binary_codes():
    assert binary_codes(np.array([[0.1, 0.9, 0.2, 0.8]])).tolist() == [5]


def random_dbm(rng, between=0.4):
    return DBM(random_rbm(rng, 3, 2), random_rbm(rng, 3, 3), rng.normal(0, between, (2, 3)))


def dbm_states(dbm):
    """Every state, and its probability."""
    v1, h1, h2, v2 = np.split(2 * bits(11) - 1, [3, 5, 8], axis=1)
    states = Layers(v1 - dbm.clustering.centre, h1, h2, v2 - dbm.reconstruction.centre)
    couplings, fields = dbm.parameters()[:3], dbm.parameters()[3:]
    pairs = (states.v1, h1), (h1, h2), (states.v2, h2)
    harmony = sum(((a @ w) * b).sum(axis=1) for (a, b), w in zip(pairs, couplings, strict=True))
    weights = np.exp(harmony + sum(x @ f for x, f in zip(states, fields, strict=True)))
    return states, weights / weights.sum()


def showing(dbm, states, patch):
    ends = (states.v1, dbm.clustering), (states.v2, dbm.reconstruction)
    return np.all(
        [np.isclose(v, centred(patch, end.centre)).all(axis=1) for v, end in ends], axis=0
    )


def test_dbm_conditionals(rng):
    states, p = dbm_states(dbm := random_dbm(rng))
    one = Layers(*(layer[[777]] for layer in states))
    for name, given in ("h1", dbm.h1_given(one.v1, one.h2)), ("h2", dbm.h2_given(one.h1, one.v2)):
        others = [other for other in Layers._fields if other != name]
        same = np.all([(getattr(states, o) == getattr(one, o)).all(axis=1) for o in others], axis=0)
        assert np.allclose(given[0], np.average(getattr(states, name), 0, p * same))


def test_dbm_gradient_is_that_of_the_exact_likelihood(rng):
    dbm, patch = random_dbm(rng), np.array([1.0, 0, 1])

    def log_likelihood():
        states, p = dbm_states(dbm)
        return np.log(p[showing(dbm, states, patch)].sum())

    def sample(weights):
        counts = (weights / weights.sum() * 500_000).round().astype(int)
        return Layers(*(layer.repeat(counts, axis=0) for layer in states))

    states, p = dbm_states(dbm)
    slopes = dbm.gradient(sample(p * showing(dbm, states, patch)), sample(p))
    for parameter, slope in zip(dbm.parameters(), slopes, strict=True):
        for place in np.ndindex(parameter.shape):
            before = log_likelihood()
            parameter[place] += 1e-6
            assert (log_likelihood() - before) / 1e-6 == pytest.approx(slope[place], abs=2e-3)


def test_mean_field_is_close_to_the_posterior_when_the_layers_are_weakly_coupled(rng):
    dbm, patch = random_dbm(rng, between=0.1), np.array([0.0, 1, 1])
    states, p = dbm_states(dbm)
    found, weights = dbm.mean_field(patch[None]), p * showing(dbm, states, patch)
    assert np.allclose(found.h1[0], np.average(states.h1, 0, weights), atol=0.03)
    assert np.allclose(found.h2[0], np.average(states.h2, 0, weights), atol=0.03)


def test_gibbs_chains_reach_the_models_distribution(rng):
    states, p = dbm_states(dbm := random_dbm(rng))
    chains = Layers(*(layer[[0] * 20_000] for layer in states))
    for _ in range(30):
        chains = dbm.gibbs_step(chains, rng, sample_all=True)
    assert np.allclose(chains.h1.T @ chains.h2 / 20_000, (states.h1.T * p) @ states.h2, atol=0.03)
    assert np.allclose(chains.v2.mean(axis=0), p @ states.v2, atol=0.03)
