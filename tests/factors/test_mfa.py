import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.utils.estimator_checks import check_estimator

from factorscope import MFA
from factorscope.experiments.speakers.verifiers import MapVerifier
from factorscope.factors.mfa import FactorMixture, em_step
from factorscope.factors.sequences import Sequences


def toy(rank=2, apart=2.0, seed=0):
    rng = np.random.default_rng(seed)
    means, loadings = 50 + apart * rng.normal(size=(3, 6)), rng.normal(size=(3, 6, rank))
    return FactorMixture(np.array([0.2, 0.3, 0.5]), means, rng.uniform(0.2, 0.6, (3, 6)), loadings)


def covariances(model):
    return np.array(
        [w @ w.T + np.diag(v) for w, v in zip(model.loadings, model.variances, strict=True)]
    )


def draw(model, frames, seed=1):
    rng = np.random.default_rng(seed)
    chosen = rng.choice(3, frames, p=model.weights)
    noise = np.linalg.cholesky(covariances(model))[chosen] @ rng.normal(size=(frames, 6, 1))
    return (model.means[chosen] + noise[:, :, 0]).astype(np.float32)


def full_log_joint(model, frames, means):
    parts = zip(model.weights, means, covariances(model), strict=True)
    return np.array([np.log(w) + multivariate_normal(m, c).logpdf(frames) for w, m, c in parts])


@pytest.mark.parametrize("rank", [0, 1, 4])
def test_it_is_the_full_covariance_mixture_of_equation_5(rank):
    model = toy(rank)
    frames = draw(model, 1500)
    dense = full_log_joint(model, frames, model.means)
    assert_allclose(model.log_joint(frames), dense, atol=1e-3)
    assert_allclose(model.log_likelihood(frames), logsumexp(dense, axis=0), atol=1e-3)


@pytest.mark.parametrize("rank", [0, 2])
def test_map_scores_equal_the_ratio_of_two_whole_mixtures(rank):
    model = toy(rank)
    takes = [draw(model, 10 + n, seed=n) + n // 2 for n in range(4)]
    tests = [draw(model, 1, seed=7), draw(model, 50_000, seed=8) + 1, draw(model, 9) + 30]

    def ratio(enrolment, frames):
        shares = softmax(full_log_joint(model, enrolment, model.means), axis=0)
        means = (shares @ enrolment + model.means) / (shares.sum(axis=1, keepdims=True) + 1)
        fits = [logsumexp(full_log_joint(model, frames, m), axis=0) for m in (means, model.means)]
        return np.mean(fits[0] - fits[1])

    verifier = MapVerifier(model if rank else model.diagonal)
    speakers = verifier.enrol(Sequences.of(takes), np.array([0, 0, 1, 1]))
    expected = [[ratio(np.vstack(own), test) for test in tests] for own in (takes[:2], takes[2:])]
    assert_allclose(verifier.score(speakers, Sequences.of(tests)), expected, rtol=1e-4, atol=1e-3)


def test_em_never_lowers_the_likelihood():
    frames, model, history = draw(toy(), 2000), toy(seed=3), []
    for _ in range(12):
        model = em_step(model, frames, np.zeros(6))
        history.append(model.log_likelihood(frames).mean(dtype=float))
    assert np.diff(history).min() > -1e-5
    assert history[-1] > history[0] + 0.1


def test_known_subspaces_are_recovered():
    truth = toy(apart=12)
    fitted = MFA(3, rank=2, n_iter=30, random_state=1).fit(draw(truth, 9000))
    for component, loadings in zip(fitted.predict(truth.means), truth.loadings, strict=True):
        assert np.degrees(subspace_angles(fitted.model_.loadings[component], loadings)).max() < 5


def test_sizes_are_cut_to_the_data():
    fitted = MFA(64, rank=25).fit(np.tile([[9999, 1], [0, 2], [5, 5]], (4, 1)))
    assert (fitted.n_gaussians_, fitted.rank_) == (3, 1)
    assert np.isfinite(fitted.score([[1, 1]]))


def test_estimator_checks():
    check_estimator(MFA(2, rank=1, n_iter=1), on_skip=None)
