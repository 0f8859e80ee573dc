import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from factorscope import InputError, parallel
from factorscope.factors.gmm import DiagonalGMM, em_step, fit_gmm
from factorscope.factors.statistics import baum_welch


@pytest.fixture
def frames():
    random = np.random.default_rng(0)
    centres = 100 + 2 * random.normal(size=(5, 7))
    return (centres[random.integers(5, size=20_000)] + random.normal(size=(20_000, 7))).astype("f4")


def test_em_follows_scikit_learn_and_never_lowers_the_likelihood(frames):
    gmm = DiagonalGMM(np.full(4, 0.25), frames[:4].astype(float), np.ones((4, 7)))
    peer = GaussianMixture(
        4,
        covariance_type="diag",
        weights_init=gmm.weights,
        means_init=gmm.means,
        precisions_init=1 / gmm.variances,
        max_iter=6,
        tol=0,
        reg_covar=0,
    )
    with pytest.warns(UserWarning, match="converge"):
        peer.fit(frames.astype(float))
    history = []
    for _ in range(6):
        gmm, log_likelihood = em_step(gmm, frames, np.zeros(7))
        history.append(log_likelihood)
    assert np.all(np.diff(history) > -1e-6)
    np.testing.assert_allclose(gmm.weights, peer.weights_, atol=1e-4)
    np.testing.assert_allclose(gmm.means, peer.means_, atol=1e-3)
    np.testing.assert_allclose(gmm.variances, peer.covariances_, rtol=1e-3)
    np.testing.assert_allclose(gmm.log_likelihood(frames), peer.score_samples(frames), atol=1e-2)


def test_statistics_match_the_naive_sums(frames):
    gmm = fit_gmm(frames, 3, iterations=3)
    utterances = [frames[:1], frames[1:1500]]
    statistics = baum_welch(gmm, utterances)
    for row, utterance in enumerate(utterances):
        scaled = (utterance[:, None] - gmm.means) / np.sqrt(gmm.variances)
        joint = gmm.weights * np.exp(-0.5 * (scaled**2).sum(2)) / np.sqrt(gmm.variances.prod(1))
        shares = joint / joint.sum(1, keepdims=True)
        np.testing.assert_allclose(statistics.counts[row], shares.sum(0), atol=1e-3)
        first = np.einsum("tc,tcd->cd", shares, scaled)
        np.testing.assert_allclose(statistics.first[row], first, atol=5e-3)


def test_workers_do_not_change_the_mixture(frames):
    with parallel(1):
        alone = fit_gmm(frames, 8, iterations=3)
    with parallel(4):
        shared = fit_gmm(frames, 8, iterations=3)
    np.testing.assert_array_equal(alone.means, shared.means)


def test_distant_float32_frames_keep_positive_variances():
    gmm = fit_gmm(np.array([[9999], [0]], np.float32), 2)
    np.testing.assert_allclose(np.sort(gmm.means[:, 0]), [0, 9999], atol=0.01)
    assert (gmm.variances > 0).all()


def test_no_more_gaussians_than_distinct_frames(frames):
    repeated = np.tile(frames[:50], (20, 1))
    gmm = fit_gmm(repeated, 128)
    assert len(gmm.weights) == 50
    assert np.isfinite(gmm.log_likelihood(repeated)).all()


def test_nan_frames_are_refused():
    with pytest.raises(InputError, match="finite"):
        fit_gmm(np.array([[0.0], [np.nan]]), 1)
