"""Users' vectors, the map over α and β, seeds and chosen turns: on the page and in print."""

import csv
import io
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from factorscope import EFR, ThemeExperiment, ThemeSettings, load_transcripts, summarise
from factorscope.corpora.text.transcripts import SPLITS
from factorscope.runtime.cache import NoCache
from factorscope_dashboard.cli import app
from factorscope_dashboard.pages.themes.priors import ALPHAS, BETAS
from factorscope_dashboard.plots import to_frame
from factorscope_dashboard.plots.notes import notes_of
from factorscope_dashboard.plots.prior_map import prior_map_plot
from factorscope_dashboard.report.themes import themes_report

SMALL = {"spaces": 4, "topics": 5, "iterations": 5, "gaussians": 2, "size": 10}
OPTIONS = [f"--{name}={value}" for name, value in SMALL.items()]
WORDS = {"fares": "ticket price card euros", "lost": "umbrella bag keys coat"}


def command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def calls(tmp_path):
    """The customer speaks of the theme, and the agent at length of the other one."""
    random, rows = np.random.default_rng(0), [("call_id", "speaker", "text", "theme", "split")]
    for call in range(90):
        theme, other = sorted(WORDS, reverse=call % 2)
        for speaker, words, count in (("agent", WORDS[other], 20), ("customer", WORDS[theme], 6)):
            said = " ".join(random.choice(words.split(), count))
            rows.append((f"call-{call}", speaker, said, theme, SPLITS[call % 3]))
    with (path := tmp_path / "calls.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def vectors(tmp_path):
    numbers = np.random.default_rng(1).normal(size=(90, 4)) + np.arange(90)[:, None] % 2
    np.savez(tmp_path / "own.npz", id=[f"call-{call}" for call in range(90)], vectors=numbers)
    return tmp_path / "own.npz"


def check_looks(visit, name):
    """To see the pages, set FACTORSCOPE_KEEP_PLOTS to a folder."""
    for width in (390, 1280):
        visit.page.set_viewport_size({"width": width, "height": 900})
        assert visit.wait().layout_faults() == []
        if folder := os.environ.get("FACTORSCOPE_KEEP_PLOTS"):
            visit.page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)
    assert visit.accessibility_faults() == []


@pytest.mark.slow
def test_chosen_turns_and_uploaded_vectors(new_visit, calls, vectors, monkeypatch, capsys):
    corpus = load_transcripts(calls, turns_of="customer")
    experiment = ThemeExperiment(corpus, cache=NoCache(), vectors=vectors)
    result = experiment.result("vectors")
    visit = new_visit().open("themes", **SMALL, tab="data")
    visit.control("Your own vectors").set_input_files(vectors)
    expect(visit.card("vectors-upload")).to_contain_text("There is no vector in own.npz for")
    visit.control("Your own transcripts").set_input_files(calls)
    expect(visit.card("vectors-upload")).to_contain_text("90 documents have a vector of 4")
    visit.wait().choose("Turns of", "customer")
    expect(visit.card("corpus")).to_contain_text("Took the 90 turns of 'customer'")

    row = visit.click("Accuracy", "tab").csv("systems")[-1]
    assert row["system"] == "vectors"
    assert float(row["test"]) == result.accuracy()
    visit.choose("System", "your vectors").click("Pin this setting").choose("System", "c-vector")
    expect(visit.card("comparison")).to_contain_text("Current less pinned is")
    visit.choose("System", "your vectors").click("Errors", "tab").page.reload()
    assert visit.wait().data("det", "eer")["miss"][-1] == result.det().eer
    shown = visit.click("EFR", "tab").csv("efr")
    own = experiment.own_vectors()
    places = EFR().fit(own[corpus.fitted]).transform(own)
    expected = [places[corpus.ids.index(point["id"]), 0] for point in shown]
    np.testing.assert_allclose([float(point["d_x"]) for point in shown], expected, atol=1e-5)
    monkeypatch.chdir(calls.parent)
    exec(visit.click("Copy as Python").card("python").locator("pre").text_content(), {})
    assert str(result.det().eer) in capsys.readouterr().out


