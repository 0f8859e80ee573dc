"""Colours that colour-blind readers can tell apart, on a light or a dark ground."""

from itertools import product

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
}

# Nobody can tell 44 hues apart, so past eight themes the shape changes too.
MARKERS = ("circle", "triangle", "square", "diamond", "inverted_triangle", "plus")
_STYLES = [(colour, marker) for marker, colour in product(MARKERS, PALETTE)]


def system_colour(system: str) -> str:
    """Variants of the systems above are olive."""
    return SYSTEM_COLOURS.get(system, OLIVE)


def theme_style(theme: int) -> tuple[str, str]:
    """The colour and marker of a theme, by its place among the corpus's sorted names."""
    return _STYLES[theme % len(_STYLES)]
