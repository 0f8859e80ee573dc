"""What every page shares, tried in a browser on a small page made for the purpose."""

from collections import defaultdict
from functools import partial
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from factorscope.errors import InputError
from factorscope.runtime.progress import report
from factorscope_dashboard import uploads
from factorscope_dashboard.cards import Card, presets, prose
from factorscope_dashboard.controls import Dropper, Slider, Toggle
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.plots.colours import BLUE
from factorscope_dashboard.plots.markup import equation, html_table
from factorscope_dashboard.plots.plot import Key, Plot, new_figure
from factorscope_dashboard.serving.jobs import publish

AWKWARD = ["=1+1", "<img src=x onerror=alert(1)>", "<unk>"]
GATES = defaultdict(Event)


def powers(power, gate):
    if power == 5:
        raise InputError("Five is too many.")
    x = np.arange(3.0)
    publish(x[:2] ** power)
    while gate and not GATES[gate].wait(0.01):
        report("Raising", 2, 3)
    return x**power


def draw(sources):
    plot = new_figure("x", "y")
    plot.scatter("x", "y", source=sources["points"], size=8)
    plot.vspan("x", source=sources["cursor"])
    return plot


def powers_plot(y, cursor):
    names = AWKWARD[: len(y)]
    return Plot(
        "Powers",
        "Higher is more.",
        {"points": {"name": names, "x": np.arange(len(y)), "y": y}, "cursor": {"x": [cursor]}},
        draw,
        legend=[Key(name, BLUE) for name in names],
        html=html_table(["Name", "y"], zip(names, y, strict=True)),
        follow="sources.cursor.data = {x: [settings.cursor]}",
    )


class Toy(Page):
    title = "Toy"

    def controls(self):
        yield Slider("power", "Power", "What x is raised to.", default=1, stops=range(1, 6))
        yield Slider("cursor", "Cursor", "Where.", default=0.0, stops=[0, 1, 2], scrub=True, play=1)
        yield Toggle("slow", "Slow", "Waits for the test.")
        yield Dropper("drop", "Files", "Any.", action=print, subject="toy", place="files")

    def cards(self):
        job = self["power"], self["slow"] and self["power"]
        yield prose("text", "Words.", equation(r"y = x^{p}"), presets([("Cube", {"power": 3})]))
        yield self.ask(("toy", *job), partial(powers, *job)).card(
            "powers",
            "Powers",
            partial(powers_plot, cursor=self["cursor"]),
            source=f"power {self['power']}",
            on_tap=lambda x, y: self.set(cursor=round(x)),
        )
        sizes = [(u.label, u.path.stat().st_size) for u in self.uploads.of("toy").values()]
        yield Card("files", Plot("Files", "", html=html_table(["File", "Bytes"], sizes)))


@pytest.fixture(autouse=True)
def toy_page(monkeypatch):
    monkeypatch.setitem(
        PAGES, "toy", SimpleNamespace(label="Toy", is_lesson=False, load=lambda: Toy)
    )


def plotted(visit):
    return visit.data("powers", "points")["y"].tolist()


def test_moves_update_the_same_figure_and_the_link_restores_them(visit):
    figure = "root => root.page.cards.get('powers').views[0].model.id"
    before = visit.open("toy").page.locator(".page").evaluate(figure)
    assert plotted(visit.press("Power", "ArrowRight")) == [0, 1, 4]
    box = visit.card("powers").locator(".figures").bounding_box()
    visit.page.mouse.move(box["x"] + 100, box["y"] + 50)
    visit.page.mouse.down()
    visit.page.mouse.move(box["x"] + 250, box["y"] + 150, steps=4)
    visit.page.mouse.up()
    top = "root => root.page.cards.get('powers').views[0].model.y_range.end"
    zoomed = visit.page.locator(".page").evaluate(top)
    assert plotted(visit.click("Cube")) == [0, 1, 8]
    assert visit.page.locator(".page").evaluate(top) == zoomed < 4
    assert visit.page.locator(".page").evaluate(figure) == before
    visit.page.reload()
    assert plotted(visit.wait()) == [0, 1, 8]
    expect(visit.control("Power")).to_have_attribute("aria-valuetext", "3")


