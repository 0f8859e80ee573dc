"""The largest topics of the space at an α. A topic's number is its column in the mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope_dashboard.plots.alpha_curve import NEAREST_SPACE
from factorscope_dashboard.plots.markup import html_table, percent, picker, tag
from factorscope_dashboard.plots.plot import Plot, Sheet

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import AlphaCurve

WORDS = 8

_FOLLOW = f"""
const {{alpha: alphas, entropy}} = sources.spaces.data, {{topic, share}} = sources.topics.data
{NEAREST_SPACE}
const {{rows}} = card.querySelector("tbody"), terms = sources.terms.data.term
for (let rank = 0, i = at * rows.length; rank < rows.length; rank++, i++) {{
  const [number, size, words] = rows[rank].cells
  number.firstChild.textContent = `topic ${{topic[i]}}`
  number.firstChild.dataset.pick = topic[i]
  size.textContent = `${{(100 * share[i]).toFixed(1)}}%`
  const numbers = sources.words.data.word.slice({WORDS} * i, {WORDS} * (i + 1))
  words.textContent = Array.from(numbers, (word) => terms[word]).filter(Boolean).join(", ")
}}
const shown = [+alphas[at].toPrecision(3), (2 ** entropy[at]).toFixed(1)]
card.querySelectorAll("b").forEach((part, i) => (part.textContent = shown[i]))
"""


@dataclass(frozen=True)
class LargestTopics:
    """Every space's, so that the browser can follow the α slider by itself."""

    curve: "AlphaCurve"
    topics: Array  # (spaces, shown), largest first
    shares: Array  # (spaces, shown)
    words: Array  # (spaces, shown, WORDS) numbers in `terms`
    terms: Array  # "" stands for no word

    @staticmethod
    def of(curve: "AlphaCurve", vocabulary: Sequence[str], shown: int = 10) -> "LargestTopics":
        topics = np.argsort(-curve.topic_shares, axis=1, kind="stable")[:, :shown]
        spaces = np.arange(len(topics))[:, None]
        used, words = np.unique(curve.top_words[spaces, topics, :WORDS], return_inverse=True)
        terms = np.array([vocabulary[word] if word >= 0 else "" for word in used], dtype=object)
        words = words.reshape(*topics.shape, -1).astype(np.min_scalar_type(len(used)))
        shares = curve.topic_shares[spaces, topics]
        return LargestTopics(curve, topics.astype(np.uint16), shares, words, terms)


def top_words_plot(largest: LargestTopics, alpha: float) -> Plot:
    curve = largest.curve
    at = curve.nearest(alpha)
    lines = [", ".join(filter(None, largest.terms[words])) for words in largest.words[at]]
    rows = list(zip(largest.topics[at], largest.shares[at], lines, strict=True))
    cells = [(picker(f"topic {n}", n, class_="link"), f"{percent(s)}%", w) for n, s, w in rows]
    here = tag("b", f"{curve.alphas[at]:.3g}"), tag("b", f"{2 ** curve.entropy[at]:.1f}")
    readout = ("At α = ", here[0], " a document spreads over about ", here[1], " topics")

    def sheet() -> Sheet:
        return ["alpha", "topic", "share", "words"], ((curve.alphas[at], *row) for row in rows)

    return Plot(
        "The largest topics at this α",
        "Each space finds topics of its own, so the numbers do not carry from one α to the next. "
        "Choose a topic to read the transcripts that use it most.",
        {
            "spaces": {"alpha": curve.alphas, "entropy": curve.entropy},
            "topics": {"topic": largest.topics.ravel(), "share": largest.shares.ravel()},
            "words": {"word": largest.words.ravel()},
            "terms": {"term": largest.terms},
        },
        html=html_table(["Topic", "Share", "Likeliest words"], cells, "words topics")
        + tag("p", *readout, class_="readout"),
        sheet=sheet,
        follow=_FOLLOW,
    )
