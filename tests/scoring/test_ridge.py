import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from factorscope.scoring.coverage import representatives
from factorscope.scoring.kernel_weights import fit_settings, held_out_loss
from factorscope.scoring.novelty import Doubt
from factorscope.scoring.ridge import DualRidge, fit_primal, gram, stacked

RANDOM = np.random.default_rng(0)
LABELS = np.r_[np.arange(3), RANDOM.choice(3, 57, p=[0.5, 0.3, 0.2])]
FEATURES = normalize(RANDOM.normal(size=(3, 25))[LABELS] + 2 * RANDOM.normal(size=(60, 25)))
KERNEL = FEATURES @ FEATURES.T


def refitted(train, held):
    targets = np.eye(3)[LABELS[train]]
    return Ridge(0.3).fit(FEATURES[train], targets).predict(FEATURES[held]) - targets.mean(axis=0)


def test_the_dual_form_is_scikit_learns_ridge():
    ridge = DualRidge.fit(KERNEL, LABELS, 0.3)
    assert_allclose(KERNEL @ ridge.duals + ridge.offsets, refitted(..., ...), atol=1e-6)


@pytest.mark.parametrize("groups", [np.arange(60), np.arange(60) % 7, np.arange(60).clip(50)])
def test_left_out_scores_are_those_of_refits(groups):
    found = DualRidge.fit(KERNEL, LABELS, 0.3).leave_out(groups)
    for group in np.unique(groups):
        held = groups == group
        assert_allclose(found[held], refitted(~held, held), atol=1e-6)


def test_the_primal_form_is_the_same_regression():
    folds = np.arange(60) % 4
    scorer, held_out = fit_primal(
        stacked([sparse.csr_array(part) for part in np.split(FEATURES, [7, 30])]),
        LABELS,
        0.3,
        folds,
    )
    assert_allclose(scorer.scores(FEATURES), refitted(..., ...), atol=0.02)
    assert_allclose(held_out[folds == 1], refitted(folds != 1, folds == 1), atol=0.02)


def test_gram_of_rare_and_common_columns():
    dense = RANDOM.random((80, 50)) * (RANDOM.random((80, 50)) < np.geomspace(0.005, 1, 50))
    assert_allclose(gram(sparse.csr_array(dense.astype("f"))), dense @ dense.T, rtol=1e-5)


def test_the_gradient_is_that_of_the_loss():
    kernels, point = np.stack([KERNEL, KERNEL**2]), np.array([-0.3, -1, -2, 2, 0.2, 0.1])
    expected = approx_fprime(point, lambda at: held_out_loss(kernels, LABELS, at)[0], 1e-6)
    assert_allclose(held_out_loss(kernels, LABELS, point)[1], expected, rtol=1e-3, atol=1e-3)


def test_a_kernel_of_noise_loses_its_weight():
    noise = normalize(RANDOM.normal(size=(60, 25)))
    settings, _ = fit_settings(np.stack([KERNEL, noise @ noise.T]), LABELS, np.ones(2))
    assert settings.weights[0] > 2 * settings.weights[1]


@pytest.mark.parametrize("gap", [2, 4.5])
def test_doubt_is_bayes_rule_and_is_seldom_sure_of_an_unknown_row(gap):
    known, unknown = RANDOM.normal([[[gap]], [[0]]], size=(2, 20_000, 1))
    doubt, none = Doubt.fit(known, unknown), np.zeros(20_000, bool)
    assert doubt.judge(known, none)[1].mean() == pytest.approx(0.95, abs=1e-3)
    sure = np.mean(doubt.judge(unknown, none)[0] > 0.9)
    if gap == 2:
        assert sure == pytest.approx(0.06, abs=1e-3)
        assert doubt.odds.scale == pytest.approx(gap, rel=0.05)
    else:  # nothing holds the prior down
        assert doubt.odds.llr(gap / 2) == pytest.approx(np.log(19), abs=0.4)


def test_representatives_come_from_each_cluster_that_has_none():
    clusters = np.repeat(np.arange(4), [40, 20, 10, 30])
    points = normalize(np.eye(8)[clusters] + 0.05 * RANDOM.normal(size=(100, 8)))
    chosen = representatives(points, np.ones(100), points[-1:], 3, seed=0)
    assert clusters[chosen].tolist() == [0, 1, 2]
