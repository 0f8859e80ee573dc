"""The report on a speech corpus."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from factorscope.corpora.speech.utterances import Utterances
from factorscope.errors import InputError
from factorscope.experiments.speakers.protocol import default_groups
from factorscope.experiments.speakers.sampling_view import sampling_view
from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope.experiments.speakers.trials import SpeakerResult, run_speakers
from factorscope_dashboard.cards import FULL, Card
from factorscope_dashboard.controls import Slider
from factorscope_dashboard.plots.colours import system_colour
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.recordings import import_report
from factorscope_dashboard.plots.sampling import alignment_plot, surface_plot
from factorscope_dashboard.plots.speaker_det import Curve, systems_det_plot
from factorscope_dashboard.plots.speaker_key import measures_key, systems_key
from factorscope_dashboard.plots.speaker_tables import (
    GROUP_NAMES,
    TABLE_ROWS,
    cell_settings,
    described,
    finished,
    paper_table,
    systems_table,
)
from factorscope_dashboard.plots.thresholds import histogram_plot, ladder_of, operating_plot
from factorscope_dashboard.report.document import Report, Section
from factorscope_dashboard.report.paths import without_folders


def speakers_report(
    utterances: Utterances,
    settings: SpeakerSettings,
    systems: Sequence[str],
    *,
    groups: Sequence[str] = (),
    gaussianise: bool | None = None,
    table: bool = False,
) -> Report:
    """With no `groups`, genders go apart where they can. `table` adds the paper's Table 1."""
    notes: list[str] = []
    if not groups:
        groups, notes = default_groups(utterances, settings.enrolment_takes)
    caption = partial(described, utterances.name, gaussianise)
    sections, findings = [], []
    for group in groups:
        asked = replace(settings, group=group)
        outcomes = {name: _outcome(utterances, replace(asked, system=name)) for name in systems}
        if not (results := finished(outcomes)):
            raise InputError(str(outcomes[systems[0]]))
        curves = [Curve(name, system_colour(name), result.det) for name, result in results.items()]
        source, who = caption(asked, ["system"]), GROUP_NAMES[group]
        cards = [
            Card(f"{group}-det", systems_det_plot(curves), source=source),
            Card(f"{group}-systems", systems_table(outcomes), source=source),
        ]
        shown = results.get(settings.system) or next(iter(results.values()))
        sections += [
            Section(f"{who}: the systems", cards),
            _errors(shown, caption(_as_used(shown))),
        ]
        rates = ", ".join(f"{name} {result.det.eer:.2%}" for name, result in results.items())
        findings.append(f"Equal error rates for {who.lower()}: {rates}.")
    if tied := results.get("tmfa"):
        sections.append(_sampling(utterances, tied, caption(_as_used(tied))))
    if table:
        varied = ["system", "gaussians", "phrase_dependent", "group"]
        card = Card(
            "table-1",
            _table(utterances, settings, groups),
            source=caption(settings, varied),
            span=FULL,
        )
        sections.append(Section("The paper's experiment", [card]))
    read = import_report(utterances, [without_folders(n) for n in (*utterances.notes, *notes)])
    about = [
        Card("import-report", read, source=utterances.name, span=FULL),
        Card("measures-key", measures_key()),
        Card("systems-key", systems_key(systems)),
    ]
    summary = " ".join(
        ["Each trial asks whether a take is by the speaker that it claims.", *findings]
    )
    return Report(
        "Speaker verification",
        utterances.name,
        summary,
        [*sections, Section("The data and the terms", about)],
    )


def _as_used(result: SpeakerResult) -> SpeakerSettings:
    sizes: dict[str, Any] = result.sizes
    return replace(result.settings, **sizes)


def _outcome(utterances: Utterances, settings: SpeakerSettings) -> SpeakerResult | str:
    """One system that these data cannot train does not stop the others."""
    try:
        return run_speakers(utterances, settings)
    except InputError as error:
        return str(error)


def _errors(result: SpeakerResult, source: str) -> Section:
    ladder, system, group = (
        ladder_of(result.scores, result.is_target),
        result.settings.system,
        result.settings.group,
    )
    threshold = ladder.points["eer"]
    cards = [
        Card(f"{group}-threshold", histogram_plot(ladder, threshold), source=source),
        Card(
            f"{group}-point",
            operating_plot(ladder, threshold, system_colour(system)),
            source=source,
        ),
    ]
    stops = ladder.stops.tolist()
    slider = Slider(
        "threshold", "Threshold", "", default=threshold, stops=stops, place=cards[0].name
    )
    return Section(f"{GROUP_NAMES[group]}: the errors of {system}", cards, slider)


def _sampling(utterances: Utterances, tied: SpeakerResult, source: str) -> Section:
    row = int(tied.tests[0])
    view = sampling_view(utterances, tied.settings, row)
    source += f" · {without_folders(utterances.ids[row])} under the background"
    plots = {"surface": surface_plot(view), "alignment": alignment_plot(view)}
    cards = [Card(name, plot, source=source) for name, plot in plots.items()]
    return Section("The TMFA's sampling, on one take", cards)


def _table(utterances: Utterances, settings: SpeakerSettings, groups: Sequence[str]) -> Plot:
    outcomes = {
        (row, group): _outcome(utterances, replace(settings, **cell_settings(row, group)))
        for row in TABLE_ROWS
        for group in groups
    }
    return paper_table(outcomes, quoted=True)
