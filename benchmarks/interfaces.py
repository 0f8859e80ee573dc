"""The same features through Python, the command line and a page, on a small and a large input.

Each is timed from an empty cache, from the file to the result. Python's and the command's times
include their start. A page's runs from the upload, beside whatever else the page computes unasked.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.dashboard_rig import CHROMIUM, chromium, opened, seconds_until, serving
from benchmarks.measure import Table, empty_cache, print_tables, time_command, time_python
from benchmarks.theme_commands import spliced
from factorscope_dashboard.pages.themes.priors import ALPHAS, BETAS

SIZES = (400, 4000)  # calls of about 260 words
FEW_LABELS = 150
FIGURE_SPACES = 16  # a figure's cost does not depend on them
HEADER = ["Feature", "Input", "Python", "Command line", "Page"]

_IMPORTS = "import sys, factorscope as fs; path = sys.argv[1]"
_EXPERIMENT = "fs.ThemeExperiment(fs.load_transcripts(path), fs.ThemeSettings({}))"
_SAVE_EFR = """
from factorscope_dashboard.plots import efr_plot, save_plot
save_plot(efr_plot(experiment.cvectors().vectors, experiment.corpus.labels), path + ".pdf")
"""
_SAVE_MODEL = """
from factorscope.experiments.speakers.model import train_speaker_model
model = train_speaker_model(fs.load_utterances(path), [fs.SpeakerSettings()])
model.save(sys.argv[2], force=True)
"""


class Feature(NamedTuple):
    name: str
    python: str
    command: list[str]
    tab: str
    card: str


_MAP = _EXPERIMENT.format(f"alphas={ALPHAS}, betas={BETAS}")
_GRID = ["--alphas", ",".join(map(str, ALPHAS)), "--betas", ",".join(map(str, BETAS))]
SUGGEST = Feature(
    "`suggest`", f"fs.suggest({_EXPERIMENT.format('')})", ["suggest"], "review", "suggestions"
)
AUDIT = Feature("`audit`", f"fs.audit({_EXPERIMENT.format('')})", ["audit"], "review", "audit")
MAP = Feature(
    "The α and β map",
    f"{_MAP}.sweep.curve()",
    ["themes", "--systems", "single_space", *_GRID],
    "priors",
    "prior-map",
)


def _cold(run: Callable[..., tuple[float, float]], *arguments: str) -> str:
    with empty_cache() as env:
        return f"{run(*arguments, env=env)[0]:.1f}"


@contextmanager
def _page(query: str, env: dict[str, str]) -> Iterator[Any]:
    with (
        chromium() as browser,
        serving("dashboard", env) as server,
        opened(browser, f"{server.url}?{query}&tab=data") as page,
    ):
        seconds_until(page, "frame()")
        yield page


def _upload(page: Any, label: str, path: Path) -> None:
    page.get_by_label(label, exact=True).set_input_files(path)
    page.locator(".card-preview").wait_for()


def _button(page: Any, card: str, name: str) -> Any:
    """A card has its downloads once it is drawn."""
    return page.locator(f".card-{card}").get_by_role("button", name=name, exact=True)


def _download(page: Any, button: Any) -> None:
    with page.expect_download():
        button.click()


def _drawn_on_page(feature: Feature, path: Path) -> str:
    with empty_cache() as env, _page("page=themes", env) as page:
        start = time.perf_counter()
        _upload(page, "Your own transcripts", path)
        page.evaluate("set", {"tab": feature.tab})
        _button(page, feature.card, "CSV").wait_for()
        return f"{time.perf_counter() - start:.1f}"


def _theme_row(feature: Feature, path: Path, size: str) -> list[str]:
    return [
        feature.name,
        size,
        _cold(time_python, "-c", f"{_IMPORTS}\n{feature.python}", str(path)),
        _cold(time_command, *feature.command, str(path)),
        _drawn_on_page(feature, path),
    ]


def _figures_row(path: Path, size: str) -> list[str]:
    """With the experiment already computed."""
    spaces = "--spaces", str(FIGURE_SPACES)
    experiment = _EXPERIMENT.format(f"spaces={FIGURE_SPACES}")
    with empty_cache() as env:
        time_command("themes", str(path), *spaces, env=env)
        program = f"{_IMPORTS}\nexperiment = {experiment}{_SAVE_EFR}"
        python = time_python("-c", program, str(path), env=env)[0]
        command = time_command("figures", str(path), "-o", f"{path}-figures", *spaces, env=env)[0]
        with _page(f"page=themes&spaces={FIGURE_SPACES}&points=all", env) as page:
            _upload(page, "Your own transcripts", path)
            page.evaluate("set", {"tab": "efr"})
            (button := _button(page, "efr", "PDF")).wait_for()
            seconds_until(page)
            start = time.perf_counter()
            _download(page, button)
            times = python, command, time.perf_counter() - start
    name = "The EFR figure as PDF, once computed; `figures` writes all"
    return [name, size, *(f"{seconds:.1f}" for seconds in times)]


def _model_row(source: str, size: str, folder: Path) -> list[str]:
    saved = str(folder / "speaker.model")
    python = _cold(time_python, "-c", _IMPORTS + _SAVE_MODEL, source, saved)
    options = "--systems", "tmfa", "--group", "all", "--save", saved, "--force"
    command = _cold(time_command, "speakers", source, *options)
    with empty_cache() as env, _page("page=speakers", env) as page:
        start = time.perf_counter()
        if Path(source).exists():
            _upload(page, "Your own recordings, as a zip", Path(source))
        page.evaluate("set", {"group": "all", "system": "tmfa"})
        seconds_until(page, "frame().state.data.answered == frame().request.id")
        _download(page, _button(page, "downloads", "Speaker model"))
        return ["A `tmfa` model", size, python, command, f"{time.perf_counter() - start:.1f}"]


def _rows(folder: Path) -> Iterator[list[str]]:
    for count in SIZES:
        calls, size = spliced("earnings21", None, count), f"{count:,} calls"
        labelled, partly = folder / f"labelled-{count}.csv", folder / f"partly-{count}.csv"
        calls.to_csv(labelled, index=False)
        calls.assign(theme=calls.theme[:FEW_LABELS]).to_csv(partly, index=False)
        yield _theme_row(SUGGEST, partly, f"{size}, {FEW_LABELS} labels")
        yield _theme_row(AUDIT, labelled, size)
        yield _theme_row(MAP, labelled, size)
        yield _figures_row(labelled, size)
    yield _model_row("voices", "voices (synthetic)", folder)
    commands = Path(os.environ.get("FACTORSCOPE_MIRROR", ""), "arabic-speech-commands")
    if commands.is_dir():
        zipped = shutil.make_archive(str(folder / "commands"), "zip", commands)
        yield _model_row(zipped, "Commands, 1,500 takes", folder)


def run() -> Iterator[Table]:
    if not CHROMIUM:
        yield Table("Features by interface", ["Not measured"], [["Chromium is missing"]])
        return
    with empty_cache() as env:
        folder = Path(env["FACTORSCOPE_CACHE"])
        yield Table("Seconds, from an empty cache", HEADER, list(_rows(folder)))
        times = [time_command("lessons", str(folder / "site"), env=env)[0] for _ in range(2)]
        size = sum(page.stat().st_size for page in (folder / "site").iterdir()) / 1e6
    yield Table(
        "`factorscope lessons`",
        ["Empty cache (s)", "Warm cache (s)", "MB"],
        [[f"{figure:.1f}" for figure in (*times, size)]],
    )


if __name__ == "__main__":
    print_tables(run())
