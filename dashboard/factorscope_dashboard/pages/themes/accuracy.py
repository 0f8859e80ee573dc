"""Fig. 3, Table 1, the systems, and the comparison with a pinned setting."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from urllib.parse import parse_qsl, urlencode

from factorscope.errors import InputError
from factorscope.experiments.themes import published
from factorscope.experiments.themes.settings import SYSTEMS, TABLE_GAUSSIANS, TABLE_SIZES
from factorscope_dashboard.cards import FULL, HALF, THIRD, TWO_THIRDS, Card
from factorscope_dashboard.controls import HIDDEN, Button, Control, Text
from factorscope_dashboard.pages.themes.base import SETTINGS, ThemePage
from factorscope_dashboard.pages.themes.data import FILE_SETTINGS
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.alpha_curve import alpha_plot
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.theme_tables import (
    SYSTEM_LABELS,
    comparison_plot,
    published_table_plot,
    systems_plot,
    table_plot,
    used_settings,
)

_PINNED = {"corpus", "wer", "system", *SETTINGS, *FILE_SETTINGS}


class AccuracyTab(Tab):
    label = "Accuracy"

    def __init__(self, page: ThemePage) -> None:
        super().__init__(page)
        self._pins: dict[str, tuple[Study, str]] = {}

    def controls(self) -> Iterator[Control]:
        yield Text("pin", "The pinned setting", "", max_length=4000, place=HIDDEN)
        yield Button(
            "pinning",
            "Unpin" if self.page["pin"] else "Pin this setting",
            "Keep this corpus, system and sliders, to compare with whatever you choose next.",
            action=self._toggle_pin,
        )

    def cards(self) -> Iterator[Card]:
        page, study = self.page, self.page.study
        corpus, curve, cvector = page.ask_corpus().value, page.ask_curve(), self.ask_cvector()
        if page["pin"]:
            yield self._comparison()
        drawn = curve if cvector.error or not curve.done else replace(curve, state=cvector.state)
        yield drawn.card(
            "alpha",
            "Accuracy of each topic space alone",
            lambda curve: alpha_plot(corpus, curve, cvector.value, page["alpha"]),
            source=self.source(cvector),
            coming=f"Fitting {page['spaces']} topic models, each with its own α. Their accuracies "
            "appear here as they come.",
            span=FULL if page["quoted"] else TWO_THIRDS,
            on_tap=lambda alpha, _: page.set(alpha=page.nearest_stop("alpha", alpha)),
        )
        # A cell of the table that the sliders are at must not hold up the others if it fails.
        ready = curve if cvector.error else cvector
        asks = {system: partial(page.ask_result, study, system) for system in SYSTEMS}
        systems = page.ask_each(asks, ready)
        cells = {
            (count, size): partial(page.ask_result, study.at(gaussians=count, size=size), "cvector")
            for count, size in product(TABLE_GAUSSIANS, TABLE_SIZES)
        }
        yield page.ask_each(cells, ready if systems.error else systems).card(
            "table",
            "c-vector accuracy (%)",
            partial(table_plot, current=(page["gaussians"], page["size"])),
            source=page.source(),
            coming="c-vectors follow once all the topic spaces are fitted.",
            span=HALF if page["quoted"] else THIRD,
        )
        if page["quoted"]:
            yield Card("quoted", published_table_plot(), source=published.SOURCE)
        yield systems.card(
            "systems",
            "The systems side by side",
            systems_plot,
            source=page.source(),
            coming="The baselines follow the c-vector.",
            span=FULL,
        )

    def _toggle_pin(self) -> None:
        page = self.page
        pinned = {name: value for name, value in page.moved().items() if name in _PINNED}
        pin = urlencode({"corpus": page["corpus"], **pinned})
        page.set(pin="" if page["pin"] else pin, tab="accuracy")

    def _pinned(self) -> tuple[Study, str]:
        """The pin is a link within the link, and is checked as one."""
        pin = self.page["pin"]
        if pin not in self._pins:
            twin = self.page.twin({k: v for k, v in parse_qsl(pin) if k in _PINNED})
            self._pins = {pin: (twin.study, twin["system"])}
        return self._pins[pin]

    def _comparison(self) -> Card:
        page, title = self.page, "Against the pinned setting"
        try:
            sides = [self._pinned(), (page.study, page["system"])]
        except InputError as error:
            return Card("comparison", None, title=title, error=str(error), span=FULL)
        answers = [page.ask_result(s, system, page.ask_curve(s)) for s, system in sides]

        def plot(_: object) -> Plot:
            results = [answer.value for answer in answers]
            names = [
                f"{SYSTEM_LABELS[system]} · {page.source(used_settings(result), study=study)}"
                for (study, system), result in zip(sides, results, strict=True)
            ]
            tests = [
                [
                    (corpus.ids[row], corpus.themes[corpus.labels[row]])
                    for row in corpus.rows("test")
                ]
                for corpus in (page.ask_corpus(study).value for study, _ in sides)
            ]
            return comparison_plot(names, results, paired=tests[0] == tests[1])

        both = next((answer for answer in answers if not answer.done), answers[0])
        return both.card("comparison", title, plot, span=FULL)
