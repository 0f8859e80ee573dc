"""What every page shares, tried in a browser on a small page made for the purpose."""

import re
from collections import defaultdict
from functools import partial
from threading import Event
from types import SimpleNamespace
from typing import ClassVar

import holoviews as hv
import numpy as np
import panel as pn
import param
import pytest
from playwright.sync_api import expect

from factorscope.errors import InputError
from factorscope.runtime.progress import report
from factorscope_dashboard.page import Page, Tab
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.plots.colours import BLUE
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import picker, tag
from factorscope_dashboard.plots.notes import Cells, annotated
from factorscope_dashboard.plots.style import Key, figure, styled
from factorscope_dashboard.serving.jobs import publish
from factorscope_dashboard.ui.cards import card, presets, prose
from factorscope_dashboard.ui.settings import Result, Scale, Slider, Text
from factorscope_dashboard.ui.widgets import Download

AWKWARD = ["=1+1", "<img src=x onerror=alert(1)>", "<unk>"]
GATES = defaultdict(Event)
CURSORS = np.arange(41) / 20


def powers(power, gate):
    if power == 5:
        raise InputError("Five is too many.")
    x = np.arange(3.0)
    publish(x[:2] ** power)
    while gate and not GATES[gate].wait(0.01):
        report("Raising", 2, 3)
    return x**power


def powers_plot(y, cursor):
    names = AWKWARD[: len(y)]
    frames = Frames("cursor", CURSORS, {"Cursor": {"x": CURSORS[:, None]}})
    points = hv.Scatter((np.arange(len(y)), y, names), "x", ["y", "name"], group="Powers")
    line = hv.VLines(frames.at(cursor, "Cursor"), "x", group="Cursor")
    return annotated(
        figure([styled(points, size=8), line], "x", "y"),
        "Powers",
        "Higher is more.",
        legend=[Key(name, BLUE) for name in names],
        cells=Cells(["Name", "y"], [(n, picker(v, n)) for n, v in zip(names, y, strict=True)]),
        frames=[frames],
    )


class PowersTab(Tab):
    label = "Powers"
    picked = None

    def cards(self):
        page = self.page
        tries = [("Cube", {"power": 3}), ("Middle", {"cursor": 1}), ("Away", {"tab": "words"})]
        yield prose("text", tag("div", presets(tries), style="min-height:600px"))
        yield card(
            "powers",
            "Powers",
            page.powers,
            partial(powers_plot, cursor=page.cursor),
            source=f"power {page.power}",
            on_tap=lambda x, y: page.set(cursor=round(x)),
            on_pick=partial(setattr, self, "picked"),
        )
        yield prose("foot", tag("div", "The end.", style="min-height:600px"))
        if self.picked:
            close = partial(setattr, self, "picked", None)
            yield prose("drawer", self.picked, kind="drawer", on_close=close)


class WordsTab(Tab):
    label = "Words"

    def cards(self):
        content = partial(self.page.fetch, "no file", partial(powers, 5, None))
        file = Download("file", "File", "", "file.txt", content)
        yield prose("echo", self.page.typed, controls=["typed", file])


class Toy(Page):
    title = "Toy"
    tab_classes: ClassVar = {"powers": PowersTab, "words": WordsTab}
    power = Slider(1, stops=range(1, 6), label="Power", doc="What x is raised to.")
    cursor = Slider(0.0, stops=CURSORS.tolist(), scale=Scale(scrub=True, play=20), label="Cursor")
    slow = param.Boolean(label="Slow")
    count = param.Integer(1, bounds=(1, 99), label="Count")
    typed = Text(private=True, label="Typed")
    powers = Result()

    def request(self):
        job = self.power, self.slow and self.power
        self.powers = self.ask(("toy", *job), partial(powers, *job))

    def sidebar(self):
        return ["power", "cursor", "slow"]

    def more_settings(self):
        return ["count"]


@pytest.fixture(autouse=True)
def toy_page(monkeypatch):
    monkeypatch.setitem(
        PAGES, "toy", SimpleNamespace(label="Toy", is_lesson=False, load=lambda: Toy)
    )


def plotted(visit):
    return visit.data("powers", "Powers")["y"].tolist()


