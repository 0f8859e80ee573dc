"""The lessons' toy computations, each against another route to the same number."""

import numpy as np
import pytest
from scipy import stats
from sklearn.covariance import empirical_covariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import normalize

from factorscope import EFR, det_curve
from factorscope.experiments.lessons import clouds, detection, dirichlet, tied


@pytest.mark.parametrize("alpha", [0.002, 0.3, 1, 20])
def test_the_density_is_scipys_and_is_level_along_each_contour(alpha):
    rings = dirichlet.contours(12)
    ours = dirichlet.log_density(alpha, rings)
    flat = stats.dirichlet.logpdf([1 / 3] * 3, [1] * 3)
    theirs = stats.dirichlet.logpdf(rings.reshape(-1, 3).T, [alpha] * 3) - flat
    np.testing.assert_allclose(ours.ravel(), theirs, atol=1e-8)
    assert np.ptp(ours, axis=1).max() < 1e-6
    assert (np.diff(rings[:, 0].prod(axis=1)) > 0).all()
    assert rings[0].max() > 0.95 and rings[-1].max() < 0.45


def test_the_density_at_unequal_alphas_is_scipys():
    mixtures, alphas = np.random.default_rng(0).dirichlet([1, 1, 1], 20), [0.2, 5, 1.5]
    theirs = stats.dirichlet.logpdf(mixtures.T, alphas) - np.log(2)
    np.testing.assert_allclose(dirichlet.log_density(alphas, mixtures), theirs)


@pytest.mark.parametrize(("alpha", "topics"), [(0.02, 50), (1, 3), (20, 50)])
def test_the_expected_entropy_is_that_of_many_draws(alpha, topics):
    draws = np.random.default_rng(0).dirichlet([alpha] * topics, 20_000)
    measured = stats.entropy(draws, base=2, axis=1).mean()
    assert dirichlet.expected_entropy(alpha, topics) == pytest.approx(measured, abs=0.015)


@pytest.mark.parametrize("alpha", [0.01, 0.2, 1])
def test_the_chance_of_a_corner_is_that_of_many_draws(alpha):
    draws = np.random.default_rng(0).dirichlet([alpha] * 3, 40_000)
    assert dirichlet.corner_probability(alpha) == pytest.approx(
        np.mean(draws.max(axis=1) > 0.99), abs=0.008
    )


@pytest.mark.parametrize(("separation", "spread"), [(0, 1), (2.5, 1), (3, 2)])
def test_toy_scores_have_the_equal_error_rate_of_two_gaussians(separation, spread):
    scores, is_target = detection.toy_trials(separation, spread, 50_000)
    eer = det_curve(scores[is_target], scores[~is_target]).eer
    assert eer == pytest.approx(stats.norm.sf(separation / (1 + spread)), abs=0.005)


def test_the_toy_cloud_has_the_shape_asked_for():
    cloud = clouds.toy_cloud(stretch=5, tilt=120, offset=3, separation=3, radial=0)
    variances, axes = np.linalg.eigh(np.cov(cloud.test.T))
    assert np.sqrt(variances[1] / variances[0]) == pytest.approx(5, rel=0.05)
    assert np.degrees(np.arctan2(*axes[::-1, 1])) % 180 == pytest.approx(120, abs=1)
    np.testing.assert_allclose(cloud.test.mean(axis=0), [3, 0], atol=0.05)


@pytest.mark.parametrize("tilt", range(0, 181, 30))
def test_the_animation_turns_without_flipping_then_whitens_then_normalises(tilt):
    cloud = clouds.toy_cloud(4, tilt, 2, 3, 0.3)
    animation = clouds.study_efr(cloud).animation
    a, b, c, d = animation.points[:: clouds.STEPS]
    np.testing.assert_allclose(a, cloud.train)
    for time in animation.points[: clouds.STEPS + 1]:
        turn = np.linalg.lstsq(a - a.mean(axis=0), time - time.mean(axis=0))[0]
        np.testing.assert_allclose(turn @ turn.T, np.eye(2), atol=1e-9)
        assert np.linalg.det(turn) > 0
    spreads = np.linalg.eigvalsh(empirical_covariance(a))[::-1]
    np.testing.assert_allclose(empirical_covariance(b), np.diag(spreads), atol=1e-9)
    np.testing.assert_allclose(c, b / np.sqrt(spreads))
    np.testing.assert_allclose(d, normalize(c))
    np.testing.assert_allclose(animation.eigenvalues[[0, 2 * clouds.STEPS]], [spreads, [1, 1]])
    np.testing.assert_allclose(animation.lengths, np.linalg.norm(animation.points, axis=2))
    # The axes drawn at (a) span its covariance ellipse.
    np.testing.assert_allclose(
        animation.axes[0].T @ animation.axes[0], empirical_covariance(a), atol=1e-9
    )


