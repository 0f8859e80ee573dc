"""The report on a corpus of transcripts."""

from dataclasses import replace

from factorscope.experiments.themes import published
from factorscope.experiments.themes.summary import ThemeSummary
from factorscope_dashboard.cards import FULL, HALF, THIRD, TWO_THIRDS, Card
from factorscope_dashboard.controls import Slider
from factorscope_dashboard.plots.alpha_curve import alpha_plot
from factorscope_dashboard.plots.confusion import FEW_THEMES, confusion_plot
from factorscope_dashboard.plots.corpus import corpus_plot
from factorscope_dashboard.plots.det_curves import det_plot, measures_plot
from factorscope_dashboard.plots.efr_stages import efr_plot, first_two
from factorscope_dashboard.plots.simplex import simplex_plot
from factorscope_dashboard.plots.theme_tables import (
    SYSTEM_LABELS,
    published_table_plot,
    systems_plot,
    table_plot,
    used_settings,
)
from factorscope_dashboard.plots.top_words import RankedTopics, top_words_plot
from factorscope_dashboard.report.document import Report, Section
from factorscope_dashboard.report.paths import without_folders

SHOWN_TOPICS = 10


def themes_report(summary: ThemeSummary) -> Report:
    experiment, systems = summary.experiment, summary.systems
    corpus, settings, best = experiment.corpus, experiment.settings, summary.best
    ids, notes = ([*map(without_folders, texts)] for texts in (corpus.ids, corpus.notes))
    corpus = replace(corpus, ids=ids, notes=notes)
    source = f"{corpus.name} · {settings.spaces} spaces of {settings.topics} topics"
    source += f" · seed {settings.seed}" * bool(settings.seed)
    chosen = f"{source} · {used_settings(experiment.result())}"
    cvectors = experiment.cvectors()
    places = first_two(cvectors.head.backend.efr[0], cvectors.vectors)
    dets = {name: result.det().thinned(300) for name, result in systems.items()}
    trials, span = (
        f"{chosen} · test, all themes pooled",
        FULL if len(corpus.themes) > FEW_THEMES else HALF,
    )
    confusion = confusion_plot(corpus.themes, systems[best].confusion(), SYSTEM_LABELS[best])
    counts, sizes = (tuple(sorted(set(axis))) for axis in zip(*summary.table, strict=True))
    accuracy = [
        Card("systems", systems_plot(systems), source=source, span=FULL),
        Card("table", table_plot(summary.table, grid=(counts, sizes)), source=source),
        Card("quoted", published_table_plot(), source=published.SOURCE),
    ]
    errors = [
        Card("det", det_plot(dets, SYSTEM_LABELS), source=trials, span=span),
        Card("confusion", confusion, source=source, span=span),
        Card("measures", measures_plot(dets, SYSTEM_LABELS), source=trials, span=FULL),
    ]
    sections = [
        Section("Accuracy", accuracy),
        _spaces(summary, source, chosen),
        Section("EFR", [Card("efr", efr_plot(corpus, places, "test"), source=chosen, span=FULL)]),
        Section("Errors", errors),
        Section("Data", [Card("corpus", corpus_plot(corpus), source=corpus.name, span=FULL)]),
    ]
    low, high = systems[best].interval()
    finding = (
        f"Each transcript is given one of {len(corpus.themes)} themes, after Morchid et al. 2014. "
        f"The system that is best on dev, {SYSTEM_LABELS[best]}, gets "
        f"{systems[best].accuracy():.1%} of the test documents right (95% interval "
        f"{low:.1%} to {high:.1%})."
    )
    return Report("Theme identification", corpus.name, finding, sections)


def _spaces(summary: ThemeSummary, source: str, chosen: str) -> Section:
    experiment, curve = summary.experiment, summary.curve
    alpha, words = float(curve.alphas[curve.chosen]), experiment.sweep.words
    terms = words.vocabulary.terms
    telling = frozenset(terms[word] for word in words.view_words)
    shown = min(SHOWN_TOPICS, experiment.settings.topics)
    ranked = RankedTopics.of(curve, terms, telling, shown=shown)
    accuracy = alpha_plot(experiment.corpus, curve, experiment.result(), alpha)
    cards = [
        Card("alpha", accuracy, source=chosen, span=FULL),
        Card("simplex", simplex_plot(alpha), source="The prior alone: no corpus", span=THIRD),
        Card("topics", top_words_plot(ranked, alpha), source=source, span=TWO_THIRDS),
    ]
    stops = curve.alphas.tolist()
    slider = Slider("alpha", "α per topic", "", default=alpha, stops=stops, place="alpha")
    return Section("Topic spaces", cards, slider)
