from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag, subspace_angles
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.utils.estimator_checks import check_estimator

from benchmarks import speaker_reference as reference
from factorscope import TMFA, InputError
from factorscope.experiments.speakers.verifiers import TiedVerifier
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.sequences import Sequences
from factorscope.factors.tmfa.exact import enumerate_posterior
from factorscope.factors.tmfa.model import (
    TiedMixture,
    aligned_log_likelihoods,
    aligned_statistics,
    posterior,
)
from factorscope.factors.tmfa.sampling import log_likelihoods, sample_alignment
from factorscope.factors.tmfa.soft import SoftFrames, SoftInference
from factorscope.factors.tmfa.training import em_step


def toy(components=3, features=2, speaker_rank=1, channel_rank=1, seed=0, apart=1.5, loading=0.6):
    rng = np.random.default_rng(seed)
    return TiedMixture(
        rng.dirichlet(np.full(components, 8)),
        apart * rng.normal(size=(components, features)),
        rng.uniform(0.3, 1, (components, features)),
        loading * rng.normal(size=(components, features, speaker_rank + channel_rank)),
        speaker_rank,
    )


def utterance(model, frames, rng):
    """Eq. 6 to 8."""
    factors = rng.standard_normal(model.rank)
    components = rng.choice(len(model.weights), frames, p=model.weights)
    centres = (model.means + model.loadings @ factors)[components]
    return rng.normal(centres, np.sqrt(model.variances[components]))


def speak(model, speakers, takes, frames, seed=1):
    """Each speaker's takes, drawn with the speaker's factors held."""
    rng = np.random.default_rng(seed)
    free = np.diag(np.arange(model.rank) >= model.speaker_rank).astype(float)
    voices = [rng.normal(size=model.rank) * (1 - free.diagonal()) for _ in range(speakers)]
    return [
        [
            utterance(model.renormalised(voice, free), frames + take, rng).astype(np.float32)
            for take in range(takes)
        ]
        for voice in voices
    ]


def packed(speakers):
    owners = np.repeat(np.arange(len(speakers)), [len(takes) for takes in speakers])
    return Sequences.of([take for takes in speakers for take in takes]), owners


def super_gaussian(model, frames, components, loadings):
    """log p(X̄, c̄), E[y] and its covariance from the dense Σ̄: Eq. 10, 14 and 16."""
    covariance = loadings @ loadings.T + np.diag(model.variances[components].ravel())
    centred = (frames - model.means[components]).ravel()
    gain = loadings.T @ np.linalg.inv(covariance)
    log_density = multivariate_normal(cov=covariance).logpdf(centred)
    log_joint = np.log(model.weights[components]).sum() + log_density
    return log_joint, gain @ centred, np.eye(len(gain)) - gain @ loadings


def test_enumeration_gives_equations_9_12_and_18():
    model = toy()
    frames = utterance(model, 4, np.random.default_rng(0))
    sequences = np.array(list(product(range(3), repeat=4)))
    dense = [super_gaussian(model, frames, c, model.loadings[c].reshape(8, 2)) for c in sequences]
    log_joints, means, covariances = map(np.array, zip(*dense, strict=True))
    weights = np.exp(log_joints - logsumexp(log_joints))
    exact = enumerate_posterior(model, frames)
    assert_array_equal(exact.sequences, sequences)
    assert_allclose(exact.log_likelihood, logsumexp(log_joints))
    assert_allclose(exact.probabilities, weights, atol=1e-12)
    assert_allclose(exact.mean, weights @ means)
    assert_allclose(exact.covariances, covariances, atol=1e-12)


def test_enumeration_agrees_with_integrating_equation_20():
    model = toy()
    frames = utterance(model, 5, np.random.default_rng(2))
    axis = np.linspace(-6, 6, 161)
    points = np.array(list(product(axis, axis)))
    given = logsumexp(reference.log_joints(model, frames, points), axis=2).sum(axis=1)
    joint = np.exp(given) * multivariate_normal(np.zeros(2)).pdf(points)
    exact, evidence = enumerate_posterior(model, frames), joint.sum() * (axis[1] - axis[0]) ** 2
    assert_allclose(exact.log_likelihood, np.log(evidence), atol=1e-6)
    assert_allclose(exact.density(points), joint / evidence, atol=1e-5)


@pytest.mark.parametrize("ranks", [(1, 0), (1, 1), (2, 2)])
def test_equation_19_is_one_term_of_equation_9_and_usually_the_greatest(ranks):
    greatest = 0
    for seed in range(20):
        model = toy(3, 3, *ranks, seed=seed)
        frames = utterance(model, 6, np.random.default_rng(seed))
        exact, take = enumerate_posterior(model, frames), Sequences.of([frames])
        row = exact.row(sample_alignment(model, take).alignment)
        (sampled,) = log_likelihoods(model, take)
        assert sampled == pytest.approx(exact.log_joints[row], abs=1e-4)
        assert sampled <= exact.log_likelihood + 1e-4
        greatest += row == exact.log_joints.argmax()
    assert greatest >= 12


