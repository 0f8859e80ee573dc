import numpy as np
import pytest

from factorscope import InputError, ThemeExperiment, ThemeModel, ThemeSettings
from factorscope.experiments.themes.view_steps import count_words, sweep_plan
from factorscope.runtime.cache import NoCache

SMALL = {"topics": 8, "iterations": 10, "gaussians": 2, "size": 10}
MIX = {"alphas": [1, 0.05], "betas": [0.01, 0.5], "topic_counts": [5, 12]}


def test_the_spaces_are_shared_among_the_pairs_and_each_size_has_the_papers_alphas():
    settings = ThemeSettings(spaces=9, betas=[1, 0.1], topic_counts=np.array([25, 100]))
    plan = sweep_plan(settings)
    assert (settings.spaces, settings.topics) == (8, 100)
    assert [[*plan.settings_at(n).values()] for n in range(8)] == [
        [alpha, beta, topics]
        for topics, alphas in [(25, [1, 2]), (100, [0.25, 0.5])]
        for beta in (0.1, 1)
        for alpha in alphas
    ]


@pytest.mark.parametrize(
    "bad",
    [
        {"alphas": []},
        {"alphas": [0]},
        {"alphas": "0.1"},
        {"betas": [[0.1, 1]]},
        {"betas": [float("nan")]},
        {"topic_counts": [2.5]},
        {"char_ngram": 1},
        {"alphas": range(1, 100), "betas": range(1, 100)},
    ],
)
def test_a_bad_sweep_is_refused(bad):
    with pytest.raises(InputError, match="must be"):
        ThemeSettings(**bad)


def test_ngrams_are_counted_inside_the_words_that_are_no_stop_words():
    documents = [["the", "banana"], ["bandana", "x"]]
    vocabulary = count_words(documents, np.arange(2), "en", 200, 4).vocabulary
    counts = vocabulary.count([["an", "ananas", "x", "the"]]).toarray()[0]
    found = {term: count for term, count in zip(vocabulary.terms, counts, strict=True) if count}
    assert found == {"anan": 1, "nana": 1, "_x_": 1}


def test_a_series_of_a_mixed_sweep_is_the_plain_sweep(corpus):
    mixed = ThemeExperiment(corpus, ThemeSettings(**SMALL, **MIX)).sweep.curve()
    plain = ThemeSettings(**SMALL | {"topics": 5}, alphas=MIX["alphas"])
    expected, found = ThemeExperiment(corpus, plain, NoCache()).sweep.curve(), mixed.series(1)
    for name in ("alphas", "dev", "entropy", "top_words", "topic_shares"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
    grid = mixed.maps()[12]
    assert mixed.betas[grid].tolist() == [[0.01, 0.01], [0.5, 0.5]]
    assert mixed.alphas[grid].tolist() == [[0.05, 1], [0.05, 1]]


def test_each_setting_has_results_of_its_own(corpus):
    sweeps = [{}, {"betas": [0.1]}, {"topic_counts": [6]}, {"alphas": [1, 2]}, {"char_ngram": 4}]
    settings = [ThemeSettings(spaces=2, **SMALL, **sweep) for sweep in sweeps]
    entropies = {ThemeExperiment(corpus, one).sweep.curve().entropy[0] for one in settings}
    assert len(entropies) == len(sweeps)


@pytest.mark.parametrize("system", ["cvector", "single_space", "refined_topics"])
def test_a_saved_model_of_a_mixed_sweep_of_ngrams_scores_as_judged(corpus, tmp_path, system):
    experiment = ThemeExperiment(corpus, ThemeSettings(**SMALL, **MIX, char_ngram=5))
    experiment.model(system).save(tmp_path / "model")
    test = corpus.rows("test")
    found = ThemeModel.load(tmp_path / "model").log_probabilities([corpus.texts[n] for n in test])
    expected = experiment.result(system).log_probabilities[test]
    np.testing.assert_allclose(np.exp(found), np.exp(expected), atol=1e-2)
