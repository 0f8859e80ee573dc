"""The DET lesson: one threshold, seen on the scores, the cost, the ROC and the DET plot."""

from typing import Any

import numpy as np
from bokeh.models import Range1d

from factorscope.scoring.det import DET08, DET10, Costs, probit
from factorscope_dashboard.plots.colours import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from factorscope_dashboard.plots.det_curves import det_figure
from factorscope_dashboard.plots.lessons.drawing import NOTE, readouts, scrubbed
from factorscope_dashboard.plots.lessons.film import Film
from factorscope_dashboard.plots.markup import html_table, percent, setter
from factorscope_dashboard.plots.plot import Key, Plot, Sources, new_figure, percent_axis
from factorscope_dashboard.plots.thresholds import Ladder, histogram_plot

_BEST = {"size": 14, "fill_color": None, "line_color": GREEN, "line_width": 2.5}


def _rates(ladder: Ladder, threshold: float) -> list[Any]:
    """The slider's thresholds, and the rates of misses and of false alarms at each."""
    rungs = ladder.rungs(threshold)
    return [rungs[name] for name in ("threshold", "miss_rate", "false_alarm_rate")]


def _within_reach(ladder: Ladder, threshold: float) -> float:
    return float(np.clip(threshold, ladder.stops[0], ladder.stops[-1]))


def scores_plot(ladder: Ladder, costs: Costs, threshold: float) -> Plot:
    """The two histograms, over the cost of every threshold."""
    piles, (keys, miss, false_alarm) = histogram_plot(ladder, threshold), _rates(ladder, threshold)
    cost, best = costs.of(miss, false_alarm), ladder.det.min_cost(*costs)
    bins, at = piles.data["bins"], keys[:, None]
    frames = {
        "here": {"at": at, "cost": cost[:, None]},
        "cursor": {"threshold": at},
        "tails": {"cut": at.clip(bins["left"], bins["right"])},
    }
    film = Film("threshold", threshold, keys, frames)
    tallest = max(bins[f"{side}_share"].max() for side in ("target", "nontarget"))
    data = film.data(
        costs={"threshold": keys, "miss": miss, "false_alarm": false_alarm, "cost": cost},
        bins=bins,
        tails=bins,
        here={"top": [1.2 * tallest]},
        headroom={"top": [1.2 * tallest]},
        best={"threshold": [_within_reach(ladder, best.threshold)], "cost": [best.cost]},
    )
    return Plot(
        "The scores, and what each threshold costs",
        "",
        data,
        _draw_scores,
        (piles.draw, float(ladder.stops[0]), float(ladder.stops[-1])),
        [
            Key("impostors", ORANGE, "band"),
            Key("false alarms", ORANGE, "square"),
            Key("true speakers", BLUE, "band"),
            Key("misses", BLUE, "square"),
        ],
        follow=film.follow,
    )


def _draw_scores(sources: Sources, draw_piles: Any, low: float, high: float) -> list[Any]:
    piles, here = draw_piles(sources), sources["here"]
    piles.height, piles.xaxis.axis_label, piles.yaxis.axis_label = 185, "", "Trials (%)"
    for text, side, offset in (("← reject", "right", -6), ("accept →", "left", 6)):
        words = {"text": {"value": text}, "text_align": side, "x_offset": offset, **NOTE}
        piles.text("at", "top", source=here, text_baseline="top", **words)
    piles.y_range.renderers = [piles.vbar(0, 1, "top", source=sources["headroom"], alpha=0)]
    cost = new_figure("Score, and threshold", "Cost", height=165, y_range=(-0.09, 1.45))
    cost.hspan(1, color=GREY, line_dash="dotted")
    cost.text([high], [1], ["without listening"], text_align="right", y_offset=-2, **NOTE)
    cost.line("threshold", "cost", source=sources["costs"], color=PURPLE, line_width=2)
    cost.vspan("at", source=here, color=GREY, line_width=2)
    cost.scatter("threshold", "cost", source=sources["best"], **_BEST)
    cost.scatter("at", "cost", source=here, size=9, color=RED)
    cost.x_range = piles.x_range = Range1d(start=low, end=high)
    for plot in (piles, cost):
        plot.update(css_classes=["stacked"], min_border_left=58)
        plot.yaxis.ticker.desired_num_ticks = 3
    return [scrubbed(plot, here) for plot in (piles, cost)]


