"""The report on a corpus of transcripts."""

from dataclasses import dataclass, replace
from functools import partial

from factorscope.corpora.text.transcripts import Transcripts
from factorscope.experiments.themes.own_systems import vectors_efr
from factorscope.experiments.themes.results import SystemResult
from factorscope.experiments.themes.summary import ThemeSummary
from factorscope.experiments.themes.validation import best_result
from factorscope.scoring.det import DetCurve
from factorscope_dashboard.plots.alpha_curve import alpha_plot
from factorscope_dashboard.plots.confusion import FEW_THEMES, confusion_plot
from factorscope_dashboard.plots.corpus import corpus_plot
from factorscope_dashboard.plots.det_curves import det_plot, measures_plot
from factorscope_dashboard.plots.efr_stages import efr_plot, first_two
from factorscope_dashboard.plots.prior_map import prior_map_plot
from factorscope_dashboard.plots.simplex import simplex_plot
from factorscope_dashboard.plots.theme_seeds import alpha_seeds_plot, paired_table, seeds_table
from factorscope_dashboard.plots.theme_tables import (
    SYSTEM_LABELS,
    published_table_plot,
    system_label,
    systems_plot,
    table_plot,
    used_settings,
)
from factorscope_dashboard.plots.top_words import top_words_plot
from factorscope_dashboard.report.document import Report
from factorscope_dashboard.report.paths import without_folders
from factorscope_dashboard.report.static import Section, StaticSlider
from factorscope_dashboard.ui.cards import FULL, HALF, THIRD, TWO_THIRDS, Card


@dataclass(frozen=True)
class _Curves:
    """As `det_plot` takes a result."""

    det: DetCurve
    repeats: list[DetCurve]


def themes_report(summary: ThemeSummary) -> Report:
    """With no labels, it has the topic spaces, EFR and the data."""
    experiment = summary.experiment
    corpus, settings, cvectors = experiment.corpus, experiment.settings, experiment.cvectors()
    ids, notes = ([*map(without_folders, texts)] for texts in (corpus.ids, corpus.notes))
    corpus = replace(corpus, ids=ids, notes=notes)
    source = f"{corpus.name} · {settings.description}"
    source += f" · seed {settings.seed}" if settings.seed else ""
    chosen = f"{source} · {used_settings(cvectors)}"
    places = first_two(cvectors.head.backend.efr[0], cvectors.vectors)
    stages = partial(efr_plot, corpus, places)
    spaces = _spaces(summary, source, chosen)
    efr = Section(
        "EFR", [Card("efr", stages, source=chosen, span=FULL), *_own_stages(summary, corpus)]
    )
    data = Section("Data", [Card("corpus", partial(corpus_plot, corpus), span=FULL)])
    if not corpus.themes:
        finding = (
            f"The topics and c-vectors of {len(corpus.texts):,} transcripts, after Morchid et al. "
            f"2014. {corpus.protocol.sentence}"
        )
        return Report("Theme identification", corpus.name, finding, [spaces, efr, data])
    sections = [_accuracy(summary, source), spaces, efr, _errors(summary, source, chosen), data]
    return Report("Theme identification", corpus.name, _finding(summary), sections)


def _accuracy(summary: ThemeSummary, source: str) -> Section:
    systems, table = partial(systems_plot, summary.systems), partial(table_plot, summary.table)
    if summary.seeds > 1:
        cells = {_cell_name(cell, result): result for cell, result in summary.table.items()}
        systems = partial(seeds_table, summary.systems, "The systems side by side", "System")
        table = partial(seeds_table, cells, "c-vector accuracy", "Gaussians, size")
    cards = [Card("systems", systems, source=source, span=FULL)]
    if gaps := summary.paired():
        first = f"{source} · first seed" if summary.seeds > 1 else source
        cards.append(Card("paired", partial(paired_table, gaps), source=first, span=FULL))
    cards += [Card("table", table, source=source), Card("quoted", published_table_plot)]
    return Section("Accuracy", cards)


def _cell_name(asked: tuple[int, int], result: SystemResult) -> str:
    name, used = "{}, {}".format(*asked), "{gaussians:g}, {size:g}".format(**result.used)
    return name if used == name else f"{name} (cut to {used})"


