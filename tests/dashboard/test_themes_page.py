"""The Themes page in a browser, against the core's own numbers."""

import io
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from factorscope import ThemeExperiment, ThemeModel, ThemeSettings, load_transcripts
from factorscope.experiments.themes.settings import SYSTEMS
from factorscope.runtime.progress import report
from factorscope.scoring.accuracy import paired_difference
from factorscope_dashboard.pages.themes import page as themes_page
from factorscope_dashboard.pages.themes import recogniser
from factorscope_dashboard.plots.simplex import CORNERS, dirichlet_draws

SMALL = {"spaces": 6, "topics": 10, "iterations": 10, "gaussians": 4, "size": 20, "view_words": 40}


@pytest.fixture(autouse=True)
def no_idle_work(monkeypatch):
    monkeypatch.setattr(themes_page.ThemesPage, "prefetch", lambda *_: None)


@pytest.fixture(scope="module")
def core():
    return ThemeExperiment(load_transcripts("transit"), ThemeSettings(**SMALL))


def test_each_slider_plots_the_cores_numbers(visit, core):
    def check(experiment):
        curve, result = experiment.sweep.curve(), experiment.result()
        for split in ("dev", "test"):
            dots = visit.data("alpha", split)
            np.testing.assert_array_equal(dots["alpha"], curve.alphas)
            np.testing.assert_array_equal(dots["accuracy"], 100 * getattr(curve, split))
        assert visit.data("alpha", "Chosen")["alpha"][0] == curve.alphas[curve.dev.argmax()]
        assert visit.data("alpha", "Cvector")["accuracy"] == [100 * result.accuracy()]
        band = visit.data("alpha", "Interval")
        assert [*band["low"], *band["high"]] == [100 * end for end in result.interval()]

    visit.open("themes", **SMALL)
    check(core)
    table = {(int(r["gaussians"]), int(r["size"])): float(r["test"]) for r in visit.csv("table")}
    assert table == {cell: result.accuracy() for cell, result in core.table().items()}
    systems = {row["system"]: float(row["dev"]) for row in visit.csv("systems")}
    assert systems == {system: core.result(system).accuracy("dev") for system in SYSTEMS}
    visit.press("c-vector size", "ArrowRight")
    check(core.at(size=40))
    visit.press("Gaussians", "ArrowRight")
    check(core.at(8, 40))
    visit.press("α per topic", "End")
    assert visit.data("alpha", "Cursor")["alpha"] == core.sweep.curve().alphas[-1]
    expect(visit.card("alpha")).to_contain_text(f"test {core.sweep.curve().test[-1]:.1%}")
    assert visit.layout_faults() == []

    visit.click("EFR", "tab").press("Word error rate", "Home")
    clean = ThemeExperiment(load_transcripts("transit", wer=0), core.at(8, 40).settings)
    check_stages(visit, clean)


def check_stages(visit, experiment):
    cvectors, points = experiment.cvectors(), visit.data("efr", "Vectors")
    stages = cvectors.head.backend.efr[0].stages(cvectors.vectors[experiment.corpus.rows("test")])
    for name, stage in zip("abcd", stages, strict=True):
        plotted = np.c_[points[f"{name}_x"], points[f"{name}_y"]]
        np.testing.assert_allclose(plotted, stage[:, :2], atol=1e-5)
    return points


def test_the_curve_and_the_table_move_the_sliders_and_a_pin_compares(visit, core):
    curve = core.sweep.curve()
    visit.open("themes", **SMALL, quoted=True).click("Pin this setting")
    expect(visit.card("quoted")).to_contain_text("on another corpus")
    visit.click_at("alpha", curve.alphas[3], 100 * curve.test[3])
    expect(visit.control("α per topic")).to_have_attribute("aria-valuetext", "3.33")
    visit.card("table").locator("tbody button").first.click()
    assert [visit.wait().settings()[name] for name in ("gaussians", "size")] == ["32", "60"]
    visit.page.reload()
    gap = paired_difference(core.at(32, 60).result().correct(), core.result().correct())
    pinned, current = visit.wait().csv("comparison")
    assert float(pinned["test"]) == core.result().accuracy()
    assert (float(current["difference"]), float(current["p_value"])) == (
        gap.difference,
        gap.p_value,
    )


