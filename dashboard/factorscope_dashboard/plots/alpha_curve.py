"""The first paper's Fig. 3: the accuracy of each topic space alone, against its α."""

from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh.models import CustomJSTickFormatter

from factorscope.scoring.accuracy import wilson_interval
from factorscope_dashboard.plots.colours import GREY, SPLIT_COLOURS, system_colour
from factorscope_dashboard.plots.markup import percent, tag
from factorscope_dashboard.plots.plot import Key, Plot, Sources, add_hover, new_figure, percent_axis

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.experiments.themes.results import AlphaCurve, SystemResult

# AlphaCurve.nearest, for `follow` scripts. It needs `alphas`, and gives `at`.
NEAREST_SPACE = """
const distance = (i) => Math.abs(Math.log(alphas[i] / settings.alpha))
let at = 0
while (at + 1 < alphas.length && distance(at + 1) < distance(at)) at++
"""
_FOLLOW = f"""
const {{alpha: alphas, dev, test}} = sources.spaces.data
{NEAREST_SPACE}
if (sources.cursor.data.alpha[0] != alphas[at]) sources.cursor.data = {{alpha: [alphas[at]]}}
const shown = [+alphas[at].toPrecision(3), (100 * dev[at]).toFixed(1), (100 * test[at]).toFixed(1)]
card.querySelectorAll("b").forEach((part, i) => (part.textContent = shown[i]))
"""
_CVECTOR = system_colour("cvector")


def alpha_figure(y_label: str, **options: Any) -> Any:
    plot = new_figure("α per topic (log scale)", y_label, x_axis_type="log", **options)
    plot.xaxis.formatter = CustomJSTickFormatter(code="return `${+tick.toPrecision(3)}`")
    return plot


def _draw(sources: Sources, corpus: str) -> Any:
    """Another `corpus` is drawn anew, without the last one's zoom."""
    plot = alpha_figure("Accuracy (%)", height=255)
    percent_axis(plot.yaxis)
    level = sources["cvector"]
    plot.hstrip("low", "high", source=level, fill_color=_CVECTOR, fill_alpha=0.12, line_color=None)
    plot.hspan("test", source=level, color=_CVECTOR, line_width=2)
    dots = [
        plot.scatter("alpha", split, source=sources["spaces"], size=4.5, line_color=None, **style)
        for split in ("dev", "test")
        for style in [{"fill_color": SPLIT_COLOURS[split], "fill_alpha": 0.8}]
    ]
    ring = {"size": 13, "fill_color": None, "line_color": system_colour("refined"), "line_width": 2}
    plot.scatter("alpha", "accuracy", source=sources["chosen"], **ring)
    # On the overlay, the cursor moves without the dots being painted again.
    cursor = {"color": GREY, "line_width": 1.5, "line_dash": "dashed", "level": "overlay"}
    plot.vspan("alpha", source=sources["cursor"], **cursor)
    tips = [(s, f"@{s}{{0.0%}} (@{s}_low{{0.0%}} to @{s}_high{{0.0%}})") for s in ("dev", "test")]
    add_hover(plot, dots, [("α", "@alpha{0.0000}"), *tips])
    return plot


def alpha_plot(
    corpus: "Transcripts", curve: "AlphaCurve", cvector: "SystemResult | None", alpha: float
) -> Plot:
    spaces = {"alpha": curve.alphas}
    for split, accuracy in (("dev", curve.dev), ("test", curve.test)):
        low, high = wilson_interval(accuracy, len(corpus.rows(split)))
        spaces |= {split: accuracy, f"{split}_low": low, f"{split}_high": high}
    levels = [(cvector.accuracy(), *cvector.interval())] if cvector else []
    at, chosen = curve.nearest(alpha), curve.chosen
    legend = [Key(split, SPLIT_COLOURS[split], "circle") for split in ("dev", "test")]
    legend.append(Key("chosen on dev", system_colour("refined"), "ring"))
    legend += [Key(f"c-vector on test, {percent(test)}%", _CVECTOR) for test, *_ in levels]
    here = [f"{curve.alphas[at]:.3g}", percent(curve.dev[at]), percent(curve.test[at])]
    alpha_here, dev_here, test_here = (tag("b", number) for number in here)
    return Plot(
        "Accuracy of each topic space alone",
        f"A dot is one space. The one that dev picks scores {percent(curve.test[chosen])}% on "
        f"test, and the best on test {percent(curve.test.max())}%. The c-vector (with its 95% "
        "band) uses them all, and needs no choice of α.",
        {
            "spaces": spaces,
            "cvector": {
                name: np.array([level[i] for level in levels])
                for i, name in enumerate(["test", "low", "high"])
            },
            "chosen": {
                "alpha": curve.alphas[[chosen, chosen]],
                "accuracy": np.array([curve.dev[chosen], curve.test[chosen]]),
            },
            "cursor": {"alpha": [float(curve.alphas[at])]},
        },
        _draw,
        (corpus.name,),
        legend=legend,
        html=tag(
            "p",
            "At α = ",
            alpha_here,
            ": dev ",
            dev_here,
            "%, test ",
            test_here,
            "%",
            class_="readout",
        ),
        follow=_FOLLOW,
        hint="Click to move α.",
    )
