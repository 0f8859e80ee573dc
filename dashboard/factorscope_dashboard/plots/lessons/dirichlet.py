"""The Dirichlet lesson: what the prior expects at an α, and what real documents then get."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh.transform import linear_cmap

from factorscope.arrays import Array
from factorscope.experiments.lessons.dirichlet import (
    HIGHEST_ALPHA,
    LOWEST_ALPHA,
    contours,
    cornered,
    expected_entropy,
    log_density,
)
from factorscope_dashboard.plots.alpha_curve import alpha_figure
from factorscope_dashboard.plots.colours import BLUE, GREY, PURPLE, theme_style
from factorscope_dashboard.plots.lessons.drawing import NOTE, columns, fading, readouts, scrubbed
from factorscope_dashboard.plots.lessons.film import Film
from factorscope_dashboard.plots.plot import Key, Plot, Sources, add_hover, new_figure, percent_axis
from factorscope_dashboard.plots.simplex import CORNERS, DRAWS, simplex_figure, simplex_plot

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.experiments.lessons.alpha_effects import AlphaEffects

_RINGS = contours(30)
_DECADES = 1  # of density, each way from flat, that the colours span
_SMOOTH = np.geomspace(LOWEST_ALPHA, HIGHEST_ALPHA, 80)
_HEIGHT = 235
_SHADES = fading(BLUE)


@lru_cache(maxsize=4)
def _ring_densities(alphas: tuple[float, ...]) -> Array:
    return np.array([log_density(alpha, _RINGS[:, 0]) / np.log(10) for alpha in alphas])


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):g}"


def prior_plot(alpha: float, topics: int, stops: Sequence[float] = ()) -> Plot:
    """The density beside the draws. `stops` are the other α that a slider can take."""
    keys, draws = np.union1d(stops, alpha), simplex_plot(alpha)
    captions = {
        name: [_rounded(count * key) for key in keys]
        for name, count in (("each", 1), ("three", 3), ("all", topics))
    }
    frames = {
        "rings": {"log10_density": _ring_densities(tuple(keys))},
        "spikes": {"size": 16 * np.sqrt(cornered(keys))[:, None].repeat(3, axis=1)},
    }
    film, outlines = Film("alpha", alpha, keys, frames, captions), _RINGS @ CORNERS
    # A band runs round its ring, then back round the next one in.
    loops = np.concatenate([outlines, outlines[:, :1]], axis=1)
    inner = np.concatenate([loops[1:], np.broadcast_to(CORNERS.mean(axis=0), loops[:1].shape)])
    bands = np.concatenate([loops, inner[:, ::-1]], axis=1).astype(np.float32)
    rings = {"xs": list(bands[..., 0]), "ys": list(bands[..., 1])}
    sums = readouts(
        (film.caption("each"), "α per topic"),
        (film.caption("three"), "its sum over 3 topics"),
        (film.caption("all"), f"its sum over {topics} topics"),
    )
    return replace(
        draws,
        title="What α expects, before reading a word",
        reading="Discs stand for spikes too thin to paint. To rule is to hold over 90%.",
        data={**draws.data, **film.data(rings=rings, spikes=columns(CORNERS))},
        draw=_draw_prior,
        shape=(draws.draw,),
        legend=[
            Key(label, _SHADES[shade], "square")
            for label, shade in (("5 × rarer", 38), ("as at α = 1", 128), ("5 × likelier", 217))
        ],
        html=draws.html + sums,
        follow=f"{{{film.follow}}}\ncard = card.querySelector('.readout')\n{draws.follow}",
    )


def _draw_prior(sources: Sources, draw_draws: Any) -> list[Any]:
    density, draws = simplex_figure(_HEIGHT), draw_draws(sources)
    shade = linear_cmap("log10_density", _SHADES, -_DECADES, _DECADES)
    density.patches("xs", "ys", source=sources["rings"], fill_color=shade, line_color=None)
    density.scatter("x", "y", "size", source=sources["spikes"], color=BLUE, line_color=None)
    density.title.text, draws.title.text, draws.height = "Density", f"{DRAWS} draws", _HEIGHT
    for plot in (density, draws):
        plot.title.align = "center"
        plot.x_range.range_padding, plot.min_border_right = 0.3, 0
        plot.x_range.renderers = plot.y_range.renderers = plot.renderers[:1]  # the triangle
        scrubbed(plot, sources["rings"], sources["spikes"], sources["draws"])
    return [density, draws]


def _nearest(effects: "AlphaEffects", alpha: float, stops: Sequence[float]) -> tuple[Array, Array]:
    """A slider's values, and the space that is nearest to each."""
    keys = np.union1d(stops, alpha)
    return keys, np.array([effects.curve.nearest(key) for key in keys])


