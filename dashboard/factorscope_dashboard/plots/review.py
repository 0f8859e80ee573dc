"""Calls that deserve a person's time: to label, to check, or to find a theme for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from markupsafe import Markup

from factorscope.display import shortened
from factorscope_dashboard.plots.markup import percent, picker, tag
from factorscope_dashboard.plots.notes import Cells, Plot, table

if TYPE_CHECKING:
    from factorscope.experiments.themes.labelling import Audit, Suggestions

LISTED = 10
_HINT = "Choose a call to read it."


class Misfit(NamedTuple):
    row: int
    id: str
    theme: str  # the nearest
    probability: float


def _call(row: int, id: str) -> Markup:
    return picker(id, row, class_="link", title=id)


def _first(count: int) -> str:
    return f" The first {LISTED} of {count:,}; the CSV has all." if count > LISTED else ""


def suggestions_plot(calls: "Suggestions") -> Plot:
    rows = [(_call(call.row, call.id), shortened(call.text, 200)) for call in calls[:LISTED]]
    return table(
        calls.to_frame(),
        "Calls to label",
        "Each stands for many that have no label. Fill in the sheet's label column, and drop it "
        f"on the Data tab under the same name.{_first(len(calls))}",
        hint=_HINT,
        cells=Cells(["Call", "How it begins"], rows, "words calls"),
    )


def audit_plot(calls: "Audit") -> Plot:
    disputed = [call for call in calls if call.theme != call.label]
    rows = [
        (_call(call.row, call.id), call.label, _likely(call.theme, call.probability))
        for call in disputed[:LISTED]
    ]
    return table(
        calls.to_frame(),
        "Doubtful labels",
        f"For {len(disputed):,} of {len(calls):,} labels, a model that did not see the label "
        "prefers another theme. The most doubtful come first; the CSV ranks them all.",
        hint=_HINT,
        cells=Cells(["Call", "Label", "Likelier"], rows, "words calls"),
    )


def misfits_plot(calls: Sequence[Misfit], judged: int) -> Plot:
    """`judged` counts the calls whose labels, if they have any, the model has not learnt."""
    rows = [(_call(c.row, c.id), _likely(c.theme, c.probability)) for c in calls[:LISTED]]
    reading = (
        f"{len(calls):,} of the {judged:,} calls that are unlabelled or held out. Up to one in "
        "twenty is usual, and many more suggest a missing theme. With few labels, one can still "
        f"go unnoticed.{_first(len(calls))}"
    )
    return table(
        pd.DataFrame(calls, columns=Misfit._fields).drop(columns="row"),
        "Calls that fit no theme",
        reading if judged else "The model has learnt every call's label, so none is left to judge.",
        hint=_HINT,
        cells=Cells(["Call", "Nearest theme"], rows, "words calls"),
    )


def _likely(theme: str, probability: float) -> Markup:
    return tag("small", f"{percent(probability)}% ") + theme
