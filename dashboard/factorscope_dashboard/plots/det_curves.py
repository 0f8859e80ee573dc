"""DET curves on probit axes, for themes and speakers alike."""

from collections.abc import Collection, Mapping
from statistics import NormalDist
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from factorscope.scoring.det import DetCurve, det_curve, probit
from factorscope.scoring.spread import spread_of
from factorscope_dashboard.plots.colours import GREY, distinct_colours
from factorscope_dashboard.plots.markup import percent
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, source_of, table
from factorscope_dashboard.plots.style import GUIDE, Key, figure, styled

TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 95, 99)  # per cent
MEASURES = ("eer", "det08", "det10", "cllr", "min_cllr")
FEW_ERRORS = 30  # Doddington's rule: fewer, and a rate is not known to within 30%
MARKS = {"eer": ("EER", "circle"), "det08": ("det08", "square"), "det10": ("det10", "triangle")}
MARK_KEYS = [
    *(Key(name, GREY, marker) for name, marker in MARKS.values()),
    Key(f"Under {FEW_ERRORS} errors", GREY, "band"),
]

_FAR = 9.0  # a normal deviate beyond the axes
_TIPS = [("System", "@system"), ("At", "@measure")]
_TIPS += [("Misses", "@miss{0.00%}"), ("False alarms", "@false_alarm{0.000%}")]
_deviate = NormalDist().inv_cdf


def det_figure(
    elements: list[Any],
    targets: int,
    nontargets: int,
    highest: float | tuple[float, float] = 0.6,
    height: int = 320,
) -> Plot:
    """Axes from the least rates that these trials can show, where a perfect system lies."""
    xlim, ylim = (
        (_deviate(0.5 / max(trials, 2)) - 0.12, _deviate(rate))
        for trials, rate in zip((nontargets, targets), np.broadcast_to(highest, 2), strict=True)
    )
    ticks = [(round(_deviate(tick / 100), 4), f"{tick:g}") for tick in TICKS]
    diagonal = hv.Curve([(-6, -6), (6, 6)], group=GUIDE)
    guide = styled(diagonal, color=GREY, line_dash="dotted", line_width=1)
    axes: dict[str, Any] = {"xlim": xlim, "ylim": ylim, "xticks": ticks, "yticks": ticks}
    return figure([guide, *elements], "False alarms (%)", "Misses (%)", height=height, **axes)


def _as_curves(curves: Any) -> dict[str, DetCurve]:
    def as_curve(one: Any) -> DetCurve:
        if isinstance(one, tuple | list):
            return det_curve(*one)
        curve = getattr(one, "det", one)
        return curve() if callable(curve) else curve  # type: ignore[no-any-return]

    return {name: as_curve(one) for name, one in _named(curves).items()}


def _named(curves: Any) -> dict[str, Any]:
    named = curves if isinstance(curves, Mapping) else {getattr(curves, "system", "EER"): curves}
    return {str(name): one for name, one in named.items()}


def _source(curves: Any) -> str:
    return source_of(curves.values() if isinstance(curves, Mapping) else [curves])


def measures_plot(curves: Any, labels: Mapping[str, str] | None = None) -> Plot:
    """EER, costs and Cllr of the `curves` that `det_plot` takes."""
    rows: list[tuple[Any, ...]] = [
        ((labels or {}).get(name, name), *(getattr(det, measure) for measure in MEASURES))
        for name, det in _as_curves(curves).items()
    ]
    cells = [(name, percent(eer), *(f"{x:.3f}" for x in rest)) for name, eer, *rest in rows]
    values, seeds = pd.DataFrame(rows, columns=["system", *MEASURES]), ""
    others = [getattr(one, "repeats", ()) for one in _named(curves).values()]
    if any(others):
        runs = [(det, *more) for det, more in zip(_as_curves(curves).values(), others, strict=True)]
        spreads = [[spread_of(getattr(det, m) for det in dets) for m in MEASURES] for dets in runs]
        cells = [
            (name, eer.text(100, 1), *(spread.text(1, 3) for spread in rest))
            for name, (eer, *rest) in zip(values["system"], spreads, strict=True)
        ]
        for measure, column in zip(MEASURES, zip(*spreads, strict=True), strict=True):
            values[[f"{measure}_mean", f"{measure}_deviation"]] = column
        seeds = " Each is the mean ± standard deviation over the seeds."
    return table(
        values,
        "Detection measures",
        "Lower is better throughout. det08 and det10 are the least costs at two of NIST's "
        "operating points, where 1 is no better than a fixed answer. Cllr exceeds its minimum by "
        f"what poor calibration loses, in bits.{seeds}",
        cells=Cells(["System", "EER (%)", "det08", "det10", "Cllr", "Minimum Cllr"], cells),
        source=_source(curves),
    )