def test_copy_as_python_reproduces_the_page(new_visit, capsys):
    visit = new_visit(permissions=["clipboard-read"])
    visit.open("themes", **SMALL, alpha=2.5, system="lda_svm").click("Copy as Python")
    visit.click("Copy")
    exec(visit.page.evaluate("navigator.clipboard.readText()"), {})
    printed = capsys.readouterr().out
    visit.page.keyboard.press("Escape")
    expect(visit.card("python")).to_be_hidden()
    space = visit.csv("alpha")[2]
    assert f"one space: {space['dev']} {space['test']}" in printed
    [svm] = [row for row in visit.csv("systems") if row["system"] == "lda_svm"]
    assert f"test: {svm['test']} ({svm['test_low']}, {svm['test_high']})" in printed
    for row in visit.csv("table"):
        assert f"({row['gaussians']}, {row['size']}) {row['dev']} {row['test']}" in printed


def test_topics_follow_alpha_and_relevance_in_the_browser_and_open_transcripts(visit, core):
    curve, terms = core.sweep.curve(), core.sweep.words.vocabulary.terms
    row = visit.open("themes", **SMALL, tab="topics").card("topics").locator("tbody tr").first

    def check(level):
        topic = int(row.locator("button").inner_text().split()[1])
        words = " ".join(terms[word] for word in curve.relevant_words[-1, topic, level])
        expect(row.locator("td").last).to_have_text(words)
        return topic

    with visit.server_paused():
        visit.control("α per topic").press("End")
        expect(visit.card("topics").locator(".readout")).to_contain_text("α = 5 ")
        check(level=6)
        draws, held = visit.data("simplex", "Draws"), row.inner_text()
    expected = dirichlet_draws(5) @ CORNERS
    np.testing.assert_allclose(np.c_[draws["x"], draws["y"]], expected, atol=1e-6)
    visit.wait()
    assert row.inner_text() == held
    with visit.server_paused():
        visit.control("Relevance λ").press("Home")
        topic = check(level=0)
    rows = visit.click(f"topic {topic}").csv("topics-transcripts")
    assert rows[0]["id"] == core.corpus.ids[core.sweep.space(5)[1][:, topic].argmax()]
    marks = visit.card("topics-transcripts").locator("mark").all_inner_texts()
    assert marks
    assert {mark.lower() for mark in marks} <= {terms[w] for w in core.sweep.words.view_words}


def test_a_point_is_marked_in_every_stage_and_stays_so(visit, core):
    points = check_stages(visit.open("themes", **SMALL, tab="efr"), core)
    lone = int(points["c_y"].argmax())
    visit.click_at("efr", points["c_x"][lone], points["c_y"][lone], figure=2)
    expect(visit.card("efr-transcripts")).to_contain_text(points["id"][lone])
    check_stages(visit.press("c-vector size", "ArrowRight"), core.at(size=40))
    selected = visit.figures(
        "efr",
        "views => views.map(({model}) => [...model.renderers[0].data_source.selected.indices])",
    )
    assert [lone in indices for indices in selected] == [True] * 4


def test_det_curves_and_a_confusion_cells_transcripts(visit, core):
    visit.open("themes", **SMALL, tab="errors", theme=3)
    eers = [core.result(system).det(2).eer for system in SYSTEMS]
    assert visit.data("det", "eer")["miss"].tolist() == eers
    result, themes = core.result(), core.corpus.themes
    plotted = [[int(row[theme]) for theme in themes] for row in visit.csv("confusion")]
    np.testing.assert_array_equal(plotted, result.confusion())
    cell = visit.card("confusion").locator(".mistake").first
    true, predicted = map(int, cell.get_attribute("data-pick").split(","))
    cell.click()
    rows = [
        r
        for r in result.rows("test")
        if (result.labels[r], result.predictions[r]) == (true, predicted)
    ]
    listed = visit.wait().csv("errors-transcripts")
    assert [row["id"] for row in listed] == [core.corpus.ids[row] for row in rows]


