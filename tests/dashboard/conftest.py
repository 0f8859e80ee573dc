"""A dashboard on loopback, and browsers that fail the test on any error or outside request."""

import asyncio
import csv
import json
import logging
from contextlib import contextmanager
from queue import Queue
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from factorscope_dashboard.serving.server import make_server

PATIENCE_MS = 120_000  # covers first compilation on a busy machine
expect.set_options(timeout=45_000)

TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
# An empty request is answered after all that the browser sent before it.
ROUND_TRIP = """async () => {
    const {data} = [...Bokeh.documents[0].all_models].find((model) => model.data?.request)
    const until = async (test) => { while (!test()) await new Promise((go) => setTimeout(go, 10)) }
    await until(() => data.state.data.answered == data.request.id)
    data.request = {id: `${Math.random()}`}
    await until(() => data.state.data.answered == data.request.id)
}"""
# A figure that is removed before it has painted leaves `ready` pending for good.
DRAWN = """async () => {
    const views = () => [...Bokeh.index.all_views()]
    const sleep = (ms) => new Promise((go) => setTimeout(go, ms))
    await Promise.race([Promise.all(views().map((view) => view.ready)), sleep(2000)])
    const blank = (view) => view.repainted && view.el.offsetParent && !view.has_finished()
    while (views().some(blank)) await sleep(10)
}"""


@contextmanager
def _serving(port=0, **options):
    started = Queue()

    async def run():
        try:
            server, stop = make_server(port, **options), asyncio.Event()
            server.start()
        except Exception as error:
            started.put(error)
            return
        started.put((server.port, asyncio.get_running_loop(), stop))
        await stop.wait()
        server.unlisten()

    thread = Thread(target=lambda: asyncio.run(run()), daemon=True)
    thread.start()
    if isinstance(outcome := started.get(), Exception):
        raise outcome
    port, loop, stop = outcome
    yield f"http://127.0.0.1:{port}/"
    loop.call_soon_threadsafe(stop.set)
    thread.join()


@pytest.fixture(scope="session")
def serving():
    """`with serving(password=...) as url`. In this process, so that monkeypatching works."""
    return _serving


@pytest.fixture(scope="package")
def server_url():
    with _serving() as url:
        yield url


