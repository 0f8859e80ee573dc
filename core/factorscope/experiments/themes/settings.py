"""The theme experiment's settings, their limits and its systems' names. Light to import."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from factorscope.errors import InputError, require_count, require_range
from factorscope.limits import (
    MAX_CHAR_NGRAM,
    MAX_EFR_PASSES,
    MAX_GAUSSIANS,
    MAX_LDA_ITERATIONS,
    MAX_SPACES,
    MAX_TOPICS,
    MAX_VECTOR_SIZE,
    MAX_VIEW_WORDS,
    PRIOR_RANGE,
)
from factorscope.runtime.seeds import MAX_SEED

SYSTEMS = {
    "cvector": "c-vectors, EFR and Mahalanobis: the paper's system",
    "single_space": "EFR and Mahalanobis in the one space that dev picks",
    "lda_svm": "A linear SVM on that space's topic mixtures",
    "mean_of_views": "EFR and Mahalanobis on the average of the views",
    "tfidf_svm": "A linear SVM on word TF-IDF",
    "char_tfidf_svm": "A linear SVM on TF-IDF of character 3- to 5-grams",
    "refined_topics": "Ours, on the topics alone: ridge regression on all spaces' mixtures",
    "refined": "Ours: ridge regression on n-grams, their latent axes and the topics",
}
VECTORS = "vectors"  # the system of a user's own vectors
WITHOUT_SWEEP = ("tfidf_svm", "char_tfidf_svm", "refined")  # which fit few spaces or none
RELEVANCES = tuple(step / 10 for step in range(11))  # the λ at which topics' words are ranked
TABLE_GAUSSIANS = (32, 64, 128)
TABLE_SIZES = (60, 80, 100, 120)
LIMITS = {
    "spaces": (1, MAX_SPACES),
    "topics": (2, MAX_TOPICS),
    "iterations": (1, MAX_LDA_ITERATIONS),
    "gaussians": (1, MAX_GAUSSIANS),
    "size": (1, MAX_VECTOR_SIZE),
    "view_words": (2, MAX_VIEW_WORDS),
    "efr_passes": (1, MAX_EFR_PASSES),
    "seed": (0, MAX_SEED),
    "char_ngram": (2, MAX_CHAR_NGRAM),
}
_OPTIONAL = ("iterations", "char_ngram")


@dataclass(frozen=True)
class ThemeSettings:
    """The theme experiment's settings. The defaults are the paper's.

    Parameters
    ----------
    spaces : int
        LDA models. They are shared evenly among the pairs of `betas` and `topic_counts`.
    topics : int
        Topics in each.
    iterations : int, optional
        Gibbs sweeps (100), or gensim's passes (10).
    engine : {"gibbs", "gensim"}
        Our collapsed Gibbs sampler, or gensim's variational Bayes.
    gaussians : int
        Components of the UBM.
    size : int
        Numbers in a c-vector.
    view_words : int
        Discriminative words.
    efr_passes : int
        How often EFR is applied.
    seed : int
        Of the spaces, the UBM and T.
    alphas : list of float, optional
        Your own αs per topic. Each pair then has a space for each, whatever `spaces` is.
    betas : list of float, optional
        βs to sweep, in place of 0.01.
    topic_counts : list of int, optional
        Numbers of topics to sweep, in place of `topics`.
    char_ngram : int, optional
        The spaces' tokens are runs of this many characters inside words, and not whole words.

    Examples
    --------
    >>> from factorscope import ThemeSettings
    >>> ThemeSettings(alphas=[0.01, 0.1, 1], betas=[0.01, 0.1]).description
    '6 spaces of 50 topics, β = 0.01 to 0.1'
    """

    spaces: int = 500
    topics: int = 50
    iterations: int | None = None
    engine: str = "gibbs"
    gaussians: int = 64
    size: int = 100
    view_words: int = 200
    efr_passes: int = 1
    seed: int = 0
    alphas: Sequence[float] | None = None
    betas: Sequence[float] | None = None
    topic_counts: Sequence[int] | None = None
    char_ngram: int | None = None

    def __post_init__(self) -> None:
        # Plain numbers and sorted tuples, so that equal settings share their cache entries.
        keep = partial(object.__setattr__, self)
        for name, (low, high) in LIMITS.items():
            if (value := getattr(self, name)) is not None or name not in _OPTIONAL:
                keep(name, require_count(name, value, low, high))
        if self.engine not in ("gibbs", "gensim"):
            raise InputError(f"engine must be gibbs or gensim, not {self.engine!r}.")
        for name in ("alphas", "betas", "topic_counts"):
            if (values := getattr(self, name)) is not None:
                keep(name, _distinct(name, values))
        if self.topic_counts:
            keep("topics", max(self.topic_counts))
        series = len(self.betas or [None]) * len(self.topic_counts or [None])
        per_series = len(self.alphas) if self.alphas else max(1, self.spaces // series)
        keep("spaces", series * per_series)
        require_range("The number of spaces", self.spaces, *LIMITS["spaces"])

    @property
    def description(self) -> str:
        """Such as "500 spaces of 50 topics"."""
        topics = " or ".join(map(str, self.topic_counts or [self.topics]))
        parts = [f"{self.spaces} spaces of {topics} topics"]
        if self.betas:
            least, most = self.betas[0], self.betas[-1]
            parts.append(f"β = {least:g}" if least == most else f"β = {least:g} to {most:g}")
        if self.char_ngram:
            parts.append(f"character {self.char_ngram}-grams")
        return ", ".join(parts)


def _distinct(name: str, values: Any) -> tuple[Any, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := [*values]):
        raise InputError(f"{name} must be a list of one number or more.")
    if name == "topic_counts":
        return tuple(
            sorted({require_count(f"Each of {name}", n, *LIMITS["topics"]) for n in values})
        )
    for value in values:
        require_range(f"Each of {name}", value, *PRIOR_RANGE)
    return tuple(sorted(set(map(float, values))))


def check_request(
    gaussians: Sequence[int], sizes: Sequence[int], systems: Sequence[str], own: Sequence[str] = ()
) -> None:
    """Refuse a bad cell or name now, not after the sweep. `own` names the user's systems."""
    for count in gaussians:
        for size in sizes:
            ThemeSettings(gaussians=count, size=size)
    for name in systems:
        require_system(name, own)


def require_system(name: str, own: Sequence[str] = ()) -> None:
    if name == VECTORS and name not in own:
        raise InputError("The system 'vectors' needs yours: give --vectors, or vectors= in Python.")
    if name not in (known := [*SYSTEMS, *own]):
        raise InputError(f"No system is named {name!r}: use {', '.join(known)}.")
