import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from factorscope.scoring.accuracy import paired_difference, wilson_interval
from factorscope.scoring.svm import fit_svm


@pytest.mark.parametrize(("classes", "cost"), [(3, 0.3), (19, 10)])
def test_svm_is_scikit_learns(classes, cost):
    random, labels = np.random.default_rng(0), np.arange(200) % classes
    features = normalize(
        random.normal(size=(classes, 60))[labels] + 2 * random.normal(size=(200, 60))
    )
    expected = LinearSVC(C=cost, tol=1e-8, max_iter=10**5).fit(features, labels)
    found = fit_svm(features, labels, cost).scores(features)
    np.testing.assert_allclose(found, expected.decision_function(features), atol=0.02)


@pytest.mark.parametrize("correct", [0, 17, 50])
def test_intervals_are_wilsons(correct):
    expected = binomtest(correct, 50).proportion_ci(method="wilson")
    np.testing.assert_allclose(wilson_interval(correct / 50, 50), expected, atol=1e-12)


def test_the_paired_test_is_mcnemars_and_its_interval_covers():
    first, second = np.arange(100) < 80, (np.arange(100) >= 12) & (np.arange(100) < 83)
    found = paired_difference(first, second)
    assert (found.only_first, found.only_second, found.difference) == (12, 3, 0.09)
    assert found.p_value == pytest.approx(binomtest(12, 15).pvalue)
    assert paired_difference(first, first).p_value == 1
    draws = np.random.default_rng(0).random((1000, 2, 150)) < [[0.9], [0.8]]
    covered = [(d := paired_difference(*pair)).low < 0.1 < d.high for pair in draws]
    assert 0.93 < np.mean(covered) < 0.975
