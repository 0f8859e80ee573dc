import numpy as np
import pytest
from scipy.special import softmax

from factorscope.scoring.calibration import fit_affine, fit_temperature


@pytest.mark.parametrize("prior", [0.5, 0.05])
def test_affine_recovers_the_likelihood_ratio_of_two_gaussians(prior):
    rng = np.random.default_rng(0)
    tar, non = rng.normal(502, 1, 5000) / 1000, rng.normal(500, 1, 30_000) / 1000
    calibration = fit_affine(tar, non, prior)
    assert calibration.llr([0.500, 0.501, 0.502]) == pytest.approx([-2, 0, 2], abs=0.06)


def test_affine_on_separable_scores_claims_only_what_their_number_allows():
    assert fit_affine([5] * 9, [1] * 99).llr([5, 1]) == pytest.approx(np.log([10, 0.01]), abs=1e-3)


def test_affine_never_reverses_the_order_of_trials():
    assert fit_affine([0, 1], [2, 3]).scale == 0
    assert fit_affine([1, 1], [1, 1]).llr(1) == pytest.approx(0, abs=1e-6)


def test_temperature_undoes_a_known_scaling():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 6))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    calibration = fit_temperature(40 * logits + 1000, labels)
    assert np.exp(calibration.log_probabilities(40 * logits)) == pytest.approx(
        softmax(logits, 1), abs=0.03
    )


def test_temperature_is_finite_and_keeps_the_best_class_whatever_the_labels():
    scores = 7 * np.eye(4)[[0, 1, 2, 3] * 2]
    best = scores.argmax(axis=1)
    assert np.exp(fit_temperature(scores, best).log_probabilities(scores).max()) == pytest.approx(
        0.9, abs=1e-3
    )
    assert (
        fit_temperature(scores, 3 - best).log_probabilities(scores).argmax(axis=1) == best
    ).all()
