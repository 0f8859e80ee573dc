"""The Errors tab: one threshold, the trials on each side of it, and their audio."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from factorscope.arrays import Array
from factorscope_dashboard.pages.speakers.as_python import errors_code
from factorscope_dashboard.pages.speakers.tab import SpeakersTab
from factorscope_dashboard.plots.thresholds import OUTCOMES, Ladder, ladder_of, score_text
from factorscope_dashboard.plots.trial_list import trial_list, trial_takes
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.settings import Result


def _ladder(result: Any) -> Ladder:
    return ladder_of(result.scores, result.is_target)


class ErrorsTab(SpeakersTab):
    label = "Errors"
    result = Result("The sidebar's system.")
    ladder = Result("Its scores in order.")
    sounds = Result("The audio of the open trial.")

    def recall_ladder(self) -> Ladder | None:
        ladder: Ladder | None = self.page.recall(("ladder", self.page.study.essential))
        return ladder

    def request(self) -> None:
        page, study = self.page, self.page.study
        self.result = page.ask_result(study, page.catalogue).when(page.catalogue)
        work = partial(_ladder, self.result.value)
        self.ladder = page.ask(("ladder", study.essential), work, after=self.result)
        self.sounds = Answer("", "done")
        if page.list and self.ladder.when(self.result).done:
            trials, at = self._listed()
            if len(trials):
                takes = page.catalogue.value.takes.ids[trial_takes(self.result.value, trials[at])]
                self.sounds = page.ask_sounds(takes.tolist())

    def _listed(self) -> tuple[Array, int]:
        """The trials of the open list, and the place of the open one."""
        trials = self.ladder.value.trials(self.page.list, self.page.threshold)
        return trials, min(self.page.trial, max(len(trials), 1)) - 1

    def cards(self) -> Iterator[Card]:
        page = self.page
        source = page.source(page.study, [self.result.value])
        yield from self.threshold_cards(self.ladder, source, page.system)
        if not page.list:
            return
        title, ready, plot = OUTCOMES[page.list], self.ladder.when(self.result), None
        if ready.done:
            takes, result = page.catalogue.value.takes, self.result.value
            plot = partial(trial_list, title, takes, result, *self._listed(), self.sounds.value)
        yield Card(
            "trials",
            plot,
            title=title,
            state=ready.state,
            error=ready.error,
            source=f"{source} · threshold {score_text(page.threshold)}",
            kind="drawer",
            on_close=partial(page.set, list=""),
        )

    def python_code(self) -> str:
        if not self.ladder.done:
            return super().python_code()
        return errors_code(self.page.study, self.page.threshold)