def det_plot(
    curves: Any,
    labels: Mapping[str, str] | None = None,
    *,
    dashed: Collection[str] = (),
) -> Plot:
    """One curve, or several by name: each a `DetCurve`, a result, or (targets, non-targets).

    Those named in `dashed` are grey references. The axes are in standard normal deviates, so a
    curve of your own goes on top as `hv.Curve((norm.ppf(false_alarm), norm.ppf(miss)))`.
    """
    dets = _as_curves(curves)
    colours = distinct_colours(dets) | dict.fromkeys(dashed, GREY)
    names = {name: (labels or {}).get(name, name) for name in dets}
    repeats = {name: getattr(one, "repeats", ()) for name, one in _named(curves).items()}
    lines, legend = [], []
    for name, det in dets.items():
        label, colour = f"{names[name]} {percent(det.eer)}%", colours[name]
        if others := repeats[name]:
            eer = spread_of(each.eer for each in (det, *others))
            label = f"{names[name]} {eer.text(100)}%"
            faint = hv.Path([each.thinned(200).probits() for each in others], group=GUIDE)
            lines.append(styled(faint, color=colour, line_width=1, alpha=0.35))
        line = hv.Curve(dict(zip("xy", det.thinned().probits(), strict=True)), label=label)
        dash = "dashed" if name in dashed else "solid"
        lines.append(styled(line, color=colour, line_width=2, line_dash=dash))
        legend.append(Key(label, colour, "dashed" if name in dashed else "line"))

    marks = pd.DataFrame(
        {"system": names[name], "colour": colours[name], **_mark(det, measure)}
        for name, det in dets.items()
        for measure in MARKS
    )
    dots = [
        styled(
            hv.Points(marks[marks["mark"] == measure], ["x", "y"], group=measure),
            color="colour",
            marker=marker,
            size=9,
            hover_tooltips=_TIPS,
            show_legend=False,
        )
        for measure, (_, marker) in MARKS.items()
    ]

    targets, nontargets = zip(*((d.targets, d.nontargets) for d in dets.values()), strict=True)
    reach = _reach(marks["false_alarm"], max(nontargets)), _reach(marks["miss"], max(targets))
    elements = [_shade(min(targets), min(nontargets)), *lines, *dots]
    reading = (
        "Nearer the lower left is better. The marks are the least costs and the equal error rate "
        "(EER, on the convex hull; also in the legend). "
        f"In the shade a rate rests on under {FEW_ERRORS} errors"
    )
    if len(set(zip(targets, nontargets, strict=True))) > 1:
        reading += " on the curve with the fewest trials"
    reading += ", so trust it less."
    if any(repeats.values()):
        reading += (
            " The marks and strong lines are the first seed's, and the faint lines the others'. "
            "The legend has the mean ± standard deviation over the seeds."
        )
    return annotated(
        det_figure(elements, max(targets), max(nontargets), reach, height=360),
        "DET curves",
        reading,
        legend=[*legend, *MARK_KEYS],
        csv=lambda: _values(dets),
        source=_source(curves),
    )


def _mark(det: DetCurve, measure: str) -> dict[str, Any]:
    false_alarm, miss, value = det.eer, det.eer, f"{det.eer:.2%}"
    if measure != "eer":
        point = getattr(det, f"{measure}_point")
        false_alarm, miss, value = point.false_alarm, point.miss, f"{point.cost:.3f}"
    return {
        "x": float(probit(false_alarm, det.nontargets)),
        "y": float(probit(miss, det.targets)),
        "mark": measure,
        "measure": f"{MARKS[measure][0]} {value}",
        "false_alarm": false_alarm,
        "miss": miss,
    }


def _reach(rates: "pd.Series[float]", trials: int) -> float:
    """An axis's upper limit, above all these rates. It moves in big steps, so it seldom changes."""
    for limit in (0.5, 0.75, 0.92):
        if rates.max() < limit - 0.05:
            return limit
    return 1 - 0.3 / max(trials, 2)


def _shade(targets: int, nontargets: int) -> Any:
    """The region where either rate rests on fewer than FEW_ERRORS errors."""
    x, y = (
        float(probit(FEW_ERRORS / trials, trials)) if trials > FEW_ERRORS else _FAR
        for trials in (nontargets, targets)
    )
    bands = hv.Rectangles([(-_FAR, -_FAR, x, _FAR), (x, -_FAR, _FAR, y)], group=GUIDE)
    return styled(bands, color=GREY, alpha=0.13, line_width=0, line_alpha=0)


def _values(dets: Mapping[str, DetCurve]) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            {"system": name, "threshold": det.thresholds}
            | {"false_alarm": det.false_alarm, "miss": det.miss}
            | {measure: getattr(det, measure) for measure in MEASURES}
        )
        for name, det in dets.items()
    )
