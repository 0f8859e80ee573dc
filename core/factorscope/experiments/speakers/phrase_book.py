"""Which of the background's phrases some takes say, if any.

A background fits a new phrase badly, so everyone who says that phrase scores higher, impostors
too. A saved model must therefore notice one, and calibrate it apart.
"""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.speakers.refined import Features
from factorscope.factors.adaptation import map_shifts
from factorscope.factors.gmm import DiagonalGMM, fit_gmm
from factorscope.factors.sequences import Sequences
from factorscope.runtime.archive import storable

_GAUSSIANS = 32
_RELEVANCE = 16.0
# Takes match a phrase if they pass two thresholds, which its training frames set.
_DEVIATIONS = 2.0  # log-likelihood: at most this many standard deviations below those frames' mean
_SHARE = 0.25  # gain over the general mixture: at least this share of theirs; chosen on dev
_DOUBTFUL_SHARES = np.array([0.15, 0.55])  # in noise, known and new phrases overlap in this range


@storable("phrase-book")
@dataclass(frozen=True)
class PhraseBook:
    general: DiagonalGMM
    mixtures: dict[str, DiagonalGMM]  # `general`, adapted to each phrase
    least: dict[str, tuple[float, float]]  # thresholds per frame: log-likelihood, and gain
    features: Features | None = None  # applied to the frames before the mixtures

    def recognise(self, takes: Sequences) -> tuple[str | None, float]:
        """The phrase, and how sure that is, from 0 to 1. With 0 there is none."""
        frames = _input_frames(takes, self.features)
        fits = {name: own.log_likelihood(frames).mean() for name, own in self.mixtures.items()}
        best = max(fits, key=fits.__getitem__)
        gain = fits[best] - self.general.log_likelihood(frames).mean()
        least_fit, least_gain = self.least[best]
        if self.features:
            confidence = float(np.interp(gain, least_gain / _SHARE * _DOUBTFUL_SHARES, [0, 1]))
        else:
            confidence = float(gain >= least_gain)
        return (best, confidence) if confidence and fits[best] >= least_fit else (None, 0.0)


def _input_frames(takes: Sequences, features: Features | None) -> Array:
    return (features.of(takes) if features else takes).frames


def fit_phrase_book(takes: dict[str, Sequences], seed: int, *, in_noise: bool) -> PhraseBook:
    """From two phrases or more. In noise, frames are normalised by take and gain their position."""
    features = None
    if in_noise:
        everything = np.concatenate([own.frames for own in takes.values()])
        features = Features.fit(everything, by_take=True, position=True)
    frames = {name: _input_frames(own, features) for name, own in takes.items()}
    general = fit_gmm(np.concatenate(list(frames.values())), _GAUSSIANS, iterations=8, seed=seed)

    def adapted(own: Array) -> DiagonalGMM:
        counts = general.accumulate(own, order=1)[0][:, 0]
        weights = 0.98 * counts / len(own) + 0.02 * general.weights
        means = general.means + map_shifts(general, own, _RELEVANCE)
        return DiagonalGMM(weights, means, general.variances)

    def thresholds(mixture: DiagonalGMM, own: Array) -> tuple[float, float]:
        fits = mixture.log_likelihood(own)
        gain = np.mean(fits - general.log_likelihood(own))
        return float(fits.mean() - _DEVIATIONS * fits.std()), float(_SHARE * gain)

    mixtures = {name: adapted(own) for name, own in frames.items()}
    least = {name: thresholds(mixtures[name], own) for name, own in frames.items()}
    return PhraseBook(general, mixtures, least, features)
