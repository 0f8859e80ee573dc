"""A threshold on target and non-target scores: histograms, error counts and its DET point.

The errors at every stop of the slider are counted beforehand, so the browser only looks them up.
"""

from dataclasses import dataclass, replace
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope.scoring.det import DET08, DET10, DetCurve, det_curve, probit
from factorscope_dashboard.plots.colours import BLUE, GREY, ORANGE, distinct_colours
from factorscope_dashboard.plots.det_curves import MARK_KEYS, det_plot
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import picker, readout, setter, tag
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, to_frame
from factorscope_dashboard.plots.style import Key, figure, styled

STOPS, BINS = 300, 60  # roughly
OUTCOMES = {
    "hits": "True speakers accepted",
    "misses": "Misses: true speakers rejected",
    "alarms": "False alarms: impostors accepted",
    "rejections": "Impostors rejected",
}

_JUMPS = {"eer": "Equal errors", "det08": "Least det08", "det10": "Least det10"}
_SIDES = ["left", "bottom", "right", "top"]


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
            rejected, accepted = np.split(self.target_trials, [misses])
            return accepted if outcome == "hits" else rejected
        accepted, rejected = np.split(self.nontarget_trials[::-1], [alarms])
        return rejected if outcome == "rejections" else accepted

    def rungs(self, threshold: float) -> dict[str, Array]:
        """A row for each stop, and one for `threshold`, which a link may put between them."""
        thresholds = np.union1d(self.stops, [threshold])
        misses, alarms = self.errors(thresholds)
        miss, alarm = misses / len(self.targets), alarms / len(self.nontargets)
        return {
            "threshold": thresholds,
            "misses": misses,
            "false_alarms": alarms,
            "miss_rate": miss,
            "false_alarm_rate": alarm,
            "det08": DET08.of(miss, alarm),
            "det10": DET10.of(miss, alarm),
        }


def ladder_of(scores: Array, is_target: Array, stops: Array | None = None) -> Ladder:
    """Without `stops`, round numbers span all but the farthest scores."""
    order = np.argsort(scores, kind="stable")
    ordered, of_target = scores[order].astype(float), is_target[order]
    targets, nontargets = ordered[of_target], ordered[~of_target]
    det = det_curve(targets, nontargets)
    if stops is None:
        grid = _round_numbers(*_bulk(targets, nontargets))
    else:
        grid = np.asarray(stops, float)
    at_eer = det.thresholds[np.abs(det.miss - det.false_alarm).argmin()]
    best = {"eer": at_eer, "det08": det.det08_point.threshold, "det10": det.det10_point.threshold}
    points = {name: _shortest(at, ordered, grid[1] - grid[0]) for name, at in best.items()}
    edges = np.unique([*grid[:: max(1, round(len(grid) / BINS))], grid[-1]])
    offered = np.union1d(grid, list(points.values())) if stops is None else grid
    trials = order[of_target], order[~of_target]
    return Ladder(targets, nontargets, *trials, det.thinned(), points, offered, edges)


def _bulk(targets: Array, nontargets: Array) -> tuple[float, float]:
    """The range of the scores, without those far from the rest, such as a floor of −1e10."""
    quartiles = np.array([np.quantile(side, [0.25, 0.75]) for side in (targets, nontargets)])
    reach = 10 * np.ptp(quartiles) or np.inf
    low, high = quartiles.min() - reach, quartiles.max() + reach
    ends = [
        np.quantile(side[(low <= side) & (side <= high)], [0.002, 0.999])
        for side in (targets, nontargets)
    ]
    return float(np.min(ends)), float(np.max(ends))


def _round_numbers(low: float, high: float) -> Array:
    """About STOPS round thresholds: whole bins of five, with a spare bin on each side."""
    all_equal = np.isclose(low, high, rtol=1e-9, atol=1e-30)
    span = max(abs(low), 1) if all_equal else high - low
    min_step = span / STOPS / 1.5
    exponent = int(np.floor(np.log10(min_step)))
    step = next(n * 10.0**exponent for n in (1, 2, 5, 10) if n * 10.0**exponent >= min_step)
    first, last = np.floor(low / step / 5) - 1, np.ceil(high / step / 5) + 1
    return np.round(np.arange(5 * first, 5 * last + 1) * step, -exponent)