def wide_cloud(size):
    random, labels = np.random.default_rng(1), np.arange(600) % 4
    vectors = (random.normal(size=(600, size)) + np.eye(4, size)[labels] * 2) + 1
    vectors = vectors @ random.normal(size=(size, size))
    return clouds.Cloud(vectors[:400], labels[:400], vectors[400:], labels[400:])


@pytest.mark.parametrize("shown_pass", [1, 3])
def test_accuracies_are_scikit_learns_and_lengths_count_every_dimension(shown_pass):
    cloud = wide_cloud(6)
    study, efr = clouds.study_efr(cloud, shown_pass), EFR(shown_pass).fit(cloud.train)

    def check(evaluation, train, test):
        for rate, peer in (
            (evaluation.nearest_mean, NearestCentroid()),
            (evaluation.mahalanobis, LinearDiscriminantAnalysis()),
        ):
            assert rate == peer.fit(train, cloud.train_labels).score(test, cloud.test_labels)

    for stage in zip(study.stages, efr.stages(cloud.train), efr.stages(cloud.test), strict=True):
        check(*stage)
    check(study.passes[shown_pass], efr.transform(cloud.train), efr.transform(cloud.test))
    check(study.alternatives["length"], normalize(cloud.train), normalize(cloud.test))
    assert study.alternatives["wccn"].nearest_mean == study.alternatives["given"].mahalanobis
    assert study.passes[-1].condition_number < 1.05 < study.passes[1].condition_number
    np.testing.assert_allclose(study.animation.lengths[-1], 1)
    np.testing.assert_allclose(
        abs(study.animation.points[-1]), abs(efr.transform(cloud.train)[:, :2])
    )


def test_vectors_of_one_dimension_still_have_a_passage():
    assert np.isfinite(clouds.study_efr(wide_cloud(1)).animation.points).all()


def test_the_two_models_draw_frames_alike_but_only_one_keeps_its_speaker(monkeypatch):
    monkeypatch.setattr(tied, "TAKE_FRAMES", 30_000)
    model, speaker = tied.toy_model(1, 0.3), np.array([1.5, -0.5])
    takes = tied.toy_takes(model, tuple(speaker), 0)
    for sound, (mean, loadings) in enumerate(zip(model.means, model.loadings, strict=True)):
        with_y, without = (f[0, takes.components[0] == sound] for f in (takes.tied, takes.untied))
        np.testing.assert_allclose(with_y.mean(axis=0), mean + loadings @ speaker, atol=0.02)
        np.testing.assert_allclose(np.cov(with_y.T), 0.09 * np.eye(2), atol=0.01)
        np.testing.assert_allclose(without.mean(axis=0), mean, atol=0.04)
        np.testing.assert_allclose(
            np.cov(without.T), loadings @ loadings.T + 0.09 * np.eye(2), atol=0.05
        )


def test_the_posterior_shown_is_the_sum_over_every_sequence():
    model = tied.toy_model(1, 0.6)
    frames = tied.toy_takes(model, (0.5, -1), 2).tied[0, :4]
    found, step = tied.infer(model, frames), np.diff(tied.LATENT_AXIS)[0]
    plane = np.dstack(np.meshgrid(tied.LATENT_AXIS, tied.LATENT_AXIS)).reshape(-1, 2)
    np.testing.assert_allclose(found.exact_density.ravel(), found.exact.density(plane), atol=1e-5)
    for density in (found.exact_density, found.sampled_density):
        assert density.sum() * step**2 == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(
        found.grid_scores, tied.log_joint(model, frames, found.grid), atol=0.01
    )
    spreads = model.loadings @ model.loadings.mT + 0.36 * np.eye(2)
    alone = np.array(
        [stats.multivariate_normal(*g).pdf(frames) for g in zip(model.means, spreads, strict=True)]
    )
    assert found.untied_log_likelihood == pytest.approx(np.log(alone.mean(axis=0)).sum(), abs=1e-3)
    assert found.exact.sequences[found.alone].tolist() == alone.argmax(axis=0).tolist()
