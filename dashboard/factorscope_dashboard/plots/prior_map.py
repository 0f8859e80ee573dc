"""Each topic space's accuracy, as a map over α and β."""

from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from factorscope.corpora.text.transcripts import UNJUDGED
from factorscope_dashboard.plots.markup import percent, picker
from factorscope_dashboard.plots.notes import Cells, Plot, table

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import AlphaCurve


def prior_map_plot(
    curve: "AlphaCurve", topics: int | None = None, current: int | None = None
) -> Plot:
    """Accuracy on dev over α and β, as a shaded table. Its CSV has every space.

    Parameters
    ----------
    curve : AlphaCurve
        `experiment.sweep.curve()`, of settings with several `betas`. With no labels, the map
        shows how many topics a document spreads over.
    topics : int, optional
        Which of the `topic_counts` to show. None is that of the space that dev picks.
    current : int, optional
        The place in `curve` of a cell to outline.
    """
    topics = topics or int(curve.topics[curve.chosen])
    grid, protocol = curve.maps()[topics], curve.protocol
    if protocol is UNJUDGED:
        values, best, deviations = 2**curve.entropy, None, None
        title, reading = "Topics in a document, over α and β", "2 to the power of the mean entropy."
    else:
        means, deviations = curve.over_seeds("dev")
        values, best = 100 * means, grid.flat[means[grid].argmax()]
        title = "Accuracy over α and β (%)"
        reading = f"Accuracy on {protocol.dev} of one space alone; the star is the best shown."
    if deviations is not None:
        reading += f" Mean ± standard deviation of {1 + len(curve.other_seeds)} seeds."
    # Squared, so that a few poor spaces do not make all the good ones look alike.
    shades = ((values - values[grid].min()) / (np.ptp(values[grid]) or 1)) ** 2

    def cell(point: int) -> Markup:
        about = f"α = {curve.alphas[point]:.3g}, β = {curve.betas[point]:g}"
        spread = "" if deviations is None else f" ±{percent(deviations[point])}"
        return picker(
            f"{values[point]:.1f}{spread}{' ★' if point == best else ''}",
            point,
            style=f"--share:{shades[point]:.0%}",
            title=about,
            aria_pressed=str(point == current).lower(),
        )

    header = ["β \\ α", *(f"{alpha:.3g}" for alpha in curve.alphas[grid[0]])]
    rows = [[f"{curve.betas[row[0]]:g}", *map(cell, row)] for row in grid.tolist()]
    return table(
        curve.to_frame()[curve.topics == topics],
        f"{title}, {topics} topics",
        f"{reading} A row is a β and a column an α. A small α gives a document few topics, and a "
        "small β gives a topic few words.",
        source=curve.corpus,
        hint="Choose a cell to see its topics.",
        cells=Cells(header, rows, "prior-map"),
    )
