"""A tab of the Themes page."""

from collections.abc import Callable, Iterator, Sequence
from math import exp
from typing import Any, ClassVar

from factorscope_dashboard.cards import Answer, Card
from factorscope_dashboard.controls import Control
from factorscope_dashboard.pages.themes.base import ThemePage
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS, used_settings
from factorscope_dashboard.plots.transcripts import transcripts_plot


class Tab:
    label: ClassVar[str]

    def __init__(self, page: ThemePage) -> None:
        self.page = page
        self._picked: tuple[object, Any] = None, None

    def controls(self) -> Iterator[Control]:
        yield from ()

    def cards(self) -> Iterator[Card]:
        raise NotImplementedError

    def go_on(self) -> None:
        """Ask for any work that should not stop while another tab is open."""

    def pick(self, among: object, what: Any) -> None:
        self._picked = among, what

    def picked(self, among: object) -> Any:
        """What the visitor picked. It is forgotten once the things to pick from change."""
        if self._picked[0] != among:
            self._picked = None, None
        return self._picked[1]

    def ask_cvector(self) -> Answer:
        return self.page.ask_result(self.page.study, "cvector", self.page.ask_curve())

    def ask_system(self) -> Answer:
        return self.page.ask_result(self.page.study, self.page["system"], self.page.ask_curve())

    def source(self, result: Answer) -> str:
        """With the system's sizes as they were really used."""
        return self.page.source(used_settings(result.value) if result.value else "")

    def transcripts(
        self, title: str, found: Answer, rows: Callable[[Any], Sequence[Any]], **options: Any
    ) -> Card:
        """`rows(found.value)` gives the documents' numbers and a remark on each."""
        corpus, words = self.page.ask_corpus().value, self.page.ask_words()

        def plot(value: Any) -> Any:
            numbers, remarks = rows(value)
            return transcripts_plot(title, corpus, numbers, remarks, words.value.discriminative)

        options = {"kind": "drawer", "on_close": lambda: self.pick(None, None), **options}
        name = f"{self.page['tab']}-transcripts"
        return (found if words.done else words.pending()).card(name, title, plot, **options)

    def verdicts(self, result: Any, rows: Sequence[int]) -> list[str]:
        themes, system = self.page.ask_corpus().value.themes, SYSTEM_LABELS[result.system]
        return [
            f"{system} says {themes[logs.argmax()]} ({exp(logs.max()):.0%})"
            for logs in result.log_probabilities[rows]
        ]
