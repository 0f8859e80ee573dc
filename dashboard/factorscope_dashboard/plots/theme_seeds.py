"""The theme experiment over several seeds, and a user's systems against the built-in ones."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

import holoviews as hv
import pandas as pd

from factorscope.scoring.accuracy import PairedDifference
from factorscope_dashboard.plots.alpha_curve import alpha_figure
from factorscope_dashboard.plots.colours import SPLIT_COLOURS, system_colour
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, source_of, table
from factorscope_dashboard.plots.style import GUIDE, styled
from factorscope_dashboard.plots.theme_tables import system_label

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import AlphaCurve, SystemResult


def seeds_table(results: Mapping[str, "SystemResult"], title: str, heading: str) -> Plot:
    """Each result's accuracies and pooled EER as mean ± deviation, under any names."""
    first = next(iter(results.values()))
    measures = {**dict(reversed(first.protocol.columns.items())), "eer": "EER"}
    rows, values = [], []
    for name, result in results.items():
        spreads = {label: result.spread(measure) for measure, label in measures.items()}
        rows.append([system_label(name), *(spread.text(100, 1) for spread in spreads.values())])
        values.append(
            {heading.lower(): name}
            | {
                f"{label.lower()}_{part}": value
                for label, spread in spreads.items()
                for part, value in spread._asdict().items()
            }
        )
    header = [heading, *(label[0].upper() + label[1:] for label in measures.values())]
    return table(
        pd.DataFrame(values),
        title,
        f"Accuracy and pooled EER (%): mean ± standard deviation of {1 + len(first.other_seeds)} "
        "seeds, on one split. Each seed makes its own choices. The deviation leaves out the luck "
        "of the documents.",
        cells=Cells(header, rows),
        source=source_of(results.values()),
    )


def alpha_seeds_plot(curve: "AlphaCurve", cvector: "SystemResult | None") -> Plot:
    """Fig. 3 as a mean over seeds, in a band of one deviation."""
    elements, values = [], {"alpha": curve.alphas}
    for split, name in curve.protocol.columns.items():
        mean, deviation = curve.over_seeds(split)
        assert deviation is not None
        values |= {f"{name}_mean": mean, f"{name}_deviation": deviation}
        data = {"alpha": curve.alphas, "accuracy": 100 * mean}
        low, high = (100 * (mean + side * deviation).clip(0, 1) for side in (-1, 1))
        edges = data | {"low": low, "high": high}
        band = hv.Area(edges, "alpha", ["low", "high"], group=GUIDE)
        dots = hv.Scatter(data, "alpha", "accuracy", group=split, label=name)
        elements.append(styled(band, color=SPLIT_COLOURS[split], alpha=0.2, line_width=0))
        elements.append(styled(dots, color=SPLIT_COLOURS[split], size=4.5, line_width=0))
    if cvector:
        spread, colour = cvector.spread(), system_colour("cvector")
        level, width = 100 * spread.mean, 100 * (spread.deviation or 0)
        label = f"c-vector on {curve.protocol.test}, {spread.text(100, 1)}%"
        span = hv.HSpans(
            {"low": [level - width], "high": [level + width]}, ["low", "high"], group=GUIDE
        )
        line = hv.HLines({"accuracy": [level]}, "accuracy", group="Cvector", label=label)
        elements += [styled(span, color=colour, alpha=0.12, line_width=0)]
        elements += [styled(line, color=colour, line_width=2)]
    return annotated(
        alpha_figure(elements, "Accuracy (%)", height=255),
        "Accuracy of each topic space, over seeds",
        f"A dot is the mean of {1 + len(curve.other_seeds)} seeds at one α. Each band reaches one "
        "standard deviation to either side.",
        csv=lambda: pd.DataFrame(values),
        source=curve.corpus,
    )


def paired_table(gaps: Mapping[tuple[str, str], PairedDifference]) -> Plot:
    """`summary.paired()`: each of your systems less each built-in one."""
    rows = [
        [f"{system_label(own)} − {system_label(other)}", gap.text(), f"{gap.p_value:.2g}"]
        for (own, other), gap in gaps.items()
    ]
    values = [{"system": own, "against": other} | asdict(gap) for (own, other), gap in gaps.items()]
    return table(
        pd.DataFrame(values),
        "Your systems against the built-in ones",
        "Points of accuracy on the same documents, with a 95% interval. p is that of McNemar's "
        "exact test, for each pair alone.",
        cells=Cells(["Difference", "Points", "p"], rows),
    )