def _shortest(threshold: float, scores: Array, step: float) -> float:
    """A number with few digits, within `step` of `threshold`, that accepts the same `scores`."""
    rejected = scores[: np.searchsorted(scores, threshold)]
    high = min(threshold, np.nextafter(scores[-1] + step, np.inf))
    low = max([high - step, *rejected[-1:]])
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    return next((number for number in rounded if low < number <= high), float(high))


def score_text(score: float) -> str:
    return f"{score:.10g}".replace("-", "−")


def histograms(ladder: Ladder, threshold: float) -> tuple[list[Any], Frames]:
    """The two histograms in per cent, their errors drawn solid, and a cursor; and their frames."""
    left, right = ladder.edges[:-1], ladder.edges[1:]
    keys = ladder.rungs(threshold)["threshold"]
    cuts = keys[:, None].clip(left, right)
    cursor = keys[:, None].clip(left[0], right[-1])
    columns = {"Alarms": {"left": cuts}, "Misses": {"right": cuts}, "Cursor": {"threshold": cursor}}
    frames = Frames("threshold", keys, columns)
    piles, tails = [], []
    for label, group, colour, shares in zip(
        ("Impostors", "True speakers"),
        ("Alarms", "Misses"),
        (ORANGE, BLUE),
        _shares(ladder),
        strict=True,
    ):
        bars = dict(zip(_SIDES, (left, 0 * left, right, 100 * shares), strict=True))
        tips = [("Scores", "@left{0.[000000]} to @right{0.[000000]}"), (label, "@top{0.00}%")]
        style = {"color": colour, "line_width": 0, "line_alpha": 0}
        pile = hv.Rectangles(bars, _SIDES, label=label)
        tail = hv.Rectangles(bars | frames.at(threshold, group), _SIDES, group=group)
        piles.append(styled(pile, alpha=0.42, hover_tooltips=tips, **style))
        tails.append(styled(tail, alpha=0.8, **style))
    line = hv.VLines(frames.at(threshold, "Cursor"), "threshold", group="Cursor")
    return [*piles, *tails, styled(line, color=GREY, line_width=2)], frames


def _shares(ladder: Ladder) -> tuple[Array, Array]:
    """Of the non-targets and of the targets, in each bin."""
    misses, alarms = ladder.errors(ladder.edges)
    return -np.diff(alarms) / len(ladder.nontargets), np.diff(misses) / len(ladder.targets)


def histogram_plot(
    ladder: Ladder, threshold: float, *, pickable: bool = False, jumps: bool = False
) -> Plot:
    """With `pickable`, each count is a button that gives its name in OUTCOMES.

    With `jumps`, buttons set a page's `point`.
    """
    elements, frames = histograms(ladder, threshold)
    frames = replace(frames, captions=_count_captions(ladder, frames.keys))
    reading = "A claim is accepted if its score reaches the threshold, so solid tails are errors."
    drawn = np.abs(np.diff(ladder.errors(ladder.edges[[0, -1]]))).sum()
    if beyond := len(ladder.targets) + len(ladder.nontargets) - drawn:
        reading += f" The counts include the {beyond:,} beyond the axis."

    def values() -> pd.DataFrame:
        of_nontargets, of_targets = _shares(ladder)
        bins = {"left": ladder.edges[:-1], "right": ladder.edges[1:]}
        bins |= {"target_share": of_targets, "nontarget_share": of_nontargets}
        parts = {"bin": bins, "threshold": ladder.rungs(threshold)}
        rows = pd.concat(pd.DataFrame({"series": name, **part}) for name, part in parts.items())
        return rows.assign(chosen=rows["threshold"] == threshold)

    return annotated(
        figure(
            elements, "Score", "Share of its trials (%)", height=240, ylim=(0, None), padding=0.02
        ),
        "Scores and the threshold",
        reading,
        hint="Press a count to list its trials." if pickable else "",
        cells=_counts(frames, threshold, pickable),
        html=_jumps(ladder, threshold) if jumps else Markup(),
        frames=[frames],
        csv=values,
    )


