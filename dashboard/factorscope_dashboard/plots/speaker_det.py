"""DET curves as speaker verification reads them: with both least costs, and what is too rare."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from factorscope.scoring.det import DetCurve, probit
from factorscope_dashboard.plots.colours import GREY
from factorscope_dashboard.plots.det_curves import det_figure
from factorscope_dashboard.plots.plot import Key, Plot, Sheet, Sources, add_hover

FEW_ERRORS = 30  # Doddington's rule: fewer, and a rate is not known to within 30%
MARKS = {"eer": ("EER", "circle"), "det08": ("det08", "square"), "det10": ("det10", "triangle")}
MARK_KEYS = [
    *(Key(name, GREY, marker) for name, marker in MARKS.values()),
    Key(f"Under {FEW_ERRORS} errors", GREY, "band"),
]
_FAR = -9.0  # a normal deviate beyond the axes


class Curve(NamedTuple):
    label: str
    colour: str
    det: DetCurve
    dashed: bool = False


def systems_det_plot(curves: Sequence[Curve], height: int = 380) -> Plot:
    """The curves are of the same trials."""
    targets, nontargets = curves[0].det.targets, curves[0].det.nontargets
    lines = [[axis.astype(np.float32) for axis in curve.det.probits()] for curve in curves]
    marks = [mark for curve in curves for mark in _marks(curve)]
    points = {name: [mark[name] for mark in marks] for name in marks[0]}
    x, y = (float(probit(min(FEW_ERRORS / n, 1), n)) for n in (nontargets, targets))
    highest = _reach(max(points["false_alarm"]), nontargets), _reach(max(points["miss"]), targets)

    def sheet() -> Sheet:
        rows = (
            (label, *point, det.eer, det.det08, det.det10)
            for label, _, det, _ in curves
            for point in zip(det.thresholds, det.false_alarm, det.miss, strict=True)
        )
        return ["system", "threshold", "false_alarm", "miss", *MARKS], rows

    return Plot(
        "DET curves",
        "Nearer the lower left is better. The marks are the equal error rate and the two least "
        f"costs. In the shade a rate rests on under {FEW_ERRORS} errors, so trust it less.",
        {
            "curves": {
                "x": [xs for xs, _ in lines],
                "y": [ys for _, ys in lines],
                "system": [curve.label for curve in curves],
                "colour": [curve.colour for curve in curves],
                "dash": ["dotted" if curve.dashed else "solid" for curve in curves],
            },
            "points": {
                "x": probit(points["false_alarm"], nontargets),
                "y": probit(points["miss"], targets),
                **points,
            },
            "few": {"x": [_FAR, _FAR, x, x, -_FAR, -_FAR], "y": [_FAR, -_FAR, -_FAR, y, y, _FAR]},
        },
        draw_systems,
        (targets, nontargets, highest, height),
        [*(Key(c.label, c.colour, "dashed" if c.dashed else "line") for c in curves), *MARK_KEYS],
        sheet=sheet,
    )


def _marks(curve: Curve) -> list[dict[str, Any]]:
    det = curve.det
    costs = det.det08_point, det.det10_point
    places = [(det.eer, det.eer, f"{det.eer:.2%}")]
    places += [(point.false_alarm, point.miss, f"{point.cost:.3f}") for point in costs]
    return [
        {
            "system": curve.label,
            "colour": curve.colour,
            "marker": marker,
            "measure": f"{name} {value}",
            "false_alarm": false_alarm,
            "miss": miss,
        }
        for (name, marker), (false_alarm, miss, value) in zip(MARKS.values(), places, strict=True)
    ]


def _reach(rate: float, trials: int) -> float:
    """An axis's end, as a deviate, beyond `rate`. It has few values, so it seldom moves."""
    ends = (end for end in (0.45, 0.7, 0.9) if rate < end - 0.03)
    return float(probit(next(ends, 1), trials)) + 0.12


def draw_systems(
    sources: Sources, targets: int, nontargets: int, highest: tuple[float, float], height: int
) -> Any:
    plot = det_figure(targets, nontargets, height=height)
    plot.x_range.end, plot.y_range.end = highest
    plot.patch("x", "y", source=sources["few"], fill_color=GREY, fill_alpha=0.13, line_color=None)
    plot.multi_line(
        "x", "y", color="colour", line_width=2, line_dash="dash", source=sources["curves"]
    )
    points = plot.scatter(
        "x", "y", color="colour", marker="marker", size=9, source=sources["points"]
    )
    rates = [("Misses", "@miss{0.00%}"), ("False alarms", "@false_alarm{0.000%}")]
    add_hover(plot, [points], [("System", "@system"), ("At", "@measure"), *rates])
    return plot