@pytest.fixture(scope="module")
def browser(chromium_path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


class Visit:
    """One visitor's tab. `page` is Playwright's."""

    def __init__(self, context, url):
        self.url, self.problems = url, []
        self.page = page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        page.on("console", lambda said: said.type == "error" and self.problems.append(said.text))
        page.on("request", self._check)

    def _check(self, request):
        address = urlsplit(request.url)
        if address.scheme not in ("blob", "data") and address.hostname != "127.0.0.1":
            self.problems.append(f"outside request: {request.url}")

    def open(self, name, until="done", **settings):
        self.page.goto(f"{self.url}?{urlencode({'page': name, **settings})}")
        return self.wait(until)

    def wait(self, state="done"):
        """Until the server has answered every move, and its work is done, failed or stopped."""
        self.page.wait_for_selector(".page", state="attached")
        self._finish(ROUND_TRIP)
        ends = ",".join(f".page[data-state={end}]" for end in {state, "done", "failed"})
        root = self.page.wait_for_selector(ends, state="attached")
        assert root.get_attribute("data-state") == state
        self._finish(DRAWN)
        self._finish(TWO_FRAMES)
        return self

    def _finish(self, script):
        """As `evaluate`, which would wait for ever."""
        self.page.evaluate(
            f"""() => Promise.race([({script})(), new Promise((_, fail) =>
                setTimeout(fail, {PATIENCE_MS}, new Error({json.dumps(script)})))])"""
        )

    @contextmanager
    def server_paused(self):
        """Whatever changes on the page meanwhile is the browser's own doing."""
        self.page.evaluate("() => { held = []; send = WebSocket.prototype.send }")
        self.page.evaluate(
            "() => { WebSocket.prototype.send = function (part) { held.push([this, part]) } }"
        )
        yield
        self.page.evaluate(
            """() => {
                WebSocket.prototype.send = send
                for (const [socket, part] of held) socket.send(part)
            }"""
        )

    def control(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def press(self, label, *keys):
        """Move a slider by keyboard: "ArrowRight" is one stop, "End" the last."""
        for key in keys:
            self.control(label).press(key)
        return self.wait()

    def type(self, label, text, *keys):
        """Replace a box's text, key by key."""
        self.control(label).press("Control+a")
        self.page.keyboard.type(text)
        return self.press(label, *keys)

    def choose(self, label, option):
        self.control(label).select_option(label=option)
        return self.wait()

    def click(self, label, role="button"):
        self.page.get_by_role(role, name=label, exact=True).click()
        return self.wait()

    def swipe(self, start, end):
        """A finger from one (x, y) of the window to another. The visit needs `has_touch`."""
        touch = self.page.context.new_cdp_session(self.page)
        path = [[{"x": x, "y": y}] for x, y in np.linspace(start, end, 9).tolist()]
        kinds = ["touchStart", *["touchMove"] * 8, "touchEnd"]
        for kind, points in zip(kinds, [*path, []], strict=True):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            self.page.evaluate(TWO_FRAMES)
        return self.wait()

    def card(self, name):
        return self.page.locator(f".grid:not(.closed) .card-{name}")

    def settings(self):
        """Those in the address, as text."""
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def figures(self, card, script, argument=None):
        """`script(views, argument)`, on the Bokeh views of a card's figures."""
        return (
            self.card(card)
            .locator(".bk-Figure")
            .evaluate_all(
                f"""(els, argument) => ({script})(
                els.map((el) => Bokeh.index.query_one((view) => view.el == el)), argument)""",
                argument,
            )
        )

    def data(self, card, group):
        """The columns that the browser is plotting now, for the elements of a group."""
        columns = self.figures(
            card,
            """(views, group) => JSON.stringify(
                views.flatMap(({model}) => model.renderers)
                    .find(({data_source}) => data_source.name == group).data_source.data,
                (_, part) => ArrayBuffer.isView(part) || part?.shape ? Array.from(part) : part)""",
            group,
        )
        return {name: np.array(column) for name, column in json.loads(columns).items()}

    def click_at(self, card, x, y, figure=0):
        """Click a place in a figure's data."""
        self.card(card).scroll_into_view_if_needed()
        place = self.figures(
            card,
            """(views, [figure, x, y]) => {
                const {frame, el} = views[figure], {left, top} = el.getBoundingClientRect()
                return [left + frame.x_scale.compute(x), top + frame.y_scale.compute(y)]
            }""",
            [figure, x, y],
        )
        self.page.mouse.click(*place)
        return self.wait()

    def download(self, button):
        """The path of the file that Enter on this locator saves."""
        with self.page.expect_download() as saved:
            button.press("Enter")
        return saved.value.path()

    def csv(self, card):
        path = self.download(self.card(card).get_by_role("button", name="CSV", exact=True))
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def layout_faults(self):
        """What spills out of the window or its card, and squeezed figures.

        On a phone, a wide table may scroll inside its card.
        """
        return self.page.locator(".grid:not(.closed) .card").evaluate_all(
            """(cards) => {
                const spills = (el) => el && el.scrollWidth > el.clientWidth + 1
                const faults = spills(document.documentElement) ? ["the page scrolls sideways"] : []
                for (const card of cards) {
                    const part = (name) => card.shadowRoot.querySelector(name)
                    if (spills(card) || innerWidth > 640 && spills(part(".content")))
                        faults.push(`${card.className} spills`)
                    const figures = part(".figures")?.shadowRoot.querySelectorAll(".bk-Figure")
                    if ([...figures ?? []].some((figure) => figure.offsetWidth < 150))
                        faults.push(`${card.className} is squeezed`)
                }
                return faults
            }"""
        )

    def accessibility_faults(self):
        """What axe-core rates serious or critical."""
        return [
            (found["id"], [node["html"][:120] for node in found["nodes"][:3]])
            for found in Axe().run(self.page).response["violations"]
            if found["impact"] in ("serious", "critical")
        ]


@pytest.fixture
def new_visit(browser, server_url, caplog):
    """Makes visitors, each with cookies of its own. Options are those of a Playwright context."""
    made = []

    def make(url=server_url, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **options})
        made.append(Visit(context, url))
        return made[-1]

    yield make
    for visit in made:
        visit.page.context.close()
    assert [problem for visit in made for problem in visit.problems] == []
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR] == []


@pytest.fixture
def visit(new_visit):
    return new_visit()
