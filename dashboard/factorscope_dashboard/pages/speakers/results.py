"""The Systems and Table 1 tabs, and the pinned setting."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from factorscope.errors import InputError
from factorscope.experiments.speakers.settings import SYSTEMS, VECTORS
from factorscope.scoring.det_intervals import Intervals, paired_intervals
from factorscope_dashboard.pages.own_vectors import read_vectors
from factorscope_dashboard.pages.speakers.as_python import systems_code, table_code
from factorscope_dashboard.pages.speakers.base import SETTINGS, YES_OR_NO
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.pages.speakers.tab import SpeakersTab
from factorscope_dashboard.plots.det_curves import det_plot
from factorscope_dashboard.plots.speaker_key import measures_key, systems_key
from factorscope_dashboard.plots.speaker_tables import (
    cell_settings,
    comparison_table,
    finished,
    paper_table,
    systems_table,
    table_rows,
)
from factorscope_dashboard.plots.speaker_vectors import TakePlaces, take_efr_plot, take_places
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, Card, card
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.ui.widgets import Button, Heading
from factorscope_dashboard.uploads import Upload

if TYPE_CHECKING:
    from factorscope.experiments.speakers.trials import SpeakerResult
    from factorscope_dashboard.pages.speakers.page import SpeakersPage

# What a pin holds. The rest decides the trials, which a paired test needs to be the same.
PINNED = [n for n in (*SETTINGS, "channel", "gaussianise") if n not in ("group", "enrolment_takes")]
_COMING = "Reading the takes and training the background model. The GMM's curve comes first."


def pinned_settings(page: "SpeakersPage", pin: str) -> dict[str, Any]:
    """From a pin such as "system:gmm,gaussians:32". Defaults stand in for what it leaves out."""
    parts = (pair.partition(":") for pair in pin.split(",") if pair)
    pairs = {name: value for name, _, value in parts}
    if not pairs.keys() <= set(PINNED):
        wanted = "settings such as system:gmm,gaussians:32"
        raise InputError(f"The pin must be {wanted}, not {pin[:40]!r}.")
    return {name: page.parse(name, pairs.get(name, page.param[name].default)) for name in PINNED}


def pin_button(page: "SpeakersPage") -> Button:
    about = "Keeps this system and its settings, to test whether a change makes a real difference."
    if page.pin:
        return Button("pinning", "Unpin", about, partial(page.set, pin=""))
    held = {"system": page.system, **page.moved()}
    pin = ",".join(f"{name}:{value}" for name, value in held.items() if name in PINNED)
    return Button("pinning", "Pin this setting", about, partial(page.set, pin=pin, tab="systems"))


def _paired(pinned: "SpeakerResult", current: "SpeakerResult") -> Intervals:
    try:
        return paired_intervals(current.trials, pinned.trials, seed=current.settings.seed)
    except InputError:  # too few speakers, as the table then says
        return {}


def _places(study: Study, upload: Upload) -> TakePlaces:
    utterances, vectors = study.speech.load(study.loaded_group), read_vectors(upload)
    with upload.cache.lock("places"):  # a place in the queue for the cores
        return take_places(utterances, vectors, study.settings.group)


class SystemsTab(SpeakersTab):
    label = "Systems"
    results = Result("A result, a reason or None for each system, and for the pinned setting.")
    places = Result("The visitor's own vectors at each stage of EFR.")
    paired = Result("Intervals on the change from the pinned setting.")

    @property
    def _drawn(self) -> list[str]:
        chosen = self.page.system, VECTORS, *self.page.curves
        return [system for system in self.page.systems if system in chosen]

    @property
    def _pinned(self) -> Study | None:
        if not self.page.pin:
            return None
        study, settings = self.page.study, pinned_settings(self.page, self.page.pin)
        channel, gaussianise = settings.pop("channel"), YES_OR_NO[settings.pop("gaussianise")]
        speech = replace(study.speech, channel=channel, gaussianise=gaussianise)
        return Study(speech, replace(study.settings, **settings), study.vectors)

    @property
    def _pair(self) -> list[Any]:
        return [(self.results.value or {}).get(name) for name in ("pinned", self.page.system)]

    def request(self) -> None:
        page, study, pinned = self.page, self.page.study, self._pinned
        # The GMM comes first: it is quick, and the others start from its UBM.
        studies = {system: study.at(system=system) for system in ("gmm", page.system)}
        if pinned:
            studies["pinned"] = pinned
        studies |= {system: study.at(system=system) for system in (*self._drawn, *SYSTEMS)}
        self.results = page.ask_results(studies)
        if upload := study.vectors:
            whose = "vector places", study.speech, study.settings.group, upload
            self.places = page.ask(whose, partial(_places, study, upload), after=page.catalogue)
        if not pinned:
            return
        if reasons := [outcome for outcome in self._pair if isinstance(outcome, str)]:
            self.paired = Answer(None, "failed", reasons[0])
        elif None in self._pair:
            self.paired = self.results.pending()
        else:
            named = page.ask_catalogue(pinned, page.catalogue)
            key = "paired", pinned.essential, study.essential
            self.paired = page.ask(key, partial(_paired, *self._pair)).when(named)

    def cards(self) -> Iterator[Card]:
        page, study, pinned = self.page, self.page.study, self._pinned
        outcomes = self.results.value or {}
        done = finished(outcomes)
        curves = {system: done[system] for system in self._drawn if system in done}
        source = page.source(study, curves.values(), ["system"])
        if pinned:
            yield self._comparison(pinned)
            already_drawn = [study.at(system=system).essential for system in self._drawn]
            if curves and "pinned" in done and pinned.essential not in already_drawn:
                curves["pinned"] = done["pinned"]
        if not all(outcomes.get(system) for system in self._drawn):
            drawn = replace(self.results, value=curves or None)
        elif curves:
            drawn = Answer(curves, "done")
        else:
            drawn = Answer(None, "failed", outcomes[page.system])
        plot = partial(det_plot, dashed=["pinned"])
        yield card("det", "DET curves", drawn, plot, source=source, coming=_COMING)
        rows = {system: outcomes[system] for system in page.systems} if outcomes else None
        yield card(
            "systems",
            "Error rates and costs",
            replace(self.results, value=rows),
            partial(systems_table, current=page.system),
            source=page.source(study, map(done.get, page.systems), ["system"]),
            coming="Each system's row fills in once its trials are scored.",
            controls=[Heading("Curves"), "curves"],
        )
        if study.vectors and not self.places.error:  # the table says why
            unsaid = [name for name in SETTINGS if name not in ("system", "group")]
            own = page.source(study.at(system=VECTORS), unsaid=unsaid)
            own += f" · {study.vectors.label}"
            yield card(
                "efr", "EFR, stage by stage", self.places, take_efr_plot, source=own, span=FULL
            )
        yield Card("measures-key", measures_key)
        yield Card("systems-key", partial(systems_key, page.systems))

    def _comparison(self, pinned: Study) -> Card:
        studies = pinned, self.page.study
        results = self._pair if self.paired.done else [None] * 2
        sides = [
            self.page.source(study, [result]).split(" · ")
            for study, result in zip(studies, results, strict=True)
        ]
        # Each is named by its system and by what sets it apart.
        before, now = (
            ", ".join(part for part in own if part not in other or part == study.settings.system)
            for own, other, study in zip(sides, sides[::-1], studies, strict=True)
        )
        plot = partial(comparison_table, (before, now), [one.det for one in results if one])
        shared = " · ".join(part for part in sides[1] if part in sides[0])
        title = "Against the pinned setting"
        return card("comparison", title, self.paired, plot, source=shared, span=FULL)

    def python_code(self) -> str:
        return systems_code(self.page.study, self._pinned)


class TableTab(SpeakersTab):
    label = "Table 1"
    results = Result("A result, a reason or None for each row and group.")

    @property
    def _groups(self) -> list[str]:
        """Both genders, as in the paper, unless they are pooled."""
        if self.page.group == "all":
            return ["all"]
        if self.page.corpus in self.page.own and self.page.catalogue.done:
            return list(self.page.catalogue.value.groups)
        return ["male", "female"]

    def request(self) -> None:
        rows = table_rows(vectors=bool(self.page.vectors))
        cells = [(row, group) for row in rows for group in self._groups]
        # A row is (system, Gaussians, phrase-dependent): the last two decide how long it takes.
        quick_first = sorted(cells, key=lambda cell: cell[0][1:])
        study = self.page.study
        results = self.page.ask_results({c: study.at(**cell_settings(*c)) for c in quick_first})
        in_order = dict.fromkeys(cells) | (results.value or {})
        self.results = results if results.error else replace(results, value=in_order)

    def cards(self) -> Iterator[Card]:
        page, done = self.page, finished(self.results.value or {}).values()
        varied = "system", "gaussians", "phrase_dependent", "group"
        yield card(
            "table-1",
            "The paper's Table 1, on this corpus",
            self.results,
            partial(paper_table, quoted=page.quoted, buttons=True),
            source=page.source(page.study, done, varied),
            span=FULL,
            controls=["quoted"],
        )

    def python_code(self) -> str:
        return table_code(self.page.study, self._groups)
