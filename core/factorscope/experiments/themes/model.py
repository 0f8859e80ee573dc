"""A fitted theme system that labels new transcripts, and is saved and loaded whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.display import Displayed, frame
from factorscope.experiments.themes.front import tokenize_all
from factorscope.experiments.themes.heads import Head
from factorscope.experiments.themes.model_checks import check_theme_model
from factorscope.runtime.archive import storable
from factorscope.runtime.model_file import load_model, require_finite, save_model
from factorscope.runtime.workers import serial_blas
from factorscope.scoring.calibration import TemperatureCalibration
from factorscope.topics.views import TopicFront, Views

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH = 1024  # documents whose mixtures are held at once


class NewDocuments:
    def __init__(
        self, texts: Sequence[str], front: TopicFront | None, turkish_i: bool = True
    ) -> None:
        self.tokens, self._front = tokenize_all(texts, turkish_i), front

    @cached_property
    def views(self) -> Views:
        assert self._front, "only a head that reads views asks for them"
        return self._front.views(self.tokens)


def calibrated(
    scores: Array, calibration: TemperatureCalibration, wordless: Array, log_priors: Array
) -> Array:
    """Log-probabilities. A document with no word that the system reads gets the priors."""
    return np.where(wordless[:, None], log_priors, calibration.log_probabilities(scores))


@storable("theme-model")
@dataclass(frozen=True, repr=False)
class ThemeModel(Displayed):
    system: str
    corpus: str  # what it was fitted on
    themes: list[str]
    log_priors: Array
    stop_words: list[str]
    front: TopicFront | None  # None if the head reads no views
    head: Head
    calibration: TemperatureCalibration
    turkish_i: bool = False  # models of 0.1.0 lack it, and learnt İptal and iptal as two words

    def log_probabilities(self, texts: Sequence[str]) -> Array:
        """(texts, themes)."""
        if isinstance(texts, str):
            raise TypeError("Pass a list of transcripts, not one string.")
        result = np.empty((len(texts), len(self.themes)))
        with serial_blas:
            for batch in spans(len(texts), BATCH):
                documents = NewDocuments(texts[batch], self.front, self.turkish_i)
                wordless = self._wordless(documents.tokens)
                scores = self.head.scores(documents)
                result[batch] = calibrated(scores, self.calibration, wordless, self.log_priors)
        return require_finite(result)

    def _wordless(self, tokens: list[list[str]]) -> Array:
        if self.front and not self.head.reads_words:
            return np.asarray(self.front.vocabulary.count(tokens).sum(axis=1) == 0)
        stop_words = frozenset(self.stop_words)
        return np.array([stop_words.issuperset(document) for document in tokens])

    def predict(self, texts: Sequence[str]) -> list[tuple[str, float]]:
        """Each text's likeliest theme and its probability."""
        rows = self.log_probabilities(texts)
        return [(self.themes[row.argmax()], float(np.exp(row.max()))) for row in rows]

    def save(self, path: Path | str, *, force: bool = False) -> None:
        save_model(path, "theme", self, force=force)

    @staticmethod
    def load(path: Path | str) -> "ThemeModel":
        return load_model(path, "theme", ThemeModel, check_theme_model)

    def _headline(self) -> str:
        return f"{self.system}, fitted on {self.corpus}; {len(self.themes):,} themes"

    def _overview(self) -> "DataFrame":
        return frame({"theme": self.themes, "prior": np.exp(self.log_priors)})
