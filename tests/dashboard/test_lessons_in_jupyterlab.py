"""A shipped notebook in a real JupyterLab, on loopback."""

import re
import secrets
import subprocess
import sys
from threading import Thread

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from factorscope_dashboard.cli.notebooks import notebooks

NAME = "2-dirichlet-effects.ipynb"
NOTE = "run its cell again"
ADDED = {
    "alone": "import holoviews as hv\nfrom factorscope_dashboard.plots import det_plot\n"
    "ours = det_plot(([1, 2, 3, 4], [0, 1.5, -1]))\nours * hv.Curve([(-1, 0), (0, -1)])",
    "beside": "ours.opts(title='Ours') + ours",
    "pane": "import panel as pn\npn.panel(ours)",
    "tied": "from factorscope_dashboard import TiedLesson\npage = TiedLesson()\npage",
    "bound": "pn.widgets.StaticText(value=pn.bind(lambda n: f'bound to {n}', page.param.frames))",
    "set": "page.set(frames=3)",
    "assign": "page.frames += 1",
}


@pytest.fixture
def lab_url(tmp_path, monkeypatch):
    notebooks(tmp_path / "notebooks")
    notebook = nbformat.read(path := tmp_path / "notebooks" / NAME, 4)
    notebook.cells += [
        nbformat.v4.new_code_cell(f"# cell {n}\n{code}") for n, code in ADDED.items()
    ]
    nbformat.write(notebook, path)
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    token = secrets.token_hex(16)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--IdentityProvider.token={token}",
        f"--ServerApp.root_dir={tmp_path / 'notebooks'}",
        # JupyterLab's own news, updates and extension catalogue, which come from elsewhere.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+/lab", line) for line in server.stderr)
            url = next(filter(None, found))[0]
            Thread(target=server.stderr.read, daemon=True).start()
            yield f"{url}/tree/{NAME}?token={token}"
        finally:
            server.terminate()


def cell(page, text):
    found = page.locator(".jp-CodeCell", has_text=text)
    found.scroll_into_view_if_needed()
    return found


def run_cell(page, text):
    cell(page, text).locator(".jp-InputPrompt").click()
    page.keyboard.press("Control+Enter")


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def save(page):
    with page.expect_response(lambda answer: answer.request.method == "PUT" and NAME in answer.url):
        choose(page, "File", "Save Notebook")


def check_saved_copy(page):
    """Plain figures are drawn, and a page asks to be run in place of seeming to compute."""
    for text in ("# cell alone", "Figures(alpha_plot"):
        expect(cell(page, text).locator(".bk-Figure")).to_be_visible()
    expect(cell(page, "Figures(alpha_plot").get_by_role("button", name="CSV")).to_be_hidden()
    lesson = cell(page, "DirichletLesson(spaces")
    expect(lesson.get_by_text(NOTE)).to_be_visible()
    expect(lesson.get_by_text("Computing").filter(visible=True)).to_have_count(0)
    expect(lesson.locator(".columns")).to_have_attribute("inert", "")


def test_run_all_then_reload_reopen_and_export(lab_url, new_visit, browser, tmp_path):
    visit = new_visit(viewport={"width": 1600, "height": 1400})
    page = visit.page
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    page.goto(lab_url)
    page.get_by_text("| Idle").wait_for()
    choose(page, "Run", "Run All Cells")
    prompt = cell(page, "# cell assign").locator(".jp-InputPrompt")
    expect(prompt).to_have_text(re.compile(r"\[\d+\]"), timeout=300_000)  # may compile kernels
    for name, figures in (("alone", 1), ("beside", 2), ("pane", 1)):
        drawn = cell(page, f"# cell {name}").locator(".bk-Figure")
        expect(drawn).to_have_count(figures)
        assert drawn.last.bounding_box()["width"] > 250
    assert page.locator(".jp-RenderedText[data-mime-type$=stderr]").all_inner_texts() == []

    sequences = cell(page, "# cell tied").locator(".card-posterior .readouts b").first
    expect(sequences).to_have_text("81")
    run_cell(page, "# cell assign")
    expect(sequences).to_have_text("243")
    expect(cell(page, "# cell bound")).to_contain_text("bound to 5")
    visit.control("Frames observed").press("Home")
    expect(sequences).to_have_text("3")
    expect(cell(page, "# cell bound")).to_contain_text("bound to 1")
    visit.control("Seed").last.press("Control+a")
    page.keyboard.type("12\n")  # outside a text box, these keys would edit the cell
    expect(visit.card("posterior")).to_contain_text("seed 12")

    lesson = cell(page, "DirichletLesson(spaces")
    lesson.locator(".page[data-state=done]").wait_for()
    expect(lesson.get_by_text(NOTE)).to_be_hidden()
    visit.control("α per topic").press("End")
    expect(lesson.locator("[data-live=sum1]")).to_have_text("20")
    visit.card("accuracy").locator(".bk-Figure").click()
    expect(lesson.locator("[data-live=sum1]")).not_to_have_text("20")
    assert len(visit.csv("mixtures")) == 8
    cell(page, "Figures(alpha_plot")
    assert len(visit.csv("figure-1")) == 32
    expect(visit.card("figure-1")).not_to_contain_text("Click")
    assert visit.layout_faults() == []

    run_cell(page, "DirichletLesson(spaces")  # its output holds the scripts
    lesson.locator(".page[data-state=done]").wait_for()
    expect(lesson.locator("[data-live=sum1]")).to_have_text("0.2")
    save(page)
    page.reload()
    check_saved_copy(page)
    run_cell(page, "# cell tied")
    expect(sequences).to_have_text("9")
    visit.control("Frames observed").last.press("ArrowRight")
    expect(sequences).to_have_text("27")

    choose(page, "Kernel", "Shut Down Kernel")
    page.get_by_text("No Kernel").first.wait_for()
    save(page)
    page.reload()
    check_saved_copy(page)

    html, _ = HTMLExporter().from_filename(tmp_path / "notebooks" / NAME)
    (exported := tmp_path / "exported.html").write_text(html, encoding="utf-8")
    with browser.new_context(offline=True) as context:  # nbconvert's template names a CDN
        (page := context.new_page()).goto(exported.as_uri())
        check_saved_copy(page)
