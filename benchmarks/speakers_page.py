"""The Speakers page in Chromium, from an empty cache; and the time that a report takes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.dashboard_rig import CHROMIUM, Server, chromium, opened, seconds_until, serving
from benchmarks.measure import Table, empty_cache, print_tables, time_command

MOVES = 20
SPEAKERS = "?page=speakers"
_TMFA_DRAWN = "board()?.page.cards.get('det')?.sources.curves?.data.system.includes('tmfa')"


def _cold(browser: Any, server: Server) -> Table:
    with opened(browser, server.url + SPEAKERS) as page:
        shell = seconds_until(page, "board()")
        first = page.evaluate("firstPlot") / 1000
        tmfa, everything = seconds_until(page, _TMFA_DRAWN), seconds_until(page)
    return Table(
        "Opening the Speakers page with an empty cache and no compiled code",
        ["What", "Measured", "Target"],
        [
            ["The page and its controls", f"{shell:.1f} s", ""],
            ["The first DET curve (gmm)", f"{first:.1f} s", "15 s"],
            ["The tmfa's curve", f"{tmfa:.1f} s", ""],
            ["Every system", f"{everything:.1f} s", ""],
        ],
    )


def _warm(browser: Any, server: Server, minimal: Server) -> Table:
    with opened(browser, minimal.url) as page:
        seconds_until(page, "window.Bokeh?.documents?.[0]?.get_model_by_name('slider')")
        trip = np.median([page.evaluate("minimalStep()") for _ in range(MOVES)])
    with opened(browser, f"{server.url}{SPEAKERS}&tab=errors") as page:
        seconds_until(page)
        page.evaluate("firstPlot")
        keys = ["PageUp", "PageDown"] * (MOVES // 2)
        scrub = np.median([page.evaluate(f"scrub('threshold', '{key}')") for key in keys])
    return Table(
        "The Speakers page's threshold, beside a Panel app of one slider and 1,500 points",
        ["What", "Ours (ms)", "Minimal app (ms)", "Ratio", "Target, at most"],
        [["Scrubbing, median", f"{scrub:.0f}", f"{trip:.0f}", f"{scrub / trip:.2f}", "0.33"]],
    )


def _reports() -> Table:
    rows = []
    for source in ("voices", "transit"):
        with empty_cache() as env:
            file = Path(env["FACTORSCOPE_CACHE"], "report.html")
            command = "report", source, "--output", str(file)
            (cold, peak), (warm, _) = (time_command(*command, env=env) for _ in range(2))
            size = file.stat().st_size / 1e6
        rows.append([source, f"{cold:.1f}", f"{warm:.1f}", f"{peak:.2f}", f"{size:.1f}"])
    header = ["Corpus", "Empty cache (s)", "Warm cache (s)", "Peak memory (GB)", "File (MB)"]
    return Table("factorscope report, with every system", header, rows)


def run() -> Iterator[Table]:
    if CHROMIUM:
        with (
            empty_cache(compiled=False) as env,
            chromium() as browser,
            serving("dashboard", env) as server,
        ):
            yield _cold(browser, server)
            with serving("minimal", env) as minimal:
                yield _warm(browser, server, minimal)
    else:
        yield Table("The Speakers page", ["Not measured"], [["Chromium is missing"]])
    yield _reports()


if __name__ == "__main__":
    print_tables(run())
