"""DET curves, the confusion matrix, and the transcripts in one of its cells."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from factorscope.experiments.themes.settings import SYSTEMS
from factorscope_dashboard.cards import FULL, HALF, Answer, Card
from factorscope_dashboard.controls import Choice, Control
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.confusion import FEW_THEMES, confusion_plot
from factorscope_dashboard.plots.det_curves import det_plot, measures_plot
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS

POOLED = "all"


def _det(study: Study, system: str, theme: int | None) -> Any:
    return study.result(system).det(theme).thinned(300)


def _confusion(study: Study, system: str) -> Plot:
    counts = study.result(system).confusion()
    return confusion_plot(study.source.load().themes, counts, SYSTEM_LABELS[system])


class ErrorsTab(Tab):
    label = "Errors"

    def controls(self) -> Iterator[Control]:
        corpus = self.page.recall(("transcripts", self.page.study.source))
        themes = enumerate(corpus.themes if corpus else [], 1)
        yield Choice(
            "theme",
            "Theme to detect",
            "One theme against the rest, or every theme's trials pooled.",
            default=POOLED,
            options={POOLED: "all, pooled"} | {str(number): name for number, name in themes},
            complete=bool(corpus),
            scope=self.page["corpus"],
            place="det",
        )

    def cards(self) -> Iterator[Card]:
        page, system = self.page, self.page["system"]
        corpus, result, study = page.ask_corpus().value, self.ask_system(), page.study.of(system)
        span = FULL if corpus and len(corpus.themes) > FEW_THEMES else HALF
        theme = int(page["theme"]) - 1 if corpus and page["theme"].isdecimal() else None
        dets = page.ask_each(
            {name: partial(self._ask_det, name, theme) for name in SYSTEMS}, result
        )
        task = "all themes pooled" if theme is None else f"{corpus.themes[theme]} against the rest"
        trials = f"{self.source(self.ask_cvector())} · test, {task}"
        yield dets.card(
            "det",
            "DET curves",
            partial(det_plot, labels=SYSTEM_LABELS),
            source=trials,
            span=span,
        )
        confusion = page.ask(
            ("confusion", study, system), partial(_confusion, study, system), after=result
        )
        yield confusion.card(
            "confusion",
            "Confusions",
            lambda plot: plot,
            source=self.source(result),
            span=span,
            on_pick=lambda cell: self.pick(study.source, cell),
        )
        measures = partial(measures_plot, labels=SYSTEM_LABELS)
        yield dets.card("measures", "Detection measures", measures, source=trials, span=FULL)
        if corpus and (cell := self.picked(study.source)):
            true, predicted = (int(theme) % len(corpus.themes) for theme in cell.split(","))

            def rows(result: Any) -> Any:
                test = result.rows("test")
                found = test[
                    (result.labels[test] == true) & (result.predictions[test] == predicted)
                ]
                return found.tolist(), self.verdicts(result, found)

            taken = "recognised" if true == predicted else f"taken for {corpus.themes[predicted]}"
            title = f"{corpus.themes[true]}, {taken}"
            yield self.transcripts(title, result, rows, source=self.source(result))

    def _ask_det(self, system: str, theme: int | None, after: Answer) -> Answer:
        study = self.page.study.of(system)
        work = partial(_det, study, system, theme)
        return self.page.ask(("det", study, system, theme), work, after=after)
