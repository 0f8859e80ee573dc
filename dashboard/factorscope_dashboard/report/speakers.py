"""The report on a speech corpus."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from factorscope.corpora.speech.utterances import Utterances
from factorscope.corpora.vectors.vectors import Vectors
from factorscope.errors import InputError
from factorscope.experiments.speakers.protocol import default_groups
from factorscope.experiments.speakers.sampling_view import sampling_view
from factorscope.experiments.speakers.settings import NEEDS_VECTORS, VECTORS, SpeakerSettings
from factorscope.experiments.speakers.trials import SpeakerResult, run_speakers
from factorscope.scoring.spread import seed_range
from factorscope_dashboard.plots.det_curves import det_plot
from factorscope_dashboard.plots.recordings import import_report
from factorscope_dashboard.plots.sampling import alignment_plot, surface_plot
from factorscope_dashboard.plots.speaker_key import measures_key, systems_key
from factorscope_dashboard.plots.speaker_tables import (
    GROUP_NAMES,
    cell_settings,
    described,
    finished,
    paper_table,
    systems_table,
    table_rows,
)
from factorscope_dashboard.plots.speaker_vectors import take_efr_plot, take_places
from factorscope_dashboard.plots.thresholds import histogram_plot, ladder_of, operating_plot
from factorscope_dashboard.report.document import Report
from factorscope_dashboard.report.paths import without_folders
from factorscope_dashboard.report.static import Section, StaticSlider
from factorscope_dashboard.ui.cards import FULL, Card


def speakers_report(
    utterances: Utterances,
    settings: SpeakerSettings,
    systems: Sequence[str],
    *,
    groups: Sequence[str] = (),
    gaussianise: bool | None = None,
    table: bool = False,
    vectors: Vectors | None = None,
    seeds: int = 1,
) -> Report:
    """With no `groups`, genders go apart where they can. `table` adds the paper's Table 1."""
    notes: list[str] = []
    if not groups:
        groups, notes = default_groups(utterances, settings.enrolment_takes)
    if vectors:
        systems, notes = list(dict.fromkeys([*systems, VECTORS])), [*notes, *vectors.notes]
    elif VECTORS in systems:
        raise InputError(NEEDS_VECTORS)
    # Before any training, as a missing id stops the report.
    places = {group: take_places(utterances, vectors, group) for group in groups} if vectors else {}
    outcome = partial(_outcome, utterances, vectors, len(seed_range(settings.seed, seeds)))
    caption = partial(described, utterances.name, gaussianise)
    sections, findings = [], []
    for group in groups:
        asked = replace(settings, group=group)
        outcomes = {name: outcome(replace(asked, system=name)) for name in systems}
        if not (results := finished(outcomes)):
            raise InputError(str(outcomes[systems[0]]))
        source, who = caption(asked, ["system"], results.values()), GROUP_NAMES[group]
        cards = [
            Card(f"{group}-det", partial(det_plot, results), source=source),
            Card(f"{group}-systems", partial(systems_table, outcomes), source=source),
        ]
        if vectors:
            ids = [*map(without_folders, places[group].ids)]
            plot = partial(take_efr_plot, places[group]._replace(ids=ids))
            own = f"{utterances.name} · {who.lower()} · {vectors.name}"
            cards.append(Card(f"{group}-efr", plot, source=own, span=FULL))
        shown = results.get(settings.system) or next(iter(results.values()))
        sections += [
            Section(f"{who}: the systems", cards),
            _errors(shown, caption(shown.settings, (), [shown])),
        ]
        rates = ", ".join(f"{name} {one.spread().text(100)}%" for name, one in results.items())
        findings.append(f"Equal error rates for {who.lower()}: {rates}.")
    if tied := results.get("tmfa"):
        sections.append(_sampling(utterances, tied, caption(tied.settings, (), [tied])))
    if table:
        varied = ["system", "gaussians", "phrase_dependent", "group"]
        cells = {
            (row, group): outcome(replace(settings, **cell_settings(row, group)))
            for row in table_rows(vectors=bool(vectors))
            for group in groups
        }
        source = caption(settings, varied, finished(cells).values())
        card = Card("table-1", partial(paper_table, cells, quoted=True), source=source, span=FULL)
        sections.append(Section("The paper's experiment", [card]))
    notes = [without_folders(note) for note in (*utterances.notes, *notes)]
    about = [
        Card("import-report", partial(import_report, utterances, notes), span=FULL),
        Card("measures-key", measures_key),
        Card("systems-key", partial(systems_key, systems)),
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


def _outcome(
    utterances: Utterances, vectors: Vectors | None, seeds: int, settings: SpeakerSettings
) -> SpeakerResult | str:
    """One system that these data cannot train does not stop the others."""
    try:
        own = vectors if settings.system == VECTORS else None
        return run_speakers(utterances, settings, vectors=own, seeds=seeds)
    except InputError as error:
        return str(error)


def _errors(result: SpeakerResult, source: str) -> Section:
    ladder = ladder_of(result.scores, result.is_target)
    source += f" · seed {result.settings.seed} alone" if result.repeats else ""
    system, group, threshold = result.settings.system, result.settings.group, ladder.points["eer"]
    slider = StaticSlider("threshold", "Threshold", ladder.stops.tolist(), threshold, digits=10)
    piles = partial(histogram_plot, ladder, threshold)
    cards = [
        Card(f"{group}-threshold", piles, source=source, controls=[slider]),
        Card(f"{group}-point", partial(operating_plot, ladder, threshold, system), source=source),
    ]
    return Section(f"{GROUP_NAMES[group]}: the errors of {system}", cards)


def _sampling(utterances: Utterances, tied: SpeakerResult, source: str) -> Section:
    row = int(tied.tests[0])
    view = sampling_view(utterances, tied.settings, row)
    source += f" · {without_folders(utterances.ids[row])} under the background"
    plots = {"surface": surface_plot, "alignment": alignment_plot}
    cards = [Card(name, partial(plot, view), source=source) for name, plot in plots.items()]
    return Section("The TMFA's sampling, on one take", cards)