def test_too_many_sequences_are_refused():
    with pytest.raises(InputError, match="3\\^40 sequences"):
        enumerate_posterior(toy(), np.zeros((40, 2)))


@pytest.mark.parametrize("channel_rank", [0, 2])
def test_two_level_posterior_equals_the_dense_one_of_equation_22(channel_rank):
    model = toy(4, 3, 3, channel_rank)
    takes = [take for said in speak(model, 1, 5, 4) for take in said]
    owners, rng = np.array([1, 0, 1, 1, 0]), np.random.default_rng(0)
    alignments = [rng.integers(4, size=len(take)) for take in takes]
    statistics, at_zero = aligned_statistics(model, Sequences.of(takes), np.concatenate(alignments))
    ours, total = posterior(model, statistics, owners), 0
    for owner in (0, 1):
        rows = np.flatnonzero(owners == owner)
        blocks = [np.vstack(model.loadings[alignments[row]]) for row in rows]
        loadings = np.hstack([np.vstack(blocks)[:, :3], block_diag(*(b[:, 3:] for b in blocks))])
        frames, components = (
            np.concatenate([each[r] for r in rows]) for each in (takes, alignments)
        )
        log_joint, mean, covariance = super_gaussian(model, frames, components, loadings)
        total += log_joint
        for n, row in enumerate(rows):
            own = np.r_[:3, 3 + n * channel_rank : 3 + (n + 1) * channel_rank]
            assert_allclose(ours.means[row], mean[own], atol=1e-5)
            assert_allclose(ours.covariances[row], covariance[np.ix_(own, own)], atol=1e-10)
    assert at_zero.sum() + ours.gain == pytest.approx(total, abs=1e-3)


def test_inversion_lemma_equals_the_dense_density():
    model = toy(4, 3, 3, 2)
    (takes,) = speak(model, 1, 3, 1)
    alignments = [np.random.default_rng(0).integers(4, size=len(take)) for take in takes]
    dense = [
        super_gaussian(model, take, c, np.vstack(model.loadings[c]))[0]
        for take, c in zip(takes, alignments, strict=True)
    ]
    ours = aligned_log_likelihoods(model, Sequences.of(takes), np.concatenate(alignments))
    assert_allclose(ours, dense, atol=1e-4)
    with pytest.raises(InputError, match="do not match"):
        aligned_log_likelihoods(model, Sequences.of(takes), np.concatenate(alignments) + 4)


@pytest.mark.parametrize(
    ("components", "frames", "shape"),
    [
        (1, 5, {}),
        (37, 30, {}),
        (20, 400, {"apart": 0.1, "loading": 0.05}),  # the running product must be renewed
        (9, 20, {"apart": 30, "loading": 20}),  # terms far beyond the range of exp
    ],
)
def test_grid_kernel_equals_the_numpy_transcription(components, frames, shape):
    model = toy(components, 5, 3, 2, **shape)
    model = replace(model, means=model.means + 100)
    (takes,) = speak(model, 1, 3, frames)
    ours = sample_alignment(model, Sequences.of(takes))
    surfaces, alignments = zip(*(reference.sample(model, take) for take in takes), strict=True)
    assert_allclose(ours.surfaces, surfaces, rtol=1e-5)
    assert_array_equal(ours.alignment, np.concatenate(alignments))


def test_training_and_scoring_equal_the_numpy_transcription():
    truth = toy(5, 4, 3, 2)
    speakers, floor = speak(truth, 8, 4, 25), np.full(4, 1e-3)
    ours = theirs = replace(truth, loadings=truth.loadings + 0.2)
    for _ in range(2):
        ours, theirs = (
            em_step(ours, *packed(speakers), floor)[0],
            reference.em_step(theirs, speakers, floor),
        )
    for name in ("weights", "means", "variances", "loadings"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)
    enrolled, tests = [takes[:3] for takes in speakers[:3]], [takes[3] for takes in speakers]
    verifier = TiedVerifier(ours)
    scores = verifier.score(verifier.enrol(*packed(enrolled)), Sequences.of(tests))
    assert_allclose(scores, reference.scores(theirs, enrolled, tests), atol=1e-3)