def test_a_bad_link_gets_a_message_and_keeps_its_good_values(visit):
    visit.open("toy", power=2, cursor="nan", slow="<b>x</b>", colour="red")
    notices = visit.page.locator(".notices")
    for words in ("Cursor must be between 0 and 2", "not '<b>x</b>'", "no setting 'colour'"):
        expect(notices).to_contain_text(words)
    assert plotted(visit) == [0, 1, 4]


def test_python_callers_get_the_same_checks():
    with pytest.raises(InputError, match="Power must be a whole number"):
        Toy(power=1.5)
    assert Toy(power="2")["power"] == 2


def test_scrubbing_plays_and_taps(visit):
    visit.open("toy").control("Cursor").focus()
    visit.page.keyboard.down("ArrowRight")
    assert visit.data("powers", "cursor")["x"] == [1]
    assert "cursor" not in visit.page.url
    visit.page.keyboard.up("ArrowRight")
    visit.page.wait_for_url("**cursor=1*")
    visit.click("Play").page.wait_for_url("**cursor=2*")
    visit.card("powers").locator(".figures > div").click()
    visit.page.wait_for_url("**cursor=1*")


def test_partial_results_cancel_and_resume(visit):
    card = visit.open("toy", "computing", power=4, slow=True).card("powers")
    expect(card.locator(".badge")).to_have_text("partial")
    expect(visit.page.locator(".status")).to_contain_text("Raising: 2 of 3")
    visit.page.get_by_role("button", name="Cancel").click()
    assert plotted(visit.wait("stopped")) == [0, 1]
    GATES[4].set()
    assert plotted(visit.click("Resume")) == [0, 1, 16]
    expect(card.locator(".badge")).to_be_hidden()


def test_a_failure_is_a_sentence_and_the_page_goes_on(visit):
    visit.open("toy").control("Power").press("End")
    expect(visit.wait("failed").card("powers").get_by_role("alert")).to_have_text(
        "Five is too many."
    )
    assert visit.layout_faults() == []
    assert plotted(visit.press("Power", "Home")) == [0, 1, 2]


def test_a_fault_while_drawing_is_a_notice_and_the_controls_go_on(visit, monkeypatch):
    def refuse(*_, **__):
        raise InputError("No plot today.")

    visit.open("toy")
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "powers_plot", refuse)
        visit.press("Cursor", "End")
        expect(visit.page.locator(".notices")).to_have_text("No plot today.")
    assert plotted(visit.press("Power", "ArrowRight")) == [0, 1, 4]


def test_text_stays_text_on_the_page_and_in_downloads(visit):
    card = visit.open("toy").card("powers")
    expect(card.locator(".legend span")).to_have_text(AWKWARD)
    expect(card.locator("tbody th")).to_have_text(AWKWARD)
    assert [row["name"] for row in visit.csv("powers")] == ["'=1+1", *AWKWARD[1:]]
    image = visit.download(card.get_by_role("button", name="PNG")).read_bytes()
    assert image.startswith(b"\x89PNG")
    assert int.from_bytes(image[16:20]) == 2 * round(card.bounding_box()["width"])


def test_help_shows_from_the_keyboard_and_the_ground_is_remembered(visit):
    visit.open("toy").control("Power").focus()
    visit.page.keyboard.press("Shift+Tab")
    expect(visit.page.get_by_role("tooltip")).to_have_text("What x is raised to.")
    visit.page.get_by_role("button", name="Light or dark").click()
    expect(visit.page.locator(".page")).to_have_attribute("data-theme", "dark")
    expect(visit.open("start").page.locator(".page")).to_have_attribute("data-theme", "dark")


def test_a_30_mb_upload_is_its_visitors_alone_and_a_larger_is_refused(
    new_visit, tmp_path, monkeypatch
):
    file = tmp_path / "calls.csv"
    file.write_bytes(np.random.default_rng(0).bytes(30_000_000))
    owner = new_visit().open("toy")
    owner.control("Files").set_input_files(file)
    expect(owner.card("files").locator("tbody")).to_have_text("calls.csv30000000")
    expect(owner.open("toy").card("files").locator("tbody")).to_have_text("calls.csv30000000")
    other = new_visit().open("toy")
    expect(other.card("files").locator("tbody")).to_be_empty()
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 2**24)
    other.control("Files").set_input_files(file)
    expect(other.page.locator(".notices")).to_have_text("An upload can be 16 MB at most.")
