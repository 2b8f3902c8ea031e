import numpy as np
import pytest
from sklearn.svm import OneClassSVM

from oddcam.models.kernels import distance_to_centre, gaussian
from oddcam.models.online_svdd import OnlineSVDD, Policy
from oddcam.models.svdd import solve_svdd


@pytest.fixture(params=range(3))
def points(request):
    return np.random.default_rng(request.param).normal(size=(150, 3))


@pytest.mark.parametrize("penalty", [0.02, 0.1, 0.9])
def test_svdd_agrees_with_scikit_learn(points, penalty):
    gram = gaussian(points, points, 1.5)
    theirs = OneClassSVM(kernel="precomputed", nu=1 / (penalty * 150), tol=1e-8).fit(gram)
    alpha = np.zeros(150)
    alpha[theirs.support_] = theirs.dual_coef_[0] / theirs.dual_coef_.sum()
    assert np.allclose(gram @ solve_svdd(gram, penalty), gram @ alpha, atol=1e-4)


def test_the_recursions_give_the_batch_solution(points):
    model = OnlineSVDD.of_mean(points[:3], points[:10], 1.5)
    for seen in range(10, 150):
        model.learn(points[seen], Policy(coherence=1.0, capacity=1000), past=points[:seen])
    assert np.allclose(model.alpha, OnlineSVDD.of_mean(model.atoms, points, 1.5).alpha, atol=1e-9)


def test_a_sparse_dictionary_gives_the_batch_solution_too(points):
    model = OnlineSVDD.of_mean(points[:1], points[:1], 1.5)
    for seen in range(1, 150):
        model.learn(points[seen], Policy(coherence=0.7, capacity=1000), past=points[:seen])
    assert 5 < len(model.atoms) < 50
    assert np.allclose(model.alpha, OnlineSVDD.of_mean(model.atoms, points, 1.5).alpha, atol=1e-9)


def test_a_capped_dictionary_follows_drift_and_keeps_its_inverse_exact(points):
    model = OnlineSVDD.of_mean(points[:5], points[:5], 1.0)
    for step in range(3000):
        model.learn(0.3 * points[step % 150] + step / 100, Policy(0.9, 20, least_step=0.02))
    assert len(model.atoms) == 20
    assert np.allclose(model.inverse, OnlineSVDD.from_arrays(model.arrays()).inverse, atol=1e-6)
    now, at_first = model.distance(np.array([[29.5] * 3, [0.0] * 3]))
    assert now < 2 < 20 < at_first


def test_the_distance_does_not_saturate():
    far = np.array([[3.0, 4], [300, 400], [3000, 4000]])
    assert np.allclose(distance_to_centre(far, np.zeros((1, 2)), np.ones(1), 0.7), [5, 500, 5000])
