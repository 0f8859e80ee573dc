"""The views lesson: one transcript, its views, their Gaussians and its c-vector."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh.models import LinearColorMapper
from markupsafe import Markup

from factorscope.corpora.text.word_errors import align_words
from factorscope.experiments.lessons.call_trace import CallVector, CallViews
from factorscope_dashboard.plots.colours import BLUE, GREY, ORANGE, PALETTE, RED, theme_style
from factorscope_dashboard.plots.lessons.drawing import fading, readouts, scrubbed
from factorscope_dashboard.plots.lessons.film import Film
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import Key, Plot, Sources, add_hover, new_figure
from factorscope_dashboard.plots.transcripts import LONGEST

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts

_DEVIATIONS = 4  # at which a cell has its full colour
_ERRORS = {"substitution": "misheard", "deletion": "dropped", "insertion": "added"}


def errors_plot(corpus: "Transcripts", row: int) -> Plot:
    """What the recogniser wrote, with what was really said over each error."""
    heard, theme = corpus.texts[row], corpus.themes[corpus.labels[row]]
    aligned = align_words(corpus.clean_texts[row], heard) if corpus.clean_texts else []
    parts: list[str] = []
    done = 0
    for word in aligned:
        if word.kind != "correct" and word.end <= LONGEST:
            gap = " " * (word.kind == "deletion")
            ruby = tag("ruby", word.heard or "–", tag("rt", word.said or "+"), class_=word.kind)
            parts += [heard[done : word.start], gap, ruby]
            done = word.end
    kinds = Counter(word.kind for word in aligned)
    rate = (len(aligned) - kinds["correct"]) / max(len(aligned) - kinds["insertion"], 1)
    counts = [(kinds[kind], label) for kind, label in _ERRORS.items()]  # type: ignore[index]
    text = tag("p", *parts, heard[done:LONGEST], " …" * (len(heard) > LONGEST))
    return Plot(
        f"1. One transcript, about “{theme}”",
        "Errors are underlined, with what was really said above them."
        if aligned
        else "There is no clean text to compare with. Raise the word error rate to add errors.",
        html=tag("div", text, class_="heard", tabindex=0)
        + (readouts(*counts, (f"{rate:.0%}", "word error rate")) if aligned else Markup()),
        sheet=lambda: (
            ["kind", "said", "heard"],
            [(word.kind, word.said, word.heard) for word in aligned] or [("", "", heard)],
        ),
    )


def views_plot(views: CallViews, themes: Sequence[str], own: int, alpha: float) -> Plot:
    """Where themes outnumber the colours, only the call's `own` has one."""
    named = range(len(themes)) if len(themes) <= len(PALETTE) else [own]
    spaces, count = views.deviations.shape
    step, owners = views.alphas[0], views.word_themes.tolist()
    expected = [
        ", ".join(views.words[word] + "*" * (not views.spoken[word]) for word in views.top_words(n))
        for n in range(spaces)
    ]
    film = Film(
        "alpha",
        alpha,
        views.alphas,
        {"cursor": {"alpha": views.alphas[:, None]}},
        {"number": [str(n + 1) for n in range(spaces)], "expected": expected},
    )
    words = {
        "word": views.words,
        "theme": [themes[theme] for theme in owners],
        "place": np.arange(count) + 0.5,
        "colour": [theme_style(theme)[0] if theme in named else f"{GREY}50" for theme in owners],
    }
    telling = ["View ", film.caption("number"), " stresses ", film.caption("expected", "i")]
    return Plot(
        f"2. Its {spaces} views: a row for each topic model",
        "",
        film.data(words=words, views={"deviations": [views.deviations]}),
        _draw_views,
        (spaces, count, float(step)),
        [Key(themes[theme], theme_style(theme)[0], "square") for theme in named],
        tag("p", *telling, tag("small", " (* not in the transcript)"), class_="telling"),
        lambda: (
            ["alpha", *views.words],
            ([a, *row] for a, row in zip(views.alphas, views.probabilities, strict=True)),
        ),
        film.follow,
    )


def _draw_views(sources: Sources, spaces: int, words: int, step: float) -> Any:
    bottom, height = step / 2, spaces * step
    strip = bottom - 0.05 * height
    plot = new_figure(
        f"{words} key words, by theme. Colour: likelier than in most calls",
        "α of the topic model",
        height=270,
        x_range=(0, words),
        y_range=(strip, bottom + height * 1.01),
    )
    plot.grid.visible, plot.xaxis.ticker = False, []
    shades = LinearColorMapper(palette=fading(RED), low=0, high=_DEVIATIONS)
    plot.image("deviations", 0, bottom, words, height, source=sources["views"], color_mapper=shades)
    bars = {"source": sources["words"], "line_color": None}
    plot.vbar("place", 1, bottom - 0.012 * height, strip, fill_color="colour", **bars)
    column = plot.vbar("place", 1, bottom + height, strip, fill_alpha=0, **bars)
    plot.hspan("alpha", source=sources["cursor"], color=GREY, line_width=2)
    add_hover(plot, [column], [("Word", "@word"), ("Theme", "@theme")], point_policy="follow_mouse")
    return scrubbed(plot, sources["cursor"])


def occupancy_plot(call: CallVector, alpha: float) -> Plot:
    numbers = np.arange(len(call.occupancy)) + 1
    here = {"gaussian": numbers[call.homes, None], "views": call.occupancy[call.homes, None]}
    film = Film("alpha", alpha, call.alphas, {"here": here})
    return Plot(
        "3. Where the views land",
        f"The Gaussians map the views of all training calls. This call's {len(call.alphas)} views"
        f" fall in {len(set(call.homes.tolist()))} of the {len(numbers)}. Each keeps only a count,"
        " and how far off its centre they lie.",
        film.data(gaussians={"gaussian": numbers, "views": call.occupancy}),
        _draw_occupancy,
        legend=[Key("holds the chosen view", BLUE, "inverted_triangle")],
        follow=film.follow,
    )


def _draw_occupancy(sources: Sources) -> Any:
    plot = new_figure("Gaussian", "Views in it (occupancy)", height=210)
    plot.y_range.update(start=0, range_padding=0.2)
    bars = plot.vbar("gaussian", 0.8, "views", source=sources["gaussians"], color=GREY)
    mark = {"marker": "inverted_triangle", "size": 12, "color": BLUE}
    plot.scatter("gaussian", "views", source=sources["here"], **mark)
    add_hover(plot, [bars], [("Gaussian", "@gaussian"), ("Views", "@views{0.0}")], mode="vline")
    return plot


def vector_plot(call: CallVector) -> Plot:
    clean, size = call.clean_vector, len(call.vector)
    said = np.full(size, np.nan) if clean is None else clean
    reading = f"The {size} numbers that best explain those shifts, after EFR (the next lesson)."
    if clean is not None:
        reading += (
            f" Its cosine with the clean text's is {call.vector @ clean:.2f}; 1 is identical."
        )
    return Plot(
        "4. Its c-vector",
        reading,
        {"vector": {"coordinate": np.arange(size) + 1, "heard": call.vector, "said": said}},
        _draw_vector,
        legend=[Key("as heard", BLUE, "square")]
        + [Key("as said", ORANGE, "circle")] * (clean is not None),
    )


def _draw_vector(sources: Sources) -> Any:
    plot = new_figure("Coordinate", "Value", height=210)
    plot.vbar("coordinate", 0.8, "heard", source=sources["vector"], color=BLUE, line_color=None)
    plot.scatter("coordinate", "said", source=sources["vector"], size=4.5, color=ORANGE)
    return plot
