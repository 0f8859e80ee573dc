"""`refined`: our TMFA for small backgrounds and short takes, with one recipe for every corpus.

Two soft TMFAs, the streams, score each take: one as it is, and one with the take's own mean and
scale removed. Their scores are fused with the i-vector's. P phrases, C components, D features.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.mfa import variance_floor
from factorscope.factors.sequences import Sequences
from factorscope.factors.tmfa.model import TiedMixture
from factorscope.factors.tmfa.soft import SoftFrames, SoftInference
from factorscope.factors.tmfa.training import (
    Moments,
    adapted_shifts,
    by_speakers,
    maximise,
    moments,
    residuals,
    svd_start,
)
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.runtime.workers import thread_map

MAX_PHRASES = 100  # that get a background of their own; the commonest are kept
_PHRASE_TAKES = 500  # are plenty to adapt a background to one phrase

Voiceprint = tuple[int, Array]  # which of a stream's backgrounds, and the shifts of its means


@storable("refined-recipe")
@dataclass(frozen=True)
class Recipe:
    """Of one stream. All was chosen on held-out background speakers: see docs/speakers.md."""

    by_take: bool = False  # remove each take's own mean and scale
    channel_rank: int = 25
    position: bool = True  # a frame's place in its take is one more feature
    ridge: float = 60.0  # penalty on the loadings, in frames
    pooling: float = 0.5  # how far each component's variances move to the common ones
    widening: float = 1.5  # of all variances, since new speakers fit worse than training ones
    offsets: float = 0.3  # deviation of a speaker's own offset to every static feature
    channel_scale: float = 0.7
    by_phrase: bool = True  # adapt the background to each phrase
    relevance: float = 3.0  # τ of the MAP terms
    inference: SoftInference = SoftInference(sampling=True, passes=2, evidence=0.4)  # noqa: RUF009


# The weight of each stream's score, and of the i-vector's, which is not per frame.
STREAMS = {Recipe(): 2 / 3, Recipe(by_take=True, channel_rank=5, ridge=20.0): 1 / 3}
IVECTOR_WEIGHT = 0.05


@storable("refined-features")
@dataclass(frozen=True)
class Features:
    mean: Array  # (D,) of the background's frames
    scale: Array  # (D,)
    by_take: bool
    position: bool

    @staticmethod
    def fit(frames: Array, *, by_take: bool, position: bool) -> "Features":
        mean, scale = frames.mean(axis=0, dtype=float), frames.std(axis=0, dtype=float)
        standard = mean.astype(np.float32), np.where(scale > 0, scale, 1).astype(np.float32)
        return Features(*standard, by_take, position)

    def of(self, takes: Sequences) -> Sequences:
        lengths, frames = takes.lengths, (takes.frames - self.mean) / self.scale
        if self.by_take:
            frames -= np.repeat(takes.sums(frames.T) / lengths, lengths, axis=1).T
            frames /= np.repeat(takes.sums(frames.T**2) / lengths + 1e-3, lengths, axis=1).T ** 0.5
        if self.position:
            place = np.arange(len(frames)) + 0.5 - np.repeat(takes.offsets[:-1], lengths)
            share = place / np.repeat(lengths, lengths)
            frames = np.column_stack([frames, (12**0.5 * (share - 0.5)).astype(np.float32)])
        return Sequences(frames, takes.offsets)


@storable("refined-stream")
@dataclass(frozen=True)
class Stream:
    features: Features
    model: TiedMixture
    phrase_weights: Array  # (1 + P, C); row 0 is the model's own, for a phrase that is new
    phrase_shifts: Array  # (1 + P, C, D) float32
    inference: SoftInference
    relevance: float
    sizes: dict[str, int]

    def _background(self, phrase: int) -> TiedMixture:
        means = self.model.means + self.phrase_shifts[phrase]
        return replace(self.model, weights=self.phrase_weights[phrase], means=means)

    def enrol(self, takes: Sequences, owners: Array) -> list[Voiceprint]:
        """The phrase is recognised, not asked for: it is the one whose background fits best."""
        takes = self.features.of(takes)
        mixtures = [self._background(p).untied.diagonal for p in range(len(self.phrase_weights))]
        fits = [np.bincount(owners, takes.sums(m.log_likelihood(takes.frames))) for m in mixtures]
        phrases, voiceprints = np.argmax(fits, axis=0), {}
        for phrase in np.unique(phrases).tolist():
            model, rows = self._background(phrase), np.flatnonzero(phrases[owners] == phrase)
            speakers, renumbered = np.unique(owners[rows], return_inverse=True)
            frames = SoftFrames(takes[rows], model.variances)
            factors = self.inference.factors(model, frames, renumbered).means
            statistics = frames.statistics(model, factors)
            for number, speaker in enumerate(speakers):
                own = renumbered == number
                shifts = adapted_shifts(model, statistics[own], factors[own], self.relevance)
                voiceprints[speaker] = phrase, shifts
        return [voiceprints[speaker] for speaker in range(len(phrases))]

    def score(self, speakers: list[Voiceprint], tests: Sequences) -> Array:
        """A stranger's factors are all free. The speaker's are known, which leaves the channel."""
        frames = SoftFrames(self.features.of(tests), self.model.variances)
        backgrounds = {phrase: self._background(phrase) for phrase, _ in speakers}
        strangers = {p: self.inference.log_likelihoods(m, frames) for p, m in backgrounds.items()}
        channel = self.model.loadings[:, :, self.model.speaker_rank :]
        one_pass = replace(self.inference, sampling=False, passes=1)  # a channel moves little

        def ratios(phrase: int, shifts: Array) -> Array:
            known = backgrounds[phrase]
            known = replace(known, means=known.means + shifts, loadings=channel, speaker_rank=0)
            ratios: Array = one_pass.log_likelihoods(known, frames) - strangers[phrase]
            return ratios

        scores: Array = np.array([ratios(*speaker) for speaker in speakers]) / tests.lengths
        return scores


def fit_stream(
    takes: Sequences,
    speakers: Array,
    phrases: Array,
    fit_ubm: Callable[[Array], DiagonalGMM],
    speaker_rank: int,
    seed: int,
    recipe: Recipe,
) -> Stream:
    """Speakers and phrases are numbered from 0. `fit_ubm` takes the stream's own frames."""
    features = Features.fit(takes.frames, by_take=recipe.by_take, position=recipe.position)
    transformed = features.of(takes)
    ubm = fit_ubm(transformed.frames)
    report("Refined factor analysers", 0, 2)
    model = svd_start(ubm, transformed, speakers, speaker_rank, recipe.channel_rank, seed)
    sizes = {"gaussians": len(ubm.weights), "speaker_rank": model.speaker_rank}
    # One iteration: more fit the few background speakers ever closer, and new ones no better.
    sums = by_speakers(partial(_expect, model, recipe.inference), transformed, speakers)
    model = maximise(model, sums, variance_floor(ubm), recipe.ridge)
    model = _smoothed(model, takes.frames.shape[1], recipe)
    report("Refined factor analysers", 1, 2)
    adapted = _by_phrase(model, transformed, speakers, phrases, recipe)
    return Stream(features, model, *adapted, recipe.inference, recipe.relevance, sizes)


