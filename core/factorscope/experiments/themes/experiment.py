"""The first paper as a chain of cached stages.

words → α sweep → UBM and statistics (per Gaussian count) → T and c-vectors (per size) → decision
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.display import Displayed
from factorscope.errors import InputError
from factorscope.experiments.themes import baselines, refined
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.baselines import Candidate
from factorscope.experiments.themes.cvectors import (
    CVectors,
    ViewStatistics,
    fit_cvectors,
    view_statistics,
)
from factorscope.experiments.themes.heads import Head, SpaceHead
from factorscope.experiments.themes.model import ThemeModel, calibrated
from factorscope.experiments.themes.results import AccuracyTable, SystemResult
from factorscope.experiments.themes.settings import (
    TABLE_GAUSSIANS,
    TABLE_SIZES,
    ThemeSettings,
    require_system,
)
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import StageCache, content_key, stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.workers import distribute, parallel
from factorscope.scoring.calibration import TemperatureCalibration, fit_temperature
from factorscope.scoring.linear import log_priors
from factorscope.topics.engines import Sweep

MAX_STATISTICS_VALUES = 3 * 10**9  # documents × Gaussians × view words: 12 GB

_CANDIDATES: dict[str, Callable[[AlphaSweep, Array], Iterator[Candidate]]] = {
    "single_space": baselines.single_space,
    "lda_svm": baselines.lda_svm,
    "mean_of_views": baselines.mean_of_views,
    "tfidf_svm": baselines.tfidf_svm,
    "char_tfidf_svm": partial(baselines.tfidf_svm, lengths=(3, 4, 5)),
    "refined_topics": refined.refined_topics,
    "refined": refined.refined,
}


@storable("fitted-theme-system")
@dataclass(frozen=True)
class _Fitted:
    head: Head
    calibration: TemperatureCalibration
    result: SystemResult


class ThemeExperiment(Displayed):
    """Fits on train, chooses on dev, reports on test. Making one computes nothing."""

    def __init__(
        self,
        corpus: Transcripts,
        settings: ThemeSettings | None = None,
        cache: StageCache | None = None,
    ) -> None:
        self.corpus, self.settings = corpus, settings or ThemeSettings()
        self.cache = cache or StageCache()
        self.sweep = AlphaSweep(corpus, self.settings, self.cache)
        self._check_size()

    def at(self, gaussians: int | None = None, size: int | None = None) -> "ThemeExperiment":
        """Another cell of Table 1, which shares this sweep in memory."""
        given: dict[str, Any] = {"gaussians": gaussians, "size": size}
        other = copy(self)
        other.settings = replace(self.settings, **{k: v for k, v in given.items() if v is not None})
        other._check_size()
        return other

    def _check_size(self) -> None:
        values = len(self.corpus.texts) * self.settings.gaussians * self.settings.view_words
        if values > MAX_STATISTICS_VALUES:
            raise InputError(
                f"Documents × Gaussians × view words may not pass {MAX_STATISTICS_VALUES:,}: with "
                f"{len(self.corpus.texts):,} documents, use fewer Gaussians."
            )

    def key(self, system: str = "cvector") -> str:
        """Names a system's result: equal keys mean equal numbers."""
        require_system(system)
        if system == "cvector":
            return content_key(system, self._cvectors_key())
        inputs = self.sweep.corpus_key if "tfidf" in system else self.sweep.key
        return stage_key(system, __name__, inputs)

    def _statistics_key(self) -> str:
        return stage_key("statistics", __name__, self.sweep.key, self.settings.gaussians)

    def _cvectors_key(self) -> str:
        settings = (self.settings.size, self.settings.efr_passes)
        return content_key("cvectors", self._statistics_key(), settings)

    def statistics(self) -> ViewStatistics:
        """The UBM, and every document's Baum-Welch statistics."""

        def compute() -> ViewStatistics:
            views, settings = self.sweep.views, self.settings
            return view_statistics(views, self.sweep.train, settings.gaussians, settings.seed)

        with parallel():
            return self.cache.remember(self._statistics_key(), compute)

    def _fit_sizes(self, sizes: Sequence[int]) -> list[CVectors]:
        """Cells of one Gaussian count share their statistics, and run side by side."""

        def fit(missing: list[int]) -> Iterator[CVectors]:
            settings = (self.settings.efr_passes, self.settings.seed)
            work = partial(fit_cvectors, self.statistics(), self.sweep.labels, *settings)
            yield from distribute(work, missing)

        keys = {self.at(size=size)._cvectors_key(): size for size in sizes}
        with parallel():
            return list(self.cache.remember_each(keys, fit))

    def cvectors(self) -> CVectors:
        """Every document's c-vector. `.head.backend.efr[0].stages(.vectors)` is Fig. 2."""
        return self._fit_sizes([self.settings.size])[0]

    def _candidates(self, system: str) -> Iterator[Candidate]:
        if system != "cvector":
            yield from _CANDIDATES[system](self.sweep, self.sweep.labels)
            return
        cvectors = self.cvectors()
        head = cvectors.head
        used: dict[str, float] = {"gaussians": len(head.ubm.weights), "size": head.subspace.size}
        yield Candidate(head, head.backend.scores(cvectors.vectors), used)

    def _judge(self, system: str, candidate: Candidate) -> _Fitted:
        corpus, words, dev = self.corpus, self.sweep.words, self.corpus.rows("dev")
        wordless = words.blank if candidate.head.reads_words else np.diff(words.counts.indptr) == 0
        calibration = fit_temperature(candidate.scores[dev], corpus.labels[dev])
        verdicts = calibrated(
            candidate.scores, calibration, wordless, log_priors(self.sweep.labels)
        )
        result = SystemResult(system, verdicts, corpus.labels, corpus.split, candidate.used)
        return _Fitted(candidate.head, calibration, result)

    def _fit(self, system: str) -> _Fitted:
        def choose() -> _Fitted:
            report(system, 0, 1)
            judged = (self._judge(system, one) for one in self._candidates(system))
            return max(judged, key=lambda fitted: fitted.result.merit())

        with parallel():
            return self.cache.remember(content_key("fitted", self.key(system)), choose)

    def result(self, system: str = "cvector") -> SystemResult:
        """A system of `SYSTEMS`. `cvector` is the one at this experiment's Gaussians and size."""
        result = self.cache.remember(self.key(system), lambda: self._fit(system).result)
        # A corpus of another name but the same content shares what is cached.
        return replace(result, corpus=self.corpus.name, themes=self.corpus.themes)

    def has_result(self, system: str = "cvector") -> bool:
        """Whether `result` would only be recalled."""
        return self.key(system) in self.cache

    def table(
        self, gaussians: Sequence[int] = TABLE_GAUSSIANS, sizes: Sequence[int] = TABLE_SIZES
    ) -> AccuracyTable:
        """Table 1, by (Gaussians, size)."""
        cells = {(count, size): self.at(count, size) for count in gaussians for size in sizes}
        for count in gaussians:
            missing = [size for size in sizes if not cells[count, size].has_result()]
            self.at(count)._fit_sizes(missing)
        return AccuracyTable({place: cell.result() for place, cell in cells.items()})

    def model(self, system: str = "cvector") -> ThemeModel:
        """The fitted system, for new transcripts."""
        fitted = self._fit(system)
        head, front = fitted.head, self.sweep.front if fitted.head.reads_views else None
        if front and isinstance(head, SpaceHead):
            alone = Sweep([self.sweep.space(head.space)[0]], [np.array([0])])
            head, front = replace(head, space=0), replace(front, sweep=alone)
        return ThemeModel(
            system=system,
            corpus=self.corpus.name,
            themes=self.corpus.themes,
            log_priors=log_priors(self.sweep.labels),
            stop_words=self.sweep.words.stop_words,
            front=front,
            head=head,
            calibration=fitted.calibration,
            turkish_i=True,
        )

    def _headline(self) -> str:
        settings = self.settings
        return (
            f"{self.corpus.name}; {settings.spaces} spaces of {settings.topics} topics, up to "
            f"{settings.gaussians} Gaussians and size {settings.size}"
        )
