import numpy as np
import pytest
from scipy.linalg import subspace_angles

from factorscope import TotalVariability
from factorscope.factors.statistics import Statistics
from factorscope.factors.subspace import Subspace, em_step, fit_subspace


def sample(utterances, components=4, features=5, size=3):
    random = np.random.default_rng(1)
    loadings = random.normal(size=(components, features, size)).astype("f4")
    counts = random.gamma(2, 10, (utterances, components))
    shifts = np.einsum("cdr,ur->ucd", loadings, random.normal(size=(utterances, size)))
    noise = np.sqrt(counts)[..., None] * random.normal(size=shifts.shape)
    return loadings, Statistics(counts, (counts[..., None] * shifts + noise).astype("f4"))


def dense_posteriors(loadings, statistics):
    matrix = loadings.reshape(-1, loadings.shape[2]).astype(float)
    for counts, first in zip(statistics.counts, statistics.first, strict=True):
        occupancy = np.diag(np.repeat(counts, loadings.shape[1]))
        covariance = np.linalg.inv(np.eye(matrix.shape[1]) + matrix.T @ occupancy @ matrix)
        yield covariance @ matrix.T @ first.ravel(), covariance


@pytest.mark.parametrize(("utterances", "size"), [(1, 1), (17, 7), (200, 12)])
def test_vectors_match_the_dense_formula(utterances, size):
    loadings, statistics = sample(utterances, size=size)
    expected = [mean for mean, _ in dense_posteriors(loadings, statistics)]
    np.testing.assert_allclose(Subspace(loadings).extract(statistics), expected, atol=1e-4)


def test_em_step_matches_the_dense_update():
    loadings, statistics = sample(210, size=6)
    means, covariances = map(np.array, zip(*dense_posteriors(loadings, statistics), strict=True))
    second = covariances + means[:, :, None] * means[:, None]
    cross = np.einsum("ucd,ur->cdr", statistics.first, means)
    expected = cross @ np.linalg.inv(np.einsum("uc,urs->crs", statistics.counts, second))
    expected = expected @ np.linalg.cholesky(second.mean(axis=0))
    updated, _ = em_step(Subspace(loadings), statistics)
    np.testing.assert_allclose(updated.loadings, expected, atol=1e-4)


def test_em_never_lowers_the_likelihood_and_finds_the_true_subspace():
    loadings, statistics = sample(400)
    subspace, history = fit_subspace(statistics, 3, iterations=0), []
    for _ in range(10):
        subspace, gain = em_step(subspace, statistics)
        history.append(gain)
    assert np.all(np.diff(history) > -1e-3)
    assert subspace_angles(loadings.reshape(-1, 3), subspace.loadings.reshape(-1, 3)).max() < 0.05


def test_estimator_takes_ragged_sequences_and_shows_the_size_used():
    random = np.random.default_rng(0)
    shifts = random.normal(size=40)
    sequences = [random.normal(size=(50 + i, 3)) / 10 + shift for i, shift in enumerate(shifts)]
    model = TotalVariability(n_gaussians=1, size=120).fit(sequences)
    vectors = model.transform(sequences)
    assert vectors.shape == (40, model.size_) == (40, 3)
    leading = np.linalg.svd(vectors - vectors.mean(0))[0][:, 0]
    assert abs(np.corrcoef(leading, shifts)[0, 1]) > 0.95
