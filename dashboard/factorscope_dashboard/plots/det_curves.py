"""DET curves on probit axes, for themes and speakers alike."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from factorscope_dashboard.plots.colours import GREY, system_colour
from factorscope_dashboard.plots.markup import html_table, percent
from factorscope_dashboard.plots.plot import Key, Plot, Sheet, Sources, add_hover, new_figure

if TYPE_CHECKING:
    from factorscope.scoring.det import DetCurve

TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95, 99)  # per cent

_deviate = NormalDist().inv_cdf


def det_figure(targets: int, nontargets: int, highest: float = 0.6, height: int = 320) -> Any:
    """Axes from the least rates that these trials can show, where a perfect system lies."""
    x_range, y_range = (
        (_deviate(0.5 / max(trials, 2)) - 0.12, _deviate(highest))
        for trials in (nontargets, targets)
    )
    plot = new_figure(
        "False alarms (%)", "Misses (%)", height=height, x_range=x_range, y_range=y_range
    )
    labels = {round(_deviate(tick / 100), 4): f"{tick:g}" for tick in TICKS}
    for axis in plot.axis:
        axis.update(ticker=list(labels), major_label_overrides=labels)
    for grid in plot.grid:
        grid.ticker = list(labels)
    plot.line([-6, 6], [-6, 6], color=GREY, line_dash="dotted")
    return plot


def _draw(sources: Sources, *axes: Any) -> Any:
    plot = det_figure(*axes)
    plot.multi_line("x", "y", color="colour", line_width=2, source=sources["curves"])
    points = plot.scatter("x", "y", color="colour", size=8, source=sources["points"])
    rates = [("EER", "@eer{0.0%}"), ("det08", "@det08{0.000}"), ("det10", "@det10{0.000}")]
    add_hover(plot, [points], [("System", "@system"), *rates, ("Cllr", "@cllr{0.000}")])
    return plot


def measures_plot(curves: Mapping[str, "DetCurve"], labels: Mapping[str, str]) -> Plot:
    rows = [(labels[s], d.eer, d.det08, d.det10, d.cllr, d.min_cllr) for s, d in curves.items()]
    cells = [(name, percent(eer), *(f"{x:.3f}" for x in rest)) for name, eer, *rest in rows]
    return Plot(
        "Detection measures",
        "Lower is better throughout. det08 and det10 are the least costs at two of NIST's "
        "operating points, where 1 is no better than a fixed answer. Cllr exceeds its minimum by "
        "what poor calibration loses, in bits.",
        html=html_table(["System", "EER (%)", "det08", "det10", "Cllr", "Minimum Cllr"], cells),
        sheet=lambda: (["system", "eer", "det08", "det10", "cllr", "min_cllr"], rows),
    )


def det_plot(curves: Mapping[str, "DetCurve"], labels: Mapping[str, str] | None = None) -> Plot:
    """A curve per system, all on the same trials."""
    from factorscope.scoring.det import probit

    dets, colours = list(curves.values()), [system_colour(system) for system in curves]
    names = [(labels or {}).get(system, system) for system in curves]
    lines = [[axis.astype(np.float32) for axis in det.probits()] for det in dets]
    measures = {
        name: np.array([getattr(det, name) for det in dets])
        for name in ("eer", "det08", "det10", "cllr")
    }
    eers, targets, nontargets = measures["eer"], dets[0].targets, dets[0].nontargets

    def sheet() -> Sheet:
        rows = (
            (system, *point, det.eer, det.det08, det.det10, det.cllr)
            for system, det in curves.items()
            for point in zip(det.thresholds, det.false_alarm, det.miss, strict=True)
        )
        return ["system", "threshold", "false_alarm", "miss", *measures], rows

    return Plot(
        "DET curves",
        "Each curve trades misses against false alarms as the threshold moves: nearer the lower "
        "left is better. A dot, and the legend, give the equal error rate.",
        {
            "curves": {"x": [x for x, _ in lines], "y": [y for _, y in lines], "colour": colours},
            "points": {
                "x": probit(eers, nontargets),
                "y": probit(eers, targets),
                "colour": colours,
                "system": names,
                **measures,
            },
        },
        _draw,
        (targets, nontargets, 0.6 if eers.max() < 0.45 else 0.995),
        [Key(f"{n} {percent(e)}%", c) for n, e, c in zip(names, eers, colours, strict=True)],
        sheet=sheet,
    )
