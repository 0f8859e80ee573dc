"""The topics of the space at an α. A topic's number is its column in the mixtures."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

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
const {{rows}} = card.querySelector("tbody"), {{term, telling}} = sources.terms.data
for (let rank = 0, i = at * rows.length; rank < rows.length; rank++, i++) {{
  const [number, size, words] = rows[rank].cells
  number.firstChild.textContent = `topic ${{topic[i]}}`
  number.firstChild.dataset.pick = topic[i]
  size.textContent = `${{(100 * share[i]).toFixed(1)}}%`
  const numbers = sources.words.data.word.slice({WORDS} * i, {WORDS} * (i + 1))
  numbers.forEach((word, place) => {{
    words.children[place].textContent = term[word]
    words.children[place].className = telling[word] ? "" : "soft"
  }})
}}
const shown = [+alphas[at].toPrecision(3), (2 ** entropy[at]).toFixed(1)]
card.querySelectorAll("b").forEach((part, i) => (part.textContent = shown[i]))
"""


@dataclass(frozen=True)
class RankedTopics:
    """Every space's, so that the browser can follow the α slider by itself."""

    curve: "AlphaCurve"
    topics: Array  # (spaces, shown), the most telling first
    shares: Array  # (spaces, shown)
    words: Array  # (spaces, shown, WORDS) numbers in `terms`
    terms: Array  # "" stands for no word
    telling: Array  # (terms,) 1 for a discriminative word

    @staticmethod
    def of(
        curve: "AlphaCurve",
        vocabulary: Sequence[str],
        discriminative: Collection[str] = (),
        shown: int = 10,
    ) -> "RankedTopics":
        """By how many of their top words are discriminative, then by size."""
        telling = np.array([word in discriminative for word in [*vocabulary, ""]], np.uint8)
        merit = telling[curve.top_words[..., :WORDS]].sum(axis=2) + curve.topic_shares
        topics = np.argsort(-merit, axis=1, kind="stable")[:, :shown]
        spaces = np.arange(len(topics))[:, None]
        used, words = np.unique(curve.top_words[spaces, topics, :WORDS], return_inverse=True)
        terms = np.array([vocabulary[word] if word >= 0 else "" for word in used], dtype=object)
        words = words.reshape(*topics.shape, -1).astype(np.min_scalar_type(len(used)))
        shares = curve.topic_shares[spaces, topics]
        return RankedTopics(curve, topics.astype(np.uint16), shares, words, terms, telling[used])


def top_words_plot(ranked: RankedTopics, alpha: float) -> Plot:
    curve = ranked.curve
    at = curve.nearest(alpha)
    lines = [", ".join(filter(None, ranked.terms[words])) for words in ranked.words[at]]
    rows = list(zip(ranked.topics[at], ranked.shares[at], lines, strict=True))

    def word(number: int) -> Markup:
        return tag("span", ranked.terms[number], class_="" if ranked.telling[number] else "soft")

    cells = [
        (
            picker(f"topic {n}", n, class_="link"),
            f"{percent(share)}%",
            Markup(" ").join(map(word, words)),
        )
        for (n, share, _), words in zip(rows, ranked.words[at], strict=True)
    ]
    here = tag("b", f"{curve.alphas[at]:.3g}"), tag("b", f"{2 ** curve.entropy[at]:.1f}")
    readout = ("At α = ", here[0], " a document spreads over about ", here[1], " topics")

    def sheet() -> Sheet:
        return ["alpha", "topic", "share", "words"], ((curve.alphas[at], *row) for row in rows)

    return Plot(
        "The most telling topics at this α",
        "Topics with the most discriminative words (in bold) come first. Each space finds topics "
        "of its own, so their numbers do not carry from one α to the next.",
        {
            "spaces": {"alpha": curve.alphas, "entropy": curve.entropy},
            "topics": {"topic": ranked.topics.ravel(), "share": ranked.shares.ravel()},
            "words": {"word": ranked.words.ravel()},
            "terms": {"term": ranked.terms, "telling": ranked.telling},
        },
        html=html_table(["Topic", "Share", "Likeliest words"], cells, "words topics")
        + tag("p", *readout, class_="readout"),
        sheet=sheet,
        follow=_FOLLOW,
        hint="Choose a topic to read its transcripts.",
    )
