import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from factorscope import EFR, InputError, MahalanobisClassifier, TopicSweep
from factorscope.topics.engines import SweepPlan, infer_block
from factorscope.topics.priors import paper_alphas
from factorscope.topics.relevance import relevant_words
from factorscope.topics.spaces import Tokens

LABELS = np.arange(60) % 3


@pytest.fixture(scope="module")
def counts():
    """Three topics with ten words each; a document has one topic."""
    rates = 3.0 * (np.arange(30) // 10 == LABELS[:, None])
    return sparse.csr_array(np.random.default_rng(0).poisson(rates))


@pytest.fixture(params=["gibbs", "gensim"])
def engine(request):
    if request.param == "gensim":
        request.getfixturevalue("gensim")
    return request.param


def test_paper_alphas():
    np.testing.assert_allclose(paper_alphas(500, 50)[[0, 11, -1]], [0.002, 0.024, 1])


def test_planted_topics_are_found(counts, engine):
    sweep = TopicSweep([0.5, 0.002], n_topics=3, engine=engine).fit(counts)
    mixtures = sweep.transform(counts)
    assert mixtures.shape == (60, 2, 3)
    assert list(sweep.alphas_) == [0.5, 0.002]
    np.testing.assert_allclose(mixtures.sum(2), 1, atol=1e-5)
    np.testing.assert_allclose(sweep.components_.sum(2), 1, atol=1e-3)
    topic_of_label = mixtures[:3, 0].argmax(1)
    np.testing.assert_array_equal(mixtures[:, 0].argmax(1), topic_of_label[LABELS])
    mass = sweep.components_[0, topic_of_label].reshape(3, 3, 10).sum(2)
    np.testing.assert_allclose(mass, np.eye(3), atol=0.05)


def test_a_document_does_not_depend_on_its_batch(counts, engine):
    sweep = TopicSweep([0.05, 1.0], n_topics=7, n_iter=3, engine=engine).fit(counts)
    together, order = sweep.transform(counts), np.random.default_rng(1).permutation(60)
    np.testing.assert_array_equal(sweep.transform(counts[order]), together[order])
    np.testing.assert_array_equal(sweep.transform(counts[[17]]), together[[17]])
    np.testing.assert_allclose(sweep.transform(np.zeros((1, 30))), 1 / 7, rtol=1e-5)


def test_a_space_does_not_depend_on_its_lane_or_the_workers(counts):
    alphas = np.linspace(0.01, 1, 37)
    many = TopicSweep(alphas, n_topics=11, n_iter=5, n_jobs=4).fit(counts)
    alone = TopicSweep(alphas[[20]], n_topics=11, n_iter=5, n_jobs=1).fit(counts)
    np.testing.assert_array_equal(many.components_[20], alone.components_[0])
    np.testing.assert_array_equal(many.transform(counts)[:, 20], alone.transform(counts)[:, 0])
    lifted = infer_block(Tokens.of(counts), many.sweep_.blocks[0].only(3))
    np.testing.assert_array_equal(
        lifted[:, 0], many.transform(counts)[:, many.sweep_.numbers[0][3]]
    )


@pytest.mark.parametrize("cpu", [{}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}])
def test_a_new_process_and_a_cpu_without_wide_vectors_agree(counts, tmp_path, cpu):
    sparse.save_npz(tmp_path / "counts.npz", counts)
    program = (
        "import numpy, scipy.sparse, factorscope; x = scipy.sparse.load_npz('counts.npz');"
        "numpy.save('out.npy', factorscope.TopicSweep([.1, 1], 6, 3).fit_transform(x))"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=os.environ | cpu, check=True)
    expected = TopicSweep([0.1, 1], 6, 3).fit_transform(counts)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected)


def test_spaces_of_several_betas_and_sizes_are_fitted_as_asked_and_padded(counts):
    alphas, tokens = np.tile([0.1, 1.0], 3), Tokens.of(counts)
    topics, betas = np.repeat([3, 3, 5], 2), np.repeat([0.01, 2, 0.01], 2)
    sweep = SweepPlan(alphas, topics, 5, 0, beta=betas).fit(tokens)
    assert [(b.topics, b.beta) for b in sweep.blocks] == [(3, 0.01), (3, 2), (5, 0.01)]
    mixtures, words = sweep.mixtures(tokens), sweep.word_probabilities()
    np.testing.assert_array_equal((mixtures > 0).sum(axis=2), np.tile(topics, (60, 1)))
    np.testing.assert_allclose(np.einsum("dsk,skw->ds", mixtures, words), 1, atol=1e-4)
    alone = TopicSweep([0.1, 1], n_topics=3, n_iter=5).fit_transform(counts)
    np.testing.assert_array_equal(mixtures[:, :2, :3], alone)


def test_the_stages_chain_in_a_pipeline(counts):
    sweep = TopicSweep(np.linspace(0.1, 1, 20), n_topics=3, n_iter=20)
    flatten = FunctionTransformer(lambda mixtures: mixtures.reshape(len(mixtures), -1))
    pipeline = make_pipeline(sweep, flatten, EFR(n_components=2), MahalanobisClassifier())
    assert clone(pipeline).fit(counts[:45], LABELS[:45]).score(counts[45:], LABELS[45:]) == 1


def test_coherence_is_the_umass_formula(counts, gensim):
    from factorscope.topics.variational import coherence

    present = counts.toarray() > 0
    expected = np.log((present[:, 14] & present[:, 12]).sum() / present[:, 14].sum())
    found = coherence(np.array([[14, 12], [0, 29]]), counts)
    assert found[0] == pytest.approx(expected, abs=1e-6)
    assert found[1] < -10


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"alphas": [0]}, "α"), ({"alphas": []}, "spaces"), ({"n_topics": 0}, "topics")],
)
def test_bad_settings_are_named(counts, settings, message):
    with pytest.raises(InputError, match=message):
        TopicSweep(**settings).fit(counts)


def test_weights_are_not_silently_rounded(counts):
    with pytest.raises(InputError, match="whole word counts"):
        TopicSweep([1]).fit(counts / 7)


def test_relevant_words_follow_the_formula(counts):
    [spaces] = TopicSweep([0.01, 0.1, 1], n_topics=4, n_iter=5).fit(counts).sweep_.blocks
    held = spaces.by_space(spaces.word_counts.toarray()).transpose(1, 2, 0) > 0
    phi, overall = spaces.word_probabilities().astype(float), counts.sum(axis=0) / counts.sum()
    ranked = relevant_words(spaces, [0, 0.6, 1], count=12)
    assert (ranked == -1).any()
    for level, weight in enumerate([0, 0.6, 1]):
        relevance = weight * np.log(phi) + (1 - weight) * np.log(phi / overall)
        best = -np.sort(np.where(held, -relevance, np.inf))[..., :12]
        words = ranked[:, :, level]
        found = np.where(words >= 0, np.take_along_axis(relevance, words, axis=2), -np.inf)
        np.testing.assert_allclose(found, best, atol=1e-5)