def _count_captions(ladder: Ladder, thresholds: Array) -> dict[str, list[str]]:
    misses, alarms = ladder.errors(thresholds)
    captions = {"threshold": [score_text(threshold) for threshold in thresholds]}
    for wrong, right, errors, total in [
        ("misses", "hits", misses, len(ladder.targets)),
        ("alarms", "rejections", alarms, len(ladder.nontargets)),
    ]:
        for outcome, counts in ((wrong, errors), (right, total - errors)):
            captions[outcome] = [f"{count:,}" for count in counts.tolist()]
            captions[f"{outcome}-share"] = [f"{count / total:.2%}" for count in counts.tolist()]
    return captions


def _counts(frames: Frames, threshold: float, pickable: bool) -> Cells:
    def cell(outcome: str, word: str = "") -> Markup:
        count = frames.caption(threshold, outcome) + word
        if pickable:
            count = picker(count, outcome, class_="link", title=OUTCOMES[outcome])
        share = frames.caption(threshold, f"{outcome}-share", "small")
        return tag("b" if word else "span", count) + " " + share

    rows = [
        ["True speakers", cell("misses", " missed"), cell("hits")],
        ["Impostors", cell("rejections"), cell("alarms", " let in")],
    ]
    corner = Markup("At ") + frames.caption(threshold, "threshold")
    return Cells([corner, "Rejected", "Accepted"], rows, "counts")


def _jumps(ladder: Ladder, threshold: float) -> Markup:
    buttons = (
        setter(
            label,
            {"point": point, "threshold": ""},
            class_="chip",
            aria_pressed=str(threshold == ladder.points[point]).lower(),
        )
        for point, label in _JUMPS.items()
    )
    return tag("div", tag("b", "Go to"), *buttons, class_="presets")


def operating_plot(ladder: Ladder, threshold: float, system: str = "scores") -> Plot:
    """The DET curve in the colour of `system`, with a ring at the threshold."""
    det, rungs = ladder.det, ladder.rungs(threshold)
    curve, colour = det_plot({system: det}), distinct_colours([system])[system]
    x = probit(rungs["false_alarm_rate"], det.nontargets)[:, None]
    y = probit(rungs["miss_rate"], det.targets)[:, None]
    columns = {"Ring": {"x": x, "y": y}, "Across": {"y": y}, "Upright": {"x": x}}
    costs = {name: [f"{cost:.3f}" for cost in rungs[name]] for name in ("det08", "det10")}
    frames = Frames("threshold", rungs["threshold"], columns, costs)
    ring = hv.Points(frames.at(threshold, "Ring"), ["x", "y"], group="Ring")
    guides = (
        styled(lines(frames.at(threshold, group), axis, group=group), color=GREY, line_width=1)
        for lines, axis, group in ((hv.HLines, "y", "Across"), (hv.VLines, "x", "Upright"))
    )
    elements = [*curve, *guides, styled(ring, color=colour, size=18, fill_alpha=0, line_width=3)]
    here = [frames.caption(threshold, name, "b") for name in costs]
    line = Markup("Cost here: det08 {} (least {:.3f}), det10 {} (least {:.3f})")

    def values() -> pd.DataFrame:
        ringed = {"threshold": [threshold]}
        at = frames.nearest(threshold)
        ringed |= {rate: [rungs[f"{rate}_rate"][at]] for rate in ("false_alarm", "miss")}
        return pd.concat([to_frame(curve), pd.DataFrame({"system": "the threshold", **ringed})])

    return annotated(
        hv.Overlay(elements),
        "The threshold on the DET curve",
        "The ring is the threshold: raising it trades false alarms for misses. A cost weighs the "
        "two; rejecting everyone costs 1.",
        legend=[Key("Threshold", colour, "ring"), *MARK_KEYS],
        html=readout(line.format(here[0], det.det08, here[1], det.det10)),
        frames=[frames],
        csv=values,
    )
