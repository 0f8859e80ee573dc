"""Fig. 1, the topics at the slider's α, and the transcripts that use one."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from factorscope.errors import InputError
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.simplex import simplex_plot
from factorscope_dashboard.plots.top_words import top_words_plot
from factorscope_dashboard.plots.transcripts import SHOWN
from factorscope_dashboard.ui.cards import THIRD, TWO_THIRDS, Card, card
from factorscope_dashboard.ui.settings import Result

FEW_TOPICS, MOST_TOPICS = 10, 100


class TopicUsers(NamedTuple):
    """The documents with the most of a topic."""

    rows: list[int]
    remarks: list[str]
    coherence: str


def topic_users(study: Study, space: int, topic: int) -> TopicUsers:
    sweep = study.experiment().sweep
    shares = sweep.space(space)[1][:, topic]
    rows = np.argsort(-shares, kind="stable")[:SHOWN].tolist()
    try:
        coherence = sweep.coherence(space)[topic]
        about = f"UMass coherence {coherence:.2f}" if np.isfinite(coherence) else ""
    except InputError:
        about = "coherence needs gensim, which is not installed"
    return TopicUsers(rows, [f"{shares[row]:.0%} this topic" for row in rows], about)


class TopicsTab(ThemesTab):
    label = "Topics"
    users = Result("The documents with the most of the picked topic.")

    def _space(self) -> tuple[Study, int | None]:
        """The sweep, and the number in it of the space at the slider."""
        curve = self.page.curve.value
        number = int(curve.spaces[curve.nearest(self.page.alpha)]) if curve else None
        return self.page.study.sweep, number

    def request(self) -> None:
        self.words = self.page.ask_words()
        sweep, number = self._space()
        if (topic := self.picked((sweep, number))) is not None and number is not None:
            work = partial(topic_users, sweep, number, topic)
            self.users = self.page.ask(("topic", sweep, number, topic), work)

    def cards(self) -> Iterator[Card]:
        page, stops = self.page, self.page.param.alpha.stops
        yield Card("simplex", partial(simplex_plot, page.alpha, stops), span=THIRD)
        vocabulary, discriminative = self.words.value or ((), ())
        words = partial(
            top_words_plot,
            vocabulary=vocabulary,
            alpha=page.alpha,
            relevance=page.relevance,
            discriminative=discriminative,
            shown=MOST_TOPICS if page.all_topics else FEW_TOPICS,
            stops=stops,
        )
        yield card(
            "topics",
            "The most telling topics at this α",
            page.curve.when(self.words),
            words,
            source=page.source(),
            span=TWO_THIRDS,
            controls=["relevance", "all_topics"],
            on_pick=lambda topic: self.pick(self._space(), int(topic) % page.topics),
        )
        if (topic := self.picked(self._space())) is not None and (curve := page.curve.value):
            rows, remarks, coherence = self.users.value or ([], [], "")
            source = page.source(f"α = {curve.alphas[curve.nearest(page.alpha)]:.3g}", coherence)
            title = f"Transcripts with the most of topic {topic}"
            yield self.transcripts_card(title, self.users, rows, remarks, source=source)
