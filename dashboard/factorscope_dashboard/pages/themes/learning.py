"""Every system's learning curve, and a slider along it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from factorscope.experiments.themes.settings import SYSTEMS
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.learning import SLIDER, learning_plot, ranking_plot
from factorscope_dashboard.serving.requests import in_turn
from factorscope_dashboard.ui.cards import Card, card
from factorscope_dashboard.ui.settings import Result

if TYPE_CHECKING:
    from factorscope.experiments.themes.learning_curves import LearningCurves
    from factorscope_dashboard.pages.themes.page import ThemesPage

LABELS_PER_THEME = (2, 3, 5, 10, 20)


def _curve(study: Study, system: str) -> "LearningCurves":
    from factorscope.experiments.themes.learning_curves import learning_curves

    return learning_curves(study.experiment(), [system], LABELS_PER_THEME)


def label_stops(page: "ThemesPage") -> tuple[int, ...]:
    """A corpus with few labels has a shorter curve."""
    first = next(iter(SYSTEMS))
    curves = page.recall(("learning", page.study.of(first), first))
    return tuple(curves.labels_per_theme.tolist()) if curves else LABELS_PER_THEME


class LearningTab(ThemesTab):
    label = "Few labels"
    curves = Result("The learning curves of the systems that are done.")

    def request(self) -> None:
        page = self.page
        asks = {}
        for system in SYSTEMS:
            job = page.study.of(system), system
            asks[system] = partial(page.ask, ("learning", *job), partial(_curve, *job), long=True)
        self.curves = in_turn(asks, page.curve)

    def cards(self) -> Iterator[Card]:
        page, curves = self.page, self.curves
        if parts := curves.value:
            accuracies = {system: part.accuracies[system] for system, part in parts.items()}
            merged = replace(next(iter(parts.values())), accuracies=accuracies)
            curves = replace(curves, value=merged)
        at = {"labels_per_theme": page.labels_per_theme}
        yield card(
            "learning",
            "Learning curves",
            curves,
            partial(learning_plot, **at),
            source=self.source(page.cvector),
            coming="Each system is fitted many times, on a few labels a theme.",
            controls=[SLIDER],
        )
        title, ranking = "The systems at that many labels", partial(ranking_plot, **at)
        yield card("ranking", title, curves, ranking, source=self.source(page.cvector))