def mixtures_plot(
    corpus: "Transcripts", effects: "AlphaEffects", alpha: float, stops: Sequence[float] = ()
) -> Plot:
    keys, spaces = _nearest(effects, alpha, stops)
    mixtures, curve = effects.mixtures[spaces], effects.curve
    _, count, topics = mixtures.shape
    labels, places = corpus.labels[effects.examples].tolist(), -np.arange(count)
    themes, colours = [corpus.themes[n] for n in labels], [theme_style(n)[0] for n in labels]
    prior = topics * curve.alphas[spaces]
    film = Film(
        "alpha",
        alpha,
        keys,
        {
            "cuts": {"at": mixtures.cumsum(axis=2)[..., :-1].reshape(len(keys), -1)},
            "documents": {"largest": mixtures[..., 0]},
        },
        {
            "alpha": [f"{value:.3g}" for value in curve.alphas[spaces]],
            "topics": [f"{2**bits:.1f}" for bits in curve.entropy[spaces]],
            "prior": [f"{_rounded(free)} : {effects.words:.0f}" for free in prior],
        },
    )
    ids, rows = [corpus.ids[row] for row in effects.examples], places.repeat(topics - 1)
    here, fitted = mixtures[film.nearest], curve.alphas[spaces[film.nearest]]
    return Plot(
        f"What {count} documents get, once read",
        "The words pull towards a few topics, and α towards an even blend.",
        film.data(
            documents={"id": ids, "theme": themes, "place": places, "colour": colours},
            cuts={"low": rows - 0.38, "high": rows + 0.38},
        ),
        _draw_mixtures,
        (count,),
        legend=[
            Key(theme, colour, "square") for theme, colour in zip(themes, colours, strict=True)
        ],
        html=readouts(
            (film.caption("alpha"), "α of the nearest space"),
            (film.caption("topics"), "topics in effective use"),
            (film.caption("prior"), "free words : real ones"),
        ),
        sheet=lambda: (
            ["id", "theme", "alpha", *(f"share_{n + 1}" for n in range(topics))],
            ([*names, fitted, *shares] for *names, shares in zip(ids, themes, here, strict=True)),
        ),
        follow=film.follow,
    )


def _draw_mixtures(sources: Sources, count: int) -> Any:
    label = "Share (%): a slice for each topic, largest first"
    plot = new_figure(
        label, "Documents", height=_HEIGHT + 5, x_range=(0, 1), y_range=(0.45 - count, 0.55)
    )
    percent_axis(plot.xaxis)
    plot.grid.visible = False
    plot.yaxis.update(ticker=[], axis_line_color=None)

    style = {"source": sources["documents"], "color": "colour", "line_color": None}
    whole = plot.hbar("place", 0.76, 1, fill_alpha=0.55, **style)
    plot.hbar("place", 0.76, "largest", **style)
    plot.segment("at", "low", "at", "high", source=sources["cuts"], color="white")
    add_hover(
        plot, [whole], [("Document", "@id"), ("Theme", "@theme"), ("Largest", "@largest{0%}")]
    )
    return scrubbed(plot, sources["documents"], sources["cuts"])


def entropy_plot(effects: "AlphaEffects", alpha: float, stops: Sequence[float] = ()) -> Plot:
    curve, topics = effects.curve, effects.mixtures.shape[2]
    keys, spaces = _nearest(effects, alpha, stops)
    prior = expected_entropy(curve.alphas, topics)
    film = Film(
        "alpha",
        alpha,
        keys,
        {"cursor": {"alpha": curve.alphas[spaces, None]}},
        {
            "prior": [f"{bits:.2f} bits" for bits in prior[spaces]],
            "real": [f"{bits:.2f} bits" for bits in curve.entropy[spaces]],
        },
    )
    return Plot(
        "How evenly a document spreads",
        "Entropy is 0 bits for a single topic, and gains one each time the number of topics in"
        " use doubles. With a small α, the words insist on more topics than the prior expects.",
        film.data(
            spaces={"alpha": curve.alphas, "entropy": curve.entropy, "prior": prior},
            prior={"alpha": _SMOOTH, "entropy": expected_entropy(_SMOOTH, topics)},
        ),
        _draw_entropy,
        (topics,),
        [Key("the documents, on average", BLUE, "circle"), Key("the prior's draws", PURPLE)],
        readouts((film.caption("real"), "the documents"), (film.caption("prior"), "the prior")),
        follow=film.follow,
    )


def _draw_entropy(sources: Sources, topics: int) -> Any:
    most = float(np.log2(topics))
    plot = alpha_figure("Entropy (bits)", height=_HEIGHT, y_range=(0, 1.12 * most))
    plot.hspan(most, color=GREY, line_dash="dotted")
    plot.text([2 * LOWEST_ALPHA], [most], ["all topics equal"], y_offset=-2, **NOTE)
    plot.line("alpha", "entropy", source=sources["prior"], color=PURPLE, line_width=2)
    dots = plot.scatter("alpha", "entropy", source=sources["spaces"], size=4.5, color=BLUE)
    plot.x_range.renderers = list(plot.renderers)
    plot.vspan("alpha", source=sources["cursor"], color=GREY, line_width=1.5, line_dash="dashed")
    add_hover(plot, [dots], [("α", "@alpha{0.0000}"), ("Entropy", "@entropy{0.00} bits")])
    return scrubbed(plot, sources["cursor"])
