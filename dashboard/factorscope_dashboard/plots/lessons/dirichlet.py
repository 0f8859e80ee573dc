"""The Dirichlet lesson: what the prior expects at an α, and what real documents then get."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import pandas as pd

from factorscope.arrays import Array
from factorscope.experiments.lessons.dirichlet import (
    HIGHEST_ALPHA,
    LOWEST_ALPHA,
    contours,
    corner_probability,
    expected_entropy,
    log_density,
)
from factorscope_dashboard.plots.alpha_curve import alpha_cursor, alpha_figure, alpha_plot
from factorscope_dashboard.plots.colours import BLUE, PURPLE, RED
from factorscope_dashboard.plots.efr_stages import theme_columns
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.lessons.drawing import (
    SIDES,
    columns,
    fading,
    level,
    readouts,
    reworded,
)
from factorscope_dashboard.plots.notes import Plot, annotated, notes_of, to_frame
from factorscope_dashboard.plots.simplex import (
    CORNERS,
    DRAWS,
    dirichlet_draws,
    simplex_figure,
    simplex_plot,
)
from factorscope_dashboard.plots.style import Key, figure, side_by_side, styled

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.experiments.lessons.alpha_effects import AlphaEffects

_RINGS = contours(30)
_CENTRE = CORNERS.mean(axis=0)
_HEIGHT = 235
_SHADES = fading(BLUE)  # from a tenth of the flat density to ten times it


@lru_cache(maxsize=4)
def _ring_densities(alphas: tuple[float, ...]) -> Array:
    return np.array([log_density(alpha, _RINGS[:, 0]) / np.log(10) for alpha in alphas])


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):g}"


def prior_plot(alpha: float, topics: int, stops: tuple[float, ...] = ()) -> Plot:
    """The density beside the draws. `stops` are the other α that a slider can take."""
    draws = simplex_plot(alpha, stops, _HEIGHT)
    [moving] = notes_of(draws).frames
    keys = moving.keys
    # The fourth disc has no size: HoloViews would make one constant of three equal sizes.
    sizes = 16 * np.sqrt(corner_probability(keys))[:, None] * [1, 1, 1, 0]
    density = {"Rings": {"color": _ring_densities(tuple(keys))}, "Corners": {"size": sizes}}
    sums = {f"sum{n}": [_rounded(n * key) for key in keys] for n in (1, 3, topics)}
    frames = Frames(
        "alpha", keys, {**moving.columns, **density}, {**moving.captions, **sums}, log=True
    )
    shades = frames.at(alpha, "Rings")["color"]
    panels = [
        styled(_density_figure(shades, frames.at(alpha, "Corners")["size"]), title="Density"),
        styled(draws, title=f"{DRAWS} draws"),
    ]

    def values() -> pd.DataFrame:
        drawn = to_frame(draws)
        rings = pd.DataFrame(_RINGS[:, 0], columns=drawn.columns[:3])
        rings = rings.assign(alpha=alpha, series="contour", density_over_flat=10**shades)
        return pd.concat([drawn.assign(series="draw"), rings])

    return annotated(
        side_by_side(panels),
        "The prior, before any word is read",
        "Density: the bluer a mixture, the likelier. A disc's area is the chance that its topic "
        "holds over 99%, a peak too narrow to shade. Each dot is one mixture, drawn at random.",
        legend=[
            Key(label, _SHADES[shade], "square")
            for label, shade in (("5 × rarer", 38), ("as at α = 1", 128), ("5 × likelier", 217))
        ],
        html=notes_of(draws).html
        + readouts(
            (frames.caption(alpha, "sum1"), "α per topic"),
            (frames.caption(alpha, "sum3"), "its sum over 3 topics"),
            (frames.caption(alpha, f"sum{topics}"), f"its sum over {topics} topics"),
        ),
        csv=values,
        frames=[frames],
    )


def _density_figure(shades: Array, sizes: Array) -> Plot:
    # A band runs round its ring, then back round the next one in.
    loops = np.concatenate([_RINGS, _RINGS[:, :1]], axis=1) @ CORNERS
    inner = np.concatenate([loops[1:], np.broadcast_to(_CENTRE, loops[:1].shape)])
    outlines = np.concatenate([loops, inner[:, ::-1], loops[:, :1]], axis=1)
    bands = [{**columns(line), "color": s} for line, s in zip(outlines, shades, strict=True)]
    rings = hv.Polygons(bands, vdims="color", group="Rings")
    discs = hv.Points((*np.vstack([CORNERS, _CENTRE]).T, sizes), vdims="size", group="Corners")
    elements = [
        styled(rings, color="color", cmap=_SHADES, clim=(-1, 1), line_alpha=0),
        styled(discs, size="size", color=BLUE, line_width=0),
    ]
    return simplex_figure(elements, _HEIGHT)


def unequal_plot(alphas: tuple[float, ...]) -> Plot:
    """The density, draws and mean of a prior with an α for each of three topics."""
    x, y = (np.arange(120) + 0.5) / 120, (np.arange(104) + 0.5) / 104 * CORNERS[2, 1]
    places = np.dstack([*np.meshgrid(x, y), np.ones((len(y), len(x)))])
    mixtures = places @ np.linalg.inv(np.column_stack([CORNERS, np.ones(3)]))
    decades = log_density(alphas, mixtures.clip(1e-9)) / np.log(10)
    shades = np.where(mixtures.min(axis=2) > 0, np.interp(decades, [-1, 1], [0, 255]), 0)
    bounds = 0, 0, 1, CORNERS[2, 1]
    density = hv.Image(shades[::-1].astype(np.uint8), bounds=bounds, group="Density")
    draws, mean = dirichlet_draws(alphas), np.divide([alphas], sum(alphas))
    dots = hv.Points(columns(draws @ CORNERS), group="Draws")
    centre = hv.Points(columns(mean @ CORNERS), group="Mean")
    elements = [
        styled(density, cmap=_SHADES, clim=(0, 255), alpha=0.6),
        styled(dots, color=BLUE, size=3.5, line_width=0),
        styled(centre, color=RED, marker="plus", size=15, line_color="white"),
    ]
    shares = ((f"{share:.0%}", f"mean of {n}") for n, share in zip("ABC", mean[0], strict=True))
    return annotated(
        simplex_figure(elements, 260),
        "Unequal α: some topics are commoner",
        "Each topic's mean share is its α over their sum. The sum alone sets how tightly the draws "
        "gather there. The paper, and the rest of this page, keep them equal.",
        legend=[Key("draws, on the density", BLUE, "circle"), Key("mean", RED, "plus")],
        html=readouts(*shares, (f"{sum(alphas):g}", "sum of α")),
        csv=lambda: pd.DataFrame(draws, columns=["topic_a", "topic_b", "topic_c"]),
    )


def mixtures_plot(
    corpus: "Transcripts", effects: "AlphaEffects", alpha: float, stops: tuple[float, ...] = ()
) -> Plot:
    curve, keys = effects.curve, np.union1d(stops, alpha)
    spaces = np.array([curve.nearest(key) for key in keys])
    shares, fitted = 100 * effects.mixtures[spaces], curve.alphas[spaces]
    _, count, topics = shares.shape
    cuts = shares.cumsum(axis=2)[..., :-1].reshape(len(keys), -1)  # between a bar's slices
    largest = shares[..., 0]
    frames = Frames(
        "alpha",
        keys,
        {
            "Cuts": {"x0": cuts, "x1": cuts},
            "Largest": {"right": largest},
            "Documents": {"largest": largest},
        },
        {
            "alpha": [f"{value:.3g}" for value in fitted],
            "topics": [f"{2**bits:.1f}" for bits in curve.entropy[spaces]],
            "prior": [f"{_rounded(topics * value)} : {effects.words:.0f}" for value in fitted],
        },
        log=True,
    )
    named = theme_columns(corpus.themes, corpus.labels[effects.examples])
    named["id"] = np.array([corpus.ids[row] for row in effects.examples], dtype=object)
    low, high = -np.arange(count) - 0.38, -np.arange(count) + 0.38
    rows = {"left": np.zeros(count), "bottom": low, "right": np.full(count, 100), "top": high}
    rows |= named | frames.at(alpha, "Documents")
    whole = hv.Rectangles(rows, SIDES, ["colour", "id", "theme", "largest"], group="Documents")
    first = hv.Rectangles(rows | frames.at(alpha, "Largest"), SIDES, "colour", group="Largest")
    ends = {"y0": low.repeat(topics - 1), "y1": high.repeat(topics - 1)}
    tips = [("Document", "@id"), ("Theme", "@theme"), ("Largest share", "@largest{0}%")]
    elements = [
        styled(whole, color="colour", alpha=0.55, line_width=0, hover_tooltips=tips),
        styled(first, color="colour", line_width=0),
        styled(hv.Segments(ends | frames.at(alpha, "Cuts"), group="Cuts"), color="white"),
    ]
    axes: dict[str, Any] = {
        "xlim": (0, 100),
        "ylim": (0.45 - count, 0.55),
        "yaxis": None,
        "show_grid": False,
    }
    here, colours = frames.nearest(alpha), dict(zip(named["theme"], named["colour"], strict=True))
    return annotated(
        figure(elements, "Share of the document (%)", "", height=_HEIGHT + 5, **axes),
        f"The mixtures of {count} documents, given their words",
        "A bar is a document, and a slice is a topic, largest first. Its words pull towards a few "
        "topics; a large α pulls towards equal slices.",
        source=corpus.name,
        legend=[Key(theme, colour, "square") for theme, colour in colours.items()],
        html=readouts(
            (frames.caption(alpha, "alpha"), "α of the nearest model"),
            (frames.caption(alpha, "topics"), "effective number of topics"),
            (frames.caption(alpha, "prior"), "pseudo-counts : words"),
        ),
        csv=lambda: pd.DataFrame(
            {"id": named["id"], "theme": named["theme"], "alpha": fitted[here]}
            | {f"share_{n + 1}": share for n, share in enumerate(shares[here].T / 100)}
        ),
        frames=[frames],
    )


def entropy_plot(effects: "AlphaEffects", alpha: float) -> Plot:
    curve, topics = effects.curve, effects.mixtures.shape[2]
    bits = {"real": curve.entropy, "prior": expected_entropy(curve.alphas, topics)}
    captions = {name: [f"{value:.2f} bits" for value in values] for name, values in bits.items()}
    cursor = {"Cursor": {"alpha": curve.alphas[:, None]}}
    frames = Frames("alpha", curve.alphas, cursor, captions, log=True)
    smooth, most = np.geomspace(LOWEST_ALPHA, HIGHEST_ALPHA, 80), float(np.log2(topics))
    axes = "alpha", "entropy"
    prior = hv.Curve((smooth, expected_entropy(smooth, topics)), *axes, label="the prior's draws")
    real = hv.Scatter((curve.alphas, curve.entropy), *axes, group="Spaces", label="the documents")
    tips = [("α", "@alpha{0.0000}"), ("Entropy", "@entropy{0.00} bits")]
    elements = [
        styled(real, color=BLUE, size=4.5, hover_tooltips=tips),
        styled(prior, color=PURPLE, line_width=2),
        *level(most, 2 * LOWEST_ALPHA, "all topics equal", "left"),
        alpha_cursor(frames, alpha),
    ]
    return annotated(
        alpha_figure(elements, "Mean entropy (bits)", height=_HEIGHT, ylim=(0, 1.12 * most)),
        "How evenly a document spreads",
        "Entropy is 0 bits for a single topic, and gains one bit each time the number of topics "
        "doubles. At a small α, real documents use more topics than the prior expects.",
        html=readouts(
            (frames.caption(alpha, "real"), "the documents"),
            (frames.caption(alpha, "prior"), "the prior"),
        ),
        frames=[frames],
    )


def accuracy_plot(corpus: "Transcripts", effects: "AlphaEffects", alpha: float) -> Plot:
    luck = "the dev set is seldom the best on the test set"
    if corpus.protocol.dev != "dev":
        luck = "cross-validation is seldom the best on new calls"
    return reworded(
        alpha_plot(corpus, effects.curve, None, alpha),
        "How well each α tells the themes apart",
        "A dot is one topic model, used alone. Even neighbours differ by luck, so the best on "
        f"{luck}. The Views lesson avoids the choice: it uses many α at once.",
    )
