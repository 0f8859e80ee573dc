"""The theme experiment's settings, their limits and its systems' names. Light to import."""

from collections.abc import Sequence
from dataclasses import dataclass

from factorscope.errors import InputError, require_range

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
WITHOUT_SWEEP = ("tfidf_svm", "char_tfidf_svm", "refined")  # which fit few spaces or none
RELEVANCES = tuple(step / 10 for step in range(11))  # the λ at which topics' words are ranked
TABLE_GAUSSIANS = (32, 64, 128)
TABLE_SIZES = (60, 80, 100, 120)
LIMITS = {
    "spaces": (1, 5000),
    "topics": (2, 1000),
    "iterations": (1, 100_000),
    "gaussians": (1, 1024),
    "size": (1, 600),
    "view_words": (2, 2000),
    "efr_passes": (1, 20),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class ThemeSettings:
    spaces: int = 500
    topics: int = 50
    iterations: int | None = None  # Gibbs sweeps or gensim passes; None is the engine's default
    engine: str = "gibbs"
    gaussians: int = 64
    size: int = 100
    view_words: int = 200
    efr_passes: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        for name, limits in LIMITS.items():
            if (value := getattr(self, name)) is not None:
                require_range(name, value, *limits)
                if value != int(value):
                    raise InputError(f"{name} must be a whole number, not {value}.")
                object.__setattr__(self, name, int(value))  # so that 64.0 shares 64's cache entry
        if self.engine not in ("gibbs", "gensim"):
            raise InputError(f"engine must be gibbs or gensim, not {self.engine!r}.")


def check_request(gaussians: Sequence[int], sizes: Sequence[int], systems: Sequence[str]) -> None:
    """Refuse a bad cell or name now, not after the sweep."""
    for count in gaussians:
        for size in sizes:
            ThemeSettings(gaussians=count, size=size)
    for name in systems:
        require_system(name)


def require_system(name: str) -> None:
    if name not in SYSTEMS:
        raise InputError(f"No system is named {name!r}: use {', '.join(SYSTEMS)}.")
