"""What corpora, results and models look like at a prompt and in a notebook, and their frames."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.corpora.speech.utterances import Utterances
from factorscope.experiments.speakers.model import train_speaker_model
from factorscope.experiments.themes.summary import summarise

NAME = "<img src=x> (synthetic)"
THEMES = {"<b>bus": "bus tram", "$5 fare": "fare price", "lost": "lost umbrella"}


@pytest.fixture(scope="module")
def experiment():
    random, words = np.random.default_rng(0), " ".join(THEMES.values()).split()
    rows = [
        (" ".join([*random.choice(own.split(), 2), *random.choice(words, 9)]), theme)
        for theme, own in list(THEMES.items()) * 30
    ]
    calls = pd.DataFrame(rows, columns=["text", "label"])
    calls["split"] = ["train"] * 54 + ["dev"] * 18 + ["test"] * 18
    corpus = replace(fs.load_transcripts(calls), name=NAME)
    settings = fs.ThemeSettings(spaces=4, topics=3, iterations=10, gaussians=2, size=4)
    return fs.ThemeExperiment(corpus, settings)


@pytest.fixture(scope="module")
def takes():
    random, speakers = np.random.default_rng(0), np.repeat(np.arange(12), 6)
    frames = random.normal(size=(12, 4))[np.repeat(speakers, 40)] + random.normal(size=(2880, 4))
    labels = np.arange(72).astype(str), speakers.astype(str), np.full(72, "hi"), np.full(72, "all")
    return Utterances(NAME, frames.astype("float32"), np.arange(73) * 40, *labels, speakers < 8)


def test_each_is_short_and_escaped_and_names_its_corpus(experiment, takes):
    settings = fs.SpeakerSettings("gmm", gaussians=2)
    model = train_speaker_model(takes, [settings]).enrol("<b>ann", [takes.take(0)])
    named = [experiment, experiment.corpus, experiment.result(), experiment.table([2], [3, 4])]
    named += [experiment.model(), summarise(experiment, [2], [4], ["cvector"])]
    named += [takes, fs.run_speakers(takes, settings), model]
    for thing in [*named, experiment.sweep.curve(), experiment.cvectors(), named[2].det()]:
        html = thing._repr_html_()
        assert len(repr(thing)) < 200 and len(html) < 5000
        assert "<img" not in html and "<b>bus" not in html and "<b>ann" not in html
    assert all(NAME in repr(thing) and "&lt;img" in thing._repr_html_() for thing in named)
    assert "&lt;b&gt;bus" in experiment.corpus._repr_html_()
    assert f"{experiment.result().accuracy():.1%}" in repr(experiment.result())


def test_a_corpus_is_read_back_from_its_frame(experiment):
    corpus = experiment.corpus
    again = fs.load_transcripts(corpus.to_frame())
    assert (again.ids, again.texts, again.themes) == (corpus.ids, corpus.texts, corpus.themes)
    assert (again.split == corpus.split).all() and (again.labels == corpus.labels).all()


def test_frames_hold_the_numbers(experiment, takes):
    documents = experiment.result().to_frame()
    test = documents[documents.split == "test"]
    assert (test.theme == test.predicted).mean() == experiment.result().accuracy()
    assert documents.theme.tolist() == experiment.corpus.to_frame().theme.tolist()
    assert experiment.sweep.curve().to_frame().test.tolist() == list(experiment.sweep.curve().test)
    assert experiment.cvectors().to_frame().shape == experiment.cvectors().vectors.shape
    assert takes.to_frame().frames.tolist() == [40] * 72
    result = fs.run_speakers(takes, fs.SpeakerSettings("gmm", gaussians=2))
    trials = result.to_frame()
    det = fs.det_curve(trials.score[trials.is_target], trials.score[~trials.is_target])
    assert det.eer == result.det.eer
    assert fs.det_curve([1], [0]).to_frame().miss.tolist() == [0, 0, 1]


def test_frames_and_reprs_hold_with_few_labels_or_none(experiment):
    calls = experiment.corpus.to_frame().drop(columns="split")
    calls.loc[30:, "theme"] = None
    calls.loc[30, "theme"] = "once"
    few = fs.ThemeExperiment(fs.load_transcripts(calls), experiment.settings)
    result = few.result()
    documents = result.to_frame()
    assert documents.split.tolist() == ["cross-validation"] * 30 + ["rare"] + ["unlabelled"] * 59
    for frame in (documents, few.corpus.to_frame()):
        assert frame.theme.fillna("").tolist() == calls.theme.fillna("").tolist()
    assert (documents.theme == documents.predicted)[:30].mean() == result.accuracy()
    assert fs.load_transcripts(few.corpus.to_frame()).theme_names() == few.corpus.theme_names()
    for thing in (result, few.sweep.curve(), few.table([2], [4]), summarise(few, [2], [4])):
        html = thing._repr_html_()
        assert "cross-validation" in html and "test" not in html and "dev" not in html
    none = fs.ThemeExperiment(fs.load_transcripts(calls[["text"]]), experiment.settings)
    assert "90 unlabelled" in none.corpus._repr_html_()
    assert list(none.sweep.curve().to_frame()) == ["alpha", "entropy"]
    assert "too few labels" in summarise(none, [2], [4])._repr_html_()


def test_the_table_is_still_a_dict(experiment):
    table = experiment.table([2], [3, 4])
    assert isinstance(table, dict) and list(table) == [(2, 3), (2, 4)]
    cells = table.to_frame().set_index(["gaussians", "size"])
    assert cells.test.to_dict() == {cell: result.accuracy() for cell, result in table.items()}
    assert cells.size_used.tolist() == [result.used["size"] for result in table.values()]


def test_a_view_needs_no_panel():
    script = """
import sys, factorscope
assert "EER 0.00%" in factorscope.det_curve([1], [0])._repr_html_()
assert not {"panel", "bokeh", "holoviews", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
