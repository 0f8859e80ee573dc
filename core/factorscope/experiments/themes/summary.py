"""The whole experiment in one call, as `factorscope themes` runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from factorscope.corpora.text.transcripts import SPLITS
from factorscope.display import Displayed, frame
from factorscope.experiments.themes.experiment import ThemeExperiment
from factorscope.experiments.themes.results import AlphaCurve, SystemResult
from factorscope.experiments.themes.settings import (
    SYSTEMS,
    TABLE_GAUSSIANS,
    TABLE_SIZES,
    check_request,
)
from factorscope.scoring.accuracy import wilson_interval

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class ThemeSummary(Displayed):
    experiment: ThemeExperiment  # at the cell of the table that is best on dev
    curve: AlphaCurve
    table: dict[tuple[int, int], SystemResult]
    systems: dict[str, SystemResult]

    @property
    def best(self) -> str:
        """The system that is best on dev."""
        return max(self.systems, key=lambda name: self.systems[name].merit())

    def as_json(self) -> dict[str, Any]:
        corpus = self.experiment.corpus
        documents = {split: len(corpus.rows(split)) for split in SPLITS}
        return {
            "corpus": corpus.name,
            "synthetic": corpus.synthetic,
            "wer": corpus.wer,
            "credit": corpus.credit,
            "notes": corpus.notes,
            "documents": documents,
            "themes": corpus.themes,
            "best": self.best,
            "systems": {
                name: _accuracies(result) | result.used | _detection(result)
                for name, result in self.systems.items()
            },
            "per_alpha": [
                {
                    "alpha": float(alpha),
                    "dev": float(dev),
                    "test": float(test),
                    "dev_interval": list(map(float, wilson_interval(dev, documents["dev"]))),
                    "test_interval": list(map(float, wilson_interval(test, documents["test"]))),
                }
                for alpha, dev, test in zip(
                    self.curve.alphas, self.curve.dev, self.curve.test, strict=True
                )
            ],
            "table": [result.used | _accuracies(result) for result in self.table.values()],
        }

    def to_frame(self) -> "DataFrame":
        """A row for each system."""
        return frame({"system": name} | r.scores() | r.used for name, r in self.systems.items())

    def _headline(self) -> str:
        return f"{len(self.systems)} systems; dev picks {self.systems[self.best]._headline()}"

    def _overview(self) -> "DataFrame":
        return self.to_frame()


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
) -> ThemeSummary:
    check_request(gaussians, sizes, systems)
    cells = {(count, size): experiment.at(count, size) for count in gaussians for size in sizes}
    curve, table = experiment.sweep.curve(), experiment.table(gaussians, sizes)
    chosen = cells[max(table, key=lambda cell: table[cell].merit())]
    return ThemeSummary(chosen, curve, table, {name: chosen.result(name) for name in systems})