def test_a_cell_of_the_map_opens_its_topics(new_visit):
    settings = ThemeSettings(**SMALL, alphas=ALPHAS, betas=BETAS)
    sweep = ThemeExperiment(load_transcripts("transit"), settings).sweep
    curve, terms = sweep.curve(), sweep.words.vocabulary.terms
    visit = new_visit().open("themes", **SMALL, tab="priors")
    assert [float(row["dev"]) for row in visit.csv("prior-map")] == curve.dev.tolist()
    cell = visit.card("prior-map").get_by_title("α = 0.3, β = 0.1", exact=True)
    [point] = np.flatnonzero((curve.alphas == 0.3) & (curve.betas == 0.1))
    expect(cell).to_contain_text(f"{100 * curve.dev[point]:.1f}")
    cell.press("Enter")
    visit.wait().page.reload()
    first = visit.wait().csv("map-topics")[0]
    assert first["words"].startswith(terms[curve.relevant_words[point, int(first["topic"]), 6, 0]])
    check_looks(visit, "map")
    visit.click(f"topic {first['topic']}")
    expect(visit.card("priors-transcripts")).to_contain_text("this topic")


def test_a_model_labels_by_the_turns_that_it_learnt_from(calls, tmp_path):
    model = tmp_path / "model"
    command("themes", calls, "--turns-of=customer", "--systems=tfidf_svm", "--save", model)

    def themes(*options):
        rows = csv.DictReader(io.StringIO(command("predict", model, calls, *options).stdout))
        return [row["theme"] for row in rows]

    assert themes() == ["fares", "lost"] * 45
    assert themes("--turns-of=agent") == ["lost", "fares"] * 45


def test_the_report_gives_means_and_deviations():
    settings = replace(ThemeSettings(**SMALL), betas=[0.01, 0.1])
    experiment = ThemeExperiment(load_transcripts("transit"), settings)
    summary = summarise(experiment, [2], [10], ["cvector"], seeds=2)
    cards = {c.name: c for part in themes_report(summary).sections for c in part.cards}
    runs = [experiment, experiment.reseeded(1)]
    tests, eers = zip(*((r.result().accuracy(), r.result().det().eer) for r in runs), strict=True)
    for name, column, values in [
        ("systems", "test", tests),
        ("table", "test", tests),
        ("measures", "eer", eers),
    ]:
        [row] = to_frame(cards[name].plot()).to_dict("records")
        found = row[f"{column}_mean"], row[f"{column}_deviation"]
        assert found == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    series = [run.sweep.curve().series(summary.curve.chosen).dev for run in runs]
    found = to_frame(cards["alpha-seeds"].plot())["dev_mean"]
    np.testing.assert_allclose(found, np.mean(series, axis=0))
    assert "first seed" in cards["confusion"].source
    assert "synthetic" in notes_of(prior_map_plot(summary.curve)).source


def test_a_table_over_seeds_names_the_sizes_that_were_cut():
    experiment = ThemeExperiment(load_transcripts("transit"), ThemeSettings(**SMALL))
    summary = summarise(experiment, [2], [600], ["cvector"], seeds=2)
    cards = {c.name: c for part in themes_report(summary).sections for c in part.cards}
    used = summary.table[2, 600].used
    [name] = to_frame(cards["table"].plot())["gaussians, size"]
    assert name == f"2, 600 (cut to {used['gaussians']}, {used['size']})"


def test_figures_hold_own_vectors_the_map_and_the_seeds(calls, vectors, tmp_path):
    folder = Path(os.environ.get("FACTORSCOPE_KEEP_PLOTS", tmp_path), "figures")
    more = "--systems=lda_svm", "--betas=0.01,0.1", "--seeds=2", "--vectors", vectors
    command("figures", calls, "-o", folder, "--format=png", *OPTIONS, *more)
    assert {"efr-vectors.png", "alpha-seeds.png", "paired.tex"} <= {
        p.name for p in folder.iterdir()
    }
    assert "your vectors & " in (folder / "systems.tex").read_text("utf-8")
    assert all(part in (folder / "map-5.tex").read_text("utf-8") for part in (r"\beta", "±"))
