"""The TMFA transcribed from the paper into plain float64 NumPy, an utterance at a time.

The tests hold the fast code to it, and the speed benchmark times it. It shares only the parameter
container with the product.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logsumexp

from factorscope.arrays import Array
from factorscope.factors.tmfa.model import TiedMixture

POINTS = np.array(list(product(np.linspace(-2.5, 2.5, 15), repeat=2)))


def log_joints(model: TiedMixture, frames: Array, factors: Array) -> Array:
    """(points, T, C): log π_c p(x_t | y, c) of Eq. 7, at (points, R) values of y."""
    means = model.means + np.tensordot(factors, model.loadings, (1, 2))
    precisions, x = 1 / model.variances, frames.astype(float)
    distances = x**2 @ precisions.T - 2 * x @ (means * precisions).mT
    distances += np.sum(means**2 * precisions, axis=2)[:, None]
    return np.log(model.weights) - 0.5 * (np.log(2 * np.pi * model.variances).sum(1) + distances)


def sample(model: TiedMixture, frames: Array) -> tuple[Array, Array]:
    """Eq. 21's (15, 15) log terms, and the alignment at the greatest."""
    stacked = model.loadings * np.sqrt(model.weights[:, None] / model.variances)[:, :, None]
    stacked = stacked.reshape(-1, model.rank)
    directions = np.linalg.eigh(stacked.T @ stacked)[1][:, [-1, -2]]
    terms = log_joints(model, frames, POINTS @ directions.T)
    prior = -0.5 * np.sum(POINTS**2, axis=1) - np.log(2 * np.pi)
    surface = prior + logsumexp(terms, axis=2).sum(axis=1)
    return surface.reshape(15, 15), terms[surface.argmax()].argmax(axis=1)


def posterior(
    model: TiedMixture, takes: Sequence[Array], alignments: Sequence[Array]
) -> tuple[list[Array], list[Array], float]:
    """Of one speaker (Eq. 15, 17, 19 and 22): each take's E[y] and covariance, and log p(X̄, c̄)."""
    speaker, channel = model.speaker_rank, model.channel_rank
    size = speaker + len(takes) * channel
    places = [
        np.r_[:speaker, speaker + n * channel : speaker + (n + 1) * channel]
        for n in range(len(takes))
    ]
    precision, linear, log_likelihood = np.eye(size), np.zeros(size), 0.0
    for frames, components, place in zip(takes, alignments, places, strict=True):
        loadings = model.loadings[components].reshape(-1, model.rank)
        variances, centred = model.variances[components].ravel(), frames - model.means[components]
        precision[np.ix_(place, place)] += loadings.T @ (loadings / variances[:, None])
        linear[place] += loadings.T @ (centred.ravel() / variances)
        log_likelihood += np.log(model.weights[components]).sum()
        log_likelihood -= 0.5 * np.sum(
            np.log(2 * np.pi * variances) + centred.ravel() ** 2 / variances
        )
    covariance = np.linalg.inv(precision)
    mean = covariance @ linear
    log_likelihood += 0.5 * (mean @ linear - np.linalg.slogdet(precision)[1])
    return [mean[p] for p in places], [covariance[np.ix_(p, p)] for p in places], log_likelihood


def log_likelihood(model: TiedMixture, frames: Array) -> float:
    return posterior(model, [frames], [sample(model, frames)[1]])[2]


def em_step(model: TiedMixture, speakers: Sequence[Sequence[Array]], floor: Array) -> TiedMixture:
    """One iteration on each speaker's takes, with the minimum-divergence step."""
    components, features, rank = model.loadings.shape
    second, cross = (
        np.zeros((components, rank + 1, rank + 1)),
        np.zeros((components, features, rank + 1)),
    )
    squares, of_speakers, of_takes = np.zeros((components, features)), [], []
    for takes in speakers:
        alignments = [sample(model, frames)[1] for frames in takes]
        means, covariances, _ = posterior(model, takes, alignments)
        for frames, chosen, mean, covariance in zip(
            takes, alignments, means, covariances, strict=True
        ):
            z, shares, x = np.append(mean, 1), np.eye(components)[chosen], frames.astype(float)
            of_takes.append(np.outer(z, z) + block_diag(covariance, 0))
            second += shares.sum(axis=0)[:, None, None] * of_takes[-1]
            cross += (shares.T @ x)[:, :, None] * z
            squares += shares.T @ x**2
        of_speakers.append(of_takes[-1])
    counts, solved = second[:, -1, -1], cross @ np.linalg.inv(second)
    variances = np.maximum((squares - np.sum(solved * cross, axis=2)) / counts[:, None], floor)
    means, loadings = solved[:, :, -1], solved[:, :, :-1]
    split = model.speaker_rank
    for moments, level in [(of_speakers, slice(split)), (of_takes, slice(split, rank))]:
        moment = np.mean(moments, axis=0)
        mean = moment[level, -1]
        means = means + loadings[:, :, level] @ mean
        loadings[:, :, level] @= np.linalg.cholesky(moment[level, level] - np.outer(mean, mean))
    return TiedMixture(counts / counts.sum(), means, variances, loadings, split)


def enrol(model: TiedMixture, takes: Sequence[Array]) -> TiedMixture:
    """Minimum divergence on the speaker factors, then MAP with τ = 1."""
    alignments = [sample(model, frames)[1] for frames in takes]
    means, covariances, _ = posterior(model, takes, alignments)
    counts, residuals = np.zeros((len(model.weights), 1)), np.zeros_like(model.means)
    for frames, chosen, mean in zip(takes, alignments, means, strict=True):
        np.add.at(counts, chosen, 1)
        np.add.at(residuals, chosen, frames - (model.means + model.loadings @ mean)[chosen])
    speaker, loadings = slice(model.speaker_rank), model.loadings.copy()
    moved = model.means + loadings[:, :, speaker] @ means[0][speaker] + residuals / (counts + 1)
    loadings[:, :, speaker] @= np.linalg.cholesky(covariances[0][speaker, speaker])
    return replace(model, means=moved, loadings=loadings)


def scores(
    model: TiedMixture, speakers: Sequence[Sequence[Array]], tests: Sequence[Array]
) -> Array:
    """(speakers, tests) log-likelihood ratios per frame."""
    models = [model, *(enrol(model, takes) for takes in speakers)]
    fits = np.array([[log_likelihood(each, frames) for frames in tests] for each in models])
    return (fits[1:] - fits[0]) / [len(frames) for frames in tests]
