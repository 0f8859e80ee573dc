"""Colours that colour-blind readers can tell apart, on a light or a dark ground."""

from collections.abc import Iterable
from colorsys import hls_to_rgb
from itertools import chain, count, product

# Okabe and Ito's hues, with their black and yellow replaced by two of Paul Tol's.
BLUE, ORANGE, GREEN, RED = "#1f7fc4", "#e69f00", "#009e73", "#d55e00"
PINK, SKY, OLIVE, PURPLE = "#cc79a7", "#56b4e9", "#999933", "#9a55c9"
GREY = "#858d99"
PALETTE = (BLUE, ORANGE, GREEN, RED, PINK, SKY, OLIVE, PURPLE)

SPLIT_COLOURS = {"train": GREY, "dev": ORANGE, "test": SKY}
SYSTEM_COLOURS = {
    "refined": RED,
    "cvector": BLUE,
    "single_space": SKY,
    "mean_of_views": GREEN,
    "lda_svm": PINK,
    "tfidf_svm": ORANGE,
    "char_tfidf_svm": OLIVE,
    "refined_topics": PURPLE,
    "gmm": ORANGE,
    "mfa": PINK,
    "tmfa": BLUE,
    "tmfa-star": SKY,
    "tmfa-fixed": GREEN,
    "ivector": PURPLE,
    "vectors": "#a8734f",  # brown, which no system of either paper has
}

# Nobody can tell 44 hues apart, so past eight themes the shape changes too.
MARKERS = ("circle", "triangle", "square", "diamond", "inverted_triangle", "plus")
_STYLES = [(colour, marker) for marker, colour in product(MARKERS, PALETTE)]


def system_colour(system: str) -> str:
    """Variants of the systems above are olive."""
    return SYSTEM_COLOURS.get(system, OLIVE)


def distinct_colours(systems: Iterable[str]) -> dict[str, str]:
    """A colour each, for any names. Our own systems keep theirs, unless two of them share it."""
    names = list(systems)
    colours: dict[str, str] = {}
    for name in names:
        if name in SYSTEM_COLOURS and SYSTEM_COLOURS[name] not in colours.values():
            colours[name] = SYSTEM_COLOURS[name]
    spare = (c for c in chain(PALETTE, map(_further_colour, count())) if c not in colours.values())
    return {name: colours.get(name) or next(spare) for name in names}


def _further_colour(number: int) -> str:
    """Steps of the golden angle keep each hue far from those before it."""
    channels = hls_to_rgb(0.98 + 0.382 * number, 0.38 + 0.2 * (number % 2), 0.6)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def theme_style(theme: int) -> tuple[str, str]:
    """The colour and marker of a theme, by its place among the corpus's sorted names."""
    return _STYLES[theme % len(_STYLES)]