def _expect(
    model: TiedMixture, inference: SoftInference, takes: Sequences, owners: Array
) -> Moments:
    frames = SoftFrames(takes, model.variances)
    factors = inference.factors(model, frames, owners)
    statistics = frames.statistics(model, factors.means)
    squares = frames.squares(model, factors.means)
    return moments(statistics, squares, factors, owners, 0.0)


def _smoothed(model: TiedMixture, features: int, recipe: Recipe) -> TiedMixture:
    """Make room for voices unlike the background's. A third of `features` are static ones."""
    common = np.exp(model.weights @ np.log(model.variances))
    variances = model.variances ** (1 - recipe.pooling) * common**recipe.pooling
    statics = 0  # features that get a speaker factor of their own
    if recipe.offsets > 0:
        statics = features // 3 if features % 3 == 0 else features
    offsets = recipe.offsets * np.diag(np.sqrt(model.weights @ variances))[:, :statics]
    speaker, channel = np.dsplit(model.loadings, [model.speaker_rank])
    loadings = [speaker, np.tile(offsets, (len(variances), 1, 1)), recipe.channel_scale * channel]
    return TiedMixture(
        model.weights,
        model.means,
        recipe.widening * variances,
        np.dstack(loadings),
        model.speaker_rank + statics,
    )


def _by_phrase(
    model: TiedMixture, takes: Sequences, speakers: Array, phrases: Array, recipe: Recipe
) -> tuple[Array, Array]:
    """`Stream.phrase_weights` and `phrase_shifts`: MAP on what the factors leave of each phrase."""
    speaker_counts = np.bincount(np.unique(np.column_stack([phrases, speakers]), axis=0)[:, 0])
    limit = MAX_PHRASES if recipe.by_phrase else 0
    commonest = np.argsort(-speaker_counts, kind="stable")[:limit]

    def adapt(phrase: int) -> tuple[Array, Array]:
        rows = np.flatnonzero(phrases == phrase)
        rows = rows[:: len(rows) // _PHRASE_TAKES + 1]
        frames = SoftFrames(takes[rows], model.variances)
        owners = np.unique(speakers[rows], return_inverse=True)[1]
        factors = recipe.inference.factors(model, frames, owners).means
        counts, left = residuals(model, frames.statistics(model, factors), factors)
        weights = counts[:, 0] + 10 * recipe.relevance * model.weights
        return weights / weights.sum(), left / (counts + recipe.relevance)

    adapted = thread_map(adapt, commonest[speaker_counts[commonest] > 1])
    weights, shifts = zip((model.weights, np.zeros_like(model.means)), *adapted, strict=True)
    return np.array(weights), np.array(shifts, np.float32)
