"""One threshold on two piles of scores: histograms, error counts and the point on the DET curve.

The errors at every stop of the slider are counted beforehand, so the browser only looks them up.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope.scoring.det import DET08, DET10, DetCurve, det_curve, probit
from factorscope_dashboard.plots.colours import BLUE, GREY, ORANGE
from factorscope_dashboard.plots.markup import html_table, picker, tag
from factorscope_dashboard.plots.plot import (
    Columns,
    Key,
    Plot,
    Sources,
    add_hover,
    new_figure,
    percent_axis,
)
from factorscope_dashboard.plots.speaker_det import MARK_KEYS, Curve, draw_systems, systems_det_plot

STOPS, BINS = 300, 60  # roughly
OUTCOMES = {
    "hits": "True speakers accepted",
    "misses": "Misses: true speakers rejected",
    "alarms": "False alarms: impostors accepted",
    "rejections": "Impostors rejected",
}

# The start of a `follow` script: the threshold `t`, its row `at` in "rungs", and its errors.
_RUNG = """
const rungs = sources.rungs.data, at = rungs.threshold.indexOf(settings.threshold)
if (at < 0) return
const t = settings.threshold, misses = rungs.misses[at], alarms = rungs.false_alarms[at]
"""


@dataclass(frozen=True)
class Ladder:
    """Scores in rising order, and the thresholds that a slider offers."""

    targets: Array
    nontargets: Array
    target_trials: Array  # the number of the trial behind each of `targets`
    nontarget_trials: Array
    det: DetCurve
    points: dict[str, float]  # the thresholds of eer, det08 and det10
    stops: Array
    edges: Array  # of the histograms' bins

    def errors(self, thresholds: Array | float) -> tuple[Array, Array]:
        """Counts of misses and of false alarms. A score at the threshold is accepted."""
        rejected = np.searchsorted(self.nontargets, thresholds)
        misses = np.searchsorted(self.targets, thresholds)
        return np.asarray(misses), np.asarray(len(self.nontargets) - rejected)

    def trials(self, outcome: str, threshold: float) -> Array:
        """The trials with one of OUTCOMES. Those that the system got most wrong come first."""
        misses, alarms = self.errors(threshold)
        if outcome in ("hits", "misses"):
            return np.split(self.target_trials, [misses])[outcome == "hits"]
        return np.split(self.nontarget_trials[::-1], [alarms])[outcome == "rejections"]

    def rungs(self, threshold: float) -> Columns:
        """A row for each stop, and one for `threshold`, which a link may put between them."""
        thresholds = np.union1d(self.stops, [threshold])
        misses, alarms = self.errors(thresholds)
        miss, alarm = misses / len(self.targets), alarms / len(self.nontargets)
        return {
            "threshold": thresholds,
            "misses": misses.astype(np.int32),
            "false_alarms": alarms.astype(np.int32),
            "miss_rate": miss,
            "false_alarm_rate": alarm,
            "det08": DET08.of(miss, alarm),
            "det10": DET10.of(miss, alarm),
        }


def ladder_of(scores: Array, is_target: Array, stops: Array | None = None) -> Ladder:
    """Without `stops`, round numbers span all but the farthest scores."""
    order = np.argsort(scores, kind="stable")
    target_trials, nontarget_trials = order[is_target[order]], order[~is_target[order]]
    targets, nontargets = (scores[rows].astype(float) for rows in (target_trials, nontarget_trials))
    det = det_curve(targets, nontargets)
    even = det.thresholds[np.abs(det.miss - det.false_alarm).argmin()]
    best = {"eer": even, "det08": det.det08_point.threshold, "det10": det.det10_point.threshold}
    above_all = np.nextafter(max(targets[-1], nontargets[-1]), np.inf)
    points = {name: float(min(threshold, above_all)) for name, threshold in best.items()}
    if stops is None:
        ends = [*np.quantile(targets, [0.001, 0.999]), *np.quantile(nontargets, [0.005, 0.999])]
        grid = _round_numbers(min(*ends, *points.values()), max(*ends, *points.values()))
        stops = np.union1d(grid, list(points.values()))
    else:
        grid = stops
    edges = np.unique([*grid[:: max(1, round(len(grid) / BINS))], grid[-1]])
    piles = targets, nontargets, target_trials, nontarget_trials
    return Ladder(*piles, det.thinned(), points, np.asarray(stops, float), edges)


def _round_numbers(low: float, high: float) -> Array:
    """Whole bins of five stops, with one to spare on each side."""
    tied = np.isclose(low, high, rtol=1e-9, atol=1e-30)
    least = (max(abs(low), 1) if tied else high - low) / STOPS / 1.5
    exponent = int(np.floor(np.log10(least)))
    step = next(n * 10.0**exponent for n in (1, 2, 5, 10) if n * 10.0**exponent >= least)
    first, last = np.floor(low / step / 5) - 1, np.ceil(high / step / 5) + 1
    return np.round(np.arange(5 * first, 5 * last + 1) * step, -exponent)


def histogram_plot(ladder: Ladder, threshold: float, *, pickable: bool = False) -> Plot:
    """With `pickable`, each count is a button that gives its name in OUTCOMES."""
    left, right = ladder.edges[:-1], ladder.edges[1:]
    misses, alarms = ladder.errors(ladder.edges)
    bins = {
        "left": left,
        "right": right,
        "target_share": np.diff(misses) / len(ladder.targets),
        "nontarget_share": -np.diff(alarms) / len(ladder.nontargets),
    }
    return Plot(
        "Scores and the threshold",
        "A claim is accepted if its score reaches the threshold, so the solid tails are errors.",
        {
            "rungs": ladder.rungs(threshold),
            "bins": bins,
            "tails": {**bins, "cut": np.clip(threshold, left, right)},
            "cursor": {"threshold": [threshold]},
        },
        _draw_histograms,
        legend=[Key("Impostors", ORANGE, "square"), Key("True speakers", BLUE, "square")],
        html=_counts(ladder, threshold, pickable),
        follow=_FOLLOW_HISTOGRAMS,
        hint="Press a count to list its trials." * pickable,
    )


def _draw_histograms(sources: Sources) -> object:
    plot = new_figure("Score", "Share of its trials (%)", height=250)
    plot.x_range.range_padding, plot.y_range.start = 0, 0
    percent_axis(plot.yaxis)
    piles = [("nontarget", ORANGE, "cut", "right"), ("target", BLUE, "left", "cut")]
    for side, colour, *_ in piles:
        bars = plot.quad("left", "right", f"{side}_share", 0, source=sources["bins"])
        bars.glyph.update(fill_color=colour, fill_alpha=0.42, line_color=None)
        tips = [("Scores", "@left to @right"), (f"Of {side}s", f"@{side}_share{{0.00%}}")]
        add_hover(plot, [bars], tips)
    plot.x_range.renderers = plot.y_range.renderers = list(plot.renderers)
    for side, colour, left, right in piles:  # an overlay moves without repainting the rest
        tail = plot.quad(left, right, f"{side}_share", 0, source=sources["tails"], level="overlay")
        tail.glyph.update(fill_color=colour, fill_alpha=0.8, line_color=None)
    plot.vspan(
        "threshold", source=sources["cursor"], line_color=GREY, line_width=2, level="overlay"
    )
    return plot


def _counts(ladder: Ladder, threshold: float, pickable: bool) -> Markup:
    misses, alarms = map(int, ladder.errors(threshold))
    targets, nontargets = len(ladder.targets), len(ladder.nontargets)

    def cell(outcome: str, count: int, total: int, word: str = "") -> Markup:
        words = tag("span", tag("span", f"{count:,}", data_count=outcome, data_of=total), word)
        shown = picker(words, outcome, class_="link") if pickable else words
        share = tag("small", f"{100 * count / total:.2f}%", data_share=outcome)
        return tag("span", tag("b", shown) if word else shown, share, class_="count")

    rows = [
        [
            "True speakers",
            cell("misses", misses, targets, " missed"),
            cell("hits", targets - misses, targets),
        ],
        [
            "Impostors",
            cell("rejections", nontargets - alarms, nontargets),
            cell("alarms", alarms, nontargets, " let in"),
        ],
    ]
    corner = tag("span", "At ", tag("span", f"{threshold:.6g}", data_threshold=""))
    return html_table([corner, "Rejected", "Accepted"], rows, "counts")


_FOLLOW_HISTOGRAMS = (
    _RUNG
    + """
