"""DET curves on probit axes, for themes and speakers alike."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from factorscope.scoring.det import DetCurve, det_curve, probit
from factorscope_dashboard.plots.colours import GREY, distinct_colours
from factorscope_dashboard.plots.markup import percent
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, table
from factorscope_dashboard.plots.style import GUIDE, figure, styled

TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95, 99)  # per cent
MEASURES = ("eer", "det08", "det10", "cllr", "min_cllr")

_deviate = NormalDist().inv_cdf


def det_figure(
    elements: list[Any], targets: int, nontargets: int, highest: float = 0.6, height: int = 320
) -> Plot:
    """Axes from the least rates that these trials can show, where a perfect system lies."""
    xlim, ylim = (
        (_deviate(0.5 / max(trials, 2)) - 0.12, _deviate(highest))
        for trials in (nontargets, targets)
    )
    ticks = [(round(_deviate(tick / 100), 4), f"{tick:g}") for tick in TICKS]
    diagonal = hv.Curve([(-6, -6), (6, 6)], group=GUIDE)
    guide = styled(diagonal, color=GREY, line_dash="dotted", line_width=1)
    axes = {"xlim": xlim, "ylim": ylim, "xticks": ticks, "yticks": ticks}
    return figure([guide, *elements], "False alarms (%)", "Misses (%)", height=height, **axes)


def _as_curves(curves: Any) -> dict[str, DetCurve]:
    def as_curve(one: Any) -> DetCurve:
        if isinstance(one, tuple | list):
            return det_curve(*one)
        curve = getattr(one, "det", one)
        return curve() if callable(curve) else curve  # type: ignore[no-any-return]

    named = curves if isinstance(curves, Mapping) else {getattr(curves, "system", "EER"): curves}
    return {str(name): as_curve(one) for name, one in named.items()}


def measures_plot(curves: Any, labels: Mapping[str, str] | None = None) -> Plot:
    """EER, costs and Cllr of the `curves` that `det_plot` takes."""
    rows = [
        ((labels or {}).get(name, name), *(getattr(det, measure) for measure in MEASURES))
        for name, det in _as_curves(curves).items()
    ]
    cells = [(name, percent(eer), *(f"{x:.3f}" for x in rest)) for name, eer, *rest in rows]
    return table(
        pd.DataFrame(rows, columns=["system", *MEASURES]),
        "Detection measures",
        "Lower is better throughout. det08 and det10 are the least costs at two of NIST's "
        "operating points, where 1 is no better than a fixed answer. Cllr exceeds its minimum by "
        "what poor calibration loses, in bits.",
        cells=Cells(["System", "EER (%)", "det08", "det10", "Cllr", "Minimum Cllr"], cells),
    )


def det_plot(curves: Any, labels: Mapping[str, str] | None = None) -> Plot:
    """One curve, or several by name: each a `DetCurve`, a result, or (targets, non-targets).

    The axes are in standard normal deviates, so a curve of your own goes on top as
    `hv.Curve((norm.ppf(false_alarm), norm.ppf(miss)))`.
    """
    dets = _as_curves(curves)
    colours, names = distinct_colours(dets), {n: (labels or {}).get(n, n) for n in dets}
    elements = []
    for name, det in dets.items():
        line = hv.Curve(det.thinned().probits(), label=f"{names[name]} {percent(det.eer)}%")
        elements.append(styled(line, color=colours[name], line_width=2))
    points = {
        "x": np.array([probit(det.eer, det.nontargets) for det in dets.values()]),
        "y": np.array([probit(det.eer, det.targets) for det in dets.values()]),
        "system": np.array(list(names.values()), dtype=object),
        "colour": np.array(list(colours.values()), dtype=object),
        **{name: np.array([getattr(det, name) for det in dets.values()]) for name in MEASURES},
    }
    tips = [("System", "@system"), ("EER", "@eer{0.0%}")]
    tips += [(name, f"@{name}{{0.000}}") for name in ("det08", "det10", "cllr")]
    dots = hv.Points(points, ["x", "y"], list(points)[2:], group="Equal")
    elements.append(styled(dots, color="colour", size=8, hover_tooltips=tips, show_legend=False))

    def values() -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame(
                {"system": name, "threshold": det.thresholds}
                | {"false_alarm": det.false_alarm, "miss": det.miss}
                | {measure: getattr(det, measure) for measure in MEASURES}
            )
            for name, det in dets.items()
        )

    trials = (
        max(getattr(det, kind) for det in dets.values()) for kind in ("targets", "nontargets")
    )
    return annotated(
        det_figure(elements, *trials, highest=0.6 if points["eer"].max() < 0.45 else 0.995),
        "DET curves",
        "Each curve trades misses against false alarms as the threshold moves: nearer the lower "
        "left is better. A dot, and the legend, give the equal error rate.",
        csv=values,
    )