def test_a_typed_transcript_gets_the_models_verdict_and_its_documents_place(visit, core):
    text = core.corpus.texts[core.corpus.rows("test")[7]] + " <img src=x onerror=alert(1)>"
    visit.open("themes", **SMALL, tab="try").control("Transcript").focus()
    visit.page.keyboard.insert_text(text[:-28])  # pasted
    visit.page.keyboard.type(text[-28:])
    expect(visit.card("typed").locator(".content")).to_contain_text("<img src=x")
    [(theme, probability)] = core.model().predict([text])
    best = visit.wait().csv("probabilities")[0]
    assert (best["theme"], float(best["probability"])) == (theme, pytest.approx(probability))
    assert "img" not in visit.page.url
    visit.press("Transcript", *["Backspace"] * 29)
    expect(visit.card("typed").locator(".content")).not_to_contain_text("<img")
    yours, points = visit.wait().data("place", "Yours"), visit.data("place", "Vectors")
    assert yours["d_x"][0] == pytest.approx(points["d_x"][7], abs=1e-3)


def test_word_error_sweeps_run_on_request(visit, core, monkeypatch):
    monkeypatch.setattr(recogniser, "RATES", (0.5,))
    visit.open("themes", **SMALL, tab="recogniser")
    expect(visit.card("word-errors")).to_have_count(0)
    points = visit.click("Run the sweeps").csv("word-errors")
    assert [float(p["test"]) for p in points] == [core.result(s).accuracy() for s in SYSTEMS]
    assert {float(p["wer"]) for p in points} == {core.corpus.wer}


def test_cancelled_word_error_sweeps_stay_cancelled(visit, monkeypatch):
    def endless(*_):
        while True:
            report("Topic spaces", 1, 2)
            time.sleep(0.01)

    monkeypatch.setattr(recogniser, "_point", endless)
    visit.open("themes", **SMALL, seed=1, tab="recogniser")
    visit.page.get_by_role("button", name="Run the sweeps").click()
    visit.click("Cancel").click("Topics", "tab").press("c-vector size", "ArrowRight")
    expect(visit.click("Word errors", "tab").card("invitation")).to_be_visible()


def test_earnings21_puts_its_real_recognisers_beside_the_simulated_one():
    studies = recogniser.error_studies(themes_page.ThemesPage(corpus="earnings21:sector").study)
    found = {(s.source.where, dict(s.source.options)["wer"]): real for s, real in studies.items()}
    assert found == {
        ("earnings21:sector", 0): True,
        ("earnings21:google:sector", 0): True,
        **{("earnings21:manual:sector", rate): False for rate in recogniser.RATES},
    }


def test_the_model_and_the_cvectors_download(visit, core):
    def fetch(name):
        return visit.download(visit.page.get_by_role("button", name=name))

    visit.open("themes", **SMALL, tab="data")
    texts = core.corpus.texts[:5]
    assert ThemeModel.load(fetch("Model (c-vector)")).predict(texts) == core.model().predict(texts)
    vectors = np.load(io.BytesIO(fetch("c-vectors as npz").read_bytes()))["vectors"]
    np.testing.assert_array_equal(vectors, core.cvectors().vectors)


def test_a_long_sweep_can_be_cancelled_and_blocks_no_one(new_visit):
    slow = new_visit().open("themes", "computing", **SMALL | {"iterations": 100_000})
    expect(slow.page.locator(".status")).to_contain_text("Topic spaces")
    assert len(new_visit().open("themes", **SMALL, tab="efr").data("efr", "Vectors")["id"]) == 327
    slow.page.get_by_role("button", name="Cancel").click()
    expect(slow.wait("stopped").card("alpha")).to_contain_text("Cancelled")


@pytest.mark.parametrize("size", [(390, 800), (1280, 720)])
@pytest.mark.slow
def test_44_themes_fit_the_screen(new_visit, mirror, size):
    visit = new_visit(viewport={"width": size[0], "height": size[1]})
    visit.open("themes", **SMALL, corpus="earnings21", tab="efr")
    expect(visit.card("efr").locator(".legend span")).to_have_count(44)
    for tab in ("Topics", "EFR", "Errors", "Try a transcript", "Data"):
        assert visit.click(tab, "tab").layout_faults() == []
        assert visit.accessibility_faults() == []
