"""Fig. 1, the topics at the slider's α, and the transcripts that use one."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from factorscope.errors import InputError
from factorscope_dashboard.cards import THIRD, TWO_THIRDS, Card
from factorscope_dashboard.controls import Control, Toggle
from factorscope_dashboard.pages.themes.study import Study, Words
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.simplex import simplex_plot
from factorscope_dashboard.plots.top_words import RankedTopics, top_words_plot
from factorscope_dashboard.plots.transcripts import SHOWN

FEW_TOPICS, MOST_TOPICS = 10, 100


def _topic_users(study: Study, space: int, topic: int) -> tuple[list[int], list[str], str]:
    """The documents with the most of a topic, and the topic's coherence in words."""
    sweep = study.experiment().sweep
    shares = sweep.space(space)[1][:, topic]
    rows = np.argsort(-shares, kind="stable")[:SHOWN].tolist()
    try:
        coherence = sweep.coherence(space)[topic]
        said = f"UMass coherence {coherence:.2f}" if np.isfinite(coherence) else ""
    except InputError:
        said = "coherence needs gensim, which is not installed"
    return rows, [f"{shares[row]:.0%} this topic" for row in rows], said


class TopicsTab(Tab):
    label = "Topics"
    _topics: RankedTopics | None = None

    def controls(self) -> Iterator[Control]:
        help = f"List up to {MOST_TOPICS} topics, not only the first {FEW_TOPICS}."
        yield Toggle("all_topics", "All topics", help, place="topics")

    def cards(self) -> Iterator[Card]:
        page, alpha = self.page, self.page["alpha"]
        yield Card("simplex", simplex_plot(alpha), source="The prior alone: no corpus", span=THIRD)
        words, curve = page.ask_words(), page.ask_curve()
        number = int(curve.value.spaces[curve.value.nearest(alpha)]) if curve.value else None
        space = page.study.sweep, number
        yield (curve if words.done else words.pending()).card(
            "topics",
            "The most telling topics at this α",
            lambda curve: top_words_plot(self._ranked(curve, words.value), alpha),
            source=page.source(),
            span=TWO_THIRDS,
            on_pick=lambda topic: self.pick(space, int(topic) % page["topics"]),
        )
        if (topic := self.picked(space)) is not None and number is not None:
            work = partial(_topic_users, space[0], number, topic)
            users = page.ask(("topic", *space, topic), work)
            about = [f"α = {curve.value.alphas[curve.value.nearest(alpha)]:.3g}"]
            if users.done and users.value[2]:
                about.append(users.value[2])
            title = f"Transcripts with the most of topic {topic}"
            yield self.transcripts(
                title, users, lambda found: found[:2], source=page.source(*about)
            )

    def _ranked(self, curve: Any, words: Words) -> RankedTopics:
        shown = min(MOST_TOPICS if self.page["all_topics"] else FEW_TOPICS, self.page["topics"])
        kept = self._topics
        if not kept or kept.curve is not curve or kept.topics.shape[1] != shown:
            kept = self._topics = RankedTopics.of(curve, *words, shown=shown)
        return kept
