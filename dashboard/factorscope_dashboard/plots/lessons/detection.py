"""The DET lesson: one threshold, seen on the scores, the cost, the ROC and the DET plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from factorscope.experiments.lessons.detection import ScorePiles
from factorscope.scoring.det import DET08, DET10, Costs, probit
from factorscope_dashboard.plots.colours import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from factorscope_dashboard.plots.det_curves import det_figure
from factorscope_dashboard.plots.lessons.drawing import NOTE, readouts
from factorscope_dashboard.plots.lessons.film import Film
from factorscope_dashboard.plots.markup import html_table, percent, setter
from factorscope_dashboard.plots.plot import Key, Plot, Sources, new_figure, percent_axis

LOWEST, HIGHEST = -4, 9
_EDGES = np.linspace(LOWEST, HIGHEST, 66)
_BEST = {"size": 13, "fill_color": None, "line_color": GREEN, "line_width": 2.5}


def scores_plot(piles: ScorePiles, costs: Costs, threshold: float, stops: Sequence[float]) -> Plot:
    """`stops` are the other thresholds that a slider can take."""
    keys = np.union1d(stops, threshold)
    miss, false_alarm = piles.errors(keys)
    cost, best = costs.of(miss, false_alarm), piles.curve.min_cost(*costs)
    targets, nontargets = piles.histograms(_EDGES)
    left, right = _EDGES[:-1], _EDGES[1:]
    film = Film(
        "threshold",
        threshold,
        keys,
        {
            "here": {"threshold": keys[:, None], "cost": cost[:, None]},
            "piles": {"cut": keys[:, None].clip(left, right)},
        },
    )
    return Plot(
        "Two piles of scores, and the cost of each threshold",
        "",
        film.data(
            costs={"threshold": keys, "miss": miss, "false_alarm": false_alarm, "cost": cost},
            piles={"left": left, "right": right, "targets": targets, "nontargets": nontargets},
            outlines={
                "score": _EDGES,
                "targets": np.append(targets, 0),
                "nontargets": np.append(nontargets, 0),
            },
            here={"top": [max(targets.max(), nontargets.max())]},
            best={"threshold": [min(best.threshold, HIGHEST)], "cost": [best.cost]},
        ),
        _draw_scores,
        legend=[
            Key("impostors", ORANGE, "band"),
            Key("false alarms", ORANGE, "square"),
            Key("true speakers", BLUE, "band"),
            Key("misses", BLUE, "square"),
        ],
        follow=film.follow,
    )


def _draw_scores(sources: Sources) -> list[Any]:
    shared = {"x_range": (LOWEST, HIGHEST), "css_classes": ["stacked"], "min_border_left": 56}
    piles = new_figure("", "Trials (%)", height=160, **shared)
    percent_axis(piles.yaxis)
    piles.y_range.update(start=0, range_padding=0.35)
    bins, here = sources["piles"], sources["here"]
    for kind, colour, wrong in (
        ("nontargets", ORANGE, ("cut", "right")),
        ("targets", BLUE, ("left", "cut")),
    ):
        fill = {"source": bins, "fill_color": colour, "line_color": None}
        piles.quad("left", "right", kind, 0, fill_alpha=0.16, **fill)
        piles.quad(*wrong, kind, 0, fill_alpha=0.9, **fill)
        piles.step("score", kind, source=sources["outlines"], mode="after", color=colour)
    cost = new_figure("Score", "Cost", height=150, y_range=(0, 1.45), **shared)
    cost.hspan(1, color=GREY, line_dash="dotted")
    cost.text([HIGHEST], [1], ["ignoring the score"], text_align="right", y_offset=-2, **NOTE)
    cost.line("threshold", "cost", source=sources["costs"], color=PURPLE, line_width=2)
    cost.scatter("threshold", "cost", source=sources["best"], **_BEST)
    cost.scatter("threshold", "cost", source=here, size=9, color=RED)
    for plot in (piles, cost):
        plot.vspan("threshold", source=here, color=RED, line_width=2)
        plot.yaxis.ticker.desired_num_ticks = 3
    for text, side, offset in (("← reject", "right", -6), ("accept →", "left", 6)):
        words = {"text": {"value": text}, "text_align": side, "x_offset": offset, **NOTE}
        piles.text("threshold", "top", source=here, text_baseline="bottom", **words)
    return [piles, cost]


def curves_plot(piles: ScorePiles, costs: Costs, threshold: float, stops: Sequence[float]) -> Plot:
    keys, curve = np.union1d(stops, threshold), piles.curve

    def places(miss: Any, false_alarm: Any) -> dict[str, Any]:
        miss, false_alarm = np.asarray(miss), np.asarray(false_alarm)
        x, y = probit(false_alarm, curve.nontargets), probit(miss, curve.targets)
        return {"false_alarm": false_alarm, "miss": miss, "hit": 1 - miss, "x": x, "y": y}

    miss, false_alarm = piles.errors(keys)
    best = curve.min_cost(*costs)
    captions = {
        "false_alarm": [f"{rate:.2%}" for rate in false_alarm],
        "miss": [f"{rate:.2%}" for rate in miss],
        "cost": [f"{cost:.2f}" for cost in costs.of(miss, false_alarm)],
    }
    frames = {"here": places(miss[:, None], false_alarm[:, None])}
    film = Film("threshold", threshold, keys, frames, captions)
    return Plot(
        "Every threshold at once: the ROC and DET curves",
        "",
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
            Key(f"least cost, {best.cost:.2f}", GREEN, "ring"),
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
    roc = new_figure("False alarms (%)", "True speakers accepted (%)", height=270, **limits)
    percent_axis(roc.axis)
    roc.line([0, 1], [1, 0], color=GREY, line_dash="dotted")
    det = det_figure(targets, nontargets, 0.92, 270)
    labels = {float(probit(rate / 100, 10**6)): f"{rate:g}" for rate in (0.01, 1, 10, 50, 90)}
    for axis, grid in zip(det.axis, det.grid, strict=True):
        axis.update(ticker=list(labels), major_label_overrides=labels)
        grid.ticker = list(labels)
    roc.title.text, det.title.text = "ROC: plain axes", "DET: axes that magnify 0%"
    for plot, x, y in ((roc, "false_alarm", "hit"), (det, "x", "y")):
        plot.line(x, y, source=sources["curve"], color=PURPLE, line_width=2)
        plot.scatter(x, y, source=sources["equal"], marker="diamond", size=13, color=GREY)
        plot.scatter(x, y, source=sources["best"], **_BEST)
        plot.scatter(x, y, source=sources["here"], size=9, color=RED)
    return [roc, det]


def applications_table(piles: ScorePiles, costs: Costs) -> Plot:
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
        best = piles.curve.min_cost(*weights)
        rows.append([name, *weights, best.threshold, best.miss, best.false_alarm, best.cost])
        there = {**weights._asdict(), "threshold": min(max(best.threshold, LOWEST), HIGHEST)}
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
