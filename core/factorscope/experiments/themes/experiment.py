"""The first paper as a chain of cached stages.

words → α sweep → UBM and statistics (per Gaussian count) → T and c-vectors (per size) → decision
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any, cast

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.tokens import stop_words
from factorscope.corpora.text.transcripts import HELD_OUT, NO_LABEL, Transcripts
from factorscope.corpora.vector_sources import VectorSource, load_vectors
from factorscope.display import Displayed
from factorscope.errors import InputError
from factorscope.experiments.themes import baselines, own_systems, refined
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.cvectors import (
    CVectors,
    ViewStatistics,
    cvector_learner,
    fit_cvectors,
    view_statistics,
    with_all_documents,
)
from factorscope.experiments.themes.fitting import Fitted, fit_system
from factorscope.experiments.themes.heads import CVectorHead, RefinedHead, SpaceHead
from factorscope.experiments.themes.model import ThemeModel
from factorscope.experiments.themes.quick_inference import fewest_sweeps, with_sweeps
from factorscope.experiments.themes.results import AccuracyTable, SystemResult
from factorscope.experiments.themes.settings import (
    TABLE_GAUSSIANS,
    TABLE_SIZES,
    VECTORS,
    ThemeSettings,
    require_system,
)
from factorscope.experiments.themes.validation import Learner
from factorscope.runtime.cache import StageCache, content_key, stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.workers import distribute, parallel
from factorscope.scoring.linear import log_priors
from factorscope.topics.engines import Sweep

MAX_STATISTICS_VALUES = 3 * 10**9  # documents × Gaussians × view words: 12 GB


ON_ONE_SPACE = {"single_space": baselines.single_space, "lda_svm": baselines.lda_svm}
_LEARNERS: dict[str, Callable[[AlphaSweep], Learner]] = {
    "mean_of_views": baselines.mean_of_views,
    "tfidf_svm": baselines.tfidf_svm,
    "char_tfidf_svm": partial(baselines.tfidf_svm, lengths=(3, 4, 5)),
    "refined_topics": refined.refined_topics,
    "refined": refined.refined,
}


class ThemeExperiment(Displayed):
    """The first paper on a corpus. Each stage is computed when it is asked for, and cached.

    Parameters
    ----------
    corpus : Transcripts
        From `load_transcripts`. Its labels decide whether dev and test or folds judge the systems.
    settings : ThemeSettings, optional
        None is the paper's.
    cache : StageCache, optional
        None is the one that the dashboard and the command line share.
    vectors : path, dict or DataFrame, optional
        A vector for each document's id, as `load_vectors` reads them. They become the system
        "vectors", through EFR and Mahalanobis.
    classifiers : dict, optional
        scikit-learn classifiers of raw texts, by name. Each becomes a system. It is cloned and
        fitted each time that its result is asked for, and is never cached.

    Attributes
    ----------
    sweep : AlphaSweep
        The topic spaces. `sweep.curve()` is each one's accuracy: the paper's Fig. 3.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> from sklearn.pipeline import make_pipeline
    >>> from factorscope import ThemeExperiment, load_transcripts
    >>> mine = {"bayes": make_pipeline(CountVectorizer(), MultinomialNB())}
    >>> experiment = ThemeExperiment(load_transcripts("transit", wer=0), classifiers=mine)
    >>> experiment.result("bayes").accuracy() > 0.5
    True
    """

    def __init__(
        self,
        corpus: Transcripts,
        settings: ThemeSettings | None = None,
        cache: StageCache | None = None,
        *,
        vectors: "VectorSource | None" = None,
        classifiers: Mapping[str, Any] | None = None,
    ) -> None:
        self.corpus, self.settings = corpus, settings or ThemeSettings()
        self.cache = cache or StageCache()
        self.sweep = AlphaSweep(corpus, self.settings, self.cache)
        self.classifiers = own_systems.checked_classifiers(classifiers or {})
        self.vectors = None if vectors is None else load_vectors(vectors)
        if self.vectors:
            self.own_vectors()  # a missing id is named before anything is fitted

    @property
    def own_systems(self) -> list[str]:
        """The names of your systems, which `result` takes as it does the built-in ones."""
        return [VECTORS, *self.classifiers] if self.vectors else [*self.classifiers]

    def own_vectors(self) -> Array:
        """(documents, size): your vectors, in the corpus's order."""
        require_system(VECTORS, self.own_systems)
        assert self.vectors
        return own_systems.document_vectors(self.corpus, self.vectors)

    def reseeded(self, seed: int) -> "ThemeExperiment":
        """With other spaces, UBM and T, on the same split."""
        other = copy(self)
        other.settings = replace(self.settings, seed=seed)
        other.sweep = AlphaSweep(self.corpus, other.settings, self.cache)
        return other

    def at(self, gaussians: int | None = None, size: int | None = None) -> "ThemeExperiment":
        """Another cell of Table 1, which shares this sweep in memory."""
        given: dict[str, Any] = {"gaussians": gaussians, "size": size}
        other = copy(self)
        other.settings = replace(self.settings, **{k: v for k, v in given.items() if v is not None})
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
        require_system(system, self.own_systems)
        if system in self.classifiers:
            raise InputError(f"{system} has no key: no key could follow a classifier's code.")
        if system == VECTORS:
            own = self.own_vectors(), self.settings.efr_passes
            return stage_key(system, __name__, self.sweep.corpus_key, own)
        if system == "cvector":
            return content_key(system, self._cvectors_key(), self.sweep.key)
        inputs = self.sweep.corpus_key if "tfidf" in system else self.sweep.key
        return stage_key(system, __name__, inputs)

    def _statistics_key(self) -> str:
        return stage_key("statistics", __name__, self.sweep.views_key, self.settings.gaussians)

    def _cvectors_key(self) -> str:
        settings = (self.settings.size, self.settings.efr_passes)
        return content_key("cvectors", self._statistics_key(), settings)

    def _visible_labels(self) -> Array:
        """Those that c-vectors may be fitted with: none, if each is to be held out in its turn."""
        labels = self.corpus.labels
        return labels if self.corpus.protocol is HELD_OUT else np.full_like(labels, NO_LABEL)

    def statistics(self) -> ViewStatistics:
        """The UBM, and every document's Baum-Welch statistics; of a large corpus, a sample's."""

        def compute() -> ViewStatistics:
            self._check_size()
            views, settings = self.sweep.views, self.settings
            train, labels = self.sweep.fitted, self._visible_labels()[self.sweep.fitted]
            return view_statistics(views, train, settings.gaussians, settings.seed, labels)

        with parallel():
            return self.cache.remember(self._statistics_key(), compute)

    def _fit_sizes(self, sizes: Sequence[int]) -> list[list[CVectors]]:
        """Cells of one Gaussian count share their statistics, and run side by side."""
        labels, train = self._visible_labels(), self.sweep.fitted

        def fit(missing: list[int]) -> Iterator[list[CVectors]]:
            statistics, settings = self.statistics(), (self.settings.efr_passes, self.settings.seed)
            work = partial(fit_cvectors, statistics, labels[statistics.train], *settings)
            cells = distribute(work, missing)
            if len(statistics.training) + len(statistics.others) == len(labels):
                yield from cells
            else:
                yield from with_all_documents(list(cells), self.sweep.views, train, labels[train])

        keys = {self.at(size=size)._cvectors_key(): size for size in sizes}
        with parallel():
            return list(self.cache.remember_each(keys, fit))

    def cvectors(self) -> CVectors:
        """Every document's c-vector. `.head.backend.efr[0].stages(.vectors)` is Fig. 2."""
        [kinds] = self._fit_sizes([self.settings.size])
        if len(kinds) == 1 or not self.corpus.themes:
            return kinds[0]
        fitted = self._fit("cvector")
        return replace(kinds[fitted.candidate], head=cast(CVectorHead, fitted.head))

    def _learners(self, system: str, sweep: AlphaSweep) -> Callable[[int | None], Learner]:
        """A system's learner, by the place of the fold that must not choose its space."""
        if system in ON_ONE_SPACE:
            curve = self.sweep.curve()
            on_space = cache(partial(ON_ONE_SPACE[system], sweep))
            return lambda fold: on_space(curve.chosen_without(fold))
        if system == "cvector":
            learner = cvector_learner(self._fit_sizes([self.settings.size])[0])
        elif system == VECTORS:
            passes = self.settings.efr_passes
            learner = own_systems.vectors_learner(sweep.corpus, self.own_vectors(), passes)
        elif system in self.classifiers:
            classifier, seed = self.classifiers[system], self.settings.seed
            learner = own_systems.classifier_learner(sweep.corpus, system, classifier, seed)
        else:
            learner = _LEARNERS[system](sweep)
        return lambda _: learner

    def learner(self, system: str, space: Callable[[], int]) -> Learner:
        """Fits a system to any labelled training rows. One that uses one space asks for `space`."""
        if system in ON_ONE_SPACE:
            return ON_ONE_SPACE[system](self.sweep, space())
        return self._learners(system, self.sweep)(None)

    def _fit(self, system: str) -> Fitted:
        def choose() -> Fitted:
            report(system, 0, 1)
            return fit_system(system, self.sweep, self._learners(system, self.sweep))

        self.corpus.require_labels()
        with parallel():
            if system in self.classifiers:
                return choose()
            return self.cache.remember(content_key("fitted", self.key(system)), choose)

    def result(self, system: str = "cvector") -> SystemResult:
        """A system's verdict on every document, by the name of a built-in system or of yours.

        It has `accuracy(split)`, `interval(split)`, `correct(split)`, `confusion()`, `det()` and
        `to_frame()`. "cvector" is at this experiment's Gaussians and size.
        """
        if system in self.classifiers:
            result = self._fit(system).result
        else:
            result = self.cache.remember(self.key(system), lambda: self._fit(system).result)
        # A corpus of another name but the same content shares what is cached.
        corpus = self.corpus
        return replace(result, corpus=corpus.name, themes=corpus.themes, rare=corpus.rare)

    def has_result(self, system: str = "cvector") -> bool:
        """Whether `result` would only be recalled."""
        return system not in self.classifiers and self.key(system) in self.cache

    def table(
        self, gaussians: Sequence[int] = TABLE_GAUSSIANS, sizes: Sequence[int] = TABLE_SIZES
    ) -> AccuracyTable:
        """Table 1, by (Gaussians, size)."""
        cells = {(count, size): self.at(count, size) for count in gaussians for size in sizes}
        for cell in cells.values():
            cell._check_size()
        for count in gaussians:
            missing = [size for size in sizes if not cells[count, size].has_result()]
            self.at(count)._fit_sizes(missing)
        return AccuracyTable({place: cell.result() for place, cell in cells.items()})

    def model(self, system: str = "cvector") -> ThemeModel:
        """The fitted system, for new transcripts.

        If we drew a side or set a theme aside, its last step is fitted again with those labels too.
        The spaces, the UBM and T, and what was chosen, stay as they were judged.
        """
        if system in self.own_systems:
            raise InputError(f"{system} is your own system, so it cannot be saved as a model.")
        fitted, sweep = self._fit(system), self.sweep
        head = fitted.head
        assert head
        if self.corpus.drawn or self.corpus.rare:
            sweep = sweep.relabelled(self.corpus.for_model())
            with parallel():
                learn = self._learners(system, sweep)(None)
                candidates = list(learn(sweep.train, sweep.labels, sweep.train[:1]))
            head = candidates[fitted.candidate].head
        extractor = None
        if head.reads_views:
            extractor = sweep.coarse(head.spaces or self.settings.spaces)[0]
        if extractor and isinstance(head, SpaceHead):
            alone = Sweep([self.sweep.space(head.space)[0]], [np.array([0])])
            head, extractor = replace(head, space=0), replace(extractor, sweep=alone)
        if extractor and isinstance(fitted.head, CVectorHead):
            choose = partial(fewest_sweeps, self.sweep, fitted.head)
            with parallel():
                sweeps = self.cache.remember(content_key("sweeps", self.key(system)), choose)
            extractor = with_sweeps(extractor, sweeps)
        return ThemeModel(
            system=system,
            corpus=self.corpus.name,
            themes=sweep.corpus.themes,
            log_priors=log_priors(sweep.labels),
            stop_words=sorted(stop_words(self.corpus.language)),
            front=extractor,
            head=head,
            calibration=fitted.calibration,
            turkish_i=True,
            turns_of=self.corpus.turns_of,
            reader=None if isinstance(head, RefinedHead) else refined.fit_reader(sweep),
        )

    def _headline(self) -> str:
        settings = self.settings
        return (
            f"{self.corpus.name}; {settings.description}, up to "
            f"{settings.gaussians} Gaussians and size {settings.size}"
        )
