"""Calls as people have them: mostly unlabelled, with rare themes, and labels that arrive later."""

import csv
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from factorscope import InputError, ThemeExperiment, ThemeModel, ThemeSettings, load_transcripts
from factorscope.runtime.cache import StageCache, content_key
from factorscope.runtime.progress import listening
from factorscope_dashboard.cli import app

SMALL = ThemeSettings(spaces=4, topics=8, iterations=15, gaussians=2, size=8, view_words=40)
OPTIONS = ["--spaces=4", "--topics=8", "--iterations=15", "--gaussians=2", "--size=8"]
SYSTEMS = ("cvector", "single_space", "tfidf_svm", "refined")


@pytest.fixture(scope="module")
def calls(corpus):
    frame = corpus.to_frame()
    return frame.assign(text=frame.text.str[:400])


def keeping(calls, per_theme):
    """With no split, and labels for the first few calls of each theme."""
    kept = calls.groupby("theme").cumcount() < per_theme
    return calls.assign(theme=calls.theme.where(kept)).drop(columns="split")


def experiment_on(frame, cache=None, **options):
    return ThemeExperiment(load_transcripts(frame, **options), SMALL, cache)


def run(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def test_unlabelled_texts_reach_every_stage_and_a_files_test_reaches_none(calls):
    calls = calls.assign(theme=calls.theme.mask((calls.split == "train") & (calls.index % 2 == 0)))
    unlabelled, test = calls.theme.isna(), calls.split == "test"
    plain = experiment_on(calls)
    assert plain.corpus.protocol.name == "held-out"

    other = experiment_on(calls.assign(text=calls.text.mask(unlabelled, "zebra " + calls.text)))
    assert "zebra" in other.sweep.words.vocabulary.terms
    ours, theirs = plain.cvectors().head, other.cvectors().head
    for part in (lambda h: h.ubm, lambda h: h.subspace, lambda h: h.backend.efr):
        assert content_key("part", part(ours)) != content_key("part", part(theirs))
    assert plain.statistics().train.tolist() == (calls.split == "train").tolist()

    altered = calls.copy()
    altered.loc[test, "text"] = "zebra " + calls.text[test]
    altered.loc[test, "theme"] = calls.theme[test].to_numpy()[::-1]
    for system in SYSTEMS:
        models = plain.model(system), experiment_on(altered).model(system)
        assert len({content_key("model", model) for model in models}) == 1, system


def test_a_drawn_dev_and_test_reach_no_judged_fit_but_teach_the_saved_model(calls):
    plain = experiment_on(keeping(calls, 35))
    corpus, held = plain.corpus, np.flatnonzero(plain.corpus.split)
    assert corpus.drawn == ("dev", "test") and not corpus.split[corpus.rows("unlabelled")].any()
    texts, labels = list(corpus.texts), corpus.labels.copy()
    for row in held:
        texts[row], labels[row] = f"zebra {texts[row]}", (labels[row] + 1) % len(corpus.themes)
    altered = ThemeExperiment(replace(corpus, texts=texts, labels=labels), SMALL)
    assert content_key("head", plain.cvectors().head) == content_key(
        "head", altered.cvectors().head
    )

    priors = np.bincount(corpus.labels[corpus.labels >= 0]) / np.sum(corpus.labels >= 0)
    for system in SYSTEMS:
        np.testing.assert_allclose(np.exp(plain.model(system).log_priors), priors)
    said = [theme for theme, _ in plain.model("tfidf_svm").predict([corpus.texts[r] for r in held])]
    right = np.mean(np.array(said) == np.array(corpus.theme_names())[held])
    assert right > plain.result("tfidf_svm").accuracy()


@pytest.mark.parametrize("system", SYSTEMS)
def test_cross_validation_judges_a_fold_without_its_labels(calls, system):
    plain = experiment_on(keeping(calls, 5))
    corpus, fold = plain.corpus, plain.corpus.folds == 0
    assert corpus.protocol.name == "cross-validation" and fold.sum() == 8
    labels = np.where(fold, (corpus.labels + 1) % 8, corpus.labels)
    altered = ThemeExperiment(replace(corpus, labels=labels), SMALL)
    ours, theirs = (one.result(system).log_probabilities for one in (plain, altered))
    np.testing.assert_allclose(ours[fold], theirs[fold], atol=1e-4)
    assert not np.allclose(ours[~fold], theirs[~fold], atol=1e-4)


def test_a_users_own_test_stays_out_of_the_model_when_labels_are_few(calls):
    few = keeping(calls, 6)
    test = few.theme.notna() & (few.groupby("theme").cumcount() >= 4)
    few["split"] = np.where(test, "test", "train")
    plain = experiment_on(few)
    assert plain.corpus.protocol.name == "cross-validation and test"
    assert plain.result().rows("test").tolist() == np.flatnonzero(test).tolist()
    few.loc[test, "text"] = "zebra " + few.text[test]
    few.loc[test, "theme"] = few.theme[test].to_numpy()[::-1]
    for system in SYSTEMS:
        models = plain.model(system), experiment_on(few).model(system)
        assert len({content_key("model", model) for model in models}) == 1, system


def test_new_and_corrected_labels_refit_no_space_ubm_or_t(calls, tmp_path, monkeypatch):
    cache = StageCache(tmp_path)
    experiment_on(calls[["id", "text"]], cache).cvectors()
    stored, put = set(), cache.put
    monkeypatch.setattr(
        cache, "put", lambda key, value: (stored.add(type(value).__name__), put(key, value))
    )
    corrected = keeping(calls, 5)
    corrected.loc[0, "theme"] = calls.theme[calls.theme != calls.theme[0]].iloc[0]
    stages, keys = set(), set()
    with listening(lambda stage, done, total: stages.add(stage)):
        for frame in (keeping(calls, 3), keeping(calls, 5), corrected):
            keys.add(content_key("result", experiment_on(frame, cache).result()))
    assert "SystemResult" in stored and "SweptBlock" not in stored
    assert len(keys) == 3 and not stages & {"Background model", "Total variability"}


def test_a_fully_labelled_file_is_split_as_by_the_first_release(calls):
    split = load_transcripts(calls.drop(columns="split")).split
    assert (
        "".join(map(str, split[:60]))
        == "122102012002202010000200000000220020000000200011022010200000"
    )


def test_a_file_with_no_labels(calls, tmp_path):
    calls[["id", "text"]].to_csv(path := tmp_path / "calls.csv", index=False)
    done = run("themes", path, *OPTIONS, "--json", "--export", tmp_path / "vectors.csv")
    result = json.loads(done.stdout)
    assert result["documents"] == {"train": 0, "dev": 0, "test": 0, "unlabelled": 400}
    assert result["best"] is None and len(result["per_alpha"][0]["top_words"]) == 8
    assert pd.read_csv(tmp_path / "vectors.csv").split.tolist() == ["unlabelled"] * 400
    assert "The largest topics over α" in run("themes", path, *OPTIONS).stdout
    run("report", path, *OPTIONS, "-o", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "card-topics" in html and "card-efr" in html and "card-systems" not in html
    with pytest.raises(InputError, match="too few labels"):
        experiment_on(path).model()


def test_labels_beside_the_sources_own_and_a_theme_with_one_example(calls, tmp_path):
    few, sheet = keeping(calls, 3), tmp_path / "more.csv"
    few.to_csv(path := tmp_path / "calls.csv", index=False)
    more = calls[few.theme.isna()].head(9)[["id", "theme"]].to_numpy().tolist()
    more[-1][1] = "once"
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows([["id", "label"], *more])
    options = [*OPTIONS, "--labels", sheet, "--systems=cvector,tfidf_svm"]
    done = run("themes", path, *options, "--json", "--save", tmp_path / "model")
    result = json.loads(done.stdout)
    assert result["documents"] == {"train": 32, "dev": 0, "test": 0, "unlabelled": 367}
    assert result["rare_themes"] == {"once": 1} and "'once'" in done.stderr
    assert np.sum(result["systems"]["cvector"]["confusion"]) == 32
    assert ThemeModel.load(tmp_path / "model").themes == sorted([*result["themes"], "once"])

    run("figures", path, *options, "-o", tmp_path / "figures", "--format=svg")
    captions = (tmp_path / "figures" / "captions.txt").read_text("utf-8").split("\n\n")
    ours = " ".join(caption for caption in captions if not caption.startswith("quoted"))
    assert "cross-validation" in ours and re.findall(r".{30}\b(?:dev|test)\b", ours, re.I) == []
