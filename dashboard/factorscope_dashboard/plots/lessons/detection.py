"""The DET lesson: one threshold, seen on the scores, the cost, the ROC and the DET plot."""

from dataclasses import replace
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factorscope.arrays import Array
from factorscope.scoring.det import DET08, DET10, Costs, DetCurve, probit
from factorscope_dashboard.plots.colours import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from factorscope_dashboard.plots.det_curves import det_figure
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.lessons.drawing import DOTTED, NOTE, extent, level, readouts
from factorscope_dashboard.plots.markup import percent, setter
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, table, to_frame
from factorscope_dashboard.plots.style import GUIDE, Key, figure, side_by_side, styled
from factorscope_dashboard.plots.thresholds import Ladder, histogram_plot, histograms

_BEST = {"size": 14, "fill_alpha": 0, "color": GREEN, "line_width": 2.5}
_HERE = {"size": 9, "color": RED}
_VISIBLE_GAP = 0.002  # between the equal error rate and the curve


def _rates(ladder: Ladder, threshold: float) -> list[Array]:
    """The slider's thresholds, and the rates of misses and of false alarms at each."""
    rates = ladder.rungs(threshold)
    return [rates[name] for name in ("threshold", "miss_rate", "false_alarm_rate")]


def _clipped_to_slider(ladder: Ladder, threshold: float) -> float:
    return float(np.clip(threshold, ladder.stops[0], ladder.stops[-1]))


def scores_plot(ladder: Ladder, costs: Costs, threshold: float) -> Plot:
    """The two histograms, over the cost of every threshold."""
    shapes, frames = histograms(ladder, threshold)
    keys, miss, false_alarm = _rates(ladder, threshold)
    cost = costs.of(miss, false_alarm)
    best = ladder.det.min_cost(*costs)
    at = keys[:, None]
    moving = {"Here": {"threshold": at, "cost": cost[:, None]}, "Words": {"x": at}}
    frames = replace(frames, columns={**frames.columns, **moving})
    xlim = ladder.stops[0], ladder.stops[-1]
    top = 1.2 * max(histogram["top"].max() for histogram in shapes[:2])
    words = {**frames.at(threshold, "Words"), "y": [top], "text": ["← reject   accept →"]}
    upper = [
        extent({"x": np.array(xlim), "y": np.array([0, top])}),
        *shapes,
        styled(hv.Labels(words, ["x", "y"], "text", group="Words"), text_baseline="top", **NOTE),
    ]
    axes = ["threshold", "cost"]
    least = {"threshold": [_clipped_to_slider(ladder, best.threshold)], "cost": [best.cost]}
    lower = [
        styled(hv.Curve((keys, cost), *axes, group="Costs"), color=PURPLE, line_width=2),
        *level(1, xlim[0], " with no scores", "left"),
        shapes[-1],  # the cursor
        styled(hv.Points(least, axes, group="Best"), **_BEST),
        styled(hv.Points(frames.at(threshold, "Here"), axes, group="Here"), **_HERE),
    ]
    shared: dict[str, Any] = {"xlim": xlim, "yticks": 3}
    panels = [
        figure(upper, "", "Trials (%)", height=185, **shared),
        figure(lower, "Score, and threshold", "Cost", height=165, ylim=(-0.09, 1.45), **shared),
    ]

    def values() -> pd.DataFrame:
        rows = to_frame(histogram_plot(ladder, threshold)).drop(columns=["det08", "det10"])
        return rows.assign(cost=costs.of(rows["miss_rate"], rows["false_alarm_rate"]))

    return annotated(
        side_by_side(panels).cols(1),
        "The scores, and what each threshold costs",
        legend=[
            Key("impostors", ORANGE, "band"),
            Key("false alarms", ORANGE, "square"),
            Key("true speakers", BLUE, "band"),
            Key("misses", BLUE, "square"),
        ],
        csv=values,
        frames=[frames],
    )


def _mixed_thresholds(det: DetCurve) -> tuple[Array, Array]:
    """Misses and false alarms along the edge of the ROC's convex hull that holds the EER."""
    miss, false_alarm = det.miss[det.hull], det.false_alarm[det.hull]
    after = int(np.searchsorted(miss - false_alarm, 0))
    return (
        np.linspace(miss[after - 1], miss[after], 40),
        np.linspace(false_alarm[after - 1], false_alarm[after], 40),
    )


