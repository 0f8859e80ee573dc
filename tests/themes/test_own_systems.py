import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from factorscope import (
    EFR,
    InputError,
    MahalanobisClassifier,
    ThemeExperiment,
    ThemeModel,
    ThemeSettings,
    load_transcripts,
    paired_difference,
    summarise,
)

SMALL = ThemeSettings(spaces=4, topics=8, iterations=5, gaussians=2, size=8)
OPTIONS = ["--spaces=4", "--topics=8", "--iterations=5", "--gaussians=2", "--size=8"]


@pytest.fixture
def vectors(corpus):
    noise = np.random.default_rng(0).normal(size=(len(corpus.ids), 12))
    return 2 * np.eye(12)[corpus.labels] + noise


def run(*arguments):
    command = [Path(sys.executable).with_name("factorscope"), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def by_id(corpus, vectors):
    return dict(reversed(list(zip(corpus.ids, vectors, strict=True))))


def test_vectors_go_through_efr_and_mahalanobis_and_follow_their_content(corpus, vectors):
    train = corpus.rows("train")
    for own in (vectors, vectors[:, ::2]):
        result = ThemeExperiment(corpus, vectors=by_id(corpus, own)).result("vectors")
        plain = make_pipeline(EFR(), MahalanobisClassifier()).fit(own[train], corpus.labels[train])
        np.testing.assert_array_equal(result.predictions, plain.predict(own))


def test_vectors_that_cannot_be_matched_are_named_at_once(corpus, vectors):
    own = by_id(corpus, vectors)
    with pytest.raises(InputError, match="share ids"):
        ThemeExperiment(replace(corpus, ids=[corpus.ids[1], *corpus.ids[1:]]), vectors=own)
    del own[corpus.ids[7]]
    with pytest.raises(InputError, match=corpus.ids[7]):
        ThemeExperiment(corpus, vectors=own)
    with pytest.raises(InputError, match="--vectors"):
        ThemeExperiment(corpus).result("vectors")


@pytest.mark.parametrize("themes", [2, 8])
@pytest.mark.parametrize(
    "last", [MultinomialNB(), LinearSVC(), OutputCodeClassifier(MultinomialNB(), random_state=1)]
)
def test_a_classifiers_verdicts_are_its_own(corpus, last, themes):
    frame = corpus.to_frame()[corpus.labels < themes]
    corpus, classifier = load_transcripts(frame), make_pipeline(CountVectorizer(), last)
    found = ThemeExperiment(corpus, classifiers={"mine": classifier}).result("mine").to_frame()
    train, test = (frame[frame["split"] == side] for side in ("train", "test"))
    expected = classifier.fit(train["text"], train["theme"]).predict(test["text"])
    assert found["predicted"][found["split"] == "test"].tolist() == expected.tolist()


def test_a_classifier_is_never_served_an_old_result(corpus):
    letters = [10_000]
    cut = FunctionTransformer(lambda texts: [text[: letters[0]] for text in texts])
    mine = {"mine": make_pipeline(cut, CountVectorizer(), MultinomialNB())}
    experiment = ThemeExperiment(corpus, classifiers=mine)
    whole = experiment.result("mine").accuracy()
    letters[0] = 8
    assert experiment.result("mine").accuracy() < whole - 0.2


def test_with_few_labels_no_own_system_sees_the_label_that_judges_it(corpus, vectors):
    frame = corpus.to_frame().drop(columns="split")
    frame["theme"] = [*"ab" * 20, *[None] * (len(frame) - 40)]  # nothing to learn but by heart
    mine = {"mine": make_pipeline(TfidfVectorizer(), LinearSVC())}
    experiment = ThemeExperiment(
        load_transcripts(frame), vectors=by_id(corpus, vectors), classifiers=mine
    )
    for system in experiment.own_systems:
        assert experiment.result(system).protocol.test == "cross-validation"
        assert experiment.result(system).accuracy() < 0.75


@pytest.mark.parametrize(
    ("classifiers", "message"),
    [
        ({"refined": LinearSVC()}, "already named"),
        ({"mine": LinearSVC}, "must be a scikit-learn classifier"),
        ({"mine": LogisticRegression()}, "raw texts"),
    ],
)
def test_a_classifier_that_cannot_join_is_named(corpus, classifiers, message):
    with pytest.raises(InputError, match=message):
        ThemeExperiment(corpus, classifiers=classifiers).result("mine")


def test_seeds_give_the_mean_and_deviation_of_separate_runs(corpus):
    summary = summarise(
        ThemeExperiment(corpus, replace(SMALL, seed=3)), [2], [8], ["cvector"], seeds=3
    )
    runs = [ThemeExperiment(corpus, replace(SMALL, seed=seed)) for seed in (3, 4, 5)]
    tests = [run.result().accuracy() for run in runs]
    assert stdev(tests) > 0
    found = summary.as_json()
    for part in (found["systems"]["cvector"], found["table"][0]):
        assert part["test"] == tests[0]
        expected = {"mean": mean(tests), "deviation": stdev(tests)}
        assert part["seeds"]["test"].pop("values") == tests
        assert part["seeds"]["test"] == pytest.approx(expected)
    assert found["per_alpha"][1]["seeds"]["dev"]["values"] == [r.sweep.curve().dev[1] for r in runs]
    assert summary.to_frame()["test_deviation"][0] == pytest.approx(stdev(tests))


@pytest.fixture
def own_options(corpus, vectors, tmp_path):
    pd.DataFrame(vectors, index=corpus.ids).to_csv(tmp_path / "own.csv", index_label="id")
    (tmp_path / "mine.py").write_text(
        "from sklearn.feature_extraction.text import CountVectorizer\n"
        "from sklearn.naive_bayes import MultinomialNB\n"
        "from sklearn.pipeline import make_pipeline\n"
        "print('loading')\n"
        "bayes = make_pipeline(CountVectorizer(), MultinomialNB(), verbose=True)\n"
    )
    return [f"--vectors={tmp_path}/own.csv", f"--classifier={tmp_path}/mine.py:bayes", *OPTIONS]


def test_the_command_compares_own_systems_and_saves_a_built_in_one(
    corpus, vectors, calls_csv, own_options, tmp_path
):
    arguments = ["themes", calls_csv, *own_options, "--systems=lda_svm", "--betas=0.01,0.1"]
    found = json.loads(run(*arguments, "--json", "--save", tmp_path / "model").stdout)
    assert list(found["systems"]) == ["lda_svm", "vectors", "bayes"]
    assert found["best"] != ThemeModel.load(tmp_path / "model").system == "lda_svm"
    assert [space["beta"] for space in found["per_alpha"]] == [0.01, 0.01, 0.1, 0.1]
    settings = replace(SMALL, betas=[0.01, 0.1])
    same = ThemeExperiment(corpus, settings, vectors=by_id(corpus, vectors))
    gap = paired_difference(same.result("vectors").correct(), same.result("lda_svm").correct())
    assert found["paired"][0]["p_value"] == gap.p_value
    printed = run(*arguments, "--seeds=2").stdout
    assert all(part in printed for part in ("deviation of 2 seeds", gap.text(), "β \\ α"))


def test_no_output_replaces_the_vectors(calls_csv, own_options, tmp_path):
    before = (tmp_path / "own.csv").read_bytes()
    assert run(
        "themes", calls_csv, *own_options, "--export", tmp_path / "own.csv", "--force"
    ).returncode
    assert (tmp_path / "own.csv").read_bytes() == before
