"""A corpus and settings as one hashable value, and the work that jobs do on it.

The experiment's heavy modules are imported inside jobs, so that the page paints without them.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.experiments.themes.settings import VECTORS, ThemeSettings
from factorscope.runtime.cache import NoCache
from factorscope_dashboard.pages.own_vectors import read_vectors
from factorscope_dashboard.pages.themes.source import Source
from factorscope_dashboard.plots.efr_stages import first_two
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS, used_settings
from factorscope_dashboard.serving.jobs import JOBS, publish
from factorscope_dashboard.serving.limits import check_themes
from factorscope_dashboard.serving.memory import bytes_in
from factorscope_dashboard.uploads import Upload

if TYPE_CHECKING:
    from factorscope.experiments.themes.experiment import ThemeExperiment
    from factorscope.experiments.themes.model import ThemeModel
    from factorscope.experiments.themes.results import AlphaCurve, SystemResult
    from factorscope.scoring.efr import RadialPass

MAX_MIXTURE_BYTES = 2 * 10**9  # a server is shared; the command line allows more

_DEFAULTS = ThemeSettings()


class Words(NamedTuple):
    vocabulary: list[str]
    discriminative: frozenset[str]


class Cell(NamedTuple):
    """The c-vectors at one size and Gaussian count."""

    result: "SystemResult | None"  # None with no labels
    used: str  # the sizes, in words
    vectors: Array  # (documents, size), before EFR
    efr: "RadialPass"  # the first pass
    places: Array  # (4, documents, 2): in the EFR plots


@dataclass(frozen=True)
class Study:
    source: Source
    settings: ThemeSettings = field(default_factory=ThemeSettings)
    vectors: Upload | None = None  # the visitor's own

    def at(self, **settings: int) -> "Study":
        return replace(self, settings=replace(self.settings, **settings))  # type: ignore[arg-type]

    @property
    def sweep(self) -> "Study":
        """Without the settings that only c-vectors read, so that moving those recalls the rest."""
        cell = {name: getattr(_DEFAULTS, name) for name in ("gaussians", "size", "efr_passes")}
        return replace(self.at(**cell), vectors=None)

    def of(self, system: str) -> "Study":
        """With only what a system reads."""
        if system == VECTORS:
            return Study(
                self.source, ThemeSettings(efr_passes=self.settings.efr_passes), self.vectors
            )
        return replace(self, vectors=None) if system == "cvector" else self.sweep

    def experiment_of(self, system: str) -> "ThemeExperiment":
        """For the visitor's vectors it has no cache, whose files would outlive the upload."""
        from factorscope.experiments.themes.experiment import ThemeExperiment

        if system != VECTORS:
            return self.experiment()
        vectors = read_vectors(self.vectors) if self.vectors else None
        return ThemeExperiment(self.source.load(), self.settings, NoCache(), vectors=vectors)

    def experiment(self) -> "ThemeExperiment":
        """It shares its topic spaces in memory with every study of the same sweep."""
        from factorscope.experiments.themes.experiment import ThemeExperiment

        sweep, settings = self.sweep, self.settings
        if (shared := JOBS.workspace.get(sweep)) is None:
            corpus = self.source.load()
            mixtures = 4 * len(corpus.texts) * settings.spaces * settings.topics
            if mixtures > MAX_MIXTURE_BYTES:
                raise InputError(
                    f"On a page, documents × spaces × topics may not pass "
                    f"{MAX_MIXTURE_BYTES // 4:,}: with {len(corpus.texts):,} documents, use fewer "
                    "spaces or topics."
                )
            made = ThemeExperiment(corpus, settings, self.source.cache)
            check_themes(made)  # before it pushes others' work out of the workspace
            shared = JOBS.workspace.keep(sweep, made, int(1.5 * mixtures) + bytes_in(corpus))
        experiment: ThemeExperiment = shared.at(settings.gaussians, settings.size)
        experiment.settings = settings
        check_themes(experiment)
        return experiment

    def curve(self) -> "AlphaCurve":
        return self.experiment().sweep.curve(publish)

    def words(self) -> Words:
        words = self.experiment().sweep.words
        terms = words.vocabulary.terms
        return Words(terms, frozenset(terms[word] for word in words.view_words))

    def result(self, system: str) -> "SystemResult":
        experiment = self.experiment_of(system)
        if system == VECTORS and self.vectors:
            with self.vectors.cache.lock("result"):  # a place in the queue for the cores
                return experiment.result(system)
        return experiment.result(system)

    def vectors_cell(self) -> Cell:
        """As `cell`, of the visitor's own vectors."""
        from factorscope.experiments.themes.own_systems import vectors_efr

        experiment = self.experiment_of(VECTORS)
        corpus, vectors = experiment.corpus, experiment.own_vectors()
        [efr] = vectors_efr(corpus, vectors, 1)
        result = self.result(VECTORS) if corpus.themes else None
        return Cell(result, SYSTEM_LABELS[VECTORS], vectors, efr, first_two(efr, vectors))

    def cell(self) -> Cell:
        experiment = self.experiment()
        cvectors = experiment.cvectors()
        efr, vectors = cvectors.head.backend.efr[0], cvectors.vectors
        result = experiment.result() if experiment.corpus.themes else None
        return Cell(result, used_settings(cvectors), vectors, efr, first_two(efr, vectors))

    def model(self, system: str) -> "ThemeModel":
        key = "model", self.of(system), system
        model: ThemeModel | None = JOBS.workspace.get(key)
        if model is None:
            model = self.experiment_of(system).model(system)
            JOBS.workspace.keep(key, model, bytes_in(model))
        return model
