"""What few labels buy, and whether a system's probabilities can be believed."""

from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope.scoring.accuracy import wilson_interval
from factorscope.scoring.spread import spread_of
from factorscope_dashboard.plots.colours import GREY, distinct_colours, system_colour
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import bar, html_rows, percent, tag
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, table
from factorscope_dashboard.plots.style import GUIDE, figure, styled
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS

if TYPE_CHECKING:
    from factorscope.experiments.themes.learning_curves import LearningCurves
    from factorscope.experiments.themes.reliability import Reliability

SLIDER = "labels_per_theme"


def learning_plot(curves: "LearningCurves", labels_per_theme: int | None = None) -> Plot:
    """Plot each system's accuracy against the number of labels that it had of each theme.

    Parameters
    ----------
    curves : LearningCurves
        From `learning_curves`.
    labels_per_theme : int, optional
        Where to draw a cursor.

    Returns
    -------
    holoviews.Overlay
    """
    counts, elements = curves.labels_per_theme, []
    tips = [("System", "@system"), ("Labels a theme", "@labels"), ("Accuracy", "@accuracy{0.0}%")]
    for system, colour in distinct_colours(curves.accuracies).items():
        name, means = SYSTEM_LABELS.get(system, system), curves.accuracies[system].mean(axis=1)
        data = {"labels": counts, "accuracy": 100 * means, "system": [name] * len(counts)}
        line = hv.Curve(data, "labels", "accuracy", label=name)
        dots = hv.Scatter(data, "labels", ["accuracy", "system"])
        elements.append(styled(line, color=colour, line_width=2))
        elements.append(styled(dots, color=colour, size=7, hover_tooltips=tips))
    frames = []
    if labels_per_theme is not None:
        frames = [Frames(SLIDER, counts, {"Cursor": {"labels": counts[:, None]}})]
        cursor = hv.VLines(frames[0].at(labels_per_theme, "Cursor"), "labels", group="Cursor")
        elements.append(styled(cursor, color=GREY, line_width=1.5, line_dash="dashed"))
    axis: dict[str, Any] = {"logx": True, "xticks": [(n, str(n)) for n in counts.tolist()]}
    axis["xlim"] = counts[0] / 1.15, counts[-1] * 1.15
    draws = next(iter(curves.accuracies.values())).shape[1]
    return annotated(
        figure(elements, "Labels per theme (log scale)", "Accuracy (%)", height=330, **axis),
        "Learning curves",
        f"A dot is the mean of {draws} random draws of labels, judged on other labelled calls. "
        "Every system may read the remaining training calls, without their themes. A theme with "
        "fewer labels gives all that it has.",
        source=curves.corpus,
        csv=curves.to_frame,
        frames=frames,
    )


def _deviation(rates: Array) -> Markup:
    deviation = spread_of(rates).deviation
    return tag("small", "" if deviation is None else f" ± {percent(deviation)}")


def ranking_plot(curves: "LearningCurves", labels_per_theme: int) -> Plot:
    """The systems at one point of their learning curves, the best first."""
    counts, colours = curves.labels_per_theme, distinct_colours(curves.accuracies)

    def rows(place: int) -> list[tuple[str, Markup, Markup]]:
        draws = {system: accuracies[place] for system, accuracies in curves.accuracies.items()}
        return [
            (
                SYSTEM_LABELS.get(system, system),
                bar(0, rates.mean(), colours[system]),
                tag("b", percent(rates.mean())) + _deviation(rates),
            )
            for system, rates in sorted(draws.items(), key=lambda item: -item[1].mean())
        ]

    captions = {"rows": [html_rows(rows(place)) for place in range(len(counts))]}
    frames = Frames(SLIDER, counts, captions=captions)
    place, values = frames.nearest(labels_per_theme), curves.to_frame()
    return table(
        values[values.labels_per_theme == counts[place]],
        "The systems at that many labels",
        "Mean accuracy (%), and its standard deviation over the draws.",
        source=curves.corpus,
        cells=Cells(["System", "", "Accuracy"], rows(place), "bars"),
        frames=[frames],
    )


def reliability_plot(reliability: "Reliability") -> Plot:
    """Plot how often a system is right against the probability that it claims.

    Parameters
    ----------
    reliability : Reliability
        From `reliability`.

    Returns
    -------
    holoviews.Overlay
    """
    diagonal = hv.Curve([(0, 0), (100, 100)], "claimed", "accuracy", group=GUIDE)
    elements = [styled(diagonal, color=GREY, line_dash="dotted", line_width=1)]
    tips = [("Claimed", "@claimed{0.0}%"), ("Right", "@accuracy{0.0}% of @documents")]
    for probability, label, colour in (
        (reliability.among_themes, "given that one theme is right", GREY),
        (reliability.probability, "allowing for none", system_colour(reliability.system)),
    ):
        claimed, accuracy, documents = reliability.curve(probability)
        data = {"claimed": 100 * claimed, "accuracy": 100 * accuracy, "documents": documents}
        low, high = 100 * np.array(list(map(wilson_interval, accuracy, documents))).T
        whiskers = hv.Segments((data["claimed"], low, data["claimed"], high))
        dots = hv.Scatter(data, "claimed", ["accuracy", "documents"])
        elements += [
            styled(whiskers, color=colour, alpha=0.45, line_width=1.5),
            styled(hv.Curve(data, "claimed", "accuracy", label=label), color=colour, line_width=2),
            styled(dots, color=colour, size=7, hover_tooltips=tips),
        ]
    limits: dict[str, Any] = {"xlim": (-2, 102), "ylim": (-2, 102)}
    return annotated(
        figure(elements, "Probability claimed (%)", "Right (%)", height=300, **limits),
        f"Reliability of {SYSTEM_LABELS.get(reliability.system, reliability.system)}",
        "Held-out calls in bins, with 95% intervals. Below the diagonal, a system is too sure. "
        "These calls are all on known themes, so the probability that allows for none of them, "
        "which predict gives, should lie above it.",
        source=reliability.corpus,
        csv=reliability.to_frame,
    )
