"""The sampler against posteriors that are small enough to enumerate."""

from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from factorscope.topics import gibbs
from factorscope.topics.spaces import Tokens, fit_gibbs, infer_gibbs, new_chains

COUNTS = np.array([[1, 1, 0], [1, 0, 1]])
ALPHAS = np.tile([0.2, 1.5], 8) + np.arange(16) * 1e-6
BETA = 0.3


def exact_posterior(tokens, topics, alpha):
    documents = np.repeat(np.arange(len(tokens.starts) - 1), np.diff(tokens.starts))
    log_joint = []
    for state in product(range(topics), repeat=len(tokens.words)):
        by_document, by_word = np.zeros((2, topics)), np.zeros((3, topics))
        np.add.at(by_document, (documents, state), 1)
        np.add.at(by_word, (tokens.words, state), 1)
        log_joint.append(
            gammaln(by_document + alpha).sum()
            + gammaln(by_word + BETA).sum()
            - gammaln(by_word.sum(0) + 3 * BETA).sum()
        )
    return softmax(log_joint)


@pytest.mark.parametrize("topics", [2, 5, 7])
def test_chains_visit_states_as_the_exact_posterior_does(topics):
    tokens, sweeps = Tokens.of(COUNTS), 40_000
    table = np.zeros(3 * gibbs.row_width(topics), np.uint16)
    chains = new_chains(ALPHAS, topics, BETA, 0, vocabulary=3, word_counts=table, tokens=4)
    visited = np.empty((sweeps, 4, 16), int)
    for sweep in range(sweeps):
        gibbs.train(chains, tokens.words, tokens.starts, sweep)
        visited[sweep] = chains.assigned.reshape(4, 16) // 16
    states = np.einsum("stl,t->sl", visited[100:], topics ** np.arange(3, -1, -1))
    for lane in (0, 1):
        found = np.bincount(states[:, lane::2].ravel(), minlength=topics**4) / states[:, ::2].size
        exact = exact_posterior(tokens, topics, ALPHAS[lane])
        sampling_noise = np.sqrt(exact / states[:, ::2].size).sum()
        assert np.abs(found - exact).sum() < 2 * sampling_noise


def test_inference_matches_the_exact_posterior_mean():
    counts = np.random.default_rng(0).poisson(2, (10, 5))
    spaces = fit_gibbs(Tokens.of(counts), np.array([0.3, 2.0]), 6, BETA, 5, 0)
    document = Tokens.of(np.array([[2, 0, 1, 0, 1]]))
    found = infer_gibbs(spaces, document, sweeps=100_000, burn_in=10)[0]
    states = np.array(list(product(range(6), repeat=4)))
    occupancy = (states[..., None] == np.arange(6)).sum(1)
    for alpha, words, mixture in zip(
        spaces.alphas, spaces.word_probabilities(), found, strict=True
    ):
        log_joint = np.log(words[states, document.words]).sum(1) + gammaln(occupancy + alpha).sum(1)
        expected = softmax(log_joint) @ (occupancy + alpha) / (4 + 6 * alpha)
        np.testing.assert_allclose(mixture, expected, atol=0.01)


def test_a_word_more_frequent_than_sixteen_bits_is_counted_whole():
    spaces = fit_gibbs(Tokens.of(np.array([[70_000, 3], [5, 1]])), np.array([0.1]), 1, 0.01, 2, 0)
    np.testing.assert_array_equal(
        spaces.by_space(spaces.word_counts.toarray()).ravel(), [70_005, 4]
    )
