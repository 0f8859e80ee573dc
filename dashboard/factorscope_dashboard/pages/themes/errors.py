"""DET curves, the confusion matrix, and the transcripts in one of its cells."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.confusion import FEW_THEMES, confusion_plot
from factorscope_dashboard.plots.det_curves import det_plot, measures_plot
from factorscope_dashboard.plots.learning import reliability_plot
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.serving.requests import Answer, in_turn
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card
from factorscope_dashboard.ui.settings import Result

POOLED = "all"


def _det(study: Study, system: str, theme: int | None) -> Any:
    return study.result(system).det(theme).thinned(300)


def _reliability(study: Study, system: str) -> Any:
    from factorscope.experiments.themes.reliability import reliability

    return reliability(study.experiment_of(system), system)


def _confusions(corpus: Any, result: Any) -> Plot:
    return confusion_plot(
        corpus.themes, result.confusion(), SYSTEM_LABELS[result.system], result.protocol.test
    )


class ErrorsTab(ThemesTab):
    label = "Errors"
    result = Result("The sidebar's system.")
    dets = Result("Each system's DET curve, by name.")
    reliability = Result("How far the sidebar's system is to be believed.")

    @property
    def _theme(self) -> int | None:
        chosen = self.page.theme
        return int(chosen) - 1 if self.page.transcripts.done and chosen.isdecimal() else None

    def request(self) -> None:
        self.result = self.ask_system().when(self.page.transcripts)
        asks = {system: partial(self._ask_det, system) for system in self.page.systems}
        self.dets = in_turn(asks, self.result)
        self.words = self.page.ask_words()
        job = self.page.study.of(self.page.system), self.page.system
        work = partial(_reliability, *job)
        self.reliability = self.page.ask(("reliability", *job), work, after=self.result)

    def _ask_det(self, system: str, after: Answer) -> Answer:
        job = self.page.study.of(system), system, self._theme
        return self.page.ask(("det", *job), partial(_det, *job), after=after)

    def cards(self) -> Iterator[Card]:
        page, corpus, among = self.page, self.page.transcripts.value, self.page.study.source
        span = FULL if corpus and len(corpus.themes) > FEW_THEMES else HALF
        task = "all themes pooled"
        if self._theme is not None:
            task = f"{corpus.themes[self._theme]} against the rest"
        trials = (
            f"{self.source(page.cvector)} · {corpus.protocol.test if corpus else 'test'}, {task}"
        )
        curves = partial(det_plot, labels=SYSTEM_LABELS)
        yield card(
            "det", "DET curves", self.dets, curves, source=trials, span=span, controls=["theme"]
        )
        yield card(
            "confusion",
            "Confusions",
            self.result,
            partial(_confusions, corpus),
            source=self.source(self.result),
            span=span,
            on_pick=partial(self.pick, among),
        )
        measures = partial(measures_plot, labels=SYSTEM_LABELS)
        yield card("measures", "Detection measures", self.dets, measures, source=trials, span=FULL)
        source = self.source(self.result)
        yield card(
            "reliability",
            "Reliability",
            self.reliability,
            reliability_plot,
            source=source,
            span=FULL,
        )
        if corpus and (cell := self.picked(among)):
            yield self._cell_card(*(int(theme) % len(corpus.themes) for theme in cell.split(",")))

    def _cell_card(self, true: int, predicted: int) -> Card:
        themes, rows, remarks = self.page.transcripts.value.themes, [], []
        if result := self.result.value:
            test = result.rows("test")
            in_cell = (result.labels[test] == true) & (result.predictions[test] == predicted)
            rows = test[in_cell].tolist()
            remarks = self.verdicts(result, rows)
        taken = "recognised" if true == predicted else f"taken for {themes[predicted]}"
        title, source = f"{themes[true]}, {taken}", self.source(self.result)
        return self.transcripts_card(title, self.result, rows, remarks, source=source)
