"""The Systems and Table 1 tabs, and the pinned setting."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from factorscope.errors import InputError
from factorscope.experiments.speakers.settings import SYSTEMS
from factorscope.scoring.det_intervals import Intervals, paired_intervals
from factorscope_dashboard.cards import FULL, Answer, Card
from factorscope_dashboard.controls import HIDDEN, Button, Choices, Control, Toggle
from factorscope_dashboard.pages.speakers.base import GAUSSIANISE, SETTINGS, SpeechPage
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.plots.colours import GREY, system_colour
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.speaker_det import Curve, systems_det_plot
from factorscope_dashboard.plots.speaker_key import measures_key, systems_key
from factorscope_dashboard.plots.speaker_tables import (
    TABLE_ROWS,
    cell_settings,
    comparison_table,
    finished,
    paper_table,
    systems_table,
)

if TYPE_CHECKING:
    from factorscope.experiments.speakers.trials import SpeakerResult

# What a pin holds. The rest decides the trials, which a paired test needs to be the same.
PINNED = [n for n in (*SETTINGS, "channel", "gaussianise") if n not in ("group", "enrolment_takes")]
DRAWN = ",".join(system for system in SYSTEMS if system in ("gmm", "mfa", "tmfa", "refined"))
_COMING = "Reading the takes and training the background model. The GMM's curve comes first."


@dataclass(frozen=True, kw_only=True)
class Pin(Control):
    """Other controls' values in one word for the URL, such as "system:gmm,gaussians:32"."""

    controls: dict[str, Control]

    def parse(self, value: object) -> str:
        self.settings(str(value))
        return str(value)

    def settings(self, pin: str) -> dict[str, Any]:
        """Defaults stand in for those that it leaves out."""
        pairs = dict(pair.partition(":")[::2] for pair in pin.split(",") if pair)
        if not pairs.keys() <= self.controls.keys():
            raise self._refuse("settings such as system:gmm,gaussians:32", pin)
        return {
            name: control.parse(pairs[name]) if name in pairs else control.default
            for name, control in self.controls.items()
        }


def pin_controls(page: SpeechPage, idle: bool) -> Iterator[Control]:
    controls = {name: page.control(name) for name in PINNED if page.get(name) is not None}
    yield Pin(
        "pin", "The pin", "", default="", controls=controls, place=HIDDEN, scope=page["corpus"]
    )
    moved = [name for name in controls if name == "system" or page[name] != controls[name].default]
    pin = ",".join(f"{name}:{page[name]}" for name in moved)
    yield Button(
        "pinning",
        "Unpin" if page["pin"] else "Pin this setting",
        "Keeps this system and its settings, to test whether a change makes a real difference.",
        action=partial(
            page.set, **({"pin": ""} if page["pin"] else {"pin": pin, "tab": "systems"})
        ),
        disabled=idle,
    )


def controls(page: SpeechPage) -> Iterator[Control]:
    yield Choices(
        "curves",
        "Curves",
        "The systems to draw, beside the one that is chosen in the sidebar.",
        default=DRAWN,
        options={system: system for system in SYSTEMS},
        place="systems",
    )
    yield Toggle(
        "quoted",
        "Show the paper's own figures",
        "They are from RSR2015, which is not public, so compare the order of rows and not numbers.",
        default=True,
        place="table-1",
    )


