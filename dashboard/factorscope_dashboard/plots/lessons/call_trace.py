"""The views lesson: one transcript, its views, their Gaussians and its c-vector."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import pandas as pd

from factorscope.corpora.text.word_errors import align_words
from factorscope.experiments.lessons.call_trace import CallVector, CallViews
from factorscope_dashboard.plots.colours import BLUE, GREY, ORANGE, PALETTE, RED, theme_style
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.lessons.drawing import SIDES, bars, fading, readouts, reworded
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Plot, annotated, table
from factorscope_dashboard.plots.style import Key, figure, styled
from factorscope_dashboard.plots.transcripts import LONGEST, probabilities_plot

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts

_DEVIATIONS = 4  # at which a cell has its full colour
_ERRORS = {"substitution": "substituted", "deletion": "deleted", "insertion": "inserted"}


def errors_plot(corpus: "Transcripts", row: int) -> Plot:
    """What the recogniser wrote, with what was really said over each error."""
    heard, theme = corpus.texts[row], corpus.themes[corpus.labels[row]]
    aligned = align_words(corpus.clean_texts[row], heard) if corpus.clean_texts else []
    parts: list[str] = []
    done = 0
    for word in aligned:
        if word.kind != "correct" and word.end <= LONGEST:
            gap = " " if word.kind == "deletion" else ""
            ruby = tag("ruby", word.heard or "–", tag("rt", word.said or "+"), class_=word.kind)
            parts += [heard[done : word.start], gap, ruby]
            done = word.end
    kinds = Counter[str](word.kind for word in aligned)
    rate = (len(aligned) - kinds["correct"]) / max(len(aligned) - kinds["insertion"], 1)
    counts = [(kinds[kind], label) for kind, label in _ERRORS.items()]
    text = tag("p", *parts, heard[done:LONGEST], " …" if len(heard) > LONGEST else "")
    rows: list[tuple[str, ...]] = [(word.kind, word.said, word.heard) for word in aligned]
    html = tag("div", text, class_="recognised", tabindex=0, role="group", aria_label="Transcript")
    if aligned:
        reading = (
            "Errors are underlined, with what was really said above them. A dash is a deleted "
            "word, and + marks an inserted one."
        )
        html += readouts(*counts, (f"{rate:.0%}", "word error rate"))
    else:
        reading = "There is no clean text to compare with. Raise the word error rate to add errors."
    return table(
        pd.DataFrame(rows or [("", "", heard)], columns=["kind", "said", "heard"]),
        f"1. One transcript, about “{theme}”",
        reading,
        source=corpus.name,
        html=html,
    )


def views_plot(views: CallViews, themes: Sequence[str], own: int, alpha: float) -> Plot:
    """Where themes outnumber the colours, only the call's `own` has one."""
    named = range(len(themes)) if len(themes) <= len(PALETTE) else [own]
    spaces, count = views.deviations.shape
    starred = np.where(views.present, views.words, np.char.add(views.words, "*"))
    captions = {
        "number": [str(n + 1) for n in range(spaces)],
        "expected": [", ".join(starred[views.top_words(n)]) for n in range(spaces)],
    }
    frames = Frames("alpha", views.alphas, {"Cursor": {"alpha": views.alphas[:, None]}}, captions)

    bottom, height = views.alphas[0] / 2, spaces * views.alphas[0]
    top = bottom + height
    below = bottom - 0.05 * height  # leaves room for a strip of the words' theme colours
    owners = views.word_themes.tolist()
    words = bars(np.arange(count) + 0.5, top, 1) | {
        "bottom": np.full(count, below),
        "word": np.array(views.words, dtype=object),
        "theme": np.array([themes[theme] for theme in owners], dtype=object),
        "colour": np.array([theme_style(n)[0] if n in named else f"{GREY}50" for n in owners]),
    }
    image = hv.Image(views.deviations[::-1], bounds=(0, bottom, count, top), group="Views")
    strip = words | {"top": np.full(count, bottom - 0.012 * height)}
    hovered = hv.Rectangles(words, SIDES, ["word", "theme"], group="Words")
    cursor = hv.HLines(frames.at(alpha, "Cursor"), "alpha", group="Cursor")
    elements = [
        styled(image, cmap=fading(RED), clim=(0, _DEVIATIONS)),
        styled(hv.Rectangles(strip, SIDES, "colour"), color="colour", line_width=0),
        styled(hovered, alpha=0, hover_tooltips=[("Word", "@word"), ("Theme", "@theme")]),
        styled(cursor, color=GREY, line_width=2),
    ]
    axes: dict[str, Any] = {
        "xlim": (0, count),
        "ylim": (below, top),
        "xaxis": None,
        "show_grid": False,
    }
    expected = frames.caption(alpha, "expected", "i")
    narration = ["View ", frames.caption(alpha, "number"), " most expects ", expected]
    return annotated(
        figure(elements, "", "α of the topic model", height=245, **axes),
        f"2. Its {spaces} views: a row for each topic model",
        f"A column is one of {count} discriminative words, grouped by theme. The stronger a "
        "cell's colour, the likelier that view finds the word here than in most calls.",
        legend=[Key(themes[theme], theme_style(theme)[0], "square") for theme in named],
        html=tag("p", *narration, " ", tag("small", "* not in the transcript"), class_="narration"),
        csv=lambda: pd.DataFrame(
            np.column_stack([views.alphas, views.probabilities]), columns=["alpha", *views.words]
        ),
        frames=[frames],
    )


