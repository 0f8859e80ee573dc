import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from factorscope import (
    EFR,
    MFA,
    TMFA,
    WCCN,
    CVectorClassifier,
    InputError,
    MahalanobisClassifier,
    TopicSweep,
    TopicViews,
    TotalVariability,
)
from factorscope.corpora.transit import generate_transit

CORPUS = generate_transit(160)
TEXTS, THEMES = CORPUS.texts[:120], np.array(CORPUS.themes)[CORPUS.labels[:120]]
NEW = CORPUS.texts[120:]
NUMBERS = np.random.default_rng(0).poisson(2, size=(120, 4))


def decision():
    return TotalVariability(n_gaussians=4), EFR(), MahalanobisClassifier()


@pytest.mark.parametrize("sweep", [{}, {"betas": [0.01, 0.1], "topic_counts": [5, 9]}])
def test_a_pipeline_of_public_parts_is_the_classifier(sweep):
    whole = CVectorClassifier(16, 10, 10, n_gaussians=4, **sweep).fit(TEXTS, THEMES)
    parts = make_pipeline(TopicViews(16, 10, 10, **sweep), *decision()).fit(TEXTS, THEMES)
    assert_array_equal(parts[:2].transform(NEW), whole.transform(NEW))
    assert_allclose(parts.predict_proba(NEW), whole.predict_proba(NEW), atol=1e-6)
    assert len(parts[:-1].get_feature_names_out()) == whole.size_ < 100


def test_topic_proportions_are_refused_as_frames():
    pipeline = make_pipeline(CountVectorizer(), TopicSweep([0.01, 1], 5, 2), *decision())
    with pytest.raises(InputError, match="TopicViews"):
        pipeline.fit(TEXTS, THEMES)


def test_views_stand_for_their_array():
    step = TopicViews(4, 10, 20, n_words=30)
    views, extractor = step.fit_transform(TEXTS, THEMES), step.extractor_
    raw = np.einsum("dsk,skw->dsw", views.mixtures, extractor.sweep.word_probabilities())
    whole = np.asarray(views)
    assert views.shape == whole.shape == (120, 4, 30)
    assert_allclose(
        whole, (raw[..., extractor.view_words] - extractor.mean) / extractor.scale, atol=1e-3
    )
    for key in (3, np.s_[2:5], [7, 1], np.s_[:, 1], np.s_[4, :, 2], np.s_[..., 0]):
        assert_allclose(views[key], whole[key], atol=1e-5)
    assert cross_val_score(make_pipeline(*decision()), views, THEMES, cv=2).mean() > 0.3


@pytest.mark.parametrize(
    ("step", "X"),
    [
        (EFR(n_components=3), NUMBERS),
        (WCCN(), NUMBERS),
        (TMFA(2, 2, 1), NUMBERS),
        (TotalVariability(2, 3), NUMBERS),
        (CVectorClassifier(2, 5, 2, n_gaussians=1, size=4), TEXTS),
    ],
)
def test_each_output_column_has_a_name(step, X):
    table = step.set_output(transform="pandas").fit(X, THEMES).transform(X)
    assert table.columns.tolist() == step.get_feature_names_out().tolist()
    assert table.columns[0] == f"{type(step).__name__.lower()}0"


@pytest.mark.parametrize("value", [[2, 3], np.full((2, 2), 2), "2", 2.5])
@pytest.mark.parametrize(
    "kind", [EFR, MFA, TMFA, TotalVariability, TopicSweep, TopicViews, CVectorClassifier]
)
def test_a_setting_of_one_number_takes_nothing_else(kind, value):
    X = TEXTS if kind in (TopicViews, CVectorClassifier) else NUMBERS
    counts = [n for n in kind().get_params() if n.startswith("n_") or n.endswith(("rank", "size"))]
    assert counts
    for name in counts:
        with pytest.raises(InputError, match=r"one number|whole number"):
            kind(**{name: value}).fit(X, THEMES)


def test_a_matrix_of_alphas_or_a_list_of_betas_is_refused():
    for settings in ({"alphas": [[0.1, 1], [2, 3]]}, {"alphas": [1], "beta": [0.1]}):
        with pytest.raises(InputError, match=r"flat list|one number"):
            TopicSweep(**settings).fit(NUMBERS)
