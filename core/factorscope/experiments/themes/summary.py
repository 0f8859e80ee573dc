"""The whole experiment in one call, as `factorscope themes` runs it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from factorscope.corpora.text.transcripts import SPLITS
from factorscope.display import Displayed, frame
from factorscope.experiments.themes.experiment import ThemeExperiment
from factorscope.experiments.themes.results import (
    DET_MEASURES,
    AccuracyTable,
    AlphaCurve,
    SystemResult,
)
from factorscope.experiments.themes.settings import (
    SYSTEMS,
    TABLE_GAUSSIANS,
    TABLE_SIZES,
    WITHOUT_SWEEP,
    check_request,
)
from factorscope.experiments.themes.validation import best_result, fold_numbers
from factorscope.scoring.accuracy import PairedDifference, paired_difference, wilson_interval
from factorscope.scoring.spread import seed_range, spread_of

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class ThemeSummary(Displayed):
    experiment: ThemeExperiment  # at the cell of the table that is best on dev
    table: dict[tuple[int, int], SystemResult]  # empty if c-vectors were not asked for
    systems: dict[str, SystemResult]  # empty with no labels
    has_curve: bool = True  # whether what was asked for fitted every space
    other_curves: list[AlphaCurve] = field(default_factory=list)  # of further seeds

    @cached_property
    def curve(self) -> AlphaCurve:
        return replace(self.experiment.sweep.curve(), other_seeds=self.other_curves)

    @property
    def best(self) -> str:
        """The system that is best on dev."""
        self.experiment.corpus.require_labels()
        return max(self.systems, key=lambda name: self.systems[name].merit())

    @property
    def best_built_in(self) -> str:
        """The same, of those that can be saved."""
        built_in = {name: result for name, result in self.systems.items() if name in SYSTEMS}
        return replace(self, systems=built_in).best

    @property
    def seeds(self) -> int:
        return 1 + max((len(result.other_seeds) for result in self.systems.values()), default=0)

    def paired(self) -> dict[tuple[str, str], PairedDifference]:
        """Each of the user's systems less each built-in one, on test, at the first seed."""
        correct = {name: result.correct() for name, result in self.systems.items()}
        return {
            (own, other): paired_difference(correct[own], correct[other])
            for own in correct
            for other in correct
            if own not in SYSTEMS and other in SYSTEMS
        }

    def as_json(self) -> dict[str, Any]:
        corpus = self.experiment.corpus
        documents = {split: len(corpus.rows(split)) for split in (*SPLITS, "unlabelled")}
        rare = {theme: len(rows) for theme, rows in corpus.rare.items()}
        spaces = len(self.curve.alphas) if self.has_curve else 0
        return {
            "corpus": corpus.name,
            "synthetic": corpus.synthetic,
            "wer": corpus.wer,
            "credit": corpus.credit,
            "notes": corpus.notes,
            "documents": documents,
            "themes": corpus.themes,
            "rare_themes": rare,
            "protocol": corpus.protocol.name,
            "folds": len(fold_numbers(corpus)),
            "best": self.best if self.systems else None,
            "systems": {
                name: _accuracies(result)
                | result.used
                | _detection(result)
                | self._seeds(result, *DET_MEASURES)
                for name, result in self.systems.items()
            },
            "per_alpha": [self._space(number) for number in range(spaces)],
            "table": [r.used | _accuracies(r) | self._seeds(r) for r in self.table.values()],
            "paired": [
                {"system": own, "against": other, **asdict(gap)}
                for (own, other), gap in self.paired().items()
            ],
        }

    def _seeds(self, result: SystemResult, *measures: str) -> dict[str, Any]:
        return self._spreads({name: result.over_seeds(name) for name in ("dev", "test", *measures)})

    def _spreads(self, runs: dict[str, list[float]]) -> dict[str, Any]:
        if self.seeds == 1:
            return {}
        spreads = {name: {**spread_of(v)._asdict(), "values": v} for name, v in runs.items()}
        return {"seeds": {"first": self.experiment.settings.seed, "count": self.seeds, **spreads}}

    def _space(self, number: int) -> dict[str, Any]:
        """With no labels, its accuracies are null, and its topics' words are given."""
        corpus, curve = self.experiment.corpus, self.curve
        point: dict[str, Any] = {**self.experiment.sweep.plan.settings_at(number)}
        for split, accuracies in (("dev", curve.dev), ("test", curve.test)):
            point[split] = point[f"{split}_interval"] = None
            if corpus.themes:
                interval = wilson_interval(accuracies[number], len(corpus.judged(split)))
                point[split] = float(accuracies[number])
                point[f"{split}_interval"] = list(map(float, interval))
        point["entropy"] = float(curve.entropy[number])
        curves = [curve, *curve.other_seeds]
        point |= self._spreads(
            {split: [float(getattr(c, split)[number]) for c in curves] for split in ("dev", "test")}
        )
        return point if corpus.themes else point | {"top_words": self.topics(number)}

    def topics(self, space: int) -> list[list[str]]:
        """Each topic's likeliest words."""
        terms = self.experiment.sweep.words.vocabulary.terms
        return [
            [terms[n] for n in topic if n >= 0]
            for topic in self.curve.top_words[space, : self.curve.topics[space]].tolist()
        ]

    def to_frame(self) -> "DataFrame":
        """A row for each system."""
        return frame({"system": name} | r.scores() | r.used for name, r in self.systems.items())

    def _headline(self) -> str:
        corpus = self.experiment.corpus
        if not self.systems:
            return f"{corpus.name}; {self.curve._headline()}"
        picked = self.systems[self.best]._headline()
        return f"{len(self.systems)} systems; {corpus.protocol.dev} picks {picked}"

    def _overview(self) -> "DataFrame":
        return self.to_frame() if self.systems else self.curve.to_frame()


