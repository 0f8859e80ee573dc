"""The topics of the space at an α. A topic's number is its column in the mixtures."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from factorscope.experiments.themes.settings import RELEVANCES
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import html_rows, percent, picker, readout, tag
from factorscope_dashboard.plots.notes import Cells, Plot, table

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import AlphaCurve

DEFAULT_RELEVANCE = 0.6  # what readers found best in Sievert and Shirley's study (2014)
_HEADER = ["Topic", "Share", "Most relevant words"]
_SPREAD = Markup("At α = <b>{:.3g}</b> a document spreads over about <b>{:.1f}</b> topics")


@cache
def _topic_button(topic: int) -> Markup:
    return picker(f"topic {topic}", topic, class_="link")


def top_words_plot(
    curve: "AlphaCurve",
    vocabulary: Sequence[str],
    alpha: float,
    relevance: float = DEFAULT_RELEVANCE,
    discriminative: Collection[str] = (),
    shown: int = 10,
    stops: Sequence[float] = (),
) -> Plot:
    """The `shown` topics with the most `discriminative` words, then the largest.

    Words are ranked by λ log P(w | topic) + (1 − λ) log(P(w | topic) / P(w)), at the nearest
    λ to `relevance` that the sweep keeps. With `stops`, it follows a slider over those α.
    """
    telling = np.array([word in discriminative for word in [*vocabulary, ""]])  # −1 is no word
    level = int(np.abs(np.array(RELEVANCES) - relevance).argmin())

    def topics_of(space: int) -> list[int]:
        # A share is at most 1, so it only breaks ties between the counts.
        merit = telling[curve.top_words[space]].sum(axis=1) + curve.topic_shares[space]
        return list(np.argsort(-merit, kind="stable")[:shown].tolist())

    @cache
    def written(word: int) -> str:
        return str(tag("b", vocabulary[word]) if telling[word] else escape(vocabulary[word]))

    def rows(space: int, level: int) -> list[tuple[Markup, str, Markup]]:
        shares, words = curve.topic_shares[space], curve.relevant_words[space, :, level]
        return [
            (
                _topic_button(topic),
                f"{percent(shares[topic])}%",
                Markup(" ".join(written(word) for word in words[topic].tolist() if word >= 0)),
            )
            for topic in topics_of(space)
        ]

    at, alphas = curve.nearest(alpha), np.union1d(stops, [alpha])
    spaces = [curve.nearest(one) for one in alphas]
    captions = {
        "rows": [html_rows(rows(space, level)) for space in spaces],
        "spread": [_SPREAD.format(curve.alphas[s], 2 ** curve.entropy[s]) for s in spaces],
    }
    by_alpha = Frames("alpha", alphas, captions=captions, log=True)
    by_level = {"rows": [html_rows(rows(at, one)) for one in range(len(RELEVANCES))]}
    topics = topics_of(at)
    words = curve.relevant_words[at, topics, level]
    values = {
        "alpha": curve.alphas[at],
        "relevance": RELEVANCES[level],
        "topic": topics,
        "share": curve.topic_shares[at, topics],
        "words": [", ".join(vocabulary[word] for word in row if word >= 0) for row in words],
    }
    return table(
        pd.DataFrame(values),
        "The most telling topics at this α",
        "Topics with the most discriminative words (in bold) come first. Each space finds topics "
        "of its own, so their numbers do not carry from one α to the next.",
        source=curve.corpus,
        hint="Choose a topic to read its transcripts.",
        cells=Cells(_HEADER, rows(at, level), "words topics"),
        html=readout(by_alpha.caption(alpha, "spread")),
        frames=[by_alpha, Frames("relevance", np.array(RELEVANCES), captions=by_level)],
    )
