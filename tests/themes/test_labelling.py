import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import factorscope as fs
from factorscope.corpora.text.transcripts import NO_LABEL
from factorscope.experiments.themes import refined
from factorscope.experiments.themes.validation import Candidate
from factorscope.runtime.cache import NoCache
from factorscope_dashboard.cli import app

SMALL = ["--spaces", "8", "--topics", "8", "--iterations", "10"]
SETTINGS = fs.ThemeSettings(8, 8, 10, gaussians=2, size=8)


def command(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def calls(corpus):
    """Short ones, so that they are quick."""
    frame = corpus.to_frame()[["id", "text", "theme"]][:240]
    return frame.assign(text=[" ".join(text.split()[:100]) for text in frame.text])


def experiment_on(calls, cache=None):
    return fs.ThemeExperiment(fs.load_transcripts(calls, language="en"), SETTINGS, cache)


def test_suggestions_without_labels_cover_the_themes(calls):
    found = fs.suggest(experiment_on(calls[["id", "text"]]), 24)
    assert len({call.id for call in found}) == 24
    assert calls.theme[[call.row for call in found]].nunique() >= calls.theme.nunique() - 1
    assert list(found.to_frame()) == ["id", "text", "label"] and "24 calls" in repr(found)


def test_no_text_is_suggested_twice_or_with_a_label_or_without_words():
    texts = ["lost bag", "late bus", "Lost bag!", "a fine", "A fine.", "", "the and", "new pass"]
    calls = pd.DataFrame({"text": texts, "label": ["lost", "late", *[""] * 6]})
    assert {call.text for call in fs.suggest(experiment_on(calls), 9)} == {"a fine", "new pass"}
    with pytest.raises(fs.InputError, match="too few labels to audit"):
        fs.audit(experiment_on(calls))


def test_a_filled_sheet_goes_back_beside_the_sources_labels(calls, tmp_path):
    source, sheet = tmp_path / "calls.csv", tmp_path / "sheet.csv"
    calls = calls.assign(id="=" + calls.id, text="=1+1 " + calls.text)
    calls.assign(theme=calls.theme.where(calls.index < 20)).to_csv(source, index=False)
    asked = command("suggest", source, "--count", 10, *SMALL)
    assert list(asked) == ["id", "text", "label"] and set(asked.label) == {""}
    assert asked.id.str.startswith("'=").all() and asked.text.str.startswith("'=").all()
    truth = calls.set_index("id").theme
    asked.assign(label=truth[asked.id.str[1:]].tolist()).to_csv(sheet, index=False)
    corpus = fs.load_transcripts(source, labels_file=sheet)
    labelled = {
        name: theme for name, theme in zip(corpus.ids, corpus.theme_names(), strict=True) if theme
    }
    assert labelled == truth[[*calls.id[:20], *asked.id.str[1:]]].to_dict() and len(labelled) == 30
    again = command("suggest", source, "--labels", sheet, "--count", 10, *SMALL)
    assert not set(again.id) & set(asked.id)


def test_a_sheet_is_read_back_after_a_spreadsheet_made_numbers_of_its_ids(calls, tmp_path):
    source, sheet = tmp_path / "calls.csv", tmp_path / "sheet.csv"
    calls[["text"]].assign(id=[f"{row:03}" for row in calls.index]).to_csv(source, index=False)
    asked = command("suggest", source, "--count", 20)
    rows = asked.id.astype(int)
    asked.assign(id=rows, label=calls.theme[rows].tolist()).to_csv(sheet, index=False)
    expected = calls.theme.where(calls.index.isin(rows), "").tolist()
    assert fs.load_transcripts(source, labels_file=sheet).theme_names() == expected


def test_an_audit_finds_flipped_labels_and_its_sheet_corrects_them(calls, tmp_path):
    source, sheet, wrong = tmp_path / "calls.csv", tmp_path / "sheet.csv", calls.index[::24]
    themes = sorted(set(calls.theme))
    flipped = calls.theme.copy()
    flipped[wrong] = [themes[themes.index(theme) - 3] for theme in flipped[wrong]]
    calls.assign(theme=flipped).to_csv(source, index=False)
    found = command("audit", source, *SMALL)
    assert list(found) == ["id", "label", "theme", "probability"] and len(found) == len(calls)
    assert len(set(found.id[:12]) & set(calls.id[wrong])) >= 7
    found.assign(label=calls.set_index("id").theme[found.id].tolist()).to_csv(sheet, index=False)
    assert fs.load_transcripts(source, labels_file=sheet).theme_names() == calls.theme.tolist()


@pytest.mark.parametrize("most", [4000, 100], ids=["dual", "primal"])
def test_an_audit_has_not_seen_the_label_that_it_judges(calls, most, monkeypatch):
    monkeypatch.setattr(refined, "MAX_DUAL", most)
    labels = np.random.default_rng(0).choice(["a", "b"], len(calls))
    found = fs.audit(experiment_on(calls.assign(theme=labels), NoCache())).to_frame()
    assert (found.label == found.theme).mean() < 0.62


def test_the_primal_form_gives_the_duals_verdicts(calls, monkeypatch):
    def fit():
        experiment = experiment_on(
            calls.assign(split=["train", "train", "dev", "test"] * 60), NoCache()
        )
        return experiment.result("refined")

    dual = fit()
    monkeypatch.setattr(refined, "MAX_DUAL", 100)
    assert np.mean(fit().predictions == dual.predictions) > 0.95


def test_topics_that_earn_their_place_are_saved_with_the_model(calls, tmp_path, monkeypatch):
    monkeypatch.setattr(refined, "TOPIC_GAIN", -1)
    monkeypatch.setattr(refined, "TOPIC_SPACES", 16)
    split = np.where(calls.index < 200, "train", "test")
    few = calls.assign(
        theme=calls.theme.mask((calls.index >= 60) & (split == "train")), split=split
    )
    corpus = fs.load_transcripts(few)
    experiment = fs.ThemeExperiment(corpus, replace(SETTINGS, spaces=40))
    experiment.model("refined").save(tmp_path / "model")
    result, model = experiment.result("refined"), fs.ThemeModel.load(tmp_path / "model")
    assert result.used["spaces"] == len(model.front.sweep) < 40 and not corpus.rare
    found = model.log_probabilities(corpus.texts[200:])
    np.testing.assert_allclose(np.exp(found), np.exp(result.log_probabilities[200:]), atol=1e-3)
    themes = [verdict.theme for verdict in model.explain(corpus.texts[200:])]
    assert themes == [model.themes[theme] for theme in found.argmax(axis=1)]
    monkeypatch.setattr(refined, "TOPIC_WORDS", 1000)
    assert experiment.result("refined").used["spaces"] == 0


def test_learning_curves_rise_to_the_accuracy_with_all_labels(experiment):
    curves = fs.learning_curves(experiment, labels_per_theme=[2, 15, 10**4, 10**5], draws=1)
    assert curves.labels_per_theme.tolist() == [2, 15, 10**4]
    frame = curves.to_frame().pivot(index="labels_per_theme", columns="system", values="accuracy")
    assert frame.shape == (3, 8) and (frame.loc[2] < frame.loc[15]).all()
    for system in ("tfidf_svm", "refined"):
        assert frame[system][10**4] == experiment.result(system).accuracy()


def test_learning_curves_follow_the_seed_when_cached(calls):
    def accuracies(experiment):
        return fs.learning_curves(experiment, ["tfidf_svm"], [2], 3).accuracies["tfidf_svm"]

    first, second = (accuracies(experiment_on(calls).reseeded(seed)) for seed in (0, 1))
    assert (first != second).any()
    assert (second == accuracies(experiment_on(calls, NoCache()).reseeded(1))).all()


def test_learning_curves_do_not_choose_on_the_calls_that_they_judge(calls, monkeypatch):
    """The best of many guessers, chosen on the judged fold, would score well above chance."""
    random = np.random.default_rng(0)

    def guessers(train, labels, scored):
        guesses = random.random((500, len(scored), labels.max() + 1))
        return [Candidate(None, scores, {}) for scores in guesses]

    monkeypatch.setattr(fs.ThemeExperiment, "learner", lambda *_: guessers)
    experiment = experiment_on(calls[:100], NoCache())
    assert not len(experiment.corpus.rows("test"))
    curves = fs.learning_curves(experiment, ["tfidf_svm"], [3], 40)
    chance = 1 / len(experiment.corpus.themes)
    assert curves.accuracies["tfidf_svm"].mean() == pytest.approx(chance, abs=0.05)


def test_a_theme_that_was_never_taught_is_doubted(corpus, settings):
    gone = np.isin(corpus.labels, [1, 4])
    present, labels = np.unique(corpus.labels[~gone], return_inverse=True)
    known = np.full(len(gone), NO_LABEL)
    known[~gone] = labels
    themes, split = [corpus.themes[n] for n in present], np.where(gone, 2, corpus.split)
    taught = replace(corpus, themes=themes, labels=known, split=split)
    model = fs.ThemeExperiment(taught, settings).model("refined")
    verdicts = model.explain(corpus.texts).to_frame()
    seen = verdicts.iloc[taught.rows("test")]
    assert (verdicts.probability[gone] > 0.9).mean() <= 0.1
    assert seen.probability.mean() > verdicts.probability[gone].mean() + 0.25
    assert seen.fits.mean() > 0.85 > 0.6 > verdicts.fits[gone].mean()
    assert (verdicts.theme != verdicts.runner_up).all()


@pytest.mark.parametrize("system", ["refined", "tfidf_svm", "cvector"])
def test_removing_the_evidence_lowers_the_score_most(experiment, corpus, system):
    model, random = experiment.model(system), np.random.default_rng(0)
    rows = corpus.rows("test")[:40]
    documents = [experiment.sweep.tokens[row] for row in rows]
    verdicts = model.explain([corpus.texts[row] for row in rows])
    themes = [model.themes.index(verdict.theme) for verdict in verdicts]

    def log_odds(removed):
        pairs = zip(documents, removed, strict=True)
        found = model.log_probabilities([" ".join(w for w in d if w not in r) for d, r in pairs])
        own = np.eye(len(model.themes), dtype=bool)[themes]
        return found[own] - np.logaddexp.reduce(found, axis=1, where=~own, initial=-np.inf)

    evidence = [verdict.evidence for verdict in verdicts]
    others = [
        set(random.choice(sorted({*words} - {*given, *model.stop_words}), len(given), False))
        for words, given in zip(documents, evidence, strict=True)
    ]
    assert all(0 < len(given) <= 5 for given in evidence)
    assert np.mean(log_odds(evidence) < log_odds(others)) >= 0.9
    [(_, probability)] = model.predict(["i want to order a pizza with olives"])
    assert probability < 0.5


def test_reliability_holds_what_predict_gives(experiment, corpus):
    found = fs.reliability(experiment, "tfidf_svm")
    texts = [corpus.texts[row] for row in corpus.rows("test")]
    verdicts = experiment.model("tfidf_svm").explain(texts).to_frame()
    np.testing.assert_allclose(found.probability, verdicts.probability, atol=1e-4)
    curve = found.to_frame().query("curve == 'probability'")
    accuracy = np.average(curve.accuracy, weights=curve.documents)
    assert accuracy == pytest.approx(experiment.result("tfidf_svm").accuracy())


def test_predict_writes_the_verdicts(experiment, corpus, tmp_path):
    model, texts = experiment.model("refined"), [corpus.texts[0], "quark gluon plasma", ""]
    model.save(tmp_path / "model")
    with (tmp_path / "new.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    found = command("predict", tmp_path / "model", tmp_path / "new.csv")
    assert list(found) == ["id", "theme", "probability", "fits", "runner_up", "evidence"]
    assert found.fits.tolist() == ["yes", "no", "no"]
    assert found.evidence.tolist() == model.explain(texts).to_frame().evidence.tolist()


def test_a_lexical_system_fits_no_topic_space(calls_csv, monkeypatch):
    monkeypatch.delattr("factorscope.experiments.themes.alpha_sweep.AlphaSweep._blocks")
    done = CliRunner().invoke(app, ["themes", str(calls_csv), "--systems", "tfidf_svm", "--json"])
    assert '"per_alpha": [], "table": []' in done.stdout and '"best": "tfidf_svm"' in done.stdout
