"""Which themes are taken for which."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope_dashboard.plots.markup import picker, tag
from factorscope_dashboard.plots.notes import Cells, Plot, table

MOST_THEMES, FEW_THEMES = 44, 12


def confusion_plot(themes: Sequence[str], counts: Array, system: str, on: str = "test") -> Plot:
    """(true, predicted) `counts`, `on` test or cross-validation. A cell picks "true,predicted"."""
    counts = np.asarray(counts)
    errors = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:MOST_THEMES]).tolist()

    def cell(true: int, predicted: int) -> Markup | str:
        if not (count := counts[true, predicted]):
            return ""
        return picker(
            count,
            f"{true},{predicted}",
            class_="hit" if true == predicted else "mistake",
            style=f"--share:{np.sqrt(count / counts[true].sum()):.0%}",
            title=f"{themes[true]} taken for {themes[predicted]}",
        )

    rows = [
        [tag("span", tag("small", true + 1), " ", themes[true], title=themes[true])]
        + [cell(true, predicted) for predicted in shown]
        for true in shown
    ]
    header = ["True theme", *(tag("span", n + 1, title=themes[n]) for n in shown)]
    kind = "confusion" if len(shown) <= FEW_THEMES else "confusion crowded"
    cut = f" Only the {MOST_THEMES} most confused are shown." if len(shown) < len(themes) else ""
    names = np.array(themes, dtype=object)
    true, predicted = np.indices(counts.shape).reshape(2, -1)

    def matrix() -> pd.DataFrame:
        rows = [[theme, *row] for theme, row in zip(themes, counts.tolist(), strict=True)]
        return pd.DataFrame(rows, columns=["true theme", *themes])

    return table(
        {"true": names[true], "predicted": names[predicted], "count": counts.ravel()},
        f"Confusions of {system} on {on}",
        "A row is a true theme, and a column the theme that was predicted: all off the diagonal is "
        f"an error.{cut}",
        hint="Choose a cell to read its transcripts.",
        cells=Cells(header, rows, kind),
        csv=matrix,
    )
