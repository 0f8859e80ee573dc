"""The first paper's Fig. 3: the accuracy of each topic space alone, against its α."""

from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import pandas as pd
from markupsafe import Markup

from factorscope.scoring.accuracy import wilson_interval
from factorscope_dashboard.plots.colours import GREY, RED, SPLIT_COLOURS, system_colour
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import percent, readout
from factorscope_dashboard.plots.notes import Plot, annotated
from factorscope_dashboard.plots.style import figure, styled

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.experiments.themes.results import AlphaCurve, SystemResult

_HERE = Markup("At α = <b>{}</b>: dev <b>{}</b>%, test <b>{}</b>%")
_TIPS = [("α", "@alpha{0.0000}"), ("Accuracy", "@accuracy{0.0}% (@low{0.0} to @high{0.0})")]


def alpha_figure(elements: list[Any], y_label: str, **options: Any) -> Plot:
    ticks = [(10.0**power, f"{10.0**power:g}") for power in range(-5, 2)]
    return figure(elements, "α per topic (log scale)", y_label, logx=True, xticks=ticks, **options)


def alpha_cursor(frames: Frames, alpha: float) -> Any:
    line = hv.VLines(frames.at(alpha, "Cursor"), "alpha", group="Cursor")
    return styled(line, color=GREY, line_width=1.5, line_dash="dashed")


def alpha_plot(
    corpus: "Transcripts",
    curve: "AlphaCurve",
    cvector: "SystemResult | None" = None,
    alpha: float | None = None,
) -> Plot:
    """With the c-vector's accuracy as a level, and a cursor at the space nearest to `alpha`."""
    elements, values = [], {"alpha": curve.alphas}
    for split, accuracy in (("dev", curve.dev), ("test", curve.test)):
        low, high = wilson_interval(accuracy, len(corpus.rows(split)))
        values |= {split: accuracy, f"{split}_low": low, f"{split}_high": high}
        data = {"alpha": curve.alphas, "accuracy": 100 * accuracy}
        data |= {"low": 100 * low, "high": 100 * high}
        dots = hv.Scatter(data, "alpha", ["accuracy", "low", "high"], group=split, label=split)
        style = {"color": SPLIT_COLOURS[split], "size": 4.5, "alpha": 0.8, "line_width": 0}
        elements.append(styled(dots, hover_tooltips=_TIPS, **style))

    chosen = curve.chosen
    both = np.array([curve.dev[chosen], curve.test[chosen]])
    rings = {"alpha": curve.alphas[[chosen, chosen]], "accuracy": 100 * both}
    ring = hv.Scatter(rings, "alpha", "accuracy", group="Chosen", label="chosen on dev")
    elements.append(styled(ring, color=RED, size=13, fill_alpha=0, line_width=2))
    values["chosen"] = np.arange(len(curve.alphas)) == chosen

    # These are there, empty, before the c-vector is, so that a page need not render again.
    level = np.array([(cvector.accuracy(), *cvector.interval())] if cvector else []).reshape(-1, 3)
    label = f"c-vector on test, {percent(level[0, 0])}%" if cvector else ""
    shown = dict(zip(["accuracy", "low", "high"], 100 * level.T, strict=True))
    band = hv.HSpans(shown, ["low", "high"], group="Interval")
    line = hv.HLines(shown, "accuracy", group="Cvector", label=label)
    colour = system_colour("cvector")
    elements.append(styled(band, color=colour, alpha=0.12, line_width=0))
    elements.append(styled(line, color=colour, line_width=2))
    if cvector:
        values |= dict(zip(["cvector_test", "cvector_low", "cvector_high"], level[0], strict=True))

    following: dict[str, Any] = {}
    if alpha is not None:
        rows = zip(curve.alphas.tolist(), curve.dev.tolist(), curve.test.tolist(), strict=True)
        # Only numbers go in, so they need not be escaped one by one.
        here = [Markup(str.format(_HERE, f"{a:.3g}", percent(d), percent(t))) for a, d, t in rows]
        cursor = {"Cursor": {"alpha": curve.alphas[:, None]}}
        frames = Frames("alpha", curve.alphas, cursor, {"here": here}, log=True)
        elements.append(alpha_cursor(frames, alpha))
        following = {"frames": [frames], "html": readout(frames.caption(alpha, "here"))}
    return annotated(
        alpha_figure(elements, "Accuracy (%)", height=255),
        "Accuracy of each topic space alone",
        f"A dot is one space. The one that dev picks scores {percent(curve.test[chosen])}% on "
        f"test, and the best on test {percent(curve.test.max())}%. The c-vector (with its 95% "
        "band) uses them all, and needs no choice of α.",
        hint="Click to move α.",
        source=corpus.name,
        csv=lambda: pd.DataFrame(values),
        **following,
    )