def test_soft_statistics_and_likelihoods_equal_the_direct_formulas():
    model = toy(5, 4, 2, 1)
    takes = [take for frames in (30_000, 1, 9) for take in speak(model, 1, 2, frames)[0]]
    frames = SoftFrames(Sequences.of(takes), model.variances)
    factors = np.random.default_rng(0).normal(size=(6, 3))
    statistics, fits = frames.statistics(model, factors), frames.log_likelihoods(model, factors)
    squares = 0
    for n, take in enumerate(takes):
        (terms,) = reference.log_joints(model, take, factors[n : n + 1])
        shares = softmax(terms, axis=1)[:, :, None]
        whitened = (take[:, None] - model.means) / np.sqrt(model.variances)
        assert fits[n] == pytest.approx(logsumexp(terms, axis=1).sum(), rel=1e-5)
        assert_allclose(statistics.counts[n], shares.sum(axis=(0, 2)), rtol=1e-3, atol=1e-4)
        assert_allclose(statistics.first[n], np.sum(shares * whitened, 0), atol=1e-4 * len(take))
        squares += np.sum(shares * whitened**2, axis=0)
    assert_allclose(frames.squares(model, factors), squares, rtol=1e-3)


def test_soft_likelihood_is_nearer_equation_9_than_one_sequence_is():
    soft, hard = [], []
    for seed in range(10):
        model = toy(3, 3, 2, 1, seed=seed, apart=0.8, loading=0.3)
        take = Sequences.of([utterance(model, 7, np.random.default_rng(seed))])
        exact = enumerate_posterior(model, take.frames).log_likelihood
        frames = SoftFrames(take, model.variances)
        soft.append(SoftInference(True, 3, 1).log_likelihoods(model, frames) - exact)
        hard.append(log_likelihoods(model, take) - exact)
    assert np.abs(soft).mean() < 0.3 * np.abs(hard).mean()


def test_soft_inference_is_exact_for_one_component():
    model = toy(1, 3, 2, 1)
    take = Sequences.of(speak(model, 1, 1, 6)[0])
    exact, frames = enumerate_posterior(model, take.frames), SoftFrames(take, model.variances)
    inference = SoftInference(sampling=False, passes=1, evidence=1)
    assert_allclose(inference.log_likelihoods(model, frames), exact.log_likelihood, rtol=1e-5)
    assert_allclose(
        inference.factors(model, frames, np.zeros(1, int)).means[0], exact.mean, atol=1e-5
    )


def test_em_never_lowers_the_likelihood_of_a_fixed_alignment():
    truth = toy(4, 3, 2, 1)
    utterances, owners = packed(speak(truth, 10, 3, 20))
    ubm, model = DiagonalGMM(truth.weights, truth.means, truth.variances), toy(4, 3, 2, 1, seed=5)
    history = []
    for _ in range(8):
        model, log_likelihood = em_step(model, utterances, owners, np.zeros(3), ubm)
        history.append(log_likelihood)
    assert np.diff(history).min() > -1e-6
    assert history[-1] > history[0] + 0.1


def test_a_known_model_is_recovered():
    truth = toy(4, 6, 2, 1, apart=6, loading=0.5)
    utterances, owners = packed(speak(truth, 150, 4, 30))
    fitted = TMFA(4, 2, 1, n_iter=10, random_state=1).fit(list(utterances), owners).model_
    order = np.linalg.norm(truth.means[:, None] - fitted.means, axis=2).argmin(axis=1)
    assert sorted(order) == [0, 1, 2, 3]
    for level in (slice(2), slice(2, 3)):
        ours, real = (np.vstack(w[:, :, level]) for w in (fitted.loadings[order], truth.loadings))
        assert np.degrees(subspace_angles(ours, real)).max() < 5
        assert np.linalg.norm(ours) == pytest.approx(np.linalg.norm(real), rel=0.15)
    assert_allclose(fitted.variances[order], truth.variances, rtol=0.12)


def test_estimator_verifies_and_reports_the_sizes_it_could_use():
    speakers = speak(toy(3, 4, 3, 1), 6, 5, 40)
    utterances, owners = packed(speakers[:4])
    fitted = TMFA(3, speaker_rank=25, channel_rank=1, n_iter=5).fit(list(utterances), owners)
    assert (fitted.speaker_rank_, fitted.transform(speakers[0]).shape) == (3, (5, 4))
    ratios = fitted.verify(speakers[4][:3], speakers[4][3:] + speakers[5])
    assert ratios[:2].min() > max(0, ratios[2:].max())


def test_grid_search_finds_the_number_of_components():
    utterances, owners = packed(speak(toy(3, 3, apart=8), 6, 3, 30))
    search = GridSearchCV(TMFA(1, 1, 1), {"n_gaussians": [1, 3]}, cv=GroupKFold(2))
    assert search.fit(list(utterances), owners, groups=owners).best_params_ == {"n_gaussians": 3}


def test_estimator_checks():
    check_estimator(TMFA(2, 2, 1, n_iter=1), on_skip=None)
