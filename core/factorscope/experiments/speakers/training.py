"""The cached stages that turn background takes into verifiers. Systems share what they can.

A stage's key holds the content of its takes, so nothing outside the background can affect it.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.utterances import Utterances
from factorscope.experiments.speakers.own_vectors import fit_vector_efr
from factorscope.experiments.speakers.protocol import MIN_SPEAKERS
from factorscope.experiments.speakers.refined import (
    IVECTOR_WEIGHT,
    STREAMS,
    Recipe,
    Stream,
    fit_stream,
)
from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope.experiments.speakers.verifiers import (
    FusedVerifier,
    IvectorVerifier,
    MapVerifier,
    TiedVerifier,
    VectorVerifier,
    Verifier,
    ivectors,
)
from factorscope.factors.gmm import DiagonalGMM, fit_gmm
from factorscope.factors.mfa import fit_mfa
from factorscope.factors.sequences import Sequences
from factorscope.factors.statistics import baum_welch
from factorscope.factors.subspace import Subspace, fit_subspace
from factorscope.factors.tmfa.model import TiedMixture
from factorscope.factors.tmfa.training import fit_tmfa
from factorscope.runtime.cache import StageCache, content_key, stage_key
from factorscope.runtime.progress import listening, report
from factorscope.runtime.workers import thread_map
from factorscope.scoring.efr import RadialPass, apply_radial, fit_radial
from factorscope.scoring.plda import TwoCovariance, fit_plda

Value = TypeVar("Value")

FRAMES_PER_GAUSSIAN = 10  # fewer, and the mixture is cut


def takes_of(utterances: Utterances, rows: Array) -> Sequences:
    return Sequences(utterances.frames, utterances.offsets)[rows]


def numbered(labels: Array) -> Array:
    numbers: Array = np.unique(labels, return_inverse=True)[1]
    return numbers


class Background:
    """Some background takes, and the models that the settings fit to them."""

    def __init__(
        self, utterances: Utterances, rows: Array, settings: SpeakerSettings, cache: StageCache
    ) -> None:
        self.takes = takes_of(utterances, rows)
        self.speakers = numbered(utterances.speakers[rows])
        self.phrases = numbered(utterances.phrases[rows])
        self.settings, self._cache = settings, cache
        supported = max(len(self.takes.frames) // FRAMES_PER_GAUSSIAN, 1)
        self._gaussians = min(settings.gaussians, supported)
        content = self.takes.frames, self.takes.offsets, self.speakers, self.phrases
        self._key = content_key("background", *content, self._gaussians, settings.seed)

    def _stage(self, name: str, compute: Callable[[], Value], *settings: Any) -> Value:
        return self._cache.remember(stage_key(name, __name__, self._key, *settings), compute)

    def _ubm_of(self, frames: Array) -> DiagonalGMM:
        fit = partial(fit_gmm, frames, self._gaussians, seed=self.settings.seed)
        return self._stage("speaker-ubm", fit, None if frames is self.takes.frames else frames)

    @cached_property
    def ubm(self) -> DiagonalGMM:
        return self._ubm_of(self.takes.frames)

    def tied(self, *, sampling: bool = True) -> TiedMixture:
        ranks = self.settings.speaker_rank, self.settings.channel_rank
        iterations, seed = self.settings.tmfa_iterations, self.settings.seed

        def fit() -> TiedMixture:
            inputs = self.ubm, self.takes, self.speakers, *ranks
            return fit_tmfa(*inputs, iterations=iterations, sampling=sampling, seed=seed)

        return self._stage("tmfa", fit, ranks, iterations, sampling)

    @cached_property
    def subspace(self) -> Subspace:
        size, seed = self.settings.ivector_size, self.settings.seed

        def fit() -> Subspace:
            return fit_subspace(baum_welch(self.ubm, list(self.takes)), size, seed=seed)

        return self._stage("speaker-subspace", fit, size)

    def _ivector_verifier(self) -> IvectorVerifier:
        vectors = ivectors(self.ubm, self.subspace, self.takes)
        efr = fit_radial(vectors)
        plda = self._plda(efr, vectors)
        return IvectorVerifier(self.ubm, self.subspace, efr, plda, self.settings.ivector_scoring)

    def _plda(self, efr: list[RadialPass], vectors: Array) -> TwoCovariance:
        """A class is a speaker saying a phrase."""
        models = numbered(self.speakers * (self.phrases.max() + 1) + self.phrases)
        return fit_plda(apply_radial(efr, vectors), models)

    def stream(self, recipe: Recipe) -> Stream:
        choices = self.settings.speaker_rank, self.settings.seed, recipe
        fit = partial(fit_stream, self.takes, self.speakers, self.phrases, self._ubm_of, *choices)
        return self._stage("refined-stream", fit, choices)

    def verifier(self) -> Verifier:
        match self.settings.system:
            case "gmm":
                return MapVerifier(self.ubm)
            case "mfa":
                frames, rank = self.takes.frames, self.settings.speaker_rank
                return MapVerifier(
                    self._stage("mfa", lambda: fit_mfa(self.ubm, frames, rank), rank)
                )
            case "tmfa-fixed":
                return TiedVerifier(self.tied(sampling=False), aligner=self.ubm)
            case "refined":
                members: list[Verifier] = [*map(self.stream, STREAMS), self._ivector_verifier()]
                return FusedVerifier(members, [*STREAMS.values(), IVECTOR_WEIGHT])
            case "ivector":
                return self._ivector_verifier()
            case "vectors":
                efr = fit_vector_efr(self.takes.frames)
                plda = self._plda(efr, self.takes.frames)
                return VectorVerifier(efr, plda, self.settings.ivector_scoring)
        return TiedVerifier(self.tied(), by_frame=self.settings.system == "tmfa-star")


def phrase_rows(utterances: Utterances, background: Array, phrase: str) -> Array | None:
    """The background takes of a phrase, or None if too few speakers say it to train on."""
    rows: Array = background[utterances.phrases[background] == phrase]
    return rows if len(set(utterances.speakers[rows])) >= MIN_SPEAKERS else None


def train_verifiers(
    utterances: Utterances,
    background: Array,
    phrases: list[str],
    settings: SpeakerSettings,
    cache: StageCache,
) -> tuple[dict[str, Verifier], list[str]]:
    """The verifier of each phrase, and notes. Without phrase dependence they are all one."""
    trainable: dict[str, Array] = {}
    if settings.phrase_dependent:
        own = {phrase: phrase_rows(utterances, background, phrase) for phrase in phrases}
        trainable = {phrase: rows for phrase, rows in own.items() if rows is not None}

    def train(rows: Array) -> Verifier:
        with listening(None):
            return Background(utterances, rows, settings, cache).verifier()

    verifiers: dict[str, Verifier] = {}
    for phrase, verifier in zip(trainable, thread_map(train, trainable.values()), strict=True):
        verifiers[phrase] = verifier
        report("Background models by phrase", len(verifiers), len(trainable))
    rest = [phrase for phrase in phrases if phrase not in verifiers]
    if not rest:
        return verifiers, []
    verifiers |= dict.fromkeys(rest, Background(utterances, background, settings, cache).verifier())
    note = (
        f"Phrases that use the phrase-independent model, as fewer than {MIN_SPEAKERS} background "
        f"speakers say them: {len(rest):,}, such as {rest[0]!r}."
    )
    return verifiers, [note] if settings.phrase_dependent else []