def figure_state(visit):
    return visit.figures("powers", "([{model}]) => [model.id, model.y_range.end]")


def test_moves_update_the_same_figure_and_the_link_restores_them(visit):
    model, _ = figure_state(visit.open("toy"))
    assert plotted(visit.press("Power", "ArrowRight")) == [0, 1, 4]
    visit.card("powers").scroll_into_view_if_needed()
    box = visit.card("powers").locator(".bk-Figure").bounding_box()
    visit.page.mouse.move(box["x"] + 100, box["y"] + 80)
    visit.page.mouse.down()
    visit.page.mouse.move(box["x"] + 250, box["y"] + 180, steps=4)
    visit.page.mouse.up()
    zoomed = figure_state(visit.wait())[1]
    assert zoomed < 4
    assert plotted(visit.click("Cube")) == [0, 1, 8]
    assert figure_state(visit) == [model, zoomed]
    visit.page.get_by_title("Undo the zoom").click()
    assert figure_state(visit.wait())[1] > 8
    visit.page.reload()
    assert plotted(visit.wait()) == [0, 1, 8]
    expect(visit.control("Power")).to_have_attribute("aria-valuetext", "3")


def test_a_bad_link_gets_a_message_and_keeps_its_good_values(visit):
    visit.open("toy", power=2, cursor="nan", slow="<b>x</b>", colour="red")
    notices = visit.page.locator(".notices")
    for words in ("Cursor must be between 0.0 and 2", "not '<b>x</b>'", "no setting 'colour'"):
        expect(notices).to_contain_text(words)
    assert plotted(visit) == [0, 1, 4]


def test_settings_are_parameters_with_the_same_checks():
    with pytest.raises(InputError, match="Power must be a whole number"):
        Toy(power=1.5)
    page, seen = Toy(power="2"), []
    pn.bind(seen.append, page.param.power, watch=True)
    page.set(power=3)
    page.power = 4
    assert seen == [3, 4]
    assert page.moved() == {"power": 4}


def test_scrubbing_needs_no_server_and_a_preset_stops_play(visit):
    with visit.open("toy").server_paused():
        visit.control("Cursor").press("End")
        assert visit.data("powers", "Cursor")["x"] == [2]
    assert visit.wait().settings() == {"page": "toy", "cursor": "2.0"}
    assert visit.click_at("powers", 0.2, 1).settings() == {"page": "toy"}
    visit.page.get_by_role("button", name="Play").press("Enter")
    expect(visit.control("Cursor")).not_to_have_attribute("aria-valuetext", "0")
    visit.click("Middle")
    expect(visit.page.get_by_role("button", name="Play")).to_be_visible()
    assert float(visit.settings()["cursor"]) == visit.data("powers", "Cursor")["x"] == 1


def test_partial_results_cancel_and_resume(visit):
    card = visit.open("toy", "computing", power=4, slow=True).card("powers")
    expect(card.locator(".badge")).to_have_text("partial")
    expect(visit.page.locator(".status")).to_contain_text("Raising: 2 of 3")
    visit.page.get_by_role("button", name="Cancel").click()
    assert plotted(visit.wait("stopped")) == [0, 1]
    GATES[4].set()
    assert plotted(visit.click("Resume")) == [0, 1, 16]
    expect(card.locator(".badge")).to_be_hidden()


def test_a_failure_is_a_sentence_and_the_page_goes_on(visit, monkeypatch):
    def refuse(*_, **__):
        raise InputError("No plot today.")

    visit.open("toy").control("Power").press("End")
    alert = visit.wait("failed").card("powers").get_by_role("alert")
    expect(alert).to_have_text("Five is too many.")
    assert plotted(visit.press("Power", "Home")) == [0, 1, 2]
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "powers_plot", refuse)
        visit.press("Cursor", "End")
        expect(visit.page.locator(".notices")).to_have_text("No plot today.")
    assert plotted(visit.press("Power", "ArrowRight")) == [0, 1, 4]
    visit.click("Words", "tab").click("File")
    expect(visit.page.locator(".notices")).to_have_text("Five is too many.")


