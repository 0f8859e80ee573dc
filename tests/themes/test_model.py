import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from factorscope import EFR, CVectorClassifier, InputError, MahalanobisClassifier, ThemeModel
from factorscope.experiments.themes.settings import SYSTEMS
from factorscope.runtime import archive

FIXTURES = Path(__file__).parents[1] / "fixtures" / "themes-format-1"


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_loaded_model_gives_the_same_scores_in_any_batch(experiment, corpus, system, tmp_path):
    experiment.model(system).save(tmp_path / "model")
    model, rows = ThemeModel.load(tmp_path / "model"), corpus.rows("test")
    texts = [corpus.texts[row] for row in rows]
    scores = model.log_probabilities(texts)
    np.testing.assert_array_equal(scores, experiment.model(system).log_probabilities(texts))
    reported = experiment.result(system).log_probabilities[rows]
    np.testing.assert_allclose(np.exp(scores), np.exp(reported), atol=1e-3)
    np.testing.assert_allclose(model.log_probabilities(texts[::-1]), scores[::-1], atol=1e-9)
    np.testing.assert_allclose(model.log_probabilities(texts[37:38]), scores[37:38], atol=1e-9)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_transcript_without_content_gets_the_priors(experiment, corpus, system):
    priors = np.bincount(corpus.labels[corpus.rows("train")]) / len(corpus.rows("train"))
    found = experiment.model(system).log_probabilities(["", "the and of", "<unk>"])
    np.testing.assert_allclose(np.exp(found), [priors] * 3)


def test_probabilities_are_calibrated(experiment, corpus):
    result = experiment.result()
    confidence = np.exp(result.log_probabilities[corpus.rows("dev")].max(axis=1)).mean()
    assert confidence == pytest.approx(result.accuracy("dev"), abs=0.07)


def test_models_of_format_1_open_with_their_scores():
    expected = json.loads((FIXTURES / "expected.json").read_text())
    for system, probabilities in expected["probabilities"].items():
        model = ThemeModel.load(FIXTURES / f"{system}.model")
        found = np.exp(model.log_probabilities(expected["texts"]))
        np.testing.assert_allclose(found, probabilities, atol=1e-3, err_msg=system)


def test_a_model_keeps_the_casing_that_it_learnt(experiment):
    model = experiment.model("tfidf_svm")
    word = next(term for term in experiment.sweep.words.vocabulary.terms if term[0] == "i")
    texts = [word, "İ" + word[1:]]
    new, old = (m.log_probabilities(texts) for m in (model, replace(model, turkish_i=False)))
    np.testing.assert_array_equal(new[1], new[0])
    assert not np.allclose(old[1], old[0])
    assert not ThemeModel.turkish_i  # what a file without the field gets


def test_a_failed_save_leaves_the_old_model(experiment, tmp_path, monkeypatch):
    path = tmp_path / "model"
    experiment.model("tfidf_svm").save(path)
    model, before = experiment.model(), path.read_bytes()

    def fill_the_disk(file, *args, **kwargs):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archive, "write", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        model.save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_other_files_are_refused_with_the_reason(experiment, tmp_path):
    path = tmp_path / "model"
    experiment.model("lda_svm").save(path)
    whole = path.read_bytes()
    flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
    for content in (whole[:-100], flipped, pickle.dumps({"a": 1}), b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a factorscope model, or is damaged"):
            ThemeModel.load(path)
    for comment, message in [
        (b"factorscope 99 theme", "upgrade"),
        (b"factorscope 1 speaker", "speaker"),
    ]:
        path.write_bytes(whole)
        with zipfile.ZipFile(path, "a") as zipped:
            zipped.comment = comment
        with pytest.raises(InputError, match=message):
            ThemeModel.load(path)


@pytest.fixture
def texts_and_themes(corpus):
    texts, themes = pd.Series(corpus.texts), np.array(corpus.themes)[corpus.labels]
    return {s: (texts[corpus.rows(s)], themes[corpus.rows(s)]) for s in ("train", "dev", "test")}


def test_the_estimator_is_the_experiments_system(experiment, corpus, texts_and_themes):
    estimator = CVectorClassifier(40, 15, 30, n_gaussians=4, size=20)
    estimator.fit(*texts_and_themes["train"], dev=texts_and_themes["dev"])
    expected = np.exp(experiment.result().log_probabilities[corpus.rows("test")])
    found = estimator.predict_proba(texts_and_themes["test"][0])
    np.testing.assert_allclose(found, expected, atol=1e-2)
    restored = pickle.loads(pickle.dumps(estimator))
    assert restored.score(*texts_and_themes["test"]) == experiment.result().accuracy()
    assert len(estimator.predict(["a fine", None, np.nan])) == 3


def test_the_estimator_works_in_pipelines_and_searches(texts_and_themes):
    steps = CVectorClassifier(16, 10, 20, n_gaussians=2), EFR(), MahalanobisClassifier()
    search = GridSearchCV(clone(make_pipeline(*steps)), {"cvectorclassifier__size": [1, 12]}, cv=2)
    search.fit(*texts_and_themes["train"])
    assert search.best_params_ == {"cvectorclassifier__size": 12}
    assert search.score(*texts_and_themes["test"]) > 0.5
