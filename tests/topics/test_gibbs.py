"""The sampler against posteriors that are small enough to enumerate."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from factorscope.topics import gibbs, sparse_gibbs
from factorscope.topics.spaces import MAX_DENSE_TOPICS, Tokens, fit_gibbs, infer_gibbs, new_chains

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


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("topics", [2, 5, 7])
def test_chains_visit_states_as_the_exact_posterior_does(topics, is_sparse):
    tokens, sweeps = Tokens.of(COUNTS), 40_000
    table = np.zeros(3 * gibbs.row_width(topics), np.uint16)
    chains = new_chains(ALPHAS, topics, BETA, 0, vocabulary=3, word_counts=table, tokens=4)
    lists = sparse_gibbs.empty_lists(COUNTS.sum(axis=0), topics)
    train = (
        partial(sparse_gibbs.train, chains, lists) if is_sparse else partial(gibbs.train, chains)
    )
    visited = np.empty((sweeps, 4, 16), int)
    for sweep in range(sweeps):
        train(tokens.words, tokens.starts, sweep)
        visited[sweep] = chains.assigned.reshape(4, 16) // 16
    states = np.einsum("stl,t->sl", visited[100:], topics ** np.arange(3, -1, -1))
    for lane in (0, 1):
        found = np.bincount(states[:, lane::2].ravel(), minlength=topics**4) / states[:, ::2].size
        exact = exact_posterior(tokens, topics, ALPHAS[lane])
        sampling_noise = np.sqrt(exact / states[:, ::2].size).sum()
        assert np.abs(found - exact).sum() < 2 * sampling_noise


@pytest.mark.parametrize(("topics", "is_sparse"), [(6, False), (6, True), (35, True)])
def test_inference_matches_the_exact_posterior_mean(topics, is_sparse):
    counts = np.random.default_rng(0).poisson(2, (10, 5))
    spaces = fit_gibbs(Tokens.of(counts), np.array([0.3, 2.0]), topics, BETA, 5, 0)
    spaces = replace(spaces, sparse_draws=is_sparse)
    document = Tokens.of(np.array([[2, 0, 1, 0, 0]]))
    found = infer_gibbs(replace(spaces, inference_sweeps=130_000), document)[0]
    states = np.array(list(product(range(topics), repeat=3)))
    occupancy = (states[..., None] == np.arange(topics)).sum(1)
    for alpha, words, mixture in zip(
        spaces.alphas, spaces.word_probabilities(), found, strict=True
    ):
        log_joint = np.log(words[states, document.words]).sum(1) + gammaln(occupancy + alpha).sum(1)
        expected = softmax(log_joint) @ (occupancy + alpha) / (3 + topics * alpha)
        np.testing.assert_allclose(mixture, expected, rtol=0.03)


def test_lists_keep_the_counts_of_the_assignments():
    tokens, topics = Tokens.of(np.random.default_rng(0).poisson(np.arange(30) / 9, (40, 30))), 40
    nothing, width = np.zeros(0, np.uint16), gibbs.row_width(topics)
    chains = new_chains(
        ALPHAS, topics, BETA, 0, vocabulary=30, word_counts=nothing, tokens=len(tokens.words)
    )
    lists = sparse_gibbs.empty_lists(np.minimum(tokens.counts.sum(axis=0), topics), topics)
    for sweep in range(12):
        sparse_gibbs.train(chains, lists, tokens.words, tokens.starts, sweep)
        expected = np.zeros((30, width))
        np.add.at(expected, (tokens.words.repeat(16), chains.assigned), 1)
        found = sparse_gibbs.as_matrix(lists, 16, width)
        np.testing.assert_array_equal(found.toarray(), expected)
        np.testing.assert_array_equal(chains.topic_counts, expected.sum(axis=0))
        assert found.nnz == np.count_nonzero(expected)


def test_many_topics_depend_on_no_lane_batch_or_neighbour(monkeypatch):
    counts = (
        np.random.default_rng(0).poisson(np.arange(50) / 20, (30, 50))
        * (np.arange(30) > 1)[:, None]
    )
    tokens, alphas = Tokens.of(counts), np.array([1e-6, 0.05, 3.0])
    block = fit_gibbs(tokens, alphas, MAX_DENSE_TOPICS + 1, 0.01, 12, 0)
    mixtures = infer_gibbs(block, tokens)
    monkeypatch.setattr("factorscope.topics.spaces.WORK_PER_CHECKPOINT", 1)
    alone = fit_gibbs(tokens, alphas[1:2], MAX_DENSE_TOPICS + 1, 0.01, 12, 0)
    assert block.sparse_draws
    np.testing.assert_array_equal(alone.word_probabilities()[0], block.word_probabilities()[1])
    np.testing.assert_allclose(mixtures.sum(axis=2), 1, rtol=1e-5)
    for spaces in (alone, block.only(1)):
        found = infer_gibbs(spaces, Tokens.of(counts[:9:-1]))
        np.testing.assert_array_equal(found[:, 0], mixtures[:9:-1, 1])


def test_a_word_more_frequent_than_sixteen_bits_is_counted_whole():
    spaces = fit_gibbs(Tokens.of(np.array([[70_000, 3], [5, 1]])), np.array([0.1]), 1, 0.01, 2, 0)
    np.testing.assert_array_equal(
        spaces.by_space(spaces.word_counts.toarray()).ravel(), [70_005, 4]
    )
