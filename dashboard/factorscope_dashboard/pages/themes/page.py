"""The Themes page: its sidebar, and which cards each tab shows."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

from factorscope_dashboard.cards import Card, prose
from factorscope_dashboard.controls import Button, Choice, Control, Toggle
from factorscope_dashboard.pages.themes.accuracy import AccuracyTab
from factorscope_dashboard.pages.themes.as_python import python_code
from factorscope_dashboard.pages.themes.base import GAUSSIANS, SIZES, ThemePage
from factorscope_dashboard.pages.themes.data import DataTab
from factorscope_dashboard.pages.themes.efr import EfrTab
from factorscope_dashboard.pages.themes.errors import ErrorsTab
from factorscope_dashboard.pages.themes.recogniser import RecogniserTab
from factorscope_dashboard.pages.themes.topics import TopicsTab
from factorscope_dashboard.pages.themes.trying import TryingTab
from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS

_TABS = {
    "accuracy": AccuracyTab,
    "topics": TopicsTab,
    "efr": EfrTab,
    "errors": ErrorsTab,
    "recogniser": RecogniserTab,
    "try": TryingTab,
    "data": DataTab,
}


class ThemesPage(ThemePage):
    title = "Themes"
    tabs: ClassVar = {name: tab.label for name, tab in _TABS.items()}

    def __init__(self, **settings: Any) -> None:
        self._tabs = {name: tab(self) for name, tab in _TABS.items()}
        self._shows_code = False
        super().__init__(**settings)

    def controls(self) -> Iterator[Control]:
        yield from self.corpus_controls()
        yield from self.sweep_controls()
        yield from self.alpha_control()
        yield from self.cell_controls()
        yield Choice(
            "system",
            "System",
            "The one whose errors you read, that labels your transcript, and that is pinned or "
            "saved. The c-vector is the paper's.",
            default="cvector",
            options=SYSTEM_LABELS,
        )
        yield Toggle("quoted", "The paper's figures", "Show its Table 1 beside ours.")
        for tab in reversed(self._tabs.values()):  # Data's first: they decide the corpus
            yield from tab.controls()
        yield Button(
            "python",
            "Copy as Python",
            "Code that gives the same numbers without the dashboard.",
            action=partial(self._show_code, True),
        )

    def cards(self) -> Iterator[Card]:
        curve = self.ask_curve()
        # The sweep and the c-vectors go on whichever tab is open.
        if self.ask_result(self.study, "cvector", curve).done:
            self._wish_for_neighbours()
        if curve.error and self["tab"] != "data":
            advice = [setter("See how the file is read", {"tab": "data"}, class_="chip")]
            sentence = tag("p", curve.error, class_="error", role="alert")
            yield prose("failure", sentence, *advice * (self["corpus"] in self.own))
        else:
            yield from self._tabs[self["tab"]].cards()
        for name, tab in self._tabs.items():
            if name != self["tab"]:
                tab.go_on()
        if self._shows_code:
            yield prose(
                "python",
                tag("button", "Copy", data_copy="", class_="chip"),
                tag("pre", python_code(self.study, self["system"], self["alpha"])),
                title="The same numbers in Python",
                kind="drawer",
                on_close=partial(self._show_code, False),
            )

    def file_options(self) -> dict[str, Any]:
        return super().file_options() | DataTab.file_options(self)

    def _show_code(self, shown: bool) -> None:
        self._shows_code = shown

    def _wish_for_neighbours(self) -> None:
        study = self.study
        for name, stops in (("size", SIZES), ("gaussians", GAUSSIANS)):
            above = [stop for stop in stops if stop > self[name]][:1]
            below = [stop for stop in stops if stop < self[name]][-1:]
            for stop in above + below:
                near = study.at(**{name: stop})
                self.wish(("result", near, "cvector"), partial(near.result, "cvector"))
                self.wish(("cell", near), near.cell)