const {left, right} = sources.bins.data
const cut = Array.from(left, (edge, i) => Math.min(Math.max(t, edge), right[i]))
sources.tails.data = {...sources.bins.data, cut}
sources.cursor.data = {threshold: [t]}
card.querySelector("[data-threshold]").textContent = +t.toPrecision(6)
for (const cell of card.querySelectorAll("[data-count]")) {
  const {count: outcome, of: total} = cell.dataset
  const count = {misses, alarms, hits: total - misses, rejections: total - alarms}[outcome]
  cell.textContent = count.toLocaleString("en")
  card.querySelector(`[data-share=${outcome}]`).textContent = `${(100 * count / total).toFixed(2)}%`
}
"""
)


def operating_plot(ladder: Ladder, threshold: float, colour: str = BLUE) -> Plot:
    curve = systems_det_plot([Curve("", colour, ladder.det)])
    rungs = dict(ladder.rungs(threshold))
    rungs["x"] = probit(rungs["false_alarm_rate"], ladder.det.nontargets)
    rungs["y"] = probit(rungs["miss_rate"], ladder.det.targets)
    at = np.searchsorted(rungs["threshold"], [threshold])
    cursor = {"x": rungs["x"][at], "y": rungs["y"][at], "colour": [colour]}
    costs = (tag("b", f"{rungs[name][at[0]]:.3f}", data_cost=name) for name in ("det08", "det10"))
    line = Markup("Cost here: det08 {} (least {:.3f}), det10 {} (least {:.3f})")
    return Plot(
        "The threshold on the DET curve",
        "The ring is the threshold: raising it trades false alarms for misses. A cost weighs the "
        "two; rejecting everyone costs 1.",
        {**curve.data, "rungs": rungs, "cursor": cursor},
        _draw_operating,
        curve.shape,
        legend=[Key("Threshold", colour, "ring"), *MARK_KEYS],
        html=tag(
            "p",
            line.format(next(costs), ladder.det.det08, next(costs), ladder.det.det10),
            class_="readout",
        ),
        sheet=curve.sheet,
        follow=_FOLLOW_POINT,
    )


def _draw_operating(sources: Sources, *shape: Any) -> object:
    plot, cursor = draw_systems(sources, *shape), sources["cursor"]
    guide = {"source": cursor, "line_color": GREY, "line_dash": "dashed", "level": "overlay"}
    plot.vspan("x", **guide)
    plot.hspan("y", **guide)
    plot.scatter(
        "x",
        "y",
        source=cursor,
        size=18,
        fill_color=None,
        line_color="colour",
        line_width=3,
        level="overlay",
    )
    return plot


_FOLLOW_POINT = (
    _RUNG
    + """
sources.cursor.data = {...sources.cursor.data, x: [rungs.x[at]], y: [rungs.y[at]]}
for (const cell of card.querySelectorAll("[data-cost]")) {
  cell.textContent = rungs[cell.dataset.cost][at].toFixed(3)
}
"""
)
