"""Accuracies as tables: the first paper's Table 1, the systems, and two settings compared."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup

from factorscope.corpora.text.transcripts import HELD_OUT, Protocol
from factorscope.experiments.themes import published
from factorscope.experiments.themes.settings import SYSTEMS, VECTORS
from factorscope.scoring.accuracy import paired_difference, wilson_interval
from factorscope_dashboard.plots.colours import distinct_colours
from factorscope_dashboard.plots.markup import bar, percent, setter, tag
from factorscope_dashboard.plots.notes import Cells, Plot, source_of, table

if TYPE_CHECKING:
    from factorscope.experiments.themes.cvectors import CVectors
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
SYSTEM_LABELS[VECTORS] = "your vectors"
_ABOUT = SYSTEMS | {VECTORS: "EFR and Mahalanobis on the vectors that you gave"}
SCORE_HEADER = ["dev", "dev_low", "dev_high", "test", "test_low", "test_high"]


def system_label(system: str) -> str:
    """A user's classifier goes by its own name."""
    return SYSTEM_LABELS.get(system, system)


def scores(result: "SystemResult") -> Scores:
    """In the order of SCORE_HEADER."""
    numbers = []
    for correct in (result.correct("dev"), result.correct("test")):
        accuracy = float(correct.mean())
        numbers += [accuracy, *map(float, wilson_interval(accuracy, len(correct)))]
    return tuple(numbers)


def _protocol(results: Iterable["SystemResult"]) -> Protocol:
    return next(iter(results)).protocol


def _named_by(protocol: Protocol, values: pd.DataFrame) -> pd.DataFrame:
    """With the columns of SCORE_HEADER under the names that `protocol` gives dev and test."""
    if "dev" not in protocol.columns:
        values = values.drop(columns=SCORE_HEADER[:3])
    names = {old: old.replace("dev", protocol.dev) for old in SCORE_HEADER[:3]}
    names |= {old: old.replace("test", protocol.test) for old in SCORE_HEADER[3:]}
    return values.rename(columns=names)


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
def _button(cell: Cell, numbers: Scores, best: bool, current: bool, protocol: Protocol) -> Markup:
    dev, dev_low, dev_high, test, low, high = map(percent, numbers)
    under, intervals = f"{low}–{high}", f"95% interval: {low} to {high}"
    if "dev" in protocol.columns:
        under = f"{'dev' if protocol is HELD_OUT else 'CV'} {dev}"
        intervals = f"95% intervals: test {low} to {high}, {protocol.dev} {dev_low} to {dev_high}"
    return setter(
        tag("b", test, " ★" if best else "") + tag("small", under),
        {"gaussians": cell[0], "size": cell[1]},
        title=intervals,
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
    protocol = _protocol(results.values())
    chooser = protocol.dev
    if protocol.dev not in ("dev", protocol.test):  # the cells then abbreviate it
        chooser = "cross-validation (CV)"
    reading = f"{protocol.test.capitalize()} accuracy; the star is the choice of {chooser}."
    if cut := [size for (_, asked), (_, size) in used.items() if size < asked]:
        reading += f" This corpus supports a size of {max(cut)} at most."
    if any(count == 1 < asked for (asked, _), (count, _) in used.items()):
        reading += " Some cells use one Gaussian, as more would hide the themes."
    values = [(*cell, *used[cell], *row) for cell, row in numbers.items()]
    buttons = {c: _button(c, numbers[c], c == best, c == current, protocol) for c in results}
    return table(
        _named_by(protocol, pd.DataFrame(values, columns=header)),
        "c-vector accuracy (%)",
        reading,
        cells=_grid(buttons, awaited),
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


def used_settings(result: "SystemResult | CVectors") -> str:
    words = {"alpha": "α = {:.3g}", "gaussians": "{:g} Gaussians", "size": "size {:g}"}
    words |= {"beta": "β = {:g}", "topics": "{:g} topics"}
    if result.used.get("gaussians") == 1:
        words["gaussians"] = "1 Gaussian"
    return ", ".join(words[name].format(v) for name, v in result.used.items() if name in words)


@lru_cache(maxsize=256)
def _system_row(
    system: str, used: str, numbers: Scores, floor: float, colour: str, chooser: str
) -> tuple[Markup, ...]:
    what = _ABOUT.get(system, "").replace("dev picks", f"{chooser} picks")
    about = tag("small", what, f" ({used})" if used else "", class_="about")
    test, low, high = ((rate - floor) / (1 - floor) for rate in numbers[3:])
    return (
        tag("b", system_label(system)) + " " + about,
        bar(low, high, colour, test),
        _with_interval(numbers[3:]),
        _with_interval(numbers[:3], "span"),
    )


def systems_plot(results: Mapping[str, "SystemResult"]) -> Plot:
    """Each system's accuracy, under any names."""
    numbers = {system: scores(result) for system, result in results.items()}
    used = {system: used_settings(result) for system, result in results.items()}
    lowest = min(row[SCORE_HEADER.index("test_low")] for row in numbers.values())
    floor = min(int(10 * lowest) / 10, 0.9)  # where the bars' axis starts
    colours, protocol = distinct_colours(results), _protocol(results.values())
    rows = [
        _system_row(s, used[s], row, floor, colours[s], protocol.dev) for s, row in numbers.items()
    ]
    scale = tag("span", tag("span", f"{floor:.0%}"), tag("span", "100%"), class_="scale")
    values = [(system, *row, used[system]) for system, row in numbers.items()]
    header = ["System", scale, *(name.capitalize() for name in reversed(protocol.columns.values()))]
    return table(
        _named_by(protocol, pd.DataFrame(values, columns=["system", *SCORE_HEADER, "settings"])),
        "The systems side by side",
        f"Accuracy (%) with its 95% interval. {protocol.sentence} The baselines stay here even "
        "when they win.",
        cells=Cells(header, [row[: len(header)] for row in rows], "bars systems"),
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
    verdict = "They are judged on different documents, so no paired test is possible."
    test_columns = {}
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
    values = pd.DataFrame(
        [(role, name, *row) for role, name, row in roles],
        columns=["role", "setting", *SCORE_HEADER],
    )
    protocols = [result.protocol for result in results]
    if protocols[0] is protocols[1]:
        values = _named_by(protocols[0], values)
    judges = ", then ".join(dict.fromkeys(protocol.test for protocol in protocols))
    return table(
        values.assign(**test_columns),
        "Against the pinned setting",
        "McNemar's paired test counts only the documents on which the two disagree.",
        cells=Cells(["Setting", f"{judges.capitalize()} accuracy (%)"], rows),
        html=tag("p", verdict),
        source=source_of(results),
    )
