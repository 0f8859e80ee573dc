"""Accuracies as tables: the first paper's Table 1, the systems, and two settings compared."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup

from factorscope.experiments.themes import published
from factorscope.experiments.themes.settings import SYSTEMS
from factorscope.scoring.accuracy import paired_difference, wilson_interval
from factorscope_dashboard.plots.colours import distinct_colours
from factorscope_dashboard.plots.markup import bar, percent, setter, tag
from factorscope_dashboard.plots.notes import Cells, Plot, source_of, table

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import SystemResult

Cell = tuple[int, int]  # Gaussians, size
Scores = tuple[float, ...]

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


def _grid(cells: Mapping[Cell, object], awaited: Collection[Cell] = ()) -> Cells:
    counts, sizes = (sorted(set(axis)) for axis in zip(*cells, *awaited, strict=True))
    filled = dict.fromkeys(awaited, "…") | dict(cells)
    rows = [[size, *(filled.get((count, size), "") for count in counts)] for size in sizes]
    header = (tag("b", count) + " " + tag("span", "Gaussians") for count in counts)
    return Cells(["Size", *header], rows, "cells")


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
    results: Mapping[Cell, "SystemResult"],
    current: Cell | None = None,
    awaited: Collection[Cell] = (),
) -> Plot:
    """Accuracy by (Gaussians, size). Cells that are `awaited` hold their places until they come."""
    best = max(results, key=lambda cell: results[cell].merit())
    numbers = {cell: scores(result) for cell, result in sorted(results.items())}
    used = {cell: (int(r.used["gaussians"]), int(r.used["size"])) for cell, r in results.items()}
    header = ["gaussians", "size", "gaussians_used", "size_used", *SCORE_HEADER]
    reading = "Test accuracy; the star is dev's choice."
    if cut := [size for (_, asked), (_, size) in used.items() if size < asked]:
        reading += f" This corpus supports a size of {max(cut)} at most."
    if any(count == 1 < asked for (asked, _), (count, _) in used.items()):
        reading += " Some cells use one Gaussian, as more would hide the themes."
    return table(
        pd.DataFrame([(*cell, *used[cell], *row) for cell, row in numbers.items()], columns=header),
        "c-vector accuracy (%)",
        reading,
        cells=_grid({c: _button(c, numbers[c], c == best, c == current) for c in results}, awaited),
        source=source_of(results.values()),
        hint="A cell moves the sliders.",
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
    return table(
        pd.DataFrame(rows, columns=["source", "gaussians", "size", "dev", "test"]),
        "Quoted: the paper's table (%)",
        f"Not comparable with ours. Its baselines on test: {baselines}.",
        cells=_grid(cells),
        source=published.SOURCE,
    )


def used_settings(result: "SystemResult") -> str:
    words = {"alpha": "α = {:.3g}", "gaussians": "{:g} Gaussians", "size": "size {:g}"}
    if result.used.get("gaussians") == 1:
        words["gaussians"] = "1 Gaussian"
    return ", ".join(words[name].format(v) for name, v in result.used.items() if name in words)


@lru_cache(maxsize=256)
def _system_row(
    system: str, used: str, numbers: Scores, floor: float, colour: str
) -> tuple[Markup, ...]:
    about = tag("small", SYSTEMS.get(system), f" ({used})" if used else "", class_="about")
    test, low, high = ((rate - floor) / (1 - floor) for rate in numbers[3:])
    return (
        tag("b", SYSTEM_LABELS.get(system, system)) + " " + about,
        bar(low, high, colour, test),
        _with_interval(numbers[3:]),
        _with_interval(numbers[:3], "span"),
    )


def systems_plot(results: Mapping[str, "SystemResult"]) -> Plot:
    """Each system's accuracy, under any names."""
    numbers = {system: scores(result) for system, result in results.items()}
    used = {system: used_settings(result) for system, result in results.items()}
    floor = min(int(10 * min(row[4] for row in numbers.values())) / 10, 0.9)
    colours = distinct_colours(results)
    rows = [_system_row(s, used[s], row, floor, colours[s]) for s, row in numbers.items()]
    scale = tag("span", tag("span", f"{floor:.0%}"), tag("span", "100%"), class_="scale")
    values = [(system, *row, used[system]) for system, row in numbers.items()]
    return table(
        pd.DataFrame(values, columns=["system", *SCORE_HEADER, "settings"]),
        "The systems side by side",
        "Accuracy (%) with its 95% interval. Every system is fitted on train and tuned on dev; the "
        "baselines stay here even when they win.",
        cells=Cells(["System", scale, "Test", "Dev"], rows, "bars systems"),
        source=source_of(results.values()),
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
        test_columns = {
            "difference": gap.difference,
            "difference_low": gap.low,
            "difference_high": gap.high,
            "only_current_right": gap.only_first,
            "only_pinned_right": gap.only_second,
            "p_value": gap.p_value,
        }
        chance = "is unlikely to be chance" if gap.p_value < 0.05 else "could be chance"
        p_value = "p < 0.001" if gap.p_value < 0.001 else f"p = {gap.p_value:.3f}"
        verdict = (
            f"Current less pinned is {100 * gap.difference:+.1f} points (95% interval "
            f"{100 * gap.low:+.1f} to {100 * gap.high:+.1f}), which {chance} ({p_value}). "
            f"Of the documents on which just one is right, the current has {gap.only_first} and "
            f"the pinned {gap.only_second}."
        )
    values = [(role, name, *row) for role, name, row in roles]
    return table(
        pd.DataFrame(values, columns=["role", "setting", *SCORE_HEADER]).assign(**test_columns),
        "Against the pinned setting",
        "McNemar's paired test counts only the test documents on which the two disagree.",
        cells=Cells(["Setting", "Test accuracy (%)"], rows),
        html=tag("p", verdict),
        source=source_of(results),
    )
