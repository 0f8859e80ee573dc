"""A fitted theme system that labels new transcripts, and is saved and loaded whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.text.tokens import tokenize
from factorscope.display import Displayed, frame
from factorscope.errors import InputError
from factorscope.experiments.themes.heads import Head, RefinedHead
from factorscope.experiments.themes.model_checks import check_theme_model
from factorscope.experiments.themes.verdicts import Verdict, Verdicts, strongest_words
from factorscope.experiments.themes.wordless import no_known_word, only_stop_words, with_priors
from factorscope.runtime.archive import storable
from factorscope.runtime.model_file import load_model, require_finite, save_model
from factorscope.runtime.workers import serial_blas, thread_map
from factorscope.scoring.calibration import TemperatureCalibration
from factorscope.topics.ngrams import BLOCK, word_codes
from factorscope.topics.views import ViewExtractor, Views

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH = 1024  # documents whose mixtures are held at once


class NewDocuments:
    def __init__(
        self, texts: Sequence[str], extractor: ViewExtractor | None, turkish_i: bool = True
    ) -> None:
        self.tokens, self._extractor = [tokenize(text, turkish_i) for text in texts], extractor

    @cached_property
    def views(self) -> Views:
        assert self._extractor, "only a head that reads views asks for them"
        return self._extractor.views(self.tokens)


@storable("theme-model")
@dataclass(frozen=True, repr=False)
class ThemeModel(Displayed):
    """A fitted theme system, which labels new transcripts.

    It comes from `ThemeExperiment.model`, or from a file of `factorscope themes --save` by
    `ThemeModel.load(path)`. `save(path)` writes it.

    Attributes
    ----------
    system : str
        Its name.
    themes : list of str
        In the order of the columns of `log_probabilities`.

    Examples
    --------
    >>> from factorscope import ThemeModel
    >>> model = ThemeModel.load("calls.model")
    >>> [(theme, probability)] = model.predict(["I lost my bag and my umbrella on the tram"])
    >>> "lost" in theme.lower()
    True
    """

    system: str
    corpus: str  # what it was fitted on
    themes: list[str]
    log_priors: Array
    stop_words: list[str]
    front: ViewExtractor | None  # so named in saved files; None if the head reads no views
    head: Head
    calibration: TemperatureCalibration
    turkish_i: bool = False  # models of 0.1.0 lack it, and learnt İptal and iptal as two words
    reader: RefinedHead | None = None  # gives the doubt and the evidence, if the head is not one
    turns_of: list[str] = field(default_factory=list)  # whose turns it learnt from, if not all

    def _batches(self, texts: Sequence[str]) -> Iterator[NewDocuments]:
        if isinstance(texts, str):
            raise TypeError("Pass a list of transcripts, not one string.")
        with serial_blas:
            for batch in spans(len(texts), BATCH):
                yield NewDocuments(texts[batch], self.front, self.turkish_i)

    def _calibrated(self, scores: Array, wordless: Array) -> Array:
        calibrated = self.calibration.log_probabilities(scores)
        return require_finite(with_priors(calibrated, wordless, self.log_priors))

    def log_probabilities(self, texts: Sequence[str]) -> Array:
        """(texts, themes), given that each text is on one of the themes."""
        batches = [
            self._calibrated(self.head.scores(documents), self._wordless(documents.tokens))
            for documents in self._batches(texts)
        ]
        return np.concatenate([np.empty((0, len(self.themes))), *batches])

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        return frozenset(self.stop_words)

    @cached_property
    def _stop_codes(self) -> Array:
        return word_codes(self.stop_words)

    def _wordless(self, tokens: list[list[str]]) -> Array:
        if self.front and not self.head.reads_words:
            return no_known_word(self.front.vocabulary.count(tokens))
        return only_stop_words(tokens, self._stop_words)

    @property
    def explainer(self) -> RefinedHead | None:
        """What gives the doubt and the evidence. Models of format 1 have none."""
        return self.head if isinstance(self.head, RefinedHead) else self.reader

    def predict(self, texts: Sequence[str]) -> list[tuple[str, float]]:
        """Each text's likeliest theme and its probability, which allows for none of the themes."""
        return [(one.theme, one.probability) for one in self.explain(texts, evidence=False)]

    def explain(self, texts: Sequence[str], *, evidence: bool = True) -> Verdicts:
        """Label transcripts, and say how far and why each label is to be believed.

        Parameters
        ----------
        texts : sequence of str
        evidence : bool
            False saves the time of finding the words that most carried each theme.

        Returns
        -------
        Verdicts
            A list of (theme, probability, fits, runner_up, evidence), with `to_frame()`.
        """
        verdicts = Verdicts()
        for documents in self._batches(texts):
            # The n-grams are read once, a block at a time, for the scores and the evidence.
            head = self.head.topics if isinstance(self.head, RefinedHead) else self.head
            shape = len(documents.tokens), len(self.themes)
            scores = head.scores(documents) if head else np.zeros(shape)
            explain = partial(self._explain_block, documents.tokens, scores, evidence)
            for block in thread_map(explain, spans(len(scores), BLOCK)):
                verdicts += block
        return verdicts

    def evidence(self, text: str, theme: str) -> list[str]:
        """Find the words of a transcript that most point to a theme, the likeliest or another.

        Parameters
        ----------
        text : str
        theme : str
            One of `themes`.

        Returns
        -------
        list of str
            The strongest first. A model saved by 0.1.0 gives none.
        """
        if theme not in self.themes:
            raise InputError(f"The model has no theme {theme!r}.")
        if self.explainer is None:
            return []
        reading = self.explainer.lexical.read([tokenize(text, self.turkish_i)])
        scores = reading.word_scores(np.array([self.themes.index(theme)]))
        return strongest_words(reading.spelling, scores, self._stop_codes)[0]

    def _explain_block(
        self, batch: list[list[str]], scores: Array, evidence: bool, block: slice
    ) -> list[Verdict]:
        tokens, scores, explainer = batch[block], scores[block], self.explainer
        wordless = self._wordless(tokens)
        known, fits = np.ones(len(tokens)), np.full(len(tokens), None)
        words: list[list[str]] = [[] for _ in tokens]
        if explainer is not None:
            reading = explainer.lexical.read(tokens)
            logits = reading.scores
            if explainer is self.head:
                scores = logits = logits + scores
            known, fits = explainer.doubt.judge(require_finite(logits), wordless)
        posterior = self._calibrated(scores, wordless)
        ranks = np.argsort(-posterior, axis=1, kind="stable")[:, :2]
        if explainer is not None and evidence:
            word_scores = reading.word_scores(ranks[:, 0])
            words = strongest_words(reading.spelling, word_scores, self._stop_codes)
        themes = [self.themes[n] for n in ranks[:, 0].tolist()]
        runners_up = [self.themes[n] for n in ranks[:, -1].tolist()]
        probabilities = np.exp(posterior.max(axis=1)) * known
        return list(map(Verdict, themes, probabilities.tolist(), fits.tolist(), runners_up, words))

    def save(self, path: Path | str, *, force: bool = False) -> None:
        save_model(path, "theme", self, force=force)

    @staticmethod
    def load(path: Path | str) -> "ThemeModel":
        return load_model(path, "theme", ThemeModel, check_theme_model)

    def _headline(self) -> str:
        return f"{self.system}, fitted on {self.corpus}; {len(self.themes):,} themes"

    def _overview(self) -> "DataFrame":
        return frame({"theme": self.themes, "prior": np.exp(self.log_priors)})
