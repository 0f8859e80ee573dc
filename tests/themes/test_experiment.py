from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from factorscope import (
    EFR,
    InputError,
    MahalanobisClassifier,
    ThemeExperiment,
    ThemeSettings,
    load_transcripts,
    parallel,
)
from factorscope.corpora.transit import generate_transit
from factorscope.experiments.themes.settings import SYSTEMS
from factorscope.runtime.cache import NoCache, StageCache, content_key
from factorscope.runtime.progress import Cancelled, cancellable, listening


def fingerprint(value):
    return content_key("fingerprint", value)


def stages_run(work):
    stages = set()
    with listening(lambda stage, done, total: stages.add(stage)):
        work()
    return stages


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_system_is_far_above_the_commonest_theme(experiment, corpus, system):
    result = experiment.result(system)
    low, high = result.interval()
    assert np.bincount(corpus.labels).max() / len(corpus.labels) + 0.1 < low
    assert low < result.accuracy() < high
    np.testing.assert_allclose(np.exp(result.log_probabilities).sum(axis=1), 1)
    assert np.trace(result.confusion()) == result.correct().sum()
    assert result.det().eer < 0.3
    assert result.det().targets == len(corpus.rows("test"))


def test_views_are_the_papers_sum(experiment):
    sweep, extractor = experiment.sweep, experiment.sweep.extractor
    space, mixtures = sweep.space(7)
    counts = space.by_space(space.word_counts.toarray())[:, 0] + 0.01
    expected = (counts / counts.sum(axis=0))[extractor.view_words] @ mixtures[5]
    found = sweep.views.of(np.array([5]))[0, 7] * extractor.scale + extractor.mean
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_a_point_of_the_curve_is_efr_and_mahalanobis_on_that_spaces_views(experiment, corpus):
    curve, train, test = experiment.sweep.curve(), corpus.rows("train"), corpus.rows("test")
    views = experiment.sweep.views.of(np.arange(len(corpus.texts)))[:, 3]
    radial = EFR().fit(views[train]).transform(views)
    classifier = MahalanobisClassifier().fit(radial[train], corpus.labels[train])
    assert curve.test[3] == pytest.approx(classifier.score(radial[test], corpus.labels[test]))
    assert experiment.result("single_space").accuracy("dev") == curve.dev.max()
    assert experiment.result("single_space").accuracy() == curve.test[curve.chosen]


def test_top_words_are_each_topics_likeliest(experiment):
    top = experiment.sweep.curve().top_words[9]
    probabilities = experiment.sweep.space(9)[0].word_probabilities()[0]
    best = -np.sort(-probabilities, axis=1)[:, :10]
    np.testing.assert_array_equal(
        np.take_along_axis(probabilities, top, 1)[top >= 0], best[top >= 0]
    )


def test_topics_have_a_coherence(experiment, gensim):
    assert np.nanmax(experiment.sweep.coherence(9)) < 0


def test_test_texts_and_labels_change_no_fitted_parameter(experiment, corpus, settings):
    texts, labels = list(corpus.texts), corpus.labels.copy()
    for row in corpus.rows("test"):
        texts[row] = f"zebra quartz {corpus.texts[row - 1][:200]}"
        labels[row] = (labels[row] + 3) % len(corpus.themes)
    altered = ThemeExperiment(replace(corpus, texts=texts, labels=labels), settings)
    for system in SYSTEMS:
        assert fingerprint(altered.model(system)) == fingerprint(experiment.model(system)), system
    assert altered.result().accuracy() < 0.3


def test_workers_and_the_cache_change_no_number(experiment, corpus, settings):
    for jobs in (1, 4):
        with parallel(jobs):
            fresh = ThemeExperiment(corpus, settings, NoCache())
            for system in ("cvector", "refined"):
                assert fingerprint(fresh.result(system)) == fingerprint(experiment.result(system))


def test_each_slider_refits_only_what_it_changes(experiment):
    experiment.result()
    assert stages_run(experiment.result) == set()
    assert stages_run(experiment.at(size=7).result) == {"cvector", "Total variability"}
    assert "Background model" in stages_run(experiment.at(gaussians=3).result)


def test_a_cancelled_sweep_resumes_where_it_stopped(
    experiment, corpus, settings, tmp_path, monkeypatch
):
    stop, partial, stored = Event(), [], []
    with parallel(1), cancellable(stop), pytest.raises(Cancelled):
        sweep = ThemeExperiment(corpus, settings, StageCache(tmp_path)).sweep
        sweep.curve(lambda curve: (partial.append(curve), stop.set()))
    assert list(partial[0].spaces) == list(range(0, 40, 3))  # coarse, over the whole range
    put = StageCache.put
    monkeypatch.setattr(StageCache, "put", lambda *a: stored.append(a[1]) or put(*a))
    resumed = ThemeExperiment(corpus, settings, StageCache(tmp_path)).sweep.curve()
    assert sum(key.startswith("block") for key in stored) == 2
    assert fingerprint(resumed) == fingerprint(experiment.sweep.curve())


def test_forty_documents_get_the_size_that_they_support(settings):
    whole = generate_transit(400)
    themes = np.argsort(np.bincount(whole.labels))[-2:]
    rows = np.concatenate([np.flatnonzero(whole.labels == theme)[:20] for theme in themes])
    tiny = replace(
        whole,
        ids=[whole.ids[row] for row in rows],
        texts=[whole.texts[row] for row in rows],
        themes=["a", "b"],
        labels=np.repeat([0, 1], 20),
        split=np.tile([0, 0, 0, 1, 2], 8),
    )
    result = ThemeExperiment(tiny, replace(settings, gaussians=128, size=120)).result()
    assert result.used["size"] == 7
    assert np.r_[result.correct("dev"), result.correct("test")].mean() > 0.6


def test_gensim_is_the_second_engine(corpus, gensim):
    settings = ThemeSettings(
        spaces=2, topics=10, iterations=5, engine="gensim", gaussians=1, size=9
    )
    assert ThemeExperiment(corpus, settings).result().accuracy() > 0.4


@pytest.mark.parametrize("bad", [{"spaces": 0}, {"size": 10**6}, {"topics": 2.5}, {"engine": "x"}])
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        ThemeSettings(**bad)


def test_cvectors_beat_the_single_space_on_real_recogniser_output(mirror):
    settings = ThemeSettings(spaces=32, iterations=40, gaussians=4)
    experiment = ThemeExperiment(load_transcripts("earnings21"), settings)
    assert experiment.result().interval()[0] > experiment.result("single_space").interval()[1]
