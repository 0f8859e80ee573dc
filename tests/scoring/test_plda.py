import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from factorscope.scoring.plda import fit_plda

WITHIN = np.array([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 0.2]])
BETWEEN = np.diag([4.0, 1, 2])


def fitted(classes=1500, takes=4):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(classes), takes)
    centres = rng.multivariate_normal([5, 0, -5], BETWEEN, classes)
    plda = fit_plda(centres[labels] + rng.multivariate_normal([0] * 3, WITHIN, len(labels)), labels)
    back = np.linalg.inv(plda.basis)
    return plda, back.T @ np.diag(plda.between) @ back, back.T @ back


def test_both_covariances_are_recovered():
    _, between, within = fitted()
    assert_allclose(within, WITHIN, atol=0.06)
    assert_allclose(between, BETWEEN, atol=0.3)


def test_ratios_equal_those_of_the_joint_gaussian_of_all_takes():
    plda, between, within = fitted(30, 4)
    rng = np.random.default_rng(1)
    speakers, tests = [rng.normal(size=(n, 3)) for n in (1, 3)], rng.normal(size=(4, 3))

    def together(vectors):
        n = len(vectors)
        covariance = np.kron(np.ones((n, n)), between) + np.kron(np.eye(n), within)
        return multivariate_normal(np.tile(plda.mean, n), covariance).logpdf(np.ravel(vectors))

    dense = [[together([*s, t]) - together(s) - together([t]) for t in tests] for s in speakers]
    means = np.array([takes.mean(axis=0) for takes in speakers])
    assert_allclose(plda.log_ratios(means, np.array([1, 3]), tests), dense)
    distances = cdist(means, tests, "mahalanobis", VI=np.linalg.inv(within))
    assert_allclose(plda.squared_distances(means, tests), distances**2)


def test_two_classes_of_one_vector_give_finite_ratios_in_the_right_order():
    vectors = np.eye(5)[:2]
    ratios = fit_plda(vectors, np.arange(2)).log_ratios(vectors, np.ones(2), vectors)
    assert np.isfinite(ratios).all()
    assert ratios[0, 0] > 0 > ratios[0, 1]
