"""`factorscope lessons`: in a browser with no server, every control gives the core's numbers."""

import json
import re
from html import unescape

import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from factorscope import EFR
from factorscope.experiments.lessons import clouds, detection, gibbs_trace, tied
from factorscope_dashboard.cli import app
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.pages.start import LESSONS
from factorscope_dashboard.report import site


def write(folder, *options):
    return CliRunner().invoke(app, ["lessons", str(folder), "--spaces", "16", *options])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Fewer stops than are shipped, to be quick."""
    folder = tmp_path_factory.mktemp("site") / "week 1"
    fewer = {
        "dirichlet": {"alpha_a": (5, 20), "alpha_b": (2,), "alpha_c": (0.5, 2)},
        "lda": {"alpha": (0.01, 0.3), "beta": (0.01, 0.1)},
        "views": {"call": (25, 50)},
        "efr": {"cloud": ("toy", "real"), "stretch": (3, 10)},
        "det": {"trials": (50, 20_000), "p_target": (0.01, 0.5), "c_miss": (1, 10)},
        "tied": {"frames": (1, 2, 3)},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "STOPS", fewer)
        assert write(folder).exit_code == 0
    return folder


@pytest.fixture
def opened(folder, new_visit):
    def open_file(name, query="", **options):
        visit = new_visit(offline=True, **options)
        visit.url = f"{(folder / name).as_uri()}.html{query}"
        visit.page.goto(visit.url)
        visit.problems.remove(f"outside request: {visit.url}")  # any other request fails the test
        visit.page.wait_for_function("() => window.Bokeh?.documents[0]?.is_idle ?? !window.Bokeh")
        return visit

    return open_file


def data(visit, card, group):
    """The columns of a group in the card's figures that are on show."""
    find = """(els, group) => els.filter((el) => el.offsetParent)
        .flatMap((el) => Bokeh.index.query_one((view) => view.el == el).model.renderers)
        .filter(({data_source}) => data_source.name == group)
        .map(({data_source}) => Object.entries(data_source.data).map(([n, c]) => [n, [...c]]))[0]"""
    found = visit.card(card).locator(".bk-Figure").evaluate_all(find, group)
    return {name: np.array(column) for name, column in found}


def slider(visit, name):
    return visit.page.locator(f"[name={name}]")


