"""What the tabs of the Themes page share: something picked, and transcripts to read."""

from collections.abc import Sequence
from functools import partial
from math import exp
from typing import TYPE_CHECKING, Any

from factorscope_dashboard.page import Tab
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS, used_settings
from factorscope_dashboard.plots.transcripts import transcripts_plot
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.settings import Result

if TYPE_CHECKING:
    from factorscope_dashboard.pages.themes.page import ThemesPage


class ThemesTab(Tab):
    page: "ThemesPage"
    words = Result("The vocabulary, and its discriminative words.")
    _picked: tuple[object, Any] = None, None

    def request_first(self) -> list[Answer]:
        """Ask for the jobs that need no sweep. The page's sweep waits for them."""
        return []

    def pick(self, among: object, what: Any) -> None:
        self._picked = among, what

    def picked(self, among: object) -> Any:
        """What the visitor picked. It is forgotten once the things to pick from change."""
        if self._picked[0] != among:
            self._picked = None, None
        return self._picked[1]

    def ask_system(self) -> Answer:
        """The result of the sidebar's system."""
        return self.page.ask_result(self.page.study, self.page.system, self.page.curve)

    def source(self, result: Answer) -> str:
        """With the system's sizes as they were really used."""
        return self.page.source(used_settings(result.value) if result.value else "")

    def transcripts_card(
        self, title: str, found: Answer, rows: Sequence[int], remarks: Sequence[str], **more: Any
    ) -> Card:
        """The documents `rows`, each with its remark, once `found` is done."""
        found, plot = found.when(self.words, self.page.transcripts), None
        if found.done:
            corpus, marked = self.page.transcripts.value, self.words.value.discriminative
            plot = partial(transcripts_plot, title, corpus, rows, remarks, marked)
        more = {"kind": "drawer", "on_close": partial(self.pick, None, None), **more}
        name = f"{self.page.tab}-transcripts"
        return Card(name, plot, title=title, state=found.state, error=found.error, **more)

    def verdicts(self, result: Any, rows: Sequence[int]) -> list[str]:
        if result is None:
            return ["no verdict without labels"] * len(rows)
        themes, system = self.page.transcripts.value.themes, SYSTEM_LABELS[result.system]
        return [
            f"{system} says {themes[logs.argmax()]} ({exp(logs.max()):.0%})"
            for logs in result.log_probabilities[rows]
        ]
