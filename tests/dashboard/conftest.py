"""A dashboard on loopback, and browsers that fail the test on any error or outside request."""

import asyncio
import csv
import json
import logging
from contextlib import contextmanager
from queue import Queue
from threading import Thread
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from factorscope_dashboard.serving.server import make_server

PATIENCE_MS = 120_000  # covers first compilation on a busy machine
expect.set_options(timeout=45_000)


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
        ends = ",".join(f".page[data-state={end}]" for end in {state, "done", "failed"})
        root = self.page.wait_for_selector(ends, state="attached")
        assert root.get_attribute("data-state") == state, root.inner_text()
        return self

    def control(self, label):
        return self.page.locator(".control").get_by_label(label, exact=True)

    def press(self, label, *keys):
        """Move a slider by keyboard: "ArrowRight" is one stop, "End" the last."""
        for key in keys:
            self.control(label).press(key)
        return self.wait()

    def click(self, label, role="button"):
        self.page.get_by_role(role, name=label, exact=True).click()
        return self.wait()

    def card(self, name):
        return self.page.locator(f"[data-card='{name}']")

    def settings(self):
        return self.page.locator(".page").evaluate("root => root.page.settings")

    def data(self, card, source):
        """The columns that the browser is plotting now."""
        columns = self.page.locator(".page").evaluate(
            """(root, [card, source]) => JSON.stringify(
                root.page.cards.get(card).sources[source].data,
                (_, part) => ArrayBuffer.isView(part) || part?.shape ? Array.from(part) : part)""",
            [card, source],
        )
        return {
            name: column if column and isinstance(column[0], list) else np.array(column)
            for name, column in json.loads(columns).items()
        }

    def download(self, button):
        """The path of the file that a click on this locator saves."""
        with self.page.expect_download() as saved:
            button.click()
        return saved.value.path()

    def csv(self, card):
        path = self.download(self.card(card).get_by_role("button", name="CSV", exact=True))
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def layout_faults(self):
        """What spills out of the window or its card, and cards with nothing in them."""
        return self.page.locator(".page").evaluate(
            """root => {
                const spills = (e) => e.scrollWidth > e.clientWidth + 1
                const faults = spills(document.documentElement) ? ["the page scrolls sideways"] : []
                for (const [name, {el, views}] of root.page.cards) {
                    if (!el.isConnected) continue
                    const fault = (what) => faults.push(`${name} ${what}`)
                    if (spills(el) || spills(el.querySelector(".content"))) fault("spills")
                    if (views.some((view) => view.frame.bbox.width < 80)) fault("is squeezed")
                    const parts = el.querySelectorAll(".own, .content, .error, .waiting, .figures")
                    if (![...parts].some((part) => part.childNodes.length)) fault("is empty")
                }
                return faults
            }"""
        )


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