def test_lda_follows_keys_presets_and_play(opened):
    visit = opened("lda")

    def check(alpha, beta, draw):
        trace = gibbs_trace.trace_gibbs(alpha, beta, 2)
        weights = [f"{weight:.2g}" for weight in trace.weights[draw - 1]]
        expect(visit.card("draw").locator("td:last-child")).to_have_text(weights)
        assert data(visit, "seeds", "Seed0")["color"].tolist() == trace.topics[draw - 1].tolist()
        assert data(visit, "likelihood", "Chain0")["log_likelihood"] == pytest.approx(
            trace.log_likelihood
        )

    slider(visit, "draw").press("ArrowRight")
    visit.page.get_by_role("button", name="Step").press("Enter")
    check(0.3, 0.1, 3)
    slider(visit, "alpha").press("Home")
    check(0.01, 0.1, 3)
    visit.page.get_by_role("button", name="Play", exact=True).press("Enter")
    expect(visit.card("draw")).not_to_contain_text("call 1 ")
    preset = visit.page.get_by_role("button", name="Try: Tiny α and β")
    preset.press("Enter")
    check(0.01, 0.01, 1440)
    expect(preset).to_have_attribute("aria-pressed", "true")
    expect(visit.page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    assert visit.accessibility_faults() == []


def test_det_keeps_its_threshold_when_the_figures_change(opened):
    visit = opened("det", "?threshold=1.25&trials=50")
    for trials in (50, 20_000):
        scores, is_target = detection.toy_trials(2.5, 1, trials)
        miss = np.mean(scores[is_target] < 1.25)
        expect(visit.card("curves").locator("[data-live=miss]")).to_have_text(f"{miss:.2%}")
        assert data(visit, "curves", "Here")["accepted"] == pytest.approx([100 - 100 * miss])
        slider(visit, "trials").press("End")
    button = visit.page.get_by_role("button", name="det08")
    button.press("Enter")
    expect(visit.card("curves").locator(".source")).to_contain_text("0.01 · costs 10 : 1")
    expect(button).to_be_focused()
    assert visit.accessibility_faults() == []


def test_efr_swaps_its_cloud_and_its_controls(opened):
    visit = opened("efr")
    slider(visit, "stretch").press("End")
    visit.page.get_by_role("button", name="(c)", exact=True).click()
    expect(visit.card("animation").locator(".narration")).to_contain_text("(c)")
    train, shown = clouds.toy_cloud(10, 35, 2, 3, 0).train, data(visit, "animation", "Vectors")
    assert shown["x"] == pytest.approx(EFR().fit(train).stages(train)[2][:, 0], abs=1e-5)
    slider(visit, "cloud").press("ArrowDown")
    expect(visit.card("animation").locator(".source")).to_contain_text("transit (synthetic")
    expect(slider(visit, "stretch")).to_be_hidden()
    assert len(data(visit, "animation", "Vectors")["x"]) > len(train)


def test_dirichlet_and_views(opened):
    visit = opened("dirichlet", color_scheme="dark")
    slider(visit, "alpha_a").press("End")
    slider(visit, "alpha").press("End")
    expect(visit.card("unequal").locator(".readouts b")).to_have_text(["83%", "8%", "8%", "24"])
    expect(visit.card("simplex").locator("[data-live=sum3]")).to_have_text("60")
    assert visit.accessibility_faults() == []

    visit = opened("views", "?call=50&alpha=0")
    expect(visit.card("views")).to_contain_text("View 1 most expects")
    assert int(visit.card("transcript").locator(".readouts b").last.inner_text()[:-1]) > 50


def test_an_embedded_figure_on_a_phone(opened):
    visit = opened("tied", "?embed", viewport={"width": 390, "height": 420}, has_touch=True)
    page = visit.page
    expect(page.locator(".card:visible")).to_have_class(re.compile("card-posterior"))
    expect(page.locator("nav:visible, .tries:visible")).to_have_count(0)
    track = page.get_by_role("slider").bounding_box()
    page.touchscreen.tap(track["x"] + track["width"] - 4, track["y"] + track["height"] / 2)
    expect(page.locator(".card:visible .readouts b").first).to_have_text("27")
    model = tied.toy_model(1, 0.3)
    found = tied.infer(model, tied.toy_takes(model, (1.5, -0.5), 3).tied[0, :3])
    best = data(visit, "posterior", "Best")
    assert [*best["x"], *best["y"]] == pytest.approx(found.grid[found.grid_scores.argmax()])

    visit.wait = lambda: None  # there is no server to wait for
    visit.swipe((120, 300), (120, 150))
    page.wait_for_function("() => scrollY > 30")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert visit.accessibility_faults() == []


def test_the_index_leads_to_every_lesson(opened, folder):
    visit = opened("index")
    links = [link.get_attribute("href") for link in visit.page.get_by_role("link").all()]
    assert sorted([*links, "index.html"]) == sorted(path.name for path in folder.iterdir())
    assert len(links) == 6 and visit.accessibility_faults() == []


@pytest.mark.parametrize("name", LESSONS)
def test_every_button_asks_for_settings_that_the_shipped_site_has(name, folder):
    page, stops = PAGES[name].load()(), site.STOPS[name]
    html = (folder / f"{name}.html").read_text("utf-8").partition("<footer>")[0]
    asked = [json.loads(unescape(text)) for text in re.findall(r'data-set="(.*?)"', html)]
    assert len(asked) >= 3
    for setting, value in (pair for settings in asked for pair in settings.items()):
        if not getattr(getattr(page.param[setting], "scale", None), "scrub", False):
            assert value in stops.get(setting, [getattr(page, setting)]), setting


def test_it_replaces_its_own_pages_and_nobody_elses(folder, tmp_path, monkeypatch):
    pages = {path.name: path.read_text("utf-8") for path in folder.iterdir()}
    monkeypatch.setattr(site, "site_files", lambda spaces: pages.items())
    (mine := tmp_path / "index.html").write_text("<!DOCTYPE html><title>My course</title>")
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "index.html already exists" in str(write(tmp_path).exception)
    assert sorted(tmp_path.iterdir()) == [mine, notes] and "My course" in mine.read_text()
    assert "Cannot write" in str(write(notes).exception)
    assert write(tmp_path, "--force").exit_code == write(tmp_path).exit_code == 0
    assert notes.read_text() == "mine" and len(list(tmp_path.iterdir())) == 8
