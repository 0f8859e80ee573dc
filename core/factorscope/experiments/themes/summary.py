"""The whole experiment in one call, as `factorscope themes` runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from factorscope.corpora.text.transcripts import SPLITS
from factorscope.display import Displayed, frame
from factorscope.experiments.themes.experiment import ThemeExperiment
from factorscope.experiments.themes.results import AlphaCurve, SystemResult
from factorscope.experiments.themes.settings import (
    SYSTEMS,
    TABLE_GAUSSIANS,
    TABLE_SIZES,
    WITHOUT_SWEEP,
    check_request,
)
from factorscope.experiments.themes.validation import best_result, fold_numbers
from factorscope.scoring.accuracy import wilson_interval

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class ThemeSummary(Displayed):
    experiment: ThemeExperiment  # at the cell of the table that is best on dev
    table: dict[tuple[int, int], SystemResult]  # empty if c-vectors were not asked for
    systems: dict[str, SystemResult]  # empty with no labels
    has_curve: bool = True  # whether what was asked for fitted every space

    @cached_property
    def curve(self) -> AlphaCurve:
        return self.experiment.sweep.curve()

    @property
    def best(self) -> str:
        """The system that is best on dev."""
        self.experiment.corpus.require_labels()
        return max(self.systems, key=lambda name: self.systems[name].merit())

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
                name: _accuracies(result) | result.used | _detection(result)
                for name, result in self.systems.items()
            },
            "per_alpha": [self._space(number) for number in range(spaces)],
            "table": [result.used | _accuracies(result) for result in self.table.values()],
        }

    def _space(self, number: int) -> dict[str, Any]:
        """With no labels, its accuracies are null, and its topics' words are given."""
        corpus, curve = self.experiment.corpus, self.curve
        point: dict[str, Any] = {"alpha": float(curve.alphas[number])}
        for split, accuracies in (("dev", curve.dev), ("test", curve.test)):
            point[split] = point[f"{split}_interval"] = None
            if corpus.themes:
                interval = wilson_interval(accuracies[number], len(corpus.judged(split)))
                point[split] = float(accuracies[number])
                point[f"{split}_interval"] = list(map(float, interval))
        point["entropy"] = float(curve.entropy[number])
        return point if corpus.themes else point | {"topics": self.topics(number)}

    def topics(self, space: int) -> list[list[str]]:
        """Each topic's likeliest words."""
        terms = self.experiment.sweep.words.vocabulary.terms
        return [
            [terms[n] for n in topic if n >= 0] for topic in self.curve.top_words[space].tolist()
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
    measures = {name: getattr(det, name) for name in ("eer", "det08", "det10", "cllr", "min_cllr")}
    return measures | {"confusion": result.confusion().tolist()}


def summarise(
    experiment: ThemeExperiment,
    gaussians: Sequence[int] = TABLE_GAUSSIANS,
    sizes: Sequence[int] = TABLE_SIZES,
    systems: Sequence[str] = tuple(SYSTEMS),
    *,
    with_table: bool = True,
) -> ThemeSummary:
    """Unless `with_table`, Table 1 and Fig. 3 are made only if the `systems` fit them anyway."""
    check_request(gaussians, sizes, systems)
    cells = {(count, size): experiment.at(count, size) for count in gaussians for size in sizes}
    chosen = experiment
    table: dict[tuple[int, int], SystemResult] = {}
    if not experiment.corpus.themes:  # nothing chooses, so the experiment's own cell stands
        own = cells.get((experiment.settings.gaussians, experiment.settings.size))
        chosen, systems, with_table = own or next(iter(cells.values())), [], True
    elif with_table or "cvector" in systems:
        table = experiment.table(gaussians, sizes)
        chosen = cells[max(table, key=lambda cell: table[cell].merit())]
    has_curve = with_table or not set(systems) <= set(WITHOUT_SWEEP)
    if has_curve:
        experiment.sweep.curve()  # now, inside the caller's `parallel` block
    results = {name: chosen.result(name) for name in systems}
    if "cvector" in results:
        results["cvector"] = best_result(experiment.corpus, list(table.values()))
    return ThemeSummary(chosen, table, results, has_curve)