def curves_plot(ladder: Ladder, costs: Costs, threshold: float) -> Plot:
    curve, (keys, miss, false_alarm) = ladder.det, _rates(ladder, threshold)

    def places(miss: Any, false_alarm: Any) -> dict[str, Any]:
        miss, false_alarm = np.asarray(miss), np.asarray(false_alarm)
        x, y = probit(false_alarm, curve.nontargets), probit(miss, curve.targets)
        return {"false_alarm": false_alarm, "miss": miss, "hit": 1 - miss, "x": x, "y": y}

    best = curve.min_cost(*costs)
    captions = {
        "false_alarm": [f"{rate:.2%}" for rate in false_alarm],
        "miss": [f"{rate:.2%}" for rate in miss],
        "cost": [f"{cost:.3f}" for cost in costs.of(miss, false_alarm)],
    }
    frames = {"here": places(miss[:, None], false_alarm[:, None])}
    film = Film("threshold", threshold, keys, frames, captions)
    return Plot(
        "Every threshold at once",
        "Each point is one threshold. On the dotted line, the errors are equal.",
        film.data(
            curve={"threshold": curve.thresholds, **places(curve.miss, curve.false_alarm)},
            equal=places([curve.eer], [curve.eer]),
            best=places([best.miss], [best.false_alarm]),
        ),
        _draw_curves,
        (curve.targets, curve.nontargets),
        [
            Key("your threshold", RED, "circle"),
            Key(f"equal error rate, {percent(curve.eer)}%", GREY, "diamond"),
            Key(f"least cost, {best.cost:.3f}", GREEN, "ring"),
        ],
        readouts(
            (film.caption("false_alarm"), "false alarms"),
            (film.caption("miss"), "misses"),
            (film.caption("cost"), "cost"),
        ),
        follow=film.follow,
    )


def _draw_curves(sources: Sources, targets: int, nontargets: int) -> list[Any]:
    limits = {"x_range": (-0.04, 1.04), "y_range": (-0.04, 1.04)}
    roc = new_figure("False alarms (%)", "True speakers accepted (%)", height=285, **limits)
    percent_axis(roc.axis)
    roc.axis.ticker = roc.grid.ticker = [0, 0.25, 0.5, 0.75, 1]
    roc.line([0, 1], [1, 0], color=GREY, line_dash="dotted")
    det = det_figure(targets, nontargets, 0.92, 285)
    labels = {float(probit(rate / 100, 10**6)): f"{rate:g}" for rate in (0.01, 1, 10, 50, 90)}
    for axis, grid in zip(det.axis, det.grid, strict=True):
        axis.update(ticker=list(labels), major_label_overrides=labels)
        grid.ticker = list(labels)
    roc.title.text, det.title.text = "ROC: plain axes", "DET: magnified tails"
    for plot, x, y in ((roc, "false_alarm", "hit"), (det, "x", "y")):
        plot.line(x, y, source=sources["curve"], color=PURPLE, line_width=2)
        plot.scatter(x, y, source=sources["equal"], marker="diamond", size=13, color=GREY)
        plot.scatter(x, y, source=sources["best"], **_BEST)
        plot.scatter(x, y, source=sources["here"], size=9, color=RED)
    return [scrubbed(plot, sources["here"]) for plot in (roc, det)]


def applications_table(ladder: Ladder, costs: Costs) -> Plot:
    """The best threshold under the visitor's costs, and under the two that papers quote."""
    header = [
        "Costs",
        "P(target)",
        "C(miss)",
        "C(fa)",
        "Threshold",
        "Misses",
        "False alarms",
        "Cost",
    ]
    rows, shown = [], []
    for name, weights in {"yours": costs, "det08": DET08, "det10": DET10}.items():
        best = ladder.det.min_cost(*weights)
        rows.append([name, *weights, best.threshold, best.miss, best.false_alarm, best.cost])
        there = {**weights._asdict(), "threshold": _within_reach(ladder, best.threshold)}
        rates = (f"{best.miss:.2%}", f"{best.false_alarm:.2%}", f"{best.cost:.3f}")
        given = (f"{weight:g}" for weight in weights)
        shown.append([setter(name, there, class_="link"), *given, f"{best.threshold:.2f}", *rates])
    return Plot(
        "The cheapest threshold depends on the application",
        "det08 and det10 are the least costs under the weights of NIST's 2008 and 2010 speaker"
        " evaluations. Click a name to move the sliders there.",
        html=html_table(header, shown),
        sheet=lambda: (header, rows),
    )
