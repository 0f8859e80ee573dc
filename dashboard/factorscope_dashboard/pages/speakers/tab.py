"""What the tabs of the Speakers page share: their code, and the cards of a threshold."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from factorscope_dashboard.page import Tab
from factorscope_dashboard.pages.speakers.as_python import systems_code
from factorscope_dashboard.plots.thresholds import Ladder, histogram_plot, operating_plot
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import Card, card

if TYPE_CHECKING:
    from factorscope_dashboard.pages.speakers.page import SpeakersPage

FARTHEST = 1e300  # of thresholds; its negative stands for one that is not yet known


class SpeakersTab(Tab):
    page: "SpeakersPage"

    def python_code(self) -> str:
        return systems_code(self.page.study, None)

    def recall_ladder(self) -> Ladder | None:
        """The scores that its threshold slider moves over, once they are known."""
        return None

    def threshold_cards(self, ladder: Answer, source: str, system: str = "") -> Iterator[Card]:
        """The histograms and the DET point. The counts of a `system` of ours open their trials."""
        page = self.page
        has_stops = page.param.threshold.default != -FARTHEST and not ladder.error
        yield card(
            "threshold",
            "Scores and the threshold",
            ladder,
            partial(histogram_plot, threshold=page.threshold, pickable=bool(system), jumps=True),
            source=source,
            controls=["threshold"] if has_stops else [],
            on_tap=lambda x, _: page.set(threshold=page.nearest_stop("threshold", x)),
            on_pick=lambda outcome: page.set(list=outcome),
        )
        point = partial(operating_plot, threshold=page.threshold, system=system or "scores")
        yield card(
            "operating-point", "The threshold on the DET curve", ladder, point, source=source
        )
