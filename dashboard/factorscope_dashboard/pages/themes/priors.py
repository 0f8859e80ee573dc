"""A small sweep of its own over α and β, and the topics of the cell that is chosen."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from factorscope_dashboard.pages.themes.settings import source_line
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.pages.themes.topics import topic_users
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.prior_map import prior_map_plot
from factorscope_dashboard.plots.top_words import top_words_plot
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import Card, card
from factorscope_dashboard.ui.settings import Result

if TYPE_CHECKING:
    from factorscope.experiments.themes.results import AlphaCurve
    from factorscope_dashboard.pages.themes.study import Words

ALPHAS = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)
BETAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)
CELLS = len(ALPHAS) * len(BETAS)
TOKENS = {"words": "words", **{str(n): f"character {n}-grams" for n in (4, 5, 6)}}


def _whole_curve(study: Study) -> "AlphaCurve":
    return study.experiment().sweep.curve()


def _topics_plot(point: int, words: "Words", curve: "AlphaCurve") -> Plot:
    series, alpha = curve.series(point), float(curve.alphas[point])
    return top_words_plot(series, words.vocabulary, alpha, discriminative=words.discriminative)


class PriorsTab(ThemesTab):
    label = "α and β"
    curve = Result("Each space of the map.")
    users = Result("The documents with the most of the picked topic.")

    @property
    def study(self) -> Study:
        sweep, tokens = self.page.study.sweep, self.page.map_tokens
        length = int(tokens) if tokens.isdecimal() else None
        settings = replace(sweep.settings, alphas=ALPHAS, betas=BETAS, char_ngram=length)
        return replace(sweep, settings=settings)

    @property
    def _point(self) -> int:
        """Until a cell is chosen, it is the one that dev picks."""
        if self.page.map_cell or not self.curve.done:
            return int(self.page.map_cell) - 1
        return int(self.curve.value.chosen)

    def request_first(self) -> list[Answer]:
        page, study = self.page, self.study
        work = partial(_whole_curve, study)
        self.curve = page.ask(("map", study), work, long=True, after=page.transcripts)
        return [self.curve]

    def request(self) -> None:
        page, study = self.page, self.study
        self.words = page.ask(("words", study), study.words, after=self.curve)
        if (topic := self.picked((study, self._point))) is not None:
            job = study, self._point, topic
            self.users = page.ask(("topic", *job), partial(topic_users, *job), after=self.curve)

    def cards(self) -> Iterator[Card]:
        page, study, point = self.page, self.study, self._point
        corpus = page.transcripts.value
        source = source_line(corpus.name if corpus else "", study.settings)
        yield card(
            "prior-map",
            "Accuracy over α and β",
            self.curve,
            partial(prior_map_plot, current=point),
            source=source,
            coming=f"Fitting {CELLS} topic models, one for each α and β.",
            controls=["map_tokens"],
            on_pick=lambda cell: page.set(map_cell=int(cell) % CELLS + 1),
        )
        if self.curve.done:
            curve = self.curve.value
            source += f" · α = {curve.alphas[point]:g}, β = {curve.betas[point]:g}"
        yield card(
            "map-topics",
            "The most telling topics at this α",
            self.curve.when(self.words),
            partial(_topics_plot, point, self.words.value),
            source=source,
            on_pick=lambda topic: self.pick((study, point), int(topic) % page.topics),
        )
        if (topic := self.picked((study, point))) is not None:
            rows, remarks, _ = self.users.value or ([], [], "")
            title = f"Transcripts with the most of topic {topic}"
            yield self.transcripts_card(title, self.users, rows, remarks, source=source)