def _own_stages(summary: ThemeSummary, corpus: Transcripts) -> list[Card]:
    if not (own := summary.experiment.vectors):
        return []
    vectors = summary.experiment.own_vectors()
    places = first_two(vectors_efr(corpus, vectors, 1)[0], vectors)
    stages = partial(efr_plot, corpus, places, kind="vectors that you gave")
    return [Card("efr-vectors", stages, source=f"{corpus.name} · {own.name}", span=FULL)]


def _finding(summary: ThemeSummary) -> str:
    corpus, best = summary.experiment.corpus, summary.systems[summary.best]
    judged = "test documents" if corpus.protocol.test == "test" else "held-out labels"
    low, high = best.interval()
    seeds = ""
    if summary.seeds > 1:
        seeds = (
            f" That is the first seed; over {summary.seeds} it gets {best.spread().text(100, 1)}%."
        )
    return (
        f"Each transcript is given one of {len(corpus.themes)} themes, after Morchid et al. 2014. "
        f"The system that is best on {corpus.protocol.dev}, {system_label(summary.best)}, gets "
        f"{best.accuracy():.1%} of the {judged} right (95% interval {low:.1%} to {high:.1%})."
        f"{seeds}"
    )


def _errors(summary: ThemeSummary, source: str, chosen: str) -> Section:
    corpus, best = summary.experiment.corpus, summary.systems[summary.best]
    dets = {
        name: _Curves(result.det().thinned(300), result.repeats)
        for name, result in summary.systems.items()
    }
    trials = f"{chosen} · {corpus.protocol.test}, all themes pooled"
    span = FULL if len(corpus.themes) > FEW_THEMES else HALF
    name = system_label(summary.best)
    seed = "first seed" if summary.seeds > 1 else ""
    best_source = " · ".join(filter(None, [source, used_settings(best), seed]))
    confusion = partial(confusion_plot, corpus.themes, best.confusion(), name, corpus.protocol.test)
    cards = [
        Card("det", partial(det_plot, dets, SYSTEM_LABELS), source=trials, span=span),
        Card("confusion", confusion, source=best_source, span=span),
        Card("measures", partial(measures_plot, dets, SYSTEM_LABELS), source=trials, span=FULL),
    ]
    return Section("Errors", cards)


def _spaces(summary: ThemeSummary, source: str, chosen: str) -> Section:
    """Of a mixed sweep, the map, and then the series that holds dev's choice."""
    experiment, whole = summary.experiment, summary.curve
    curve, maps = whole.series(whole.chosen), []
    if whole.is_mixed:
        maps = [
            Card(f"map-{count}", partial(prior_map_plot, whole, count), source=source, span=FULL)
            for count in whole.maps()
        ]
        series = f" · here β = {curve.betas[0]:g} and {curve.topics[0]} topics"
        source, chosen = source + series, chosen + series
    alpha, words = float(curve.alphas[curve.chosen]), experiment.sweep.words
    terms = words.vocabulary.terms
    telling = frozenset(terms[word] for word in words.view_words)
    stops = tuple(curve.alphas.tolist())
    slider = StaticSlider("alpha", "α per topic", stops, alpha)
    cvector = None
    if summary.table:
        cvector = best_result(experiment.corpus, list(summary.table.values()))
    accuracy = partial(alpha_plot, experiment.corpus, curve, cvector, alpha)
    topics = partial(top_words_plot, curve, terms, alpha, discriminative=telling, stops=stops)
    if summary.seeds > 1:
        over_seeds = partial(alpha_seeds_plot, curve, summary.systems.get("cvector"))
        maps.append(Card("alpha-seeds", over_seeds, source=source, span=FULL))
        source, chosen = f"{source} · first seed", f"{chosen} · first seed"
    cards = [
        *maps,
        Card("alpha", accuracy, source=chosen, span=FULL, controls=[slider]),
        Card("simplex", partial(simplex_plot, alpha, stops), span=THIRD),
        Card("topics", topics, source=source, span=TWO_THIRDS),
    ]
    return Section("Topic spaces", cards)
