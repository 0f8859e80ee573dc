"""What the lessons read out of a real experiment."""

import numpy as np
import pytest
from scipy.stats import norm

from factorscope import ThemeExperiment, ThemeSettings, load_transcripts
from factorscope.corpora.text.tokens import tokenize
from factorscope.corpora.text.word_errors import word_error_rate
from factorscope.experiments.lessons.alpha_effects import WideSweep
from factorscope.experiments.lessons.call_trace import call_vector, call_views, examples_by_errors
from factorscope.runtime.cache import StageCache

SMALL = ThemeSettings(spaces=5, topics=10, iterations=10, gaussians=4, size=12, view_words=40)


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    cache = StageCache(tmp_path_factory.mktemp("traces"))
    return ThemeExperiment(load_transcripts("transit"), SMALL, cache)


def test_the_wide_sweep_fits_only_the_spaces_past_the_experiments(experiment, monkeypatch):
    curve, stored, put = experiment.sweep.curve(), [], StageCache.put
    monkeypatch.setattr(StageCache, "put", lambda *a: stored.append(a[2]) or put(*a))
    updates = []
    effects = WideSweep(experiment.corpus, SMALL, experiment.cache).effects(updates.append)

    fitted = [alpha for block in stored[:-1] for alpha in block.curve.alphas]
    assert min(fitted) > curve.alphas[-1] and max(fitted) == pytest.approx(20)
    assert [len(update.mixtures) for update in updates] == [5, 21]
    np.testing.assert_array_equal(effects.curve.test[:5], curve.test)
    mixtures = experiment.sweep.space(3)[1][effects.examples]
    np.testing.assert_array_equal(effects.mixtures[3], np.sort(mixtures)[:, ::-1])
    assert experiment.corpus.labels[effects.examples].tolist() == list(range(8))


def test_examples_run_from_the_best_heard_to_the_worst(experiment):
    corpus = experiment.corpus
    rates = {
        r: word_error_rate([corpus.clean_texts[r]], [corpus.texts[r]]) for r in corpus.rows("test")
    }
    shown = [rates[row] for row in examples_by_errors(corpus, 9)]
    assert shown == sorted(shown)
    assert (shown[0], shown[-1]) == (min(rates.values()), max(rates.values()))


def test_a_trace_follows_the_equations_to_the_models_verdict(experiment):
    corpus, model = experiment.corpus, experiment.model()
    row = int(corpus.rows("test")[7])
    views, call = call_views(experiment, row), call_vector(experiment, row)

    space, mixtures = experiment.sweep.space(2)
    words = [experiment.sweep.words.vocabulary.terms.index(word) for word in views.words]
    expected = mixtures[row] @ space.word_probabilities(np.array(words))[0]
    np.testing.assert_allclose(views.probabilities[2], expected, rtol=1e-3)
    assert views.present.tolist() == [word in tokenize(corpus.texts[row]) for word in views.words]
    assert (np.diff(views.word_themes) >= 0).all()

    ubm, [frames] = model.head.ubm, experiment.sweep.views.of([row])
    joint = np.log(ubm.weights) + norm.logpdf(frames[:, None], ubm.means, ubm.variances**0.5).sum(2)
    shares = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
    np.testing.assert_allclose(call.occupancy, shares.sum(axis=0), atol=1e-2)
    assert call.best_gaussians.tolist() == joint.argmax(axis=1).tolist()

    texts = [corpus.texts[row], corpus.clean_texts[row]]
    raw = model.head.vectors(model.front.views([tokenize(text) for text in texts]))
    normalised = model.head.backend.efr[0].stages(raw)[-1]
    np.testing.assert_allclose([call.vector, call.clean_vector], normalised, atol=1e-3)
    np.testing.assert_allclose(
        call.probabilities, np.exp(model.log_probabilities(texts)[0]), atol=1e-3
    )