def test_text_stays_text_on_the_page_and_in_downloads(visit):
    card = visit.open("toy").card("powers")
    expect(card.locator(".legend span")).to_have_text(AWKWARD)
    expect(card.locator("tbody th")).to_have_text(AWKWARD)
    assert [row["name"] for row in visit.csv("powers")[:3]] == ["'=1+1", *AWKWARD[1:]]


def test_the_keyboard_alone_works_and_focus_returns(visit):
    page, keys = visit.open("toy").page, visit.page.keyboard
    visit.control("Power").focus()
    keys.press("Tab")
    expect(page.get_by_role("tooltip")).to_have_text("What x is raised to.")
    page.get_by_role("button", name="More settings").press("Enter")
    assert visit.wait().type("Count", "42", "Enter").settings()["count"] == "42"
    visit.type("Count", "420", "Enter")
    expect(page.locator(".notices")).to_contain_text("between 1 and 99")
    expect(visit.control("Count")).to_have_value("42")

    page.get_by_role("tab", name="Powers").press("ArrowRight")
    assert visit.wait().settings()["tab"] == "words"
    keys.press("Home")
    visit.wait().page.get_by_role("button", name="Cube").press("Space")
    expect(visit.wait().page.get_by_role("button", name="Cube")).to_be_focused()

    cell = visit.card("powers").locator("tbody button").last
    cell.press("Enter")
    expect(visit.card("drawer")).to_be_focused()
    assert visit.accessibility_faults() == []
    keys.press("Escape")
    expect(visit.card("drawer")).to_be_hidden()
    expect(cell).to_be_focused()

    page.get_by_role("button", name="Light or dark").press("Enter")
    expect(page.locator(".page")).to_have_attribute("data-theme", "dark")
    assert visit.accessibility_faults() == []
    expect(visit.open("start").page.locator(".page")).to_have_attribute("data-theme", "dark")
    assert visit.accessibility_faults() == []


def test_back_returns_to_the_earlier_tab(visit):
    visit.open("toy").press("Power", "ArrowRight").click("Away")
    expect(visit.card("echo")).to_be_visible()
    visit.page.go_back()
    assert plotted(visit.wait()) == [0, 1, 4]
    assert visit.settings() == {"page": "toy", "power": "2"}
    visit.page.go_forward()
    expect(visit.card("echo")).to_be_visible()


def test_a_cut_connection_comes_back_with_its_state(visit):
    visit.page.add_init_script(
        """WebSocket = class extends WebSocket {
            constructor(...given) { window.socket = super(...given) }
        }"""
    )
    visit.open("toy", tab="words").press("Power", "ArrowRight").type("Typed", "my own words")
    with visit.page.expect_navigation():
        visit.page.evaluate("socket.close()")
    expect(visit.wait().card("echo")).to_contain_text("my own words")
    assert "words" not in visit.page.url.replace("tab=words", "")
    assert plotted(visit.click("Powers", "tab")) == [0, 1, 4]
    visit.problems[:] = [said for said in visit.problems if not re.search("[Ww]ebsocket", said)]


def test_on_a_phone_a_slider_shows_its_figure_and_a_swipe_scrolls(new_visit):
    visit = new_visit(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    for link in visit.open("toy").page.locator("nav a").all():
        expect(link).to_be_in_viewport(ratio=1)
    handle = visit.control("Power").bounding_box()
    x, y = handle["x"] + 8, handle["y"] + 8
    assert plotted(visit.swipe((x, y), (x + 170, y))) == [0, 1, 8]
    box, sheet = visit.card("powers").locator(".bk-Figure").bounding_box(), handle["y"]
    assert 0 <= box["y"] < box["y"] + box["height"] < sheet
    before = figure_state(visit)
    visit.swipe((200, box["y"] + 200), (200, box["y"] + 40))
    assert visit.card("powers").locator(".bk-Figure").bounding_box()["y"] < box["y"] - 100
    assert figure_state(visit) == before
    assert visit.layout_faults() == []


def test_visitors_share_a_plot_only_where_their_settings_agree(new_visit):
    first, second = new_visit().open("toy", power=2), new_visit().open("toy", power=3)
    square, cube = (visit.csv("powers") for visit in (first, second))
    assert square != cube
    assert second.press("Power", "ArrowLeft").csv("powers") == square
    assert first.press("Power", "ArrowRight").csv("powers") == cube
    assert second.csv("powers") == square
