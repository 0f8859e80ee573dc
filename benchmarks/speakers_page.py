"""The Speakers page in Chromium, from an empty cache; and the time that a report takes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.dashboard_rig import CHROMIUM, Server, chromium, opened, seconds_until, serving
from benchmarks.measure import Table, empty_cache, print_tables, time_command

SPEAKERS = "?page=speakers"
_TMFA_DRAWN = "[...column('eer', 'system')].includes('tmfa')"


def _cold(browser: Any, server: Server) -> Table:
    with opened(browser, server.url + SPEAKERS) as page:
        shell = seconds_until(page, "frame()")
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
    else:
        yield Table("The Speakers page", ["Not measured"], [["Chromium is missing"]])
    yield _reports()


if __name__ == "__main__":
    print_tables(run())
