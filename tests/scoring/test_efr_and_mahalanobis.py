import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.utils.estimator_checks import check_estimator

from factorscope import EFR, MahalanobisClassifier, TotalVariability
from factorscope.scoring.linear import class_means_and_within
from factorscope.scoring.mahalanobis import wccn


@pytest.fixture
def cloud():
    random = np.random.default_rng(0)
    labels = random.choice(3, 300, p=[0.6, 0.3, 0.1])
    points = random.normal(size=(300, 4)) + random.normal(size=(3, 4))[labels]
    return points @ random.normal(size=(4, 4)) + 5, labels


def test_each_stage_has_its_defining_property(cloud):
    vectors, _ = cloud
    original, rotated, whitened, radial = EFR().fit(vectors).stages(vectors)
    covariance = np.cov(vectors.T, bias=True)
    np.testing.assert_array_equal(original, vectors)
    np.testing.assert_allclose(pdist(rotated), pdist(vectors))
    spectrum = np.diag(np.linalg.eigvalsh(covariance)[::-1])
    np.testing.assert_allclose(rotated.T @ rotated / 300, spectrum, atol=1e-9)
    np.testing.assert_allclose(whitened.T @ whitened / 300, np.eye(4), atol=1e-9)
    lengths = cdist(vectors, [vectors.mean(0)], "mahalanobis", VI=np.linalg.inv(covariance))
    np.testing.assert_allclose(radial, whitened / lengths)  # Eq. 2


def test_repeated_passes_spread_vectors_evenly_on_the_sphere(cloud):
    radial = EFR(n_passes=20).fit_transform(cloud[0] ** 3)
    np.testing.assert_allclose(radial.T @ radial / 300, np.eye(4) / 4, atol=1e-3)


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_whitening_stays_in_the_span_of_the_data(cloud, scale):
    embedded = (cloud[0] @ np.random.default_rng(1).normal(size=(4, 30)) * scale).astype("f4")
    radial, expected = EFR().fit_transform(embedded), EFR().fit_transform(cloud[0])
    assert radial.shape == (300, 4)
    np.testing.assert_allclose(pdist(radial), pdist(expected), atol=1e-3)


def test_decision_is_equation_4(cloud):
    vectors, labels = cloud
    shares = np.bincount(labels) / 300
    within = sum(shares[k] * np.cov(vectors[labels == k].T, bias=True) for k in range(3))
    means = [vectors[labels == k].mean(0) for k in range(3)]
    distances = cdist(vectors, means, "mahalanobis", VI=np.linalg.inv(within))
    expected = softmax(-0.5 * distances**2 + np.log(shares), axis=1)
    found = MahalanobisClassifier().fit(vectors, labels).predict_proba(vectors)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_wccn_whitens_the_within_class_covariance(cloud):
    vectors, labels = cloud
    _, within = class_means_and_within(vectors @ wccn(vectors, labels), labels)
    np.testing.assert_allclose(within, np.eye(4), atol=1e-4)


@pytest.mark.parametrize("estimator", [EFR(), MahalanobisClassifier(), TotalVariability(2, 2)])
def test_scikit_learn_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
