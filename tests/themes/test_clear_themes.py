"""Few spaces and clear themes: the UBM must not take the themes out of the c-vectors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from factorscope import ThemeExperiment, ThemeModel, ThemeSettings
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.factors.statistics import baum_welch


@pytest.fixture(scope="module")
def experiment():
    random, rows = np.random.default_rng(0), np.arange(100)
    words, themes = [f"w{n}" for n in range(500)], random.dirichlet(np.full(500, 0.05), 4)
    texts = [" ".join(random.choice(words, 3000, p=0.7 / 500 + 0.3 * themes[n % 4])) for n in rows]
    split = np.array([0, 0, 0, 1, 2])[rows // 4 % 5]
    corpus = Transcripts("long", list(map(str, rows)), texts, list("abcd"), rows % 4, split, "none")
    return ThemeExperiment(corpus, ThemeSettings(spaces=8, iterations=20))


def test_long_documents_are_told_apart_as_by_one_space(experiment, tmp_path):
    result = experiment.result()
    assert experiment.sweep.curve().test.min() == result.accuracy() == 1
    assert result.used["gaussians"] == 1
    experiment.model().save(tmp_path / "model")
    found = ThemeModel.load(tmp_path / "model").log_probabilities(experiment.corpus.texts)
    assert_allclose(np.exp(found), np.exp(result.log_probabilities), atol=1e-3)


def test_pooled_statistics_are_those_of_the_views_under_one_gaussian(experiment):
    pooled, views = (
        experiment.statistics().pooled(),
        experiment.sweep.views.of(experiment.sweep.train),
    )
    assert_allclose(pooled.ubm.variances[0], views.var(axis=(0, 1)), rtol=0.07)
    assert_allclose(pooled.training.first, baum_welch(pooled.ubm, views).first, atol=1e-3)
