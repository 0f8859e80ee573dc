"""The Themes page in Chromium: from an empty cache, then beside a minimal Panel app."""

import re
from collections.abc import Iterator
from threading import Event, Thread
from typing import Any

import numpy as np

from benchmarks.dashboard_rig import (
    CHROMIUM,
    Server,
    chromium,
    moves_ms,
    opened,
    seconds_until,
    serving,
)
from benchmarks.measure import QUICK, Table, empty_cache, print_tables

MOVES, LOADS = 20, 5
THEMES = "?page=themes"
_CVECTOR_SHOWN = "column('Cvector', 'accuracy').length"
_SCRUBS = {
    "α, on the accuracy curve": (THEMES, "alpha"),
    "α, on the simplex and top words": (f"{THEMES}&tab=topics", "alpha"),
    "α, in the Dirichlet lesson": ("?page=dirichlet", "alpha"),
    "The EFR animation": ("?page=efr", "stage"),
    "The DET threshold": ("?page=det", "threshold"),
    "The Speakers page's threshold": ("?page=speakers&system=gmm&tab=errors", "threshold"),
}


def _cold(browser: Any, server: Server) -> Table:
    sizes, finished = [0], Event()

    def watch_memory() -> None:
        while not finished.wait(0.05):
            sizes.append(server.process.memory_info().rss)

    (watcher := Thread(target=watch_memory, daemon=True)).start()
    with opened(browser, server.url + THEMES) as page:
        shell = seconds_until(page, "frame()")
        first = page.evaluate("firstPlot") / 1000
        cvector, everything = seconds_until(page, _CVECTOR_SHOWN), seconds_until(page)
    finished.set()
    watcher.join()
    return Table(
        "Opening the Themes page with an empty cache and no compiled code",
        ["What", "Measured", "Target"],
        [
            ["The page and its controls", f"{shell:.1f} s", ""],
            ["The first accuracy points", f"{first:.1f} s", "15 s"],
            ["All 500 spaces and the default c-vector", f"{cvector:.1f} s", "60 s"],
            ["Every system and all of Table 1", f"{everything:.1f} s", ""],
            ["The server's peak memory", f"{max(sizes) / 1e9:.2f} GB", "2 GB"],
        ],
    )


def _load_ms(browser: Any, url: str, loads: int = LOADS) -> float:
    times = []
    for _ in range(loads):
        with opened(browser, url) as page:
            times.append(page.evaluate("firstPlot"))
    return float(np.median(times))


def _wait_for_quiet(server: Server) -> None:
    """Until the idle work on neighbouring positions is over."""
    while server.process.cpu_percent(0.5) > 15:
        pass


def _beside_minimal(browser: Any, server: Server, minimal: Server) -> Table:
    rows = []

    def compare(what: str, ours: float, theirs: float, target: str) -> None:
        rows.append([what, f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}", target])

    their_first, our_first = (
        _load_ms(browser, url, 1) for url in (minimal.url, server.url + THEMES)
    )
    compare("First plot: a new server, cache on disk", our_first, their_first, "2")
    with opened(browser, server.url + THEMES) as page:
        seconds_until(page)
        _wait_for_quiet(server)
    loads = _load_ms(browser, server.url + THEMES), _load_ms(browser, minimal.url)
    compare("First plot: a running server, median", *loads, "2")
    with opened(browser, minimal.url) as page:
        page.evaluate("firstPlot")
        trip, linked = (np.median(moves_ms(page, name, MOVES)) for name in ("served", "linked"))
    for tab in ("accuracy", "efr"):
        with opened(browser, f"{server.url}{THEMES}&tab={tab}") as page:
            seconds_until(page)
            page.evaluate("firstPlot")
            for slider in ("size", "gaussians"):
                _wait_for_quiet(server)
                moves_ms(page, slider, 0)
                _wait_for_quiet(server)
                taken = np.median(moves_ms(page, slider, MOVES))
                compare(f"A cached move of {slider}, {tab} tab", taken, trip, "1.5")
    for what, (query, slider) in _SCRUBS.items():
        with opened(browser, server.url + query) as page:
            seconds_until(page)
            page.evaluate("firstPlot")
            _wait_for_quiet(server)
            taken = np.median(moves_ms(page, slider, MOVES // 2, "PageUp PageDown"))
            compare(f"Beside a jslink slider: {what}", taken, linked, "1.5")
    return Table(
        "With a warm cache, beside a Panel app of 1,500 points: medians",
        ["What", "Ours (ms)", "Minimal app (ms)", "Ratio", "Target, at most"],
        rows,
    )


def _seconds_to_set(page: Any, settings: dict[str, int]) -> float:
    """Until the c-vector is drawn."""
    start, request = page.evaluate("(values) => [performance.now(), set(values)]", settings)
    end = seconds_until(page, f"frame().state.data.answered == '{request}' && {_CVECTOR_SHOWN}")
    seconds_until(page)
    return end - float(start) / 1000


def _uncached(browser: Any, server: Server) -> Table:
    rows = []
    with opened(browser, server.url + THEMES) as page:
        seconds_until(page)
        page.evaluate("firstPlot")
        for slider, value in (("size", 90), ("gaussians", 48), ("gaussians", 200)):
            taken = _seconds_to_set(page, {"size": 100, slider: value})
            rows.append([f"Moving {slider} to {value}", f"{taken:.1f} s", "5 s"])
        _seconds_to_set(page, {"size": 10, "gaussians": 24})
        before = len(server.logged("asked"))
        box = page.locator(".control-size .noUi-target").bounding_box()
        page.mouse.move(box["x"] + 5, y := box["y"] + box["height"] / 2)
        page.mouse.down()
        for tenth in range(1, 11):
            page.mouse.move(box["x"] + box["width"] * tenth / 10, y)
            page.wait_for_timeout(150)
        page.mouse.up()
        page.wait_for_timeout(500)
        seconds_until(page)
        sizes = set(
            re.findall(r"gaussians=24, size=(\d+)", " ".join(server.logged("asked")[before:]))
        )
        rows.append(["Sizes computed in a drag across ten", ", ".join(sorted(sizes)), "200 alone"])
    return Table("Positions that are not cached", ["What", "Measured", "Target"], rows)


def run() -> Iterator[Table]:
    if not CHROMIUM:
        yield Table("The dashboard", ["Not measured"], [["Chromium is missing"]])
        return
    with empty_cache(compiled=False) as env, chromium() as browser:
        with serving("dashboard", env) as server:
            yield _cold(browser, server)
        if QUICK:
            return
        with serving("dashboard", env) as server, serving("minimal", env) as minimal:
            yield _beside_minimal(browser, server, minimal)
            yield _uncached(browser, server)


if __name__ == "__main__":
    print_tables(run())
