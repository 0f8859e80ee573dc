"""The first paper's Fig. 3: the accuracy of each topic space alone, against its α."""

from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import pandas as pd
from markupsafe import Markup

from factorscope.scoring.accuracy import wilson_interval
from factorscope_dashboard.plots.colours import BLUE, GREY, RED, SPLIT_COLOURS, system_colour
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import percent, readout
from factorscope_dashboard.plots.notes import Plot, annotated
from factorscope_dashboard.plots.style import figure, styled

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.experiments.themes.results import AlphaCurve, SystemResult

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
    """With the c-vector's accuracy as a level, and a cursor at the space nearest to `alpha`.

    A corpus with no labels has no accuracy: it gets the number of topics that a document uses.
    """
    if not corpus.themes:
        return _spread_plot(corpus, curve, alpha)
    protocol, elements, values = corpus.protocol, [], {"alpha": curve.alphas}
    series = {name: getattr(curve, split) for split, name in protocol.columns.items()}
    for split, name in protocol.columns.items():
        accuracy = series[name]
        low, high = wilson_interval(accuracy, len(corpus.judged(split)))
        values |= {name: accuracy, f"{name}_low": low, f"{name}_high": high}
        data = {"alpha": curve.alphas, "accuracy": 100 * accuracy}
        data |= {"low": 100 * low, "high": 100 * high}
        dots = hv.Scatter(data, "alpha", ["accuracy", "low", "high"], group=split, label=name)
        style = {"color": SPLIT_COLOURS[split], "size": 4.5, "alpha": 0.8, "line_width": 0}
        elements.append(styled(dots, hover_tooltips=_TIPS, **style))

    chosen = curve.chosen
    picked = np.array([accuracy[chosen] for accuracy in series.values()])
    rings = {"alpha": curve.alphas[[chosen] * len(picked)], "accuracy": 100 * picked}
    ring = hv.Scatter(rings, "alpha", "accuracy", group="Chosen", label=f"chosen on {protocol.dev}")
    elements.append(styled(ring, color=RED, size=13, fill_alpha=0, line_width=2))
    values["chosen"] = np.arange(len(curve.alphas)) == chosen

    # These are there, empty, before the c-vector is, so that a page need not render again.
    level = np.array([(cvector.accuracy(), *cvector.interval())] if cvector else []).reshape(-1, 3)
    label = f"c-vector on {protocol.test}, {percent(level[0, 0])}%" if cvector else ""
    shown = dict(zip(["accuracy", "low", "high"], 100 * level.T, strict=True))
    band = hv.HSpans(shown, ["low", "high"], group="Interval")
    line = hv.HLines(shown, "accuracy", group="Cvector", label=label)
    colour = system_colour("cvector")
    elements.append(styled(band, color=colour, alpha=0.12, line_width=0))
    elements.append(styled(line, color=colour, line_width=2))
    if cvector:
        names = [f"cvector_{protocol.test}", "cvector_low", "cvector_high"]
        values |= dict(zip(names, level[0], strict=True))

    here = [
        ", ".join(f"{name} <b>{percent(accuracy[space])}</b>%" for name, accuracy in series.items())
        for space in range(len(curve.alphas))
    ]
    cursor, following = _cursor(curve, alpha, here)
    best = f"{percent(curve.test.max())}%"
    verdict = (
        f"The one that {protocol.dev} picks scores {percent(curve.test[chosen])}% on test, and the "
        f"best on test {best}."
        if len(series) > 1
        else f"The best scores {best} by cross-validation, which flatters it: it is the best of "
        "many on the same few calls."
    )
    return annotated(
        alpha_figure([*elements, *cursor], "Accuracy (%)", height=255),
        "Accuracy of each topic space alone",
        f"A dot is one space. {verdict} The c-vector (with its 95% band) uses them all, and needs "
        "no choice of α.",
        hint="Click to move α.",
        source=corpus.name,
        csv=lambda: pd.DataFrame(values),
        **following,
    )


def _spread_plot(corpus: "Transcripts", curve: "AlphaCurve", alpha: float | None) -> Plot:
    values = {"alpha": curve.alphas, "topics": 2**curve.entropy}
    dots = hv.Scatter(values, "alpha", "topics", group="Spaces")
    tips = [_TIPS[0], ("Topics", "@topics{0.0}")]
    dots = styled(dots, color=BLUE, size=4.5, line_width=0, hover_tooltips=tips)
    here = [f"about <b>{topics:.1f}</b> topics" for topics in values["topics"]]
    cursor, following = _cursor(curve, alpha, here)
    return annotated(
        alpha_figure([dots, *cursor], "Topics in a document", height=255),
        "How many topics a document spreads over",
        "A dot is one space, at 2 to the power of its documents' mean entropy. The larger α is, "
        "the more evenly a document is shared among the topics.",
        hint="Click to move α.",
        source=corpus.name,
        csv=lambda: pd.DataFrame(values),
        **following,
    )


def _cursor(
    curve: "AlphaCurve", alpha: float | None, numbers: list[str]
) -> tuple[list[Any], dict[str, Any]]:
    """The line and the notes that follow the α slider. `numbers` is our own HTML, by space."""
    if alpha is None:
        return [], {}
    spaces = zip(curve.alphas.tolist(), numbers, strict=True)
    here = [Markup(f"At α = <b>{one:.3g}</b>: {text}") for one, text in spaces]
    columns = {"Cursor": {"alpha": curve.alphas[:, None]}}
    frames = Frames("alpha", curve.alphas, columns, {"here": here}, log=True)
    notes = {"frames": [frames], "html": readout(frames.caption(alpha, "here"))}
    return [alpha_cursor(frames, alpha)], notes
