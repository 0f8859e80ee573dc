"""Accuracies as tables: the first paper's Table 1, the systems, and two settings compared."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from factorscope.experiments.themes import published
from factorscope.experiments.themes.settings import SYSTEMS, TABLE_GAUSSIANS, TABLE_SIZES
from factorscope.scoring.accuracy import paired_difference, wilson_interval
from factorscope_dashboard.plots.colours import system_colour
from factorscope_dashboard.plots.markup import bar, html_table, percent, setter, tag
from factorscope_dashboard.plots.plot import Plot, Sheet

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import SystemResult

Cell = tuple[int, int]  # Gaussians, size
Scores = tuple[float, ...]
Grid = tuple[Sequence[int], Sequence[int]]
PAPERS_GRID = TABLE_GAUSSIANS, TABLE_SIZES

_LABELS = {
    "cvector": "c-vector",
    "single_space": "single space",
    "lda_svm": "LDA + SVM",
    "mean_of_views": "mean of views",
    "tfidf_svm": "word TF-IDF",
    "char_tfidf_svm": "character TF-IDF",
}
SYSTEM_LABELS = {system: _LABELS.get(system, system.replace("_", " ")) for system in SYSTEMS}
SCORE_HEADER = ["dev", "dev_low", "dev_high", "test", "test_low", "test_high"]


def scores(result: "SystemResult") -> Scores:
    """In the order of SCORE_HEADER."""
    numbers = []
    for correct in (result.correct("dev"), result.correct("test")):
        accuracy = float(correct.mean())
        numbers += [accuracy, *map(float, wilson_interval(accuracy, len(correct)))]
    return tuple(numbers)


def _with_interval(rates: Scores, element: str = "b") -> Markup:
    accuracy, low, high = map(percent, rates)
    return tag(element, accuracy) + " " + tag("small", f"{low}–{high}")


def _grid(cells: Mapping[Cell, object], grid: Grid = PAPERS_GRID) -> Markup:
    rows = [[size, *(cells.get((count, size), "…") for count in grid[0])] for size in grid[1]]
    counts = (tag("b", count) + tag("small", "Gaussians") for count in grid[0])
    return html_table(["Size", *counts], rows, "cells")


@lru_cache(maxsize=256)  # a slider's move redraws the table, and changes two cells
def _button(cell: Cell, numbers: Scores, best: bool, current: bool) -> Markup:
    dev, dev_low, dev_high, test, low, high = map(percent, numbers)
    return setter(
        tag("b", test, " ★" * best) + tag("small", f"dev {dev}"),
        {"gaussians": cell[0], "size": cell[1]},
        title=f"95% intervals: test {low} to {high}, dev {dev_low} to {dev_high}",
        aria_pressed=str(current).lower(),
    )


def table_plot(
    table: Mapping[Cell, "SystemResult"], current: Cell | None = None, grid: Grid = PAPERS_GRID
) -> Plot:
    best = max(table, key=lambda cell: table[cell].merit())
    numbers = {cell: scores(result) for cell, result in sorted(table.items())}

    def sheet() -> Sheet:
        header = ["gaussians", "size", "gaussians_used", "size_used", *SCORE_HEADER]
        used = {cell: (r.used["gaussians"], r.used["size"]) for cell, r in table.items()}
        return header, ((*cell, *used[cell], *row) for cell, row in numbers.items())

    cut = [int(r.used["size"]) for (_, size), r in table.items() if r.used["size"] < size]
    pooled = any(r.used["gaussians"] == 1 < gaussians for (gaussians, _), r in table.items())
    return Plot(
        "c-vector accuracy (%)",
        "Test accuracy; the star is dev's choice."
        + (f" This corpus supports a size of {max(cut)} at most." if cut else "")
        + (" Some cells use one Gaussian, as more would hide the themes." if pooled else ""),
        html=_grid({c: _button(c, numbers[c], c == best, c == current) for c in table}, grid),
        hint="A cell moves the sliders.",
        sheet=sheet,
    )


def published_table_plot() -> Plot:
    cells = {
        cell: tag("b", percent(test)) + tag("small", f"dev {percent(dev)}")
        for cell, (dev, test) in published.TABLE_1.items()
    }
    baselines = ", ".join(
        f"{SYSTEM_LABELS[system]} {percent(test)}%"
        for system, (_, test) in published.BASELINES.items()
    )
    rows = [(published.SOURCE, *cell, *rates) for cell, rates in published.TABLE_1.items()]
    return Plot(
        "Quoted: the paper's table (%)",
        f"Not comparable with ours. Its baselines on test: {baselines}.",
        html=_grid(cells),
        sheet=lambda: (["source", "gaussians", "size", "dev", "test"], rows),
    )


def used_settings(result: "SystemResult") -> str:
    words = {"alpha": "α = {:.3g}", "gaussians": "{:g} Gaussians", "size": "size {:g}"}
    return ", ".join(words[name].format(v) for name, v in result.used.items() if name in words)


@lru_cache(maxsize=256)
def _system_row(system: str, used: str, numbers: Scores, floor: float) -> tuple[Markup, ...]:
    about = tag("small", SYSTEMS[system], f" ({used})" if used else "")
    test, low, high = ((rate - floor) / (1 - floor) for rate in numbers[3:])
    return (
        tag("b", SYSTEM_LABELS[system]) + " " + about,
        bar(low, high, system_colour(system), test),
        _with_interval(numbers[3:]),
        _with_interval(numbers[:3], "span"),
    )


def systems_plot(results: Mapping[str, "SystemResult"]) -> Plot:
    numbers = {system: scores(results[system]) for system in SYSTEMS if system in results}
    floor = min(int(10 * min(row[4] for row in numbers.values())) / 10, 0.9)
    rows = [_system_row(s, used_settings(results[s]), row, floor) for s, row in numbers.items()]
    scale = tag("span", tag("span", f"{floor:.0%}"), tag("span", "100%"), class_="scale")
    return Plot(
        "The systems side by side",
        "Accuracy (%) with its 95% interval. Every system is fitted on train and tuned on dev; the "
        "baselines stay here even when they win.",
        html=html_table(["System", scale, "Test", "Dev"], rows, "bars"),
        sheet=lambda: (["system", *SCORE_HEADER], ((s, *row) for s, row in numbers.items())),
    )


def comparison_plot(names: Sequence[str], results: Sequence["SystemResult"], paired: bool) -> Plot:
    """The pinned setting, then the current. They are `paired` if they share the test documents."""
    numbers = [scores(result) for result in results]
    roles = list(zip(["Pinned", "Current"], names, numbers, strict=True))
    rows = [
        [tag("b", role) + " " + tag("small", name), _with_interval(row[3:])]
        for role, name, row in roles
    ]
    verdict, test_columns = "Their test documents differ, so no paired test is possible.", {}
    if paired:
        gap = paired_difference(results[1].correct(), results[0].correct())
        test_columns = {"difference": gap.difference, "p_value": gap.p_value}
        chance = "is unlikely to be chance" if gap.p_value < 0.05 else "could be chance"
        p_value = "p < 0.001" if gap.p_value < 0.001 else f"p = {gap.p_value:.3f}"
        verdict = (
            f"Current less pinned is {100 * gap.difference:+.1f} points (95% interval "
            f"{100 * gap.low:+.1f} to {100 * gap.high:+.1f}), which {chance} ({p_value}). "
            f"Of the documents on which just one is right, the current has {gap.only_first} and "
            f"the pinned {gap.only_second}."
        )
    return Plot(
        "Against the pinned setting",
        "McNemar's paired test counts only the test documents on which the two disagree.",
        html=html_table(["Setting", "Test accuracy (%)"], rows) + tag("p", verdict),
        sheet=lambda: (
            ["role", "setting", *SCORE_HEADER, *test_columns],
            ((role, name, *row, *test_columns.values()) for role, name, row in roles),
        ),
    )