def occupancy_plot(call: CallVector, alpha: float) -> Plot:
    numbers = np.arange(len(call.occupancy)) + 1
    counts = {"gaussian": numbers, "views": call.occupancy}
    here = {name: column[call.best_gaussians, None] for name, column in counts.items()}
    frames = Frames("alpha", call.alphas, {"Here": here})
    filled = hv.Rectangles(
        bars(numbers, call.occupancy, 0.8) | counts, SIDES, list(counts), group="Gaussians"
    )
    mark = hv.Points(frames.at(alpha, "Here"), list(here), group="Here", label="the chosen view")
    tips = [("Gaussian", "@gaussian"), ("Views", "@views{0.0}")]
    elements = [
        styled(filled, color=GREY, line_width=0, hover_tooltips=tips),
        styled(mark, marker="inverted_triangle", size=12, color=BLUE),
    ]
    used = len(set(call.best_gaussians.tolist()))
    where = f"This call's {len(call.alphas)} views fall in {used} of the {len(numbers)}."
    if len(numbers) == 1:
        where = "Here there is only one; a sweep of more spaces can support more."
    ticks = numbers.tolist() if len(numbers) <= 8 else 5
    return annotated(
        figure(elements, "Gaussian", "Views in it", height=210, ylim=(0, None), xticks=ticks),
        "3. Its views among the Gaussians",
        f"Each Gaussian is a cluster of the training calls' views. {where} For each, we keep only "
        "their count and their mean shift from its centre.",
        csv=lambda: pd.DataFrame(counts),
        frames=[frames],
    )


def vector_plot(call: CallVector) -> Plot:
    numbers = np.arange(len(call.vector)) + 1
    values = {"coordinate": numbers, "heard": call.vector}
    heard = hv.Rectangles(
        bars(numbers, call.vector, 0.8), SIDES, group="Heard", label="as recognised"
    )
    elements = [styled(heard, color=BLUE, line_width=0)]
    reading = f"The {len(numbers)} numbers that best explain those shifts, after EFR (next lesson)."
    if (clean := call.clean_vector) is not None:
        values["said"] = clean
        said = hv.Scatter(values, "coordinate", "said", group="Said", label="as spoken")
        elements.append(styled(said, size=4.5, color=ORANGE))
        reading += (
            f" Its cosine with the clean text's is {call.vector @ clean:.2f}; 1 is identical."
        )
    return annotated(
        figure(elements, "Coordinate", "Value", height=210),
        "4. Its c-vector",
        reading,
        csv=lambda: pd.DataFrame(values),
    )


def prediction_plot(call: CallVector, themes: Sequence[str], own: int) -> Plot:
    return reworded(
        probabilities_plot(themes, call.probabilities, "cvector"),
        "5. The predicted theme",
        f"From the c-vector alone. The true theme is “{themes[own]}”.",
    )