def _accuracies(result: SystemResult) -> dict[str, Any]:
    return {
        "dev": result.accuracy("dev"),
        "test": result.accuracy("test"),
        "dev_interval": result.interval("dev"),
        "test_interval": result.interval("test"),
    }


def _detection(result: SystemResult) -> dict[str, Any]:
    det = result.det()
    measures = {name: getattr(det, name) for name in DET_MEASURES}
    return measures | {"confusion": result.confusion().tolist()}


def summarise(
    experiment: ThemeExperiment,
    gaussians: Sequence[int] = TABLE_GAUSSIANS,
    sizes: Sequence[int] = TABLE_SIZES,
    systems: Sequence[str] = tuple(SYSTEMS),
    *,
    with_table: bool = True,
    seeds: int = 1,
) -> ThemeSummary:
    """Run a whole theme experiment, as `factorscope themes` does.

    Parameters
    ----------
    experiment : ThemeExperiment
        Your own systems in it always join the comparison.
    gaussians, sizes : list of int
        The cells of Table 1. "cvector" is reported at the one that is best on dev.
    systems : list of str
        The built-in systems to run.
    with_table : bool
        False makes Table 1 and Fig. 3 only if the `systems` need their spaces anyway.
    seeds : int
        Run this many seeds from the experiment's own, on the same split. Each chooses afresh.

    Returns
    -------
    ThemeSummary
        `systems` and `table` hold the first seed's results, and `result.spread("test")` is the
        mean and deviation over all. It also has `curve`, `best`, `paired()`, `to_frame()` and
        `as_json()`.

    Examples
    --------
    >>> from factorscope import ThemeExperiment, load_transcripts, summarise
    >>> experiment = ThemeExperiment(load_transcripts("transit", wer=0))
    >>> summary = summarise(experiment, systems=["tfidf_svm"], with_table=False, seeds=2)
    >>> summary.systems["tfidf_svm"].spread("test").deviation
    0.0
    """
    check_request(gaussians, sizes, systems, experiment.own_systems)
    systems = list(dict.fromkeys([*systems, *experiment.own_systems]))
    _, *further = seed_range(experiment.settings.seed, seeds)
    if further or experiment.own_systems:
        experiment.corpus.require_labels()
    first = _summarise_one(experiment, gaussians, sizes, systems, with_table)
    table = {cell: replace(result, other_seeds=[]) for cell, result in first.table.items()}
    results = {name: replace(result, other_seeds=[]) for name, result in first.systems.items()}
    curves = []
    for seed in further:  # only their results are kept, not their mixtures
        other = _summarise_one(experiment.reseeded(seed), gaussians, sizes, systems, with_table)
        for cell, result in other.table.items():
            table[cell].other_seeds.append(result)
        for name, result in other.systems.items():
            results[name].other_seeds.append(result)
        if other.has_curve:
            curves.append(other.curve)
        del other
    return replace(first, table=AccuracyTable(table), systems=results, other_curves=curves)


def _summarise_one(
    experiment: ThemeExperiment,
    gaussians: Sequence[int],
    sizes: Sequence[int],
    systems: Sequence[str],
    with_table: bool,
) -> ThemeSummary:
    cells = {(count, size): experiment.at(count, size) for count in gaussians for size in sizes}
    chosen = experiment
    table: dict[tuple[int, int], SystemResult] = {}
    if not experiment.corpus.themes:  # nothing chooses, so the experiment's own cell stands
        own = cells.get((experiment.settings.gaussians, experiment.settings.size))
        chosen = own or next(iter(cells.values()))
        systems = []
        with_table = True
    elif with_table or "cvector" in systems:
        table = experiment.table(gaussians, sizes)
        chosen = cells[max(table, key=lambda cell: table[cell].merit())]
    has_curve = with_table or not set(systems) <= {*WITHOUT_SWEEP, *experiment.own_systems}
    if has_curve:
        experiment.sweep.curve()  # now, inside the caller's `parallel` block
    results = {name: chosen.result(name) for name in systems}
    if "cvector" in results:
        results["cvector"] = best_result(experiment.corpus, list(table.values()))
    return ThemeSummary(chosen, table, results, has_curve)
