"""A shipped notebook in a real JupyterLab, on loopback."""

import re
import secrets
import subprocess
import sys
from threading import Thread

import pytest
from playwright.sync_api import expect

from factorscope import det_curve
from factorscope.experiments.lessons.detection import toy_trials
from factorscope_dashboard.cli.notebooks import notebooks


@pytest.fixture
def lab_url(tmp_path, monkeypatch):
    notebooks(tmp_path / "notebooks")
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
            yield f"{url}/tree/4-speakers-and-det.ipynb?token={token}"
        finally:
            server.terminate()


def run_cell(page, text):
    page.locator(".jp-CodeCell", has_text=text).locator(".jp-InputPrompt").click()
    page.keyboard.press("Control+Enter")


def test_sliders_move_plots_with_no_outside_request(lab_url, new_visit):
    visit = new_visit(viewport={"width": 1600, "height": 1400})
    page = visit.page
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    page.goto(lab_url)
    page.get_by_text("| Idle").wait_for()
    run_cell(page, "DetLesson()")
    visit.wait()
    before = visit.data("curves", "equal")["miss"]

    visit.press("Separation", "End")  # computed by the kernel
    scores, is_target = toy_trials(6, 1, 20_000)
    eer = det_curve(scores[is_target], scores[~is_target]).eer
    assert visit.data("curves", "equal")["miss"] == pytest.approx([eer])
    assert before > 10 * eer
    visit.press("Threshold", "Home")
    assert visit.data("curves", "here")["miss"] == [0]
    assert visit.layout_faults() == []

    run_cell(page, "TiedLesson()")  # its posterior arrives later, from a job's thread
    expect(visit.card("posterior").locator(".readouts b").first).to_have_text("9")
    visit.control("Frames heard").press("ArrowRight")
    expect(visit.card("posterior").locator(".readouts b").first).to_have_text("27")

    # Outside a text box, JupyterLab would take these keys as "make this cell a heading".
    seed = visit.control("Seed")
    seed.clear()
    seed.press_sequentially("12")
    seed.press("Tab")
    expect(visit.card("posterior")).to_contain_text("seed 12")
