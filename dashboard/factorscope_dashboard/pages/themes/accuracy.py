"""Fig. 3, Table 1, the systems, and the comparison with a pinned setting."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from factorscope.errors import InputError
from factorscope.experiments.themes.settings import TABLE_GAUSSIANS, TABLE_SIZES
from factorscope_dashboard.pages.themes.settings import FILE_SETTINGS, SETTINGS, source_line
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.alpha_curve import alpha_plot
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.theme_tables import (
    SYSTEM_LABELS,
    comparison_plot,
    published_table_plot,
    systems_plot,
    table_plot,
    used_settings,
)
from factorscope_dashboard.serving.requests import Answer, in_turn
from factorscope_dashboard.ui.cards import FULL, HALF, THIRD, TWO_THIRDS, Card, card
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.ui.widgets import Button

if TYPE_CHECKING:
    from factorscope_dashboard.pages.themes.page import ThemesPage

CELLS = list(product(TABLE_GAUSSIANS, TABLE_SIZES))
_PINNED = {"corpus", "wer", "vectors", "system", *SETTINGS, *FILE_SETTINGS}


class _Side(NamedTuple):
    """Of a comparison."""

    name: str
    corpus: Any
    result: Any


def pin_button(page: "ThemesPage") -> Button:
    pinned = {name: value for name, value in page.moved().items() if name in _PINNED}
    pin = "" if page.pin else urlencode({"corpus": page.corpus, **pinned})
    return Button(
        "pinning",
        "Unpin" if page.pin else "Pin this setting",
        "Keep this corpus, system and sliders, to compare with whatever you choose next.",
        partial(page.set, pin=pin, tab="accuracy"),
    )


def _comparison_plot(sides: list[_Side]) -> Plot:
    tests = [
        [(corpus.ids[row], corpus.themes[corpus.labels[row]]) for row in corpus.judged("test")]
        for _, corpus, _ in sides
    ]
    names, _, results = zip(*sides, strict=True)
    return comparison_plot(names, results, paired=tests[0] == tests[1])


class AccuracyTab(ThemesTab):
    label = "Accuracy"
    systems = Result("Each system's result, by name.")
    table = Result("The c-vector's result, by Gaussians and size.")
    comparison = Result("The pinned setting and the current one.")
    _pin: tuple[object, Study, str] | None = None

    def request(self) -> None:
        page, study = self.page, self.page.study
        if page.lacks_labels:
            return
        self.comparison = self._ask_comparison() if page.pin else Answer()
        # A c-vector that fails at the sliders must not hold up the others.
        ready = page.curve if page.cvector.error else page.cvector
        asks = {system: partial(page.ask_result, study, system) for system in page.systems}
        self.systems = in_turn(asks, ready)
        cells = {
            (count, size): partial(page.ask_result, study.at(gaussians=count, size=size), "cvector")
            for count, size in CELLS
        }
        # Beside the systems, so that the cores work while a result is drawn or a kernel compiled.
        self.table = in_turn(cells, ready, at_once=2)

    def cards(self) -> Iterator[Card]:
        page, curve, cvector = self.page, self.page.curve, self.page.cvector
        if page.pin and not page.lacks_labels:
            title = "Against the pinned setting"
            yield card("comparison", title, self.comparison, _comparison_plot, span=FULL)
        if curve.done and not cvector.error:
            curve = replace(curve, state=cvector.state)
        yield card(
            "alpha",
            "Topics over α" if page.lacks_labels else "Accuracy of each topic space alone",
            curve.when(page.transcripts),
            partial(alpha_plot, page.transcripts.value, cvector=cvector.value, alpha=page.alpha),
            source=self.source(cvector),
            coming=f"Fitting {page.spaces} topic models, each with its own α. They appear "
            "here as they come.",
            span=FULL if page.quoted or page.lacks_labels else TWO_THIRDS,
            on_tap=self._move_alpha,
        )
        if page.lacks_labels:
            return
        yield card(
            "table",
            "c-vector accuracy (%)",
            self.table,
            partial(table_plot, current=(page.gaussians, page.size), awaited=CELLS),
            source=page.source(),
            coming="c-vectors follow once all the topic spaces are fitted.",
            span=HALF if page.quoted else THIRD,
        )
        if page.quoted:
            yield Card("quoted", published_table_plot)
        yield card(
            "systems",
            "The systems side by side",
            self.systems,
            systems_plot,
            source=page.source(),
            coming="The baselines follow the c-vector.",
            span=FULL,
        )

    def _move_alpha(self, x: float, y: float) -> None:
        if (curve := self.page.curve.value) and x > 0:
            self.page.set(alpha=f"{curve.alphas[curve.nearest(x)]:.5g}")

    def _pinned(self) -> tuple[Study, str]:
        """The pinned study and system. The pin is a query string, which a second page checks."""
        page = self.page
        key = page.pin, *page.own.values()
        if not self._pin or self._pin[0] != key:
            settings = {name: value for name, value in parse_qsl(page.pin) if name in _PINNED}
            twin = page.twin({"corpus": page.corpus, **settings})
            self._pin = key, twin.study, twin.system
        return self._pin[1:]

    def _ask_comparison(self) -> Answer:
        page, sides, answers = self.page, [], []
        try:
            settings = [self._pinned(), (page.study, page.system)]
        except InputError as error:
            return Answer(None, "failed", str(error))
        for study, system in settings:
            corpus = page.ask_corpus(study)
            result = page.ask_result(study, system, page.ask_curve(study)).when(corpus)
            answers.append(result)
            if result.done:
                source = source_line(corpus.value.name, study.settings, used_settings(result.value))
                sides.append(
                    _Side(f"{SYSTEM_LABELS[system]} · {source}", corpus.value, result.value)
                )
        return Answer(sides, "done").when(*answers)
