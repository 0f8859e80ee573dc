"""The Errors tab: one threshold, the trials on each side of it, and their audio."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from factorscope_dashboard.cards import Answer, Card
from factorscope_dashboard.controls import HIDDEN, Choice, Control, Number, Slider
from factorscope_dashboard.pages.speakers.base import SpeechPage
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.plots.colours import system_colour
from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.speaker_det import MARKS
from factorscope_dashboard.plots.thresholds import (
    OUTCOMES,
    Ladder,
    histogram_plot,
    ladder_of,
    operating_plot,
)
from factorscope_dashboard.plots.trial_list import opened_trial, trial_list, trial_takes

if TYPE_CHECKING:
    from factorscope.corpora.speech.utterances import Utterances
    from factorscope.experiments.speakers.trials import SpeakerResult

FARTHEST = 1e30


@dataclass(frozen=True, kw_only=True)
class Threshold(Slider):
    """An empty value returns it to its default, which is known only once the scores are."""

    def parse(self, value: object) -> float:
        return float(self.default) if value == "" else super().parse(value)

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "kind": "Slider"}


def controls(page: SpeechPage) -> Iterator[Control]:
    yield Choice(
        "point",
        "The operating point",
        "",
        default="eer",
        options={name: name for name in MARKS},
        place=HIDDEN,
    )
    ladder: Ladder | None = page.learnt("ladder")
    # A threshold outlives a change of channel or size, but each system has a scale of its own.
    scale = page["scores"] if page["tab"] == "scores" else f"{page['corpus']} {page['system']}"
    yield Threshold(
        "threshold",
        "Threshold",
        "The least score that is accepted. Drag it, use the arrow keys, or click the histograms.",
        default=ladder.points[page["point"]] if ladder else -FARTHEST,
        stops=ladder.stops.tolist() if ladder else [-FARTHEST, FARTHEST],
        limits=(-FARTHEST, FARTHEST),
        scrub=True,
        place="threshold" if ladder else HIDDEN,
        scope=scale,
    )
    lists = {"": "", **OUTCOMES}
    yield Choice("list", "The list of trials", "", default="", options=lists, place=HIDDEN)
    yield Number(
        "trial", "The trial", "", default=1, limits=(1, 2**31), place=HIDDEN, scope=page["list"]
    )


def cards(page: SpeechPage) -> Iterator[Card]:
    study, catalogue = page.ask_study()
    result = page.ask_result(study, catalogue)
    key = "ladder", study.essential
    ladder = page.ask(
        key, lambda: ladder_of(result.value.scores, result.value.is_target), after=result
    )
    source = page.source(study.as_used(result.value), catalogue)
    yield from threshold_cards(
        page, key, ladder, system_colour(page["system"]), source, listed=True
    )
    if outcome := page["list"]:

        def plot(ladder: Ladder) -> Plot:
            trials = ladder.trials(outcome, page["threshold"])
            at = min(page["trial"], max(len(trials), 1)) - 1
            takes = catalogue.value.takes
            opened = (
                _opened(page, study, takes, result.value, trials[at]) if len(trials) else Markup()
            )
            return trial_list(OUTCOMES[outcome], takes, result.value, trials, at, opened)

        waited = next((answer for answer in (catalogue, result) if not answer.done), None)
        yield (waited.pending() if waited else ladder).card(
            "trials",
            OUTCOMES[outcome],
            plot,
            source=f"{source} · threshold {page['threshold']:.4g}",
            kind="drawer",
            on_close=partial(page.set, list=""),
        )


def threshold_cards(
    page: SpeechPage, key: Hashable, ladder: Answer, colour: str, source: str, *, listed: bool
) -> Iterator[Card]:
    """The histograms and the DET point of a `Ladder`. If `listed`, its counts open their trials."""
    if ladder.done:
        page.learn("ladder", key, ladder.value)
    threshold = page["threshold"]

    def histograms(ladder: Ladder) -> Plot:
        plot = histogram_plot(ladder, threshold, pickable=listed)
        jumps = (
            setter(
                f"Least {name}" if name != "eer" else "Equal errors",
                {"point": name, "threshold": ""},
                class_="chip",
                aria_pressed=str(threshold == ladder.points[name]).lower(),
            )
            for name in MARKS
        )
        return replace(
            plot, html=plot.html + tag("div", tag("b", "Go to"), *jumps, class_="presets")
        )

    def tap(x: float, _: float) -> None:
        page.set(threshold=page.nearest_stop("threshold", x))

    yield ladder.card(
        "threshold",
        "Scores and the threshold",
        histograms,
        source=source,
        on_tap=tap,
        on_pick=lambda outcome: page.set(list=outcome),
    )
    point = partial(operating_plot, threshold=threshold, colour=colour)
    yield ladder.card("operating-point", "The threshold on the DET curve", point, source=source)


def _opened(
    page: SpeechPage, study: Study, takes: "Utterances", result: "SpeakerResult", trial: int
) -> Markup:
    test, enrolled, *_ = rows = trial_takes(result, trial)
    sounds = page.ask_sounds(study, takes.ids[rows].tolist())
    look: dict[str, object] = {
        "tab": "sampling",
        "speaker": str(takes.speakers[test]),
        "take": str(takes.ids[test]),
        "under": str(takes.speakers[enrolled]),
    }
    link = setter("See how the TMFA samples this trial", look, class_="link")
    return opened_trial(takes, result, trial, sounds.value) + tag("p", link)