def curves_plot(ladder: Ladder, costs: Costs, threshold: float) -> Plot:
    det = ladder.det
    keys, miss, false_alarm = _rates(ladder, threshold)

    def places(miss: ArrayLike, false_alarm: ArrayLike) -> dict[str, Array]:
        """On the ROC, in per cent, and on the DET plot."""
        return {
            "false_alarm": 100 * np.asarray(false_alarm),
            "accepted": 100 - 100 * np.asarray(miss),
            "x": probit(false_alarm, det.nontargets),
            "y": probit(miss, det.targets),
        }

    best = det.min_cost(*costs)
    captions = {
        "false_alarm": [f"{rate:.2%}" for rate in false_alarm],
        "miss": [f"{rate:.2%}" for rate in miss],
        "cost": [f"{cost:.3f}" for cost in costs.of(miss, false_alarm)],
    }
    here = {"Here": places(miss[:, None], false_alarm[:, None])}
    frames = Frames("threshold", keys, here, captions)
    mixed = {"color": GREY, "line_dash": "dashed", "line_width": 1.5}
    marks = [
        (hv.Curve, "Rates", places(det.miss, det.false_alarm), {"color": PURPLE, "line_width": 2}),
        (hv.Curve, "Mixed", places(*_mixed_thresholds(det)), mixed),
        (hv.Scatter, "Equal", places([det.eer], [det.eer]), {"marker": "diamond", "size": 13}),
        (hv.Scatter, "Best", places([best.miss], [best.false_alarm]), _BEST),
        (hv.Scatter, "Here", frames.at(threshold, "Here"), _HERE),
    ]

    def elements(x: str, y: str) -> list[Any]:
        return [
            styled(kind(data, x, y, group=group), **{"color": GREY, **style})
            for kind, group, data, style in marks
        ]

    quarters = [0, 25, 50, 75, 100]
    axes: dict[str, Any] = {"xlim": (-4, 104), "ylim": (-4, 104), "height": 285}
    diagonal = styled(hv.Curve([(0, 100), (100, 0)], group=GUIDE), **DOTTED)
    labels = "False alarms (%)", "True speakers accepted (%)"
    roc = figure([diagonal, *elements("false_alarm", "accepted")], *labels, **axes)
    magnified = det_figure(elements("x", "y"), det.targets, det.nontargets, 0.92, 285)
    ticks = [(float(probit(rate / 100, 10**6)), f"{rate:g}") for rate in (0.01, 1, 10, 50, 90)]
    panels = [
        styled(roc, title="ROC: linear axes", xticks=quarters, yticks=quarters),
        styled(magnified, title="DET: probit axes", xticks=ticks, yticks=ticks),
    ]
    reading = "Each point is one threshold. On the dotted line, the two errors are equal."
    if (single := np.maximum(det.miss, det.false_alarm).min()) > det.eer + _VISIBLE_GAP:
        reading += (
            f" The EER lies off the curve: no one threshold gets both below {percent(single)}%, but"
            " choosing at random between two gives any point on the dashed line."
        )
    return annotated(
        side_by_side(panels),
        "Every threshold at once",
        reading,
        legend=[
            Key("your threshold", RED, "circle"),
            Key(f"equal error rate (EER), {percent(det.eer)}%", GREY, "diamond"),
            Key(f"least cost, {best.cost:.3f}", GREEN, "ring"),
        ],
        html=readouts(
            (frames.caption(threshold, "false_alarm"), "false alarms"),
            (frames.caption(threshold, "miss"), "misses"),
            (frames.caption(threshold, "cost"), "cost"),
        ),
        csv=lambda: pd.concat(
            pd.DataFrame({"series": group.lower(), **data}).assign(miss=100 - data["accepted"])
            for _, group, data, _ in marks
        ),
        frames=[frames],
    )


def applications_table(ladder: Ladder, costs: Costs) -> Plot:
    """The best threshold under the visitor's costs, and under the two that papers quote."""
    header = ["Costs", "P(target)", "C(miss)", "C(fa)", "Threshold", "Misses", "False alarms"]
    header.append("Cost")
    rows, shown = [], []
    for name, weights in {"yours": costs, "det08": DET08, "det10": DET10}.items():
        best = ladder.det.min_cost(*weights)
        rows.append([name, *weights, best.threshold, best.miss, best.false_alarm, best.cost])
        there = {**weights._asdict(), "threshold": _clipped_to_slider(ladder, best.threshold)}
        rates = (f"{best.miss:.2%}", f"{best.false_alarm:.2%}", f"{best.cost:.3f}")
        given = (f"{weight:g}" for weight in weights)
        shown.append([setter(name, there, class_="link"), *given, f"{best.threshold:.2f}", *rates])
    return table(
        pd.DataFrame(rows, columns=header),
        "The cheapest threshold depends on the application",
        "det08 and det10 are the least costs under the weights of NIST's 2008 and 2010 speaker "
        "evaluations.",
        hint="Click a name to move the sliders there.",
        cells=Cells(header, shown),
    )
