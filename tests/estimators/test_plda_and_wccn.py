import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from factorscope import EFR, PLDA, WCCN, InputError
from factorscope.scoring.plda import fit_plda

RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.permutation(np.repeat(np.arange(12), np.arange(12) % 5 + 1))  # 1 to 5 takes
NAMES = np.array([f"speaker {number}" for number in NUMBERS])
VECTORS = 3 * RANDOM.normal(size=(12, 3))[NUMBERS] + RANDOM.normal(size=(len(NUMBERS), 3))
TAKES, TESTS = RANDOM.normal(size=(5, 3)), RANDOM.normal(size=(4, 3))


def dense_ratios(plda, takes, tests):
    def together(vectors):
        n = len(vectors)
        covariance = np.kron(np.ones((n, n)), plda.between_) + np.kron(np.eye(n), plda.within_)
        return multivariate_normal(np.tile(plda.mean_, n), covariance).logpdf(np.ravel(vectors))

    return [together([*takes, test]) - together(takes) - together([test]) for test in tests]


def test_trials_equal_the_joint_gaussian_of_all_takes():
    plda = PLDA().fit(VECTORS, NAMES)
    expected = [dense_ratios(plda, TAKES[rows], TESTS) for rows in ([1], [0, 2, 3, 4])]
    assert_allclose(plda.score_trials(TAKES, list("zazzz"), TESTS), expected)
    assert_allclose(plda.verify(TAKES, TESTS), dense_ratios(plda, TAKES, TESTS))


def test_probabilities_follow_from_the_ratios_and_the_priors():
    plda = PLDA().fit(VECTORS, NAMES)
    members = [VECTORS[np.isin(NAMES, name)] for name in plda.classes_]
    odds = np.array([len(own) * np.exp(dense_ratios(plda, own, TESTS)) for own in members])
    assert_allclose(plda.predict_proba(TESTS), (odds / odds.sum(axis=0)).T)


@pytest.mark.parametrize("labels", [NAMES, NAMES.tolist(), 7 * NUMBERS - 20])
def test_any_labels_give_the_same_model(labels):
    assert_allclose(fit_plda(VECTORS, labels).between, fit_plda(VECTORS, NUMBERS).between)
    found, expected = (WCCN().fit_transform(VECTORS, y) for y in (labels, NUMBERS))
    assert_allclose(found, expected)


def test_vectors_that_skipped_the_normalisation_are_refused():
    efr, plda = make_pipeline(EFR(), PLDA()).fit(VECTORS, NAMES)
    takes, tests = efr.transform(TAKES), efr.transform(TESTS)
    assert_allclose(plda.verify(takes, tests), dense_ratios(plda, takes, tests))
    for pair in [(TAKES, tests), (takes, TESTS)]:
        with pytest.raises(InputError, match="same EFR"):
            plda.verify(*pair)
    with pytest.raises(InputError, match="same EFR"):
        fit_plda(efr.transform(VECTORS), NAMES).log_ratios(takes, np.ones(5), TESTS)


def test_wccn_whitens_each_class_about_its_mean():
    normalised = WCCN().fit_transform(VECTORS, NAMES)
    members = [normalised[np.isin(NAMES, name)] for name in set(NAMES)]
    residuals = np.concatenate([own - own.mean(axis=0) for own in members])
    assert_allclose(np.cov(residuals.T, ddof=0), np.eye(3), atol=1e-5)
    with pytest.raises(InputError, match="singular"):
        WCCN().fit(TAKES, list("aabcd"))


@pytest.mark.parametrize("estimator", [PLDA(), WCCN()])
def test_scikit_learn_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