def systems_cards(page: SpeechPage) -> Iterator[Card]:
    study, catalogue = page.ask_study()
    current = page["system"]
    drawn = [s for s in SYSTEMS if s == current or s in page["curves"].split(",")]
    # The GMM comes first: it is quick, and the others start from its UBM.
    studies = {s: study.at(system=s) for s in ("gmm", current)}
    pinned = pinned_study(page, study)
    studies |= {"pinned": pinned} if pinned else {}
    studies |= {system: study.at(system=system) for system in (*drawn, *SYSTEMS)}
    results = page.ask_results(studies, catalogue)
    done = finished(results.value or {})
    curves = [Curve(s, system_colour(s), done[s].det) for s in drawn if s in done]
    if pinned:
        yield _comparison(page, pinned, study, results)
        twins = [studies[system].essential for system in drawn]
        if curves and "pinned" in done and pinned.essential not in twins:
            curves.append(Curve("pinned", GREY, done["pinned"].det, dashed=True))
    whole = all(results.value and results.value[system] for system in drawn)
    error = "" if curves or not whole else results.value[current]
    source = page.source(study, catalogue, "system")
    answer = Answer(curves or None, "failed" if error else "done", error) if whole else results
    yield replace(answer, value=curves or None).card(
        "det", "DET curves", systems_det_plot, source=source, coming=_COMING
    )
    yield results.card(
        "systems",
        "Error rates and costs",
        lambda outcomes: systems_table({system: outcomes[system] for system in SYSTEMS}, current),
        source=source,
        coming="Each system's row fills in once its trials are scored.",
    )
    yield Card("measures-key", measures_key())
    yield Card("systems-key", systems_key())


def pinned_study(page: SpeechPage, study: Study) -> Study | None:
    pin = page.control("pin")
    if not page["pin"] or not isinstance(pin, Pin):
        return None
    settings = pin.settings(page["pin"])
    front = {
        "channel": settings.pop("channel"),
        "gaussianise": GAUSSIANISE[settings.pop("gaussianise")],
    }
    return Study(replace(study.speech, **front), replace(study.settings, **settings))


def _comparison(page: SpeechPage, pinned: Study, study: Study, results: Answer) -> Card:
    pair: list[Any] = [(results.value or {}).get(name) for name in ("pinned", page["system"])]
    if reasons := [outcome for outcome in pair if isinstance(outcome, str)]:
        answer = Answer(None, "failed", reasons[0])
    elif None in pair:
        answer = results.pending()
    else:
        answer = page.ask(("paired", pinned.essential, study.essential), partial(_paired, *pair))
    studies = [each.as_used(one) for each, one in zip((pinned, study), pair, strict=True)]
    sides = [page.source(each, page.ask_catalogue(each)).split(" · ") for each in studies]

    def table(paired: Intervals) -> Plot:
        # Each is named by its system and by what sets it apart.
        before, now = (
            ", ".join(part for part in own if part not in other or part == each.settings.system)
            for own, other, each in zip(sides, sides[::-1], (pinned, study), strict=True)
        )
        return comparison_table((before, now), [result.det for result in pair], paired)

    shared = " · ".join(part for part in sides[1] if part in sides[0])
    return answer.card("comparison", "Against the pinned setting", table, source=shared, span=FULL)


def _paired(pinned: "SpeakerResult", current: "SpeakerResult") -> Intervals:
    try:
        return paired_intervals(current.trials, pinned.trials, seed=current.settings.seed)
    except InputError:  # too few speakers, as the table then says
        return {}


def table_groups(page: SpeechPage, catalogue: Answer) -> list[str]:
    """Both genders, as in the paper, unless they are pooled."""
    if page["group"] == "all":
        return ["all"]
    if page["corpus"] in page.own and catalogue.done:
        return list(catalogue.value.groups)
    return ["male", "female"]


def table_cards(page: SpeechPage) -> Iterator[Card]:
    study, catalogue = page.ask_study()
    groups = table_groups(page, catalogue)
    cells = [(row, group) for row in TABLE_ROWS for group in groups]
    studies = {
        (row, group): study.at(**cell_settings(row, group))
        for row, group in sorted(cells, key=lambda cell: cell[0][1:])  # the quick ones first
    }
    results = page.ask_results(studies, catalogue)
    if not results.value and not results.error:
        results = replace(results, value=dict.fromkeys(cells))
    yield results.card(
        "table-1",
        "The paper's Table 1, on this corpus",
        lambda done: paper_table({c: done[c] for c in cells}, quoted=page["quoted"], buttons=True),
        source=page.source(study, catalogue, "system", "gaussians", "phrase_dependent", "group"),
        span=FULL,
    )
