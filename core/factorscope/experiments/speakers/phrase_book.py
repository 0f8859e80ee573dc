"""Which of the background's phrases some takes say, if any.

A background fits a new phrase badly, so everyone who says that phrase scores higher, impostors
too. A saved model must therefore notice one, and calibrate it apart.
"""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.adaptation import map_shifts
from factorscope.factors.gmm import DiagonalGMM, fit_gmm
from factorscope.runtime.archive import storable

_GAUSSIANS = 32
_RELEVANCE = 16.0
_DEVIATIONS = 2.0  # below a phrase's own frames, takes fit too badly for the gain to mean anything
_SHARE = 0.25  # of a phrase's gain on its own frames: it best parts old from new phrases on dev


@storable("phrase-book")
@dataclass(frozen=True)
class PhraseBook:
    general: DiagonalGMM
    mixtures: dict[str, DiagonalGMM]  # `general`, adapted to each phrase
    least: dict[str, tuple[float, float]]  # per frame: log-likelihood, and its gain over `general`

    def recognise(self, frames: Array) -> str | None:
        fits = {name: own.log_likelihood(frames).mean() for name, own in self.mixtures.items()}
        best = max(fits, key=fits.__getitem__)
        gain = fits[best] - self.general.log_likelihood(frames).mean()
        return best if fits[best] >= self.least[best][0] and gain >= self.least[best][1] else None


def fit_phrase_book(frames: dict[str, Array], seed: int) -> PhraseBook:
    """From the frames of two phrases or more."""
    general = fit_gmm(np.concatenate(list(frames.values())), _GAUSSIANS, iterations=8, seed=seed)

    def adapted(own: Array) -> DiagonalGMM:
        weights = (
            0.98 * general.accumulate(own, order=1)[0][:, 0] / len(own) + 0.02 * general.weights
        )
        means = general.means + map_shifts(general, own, _RELEVANCE)
        return DiagonalGMM(weights, means, general.variances)

    def least(mixture: DiagonalGMM, own: Array) -> tuple[float, float]:
        fits = mixture.log_likelihood(own)
        gain = np.mean(fits - general.log_likelihood(own))
        return float(fits.mean() - _DEVIATIONS * fits.std()), float(_SHARE * gain)

    mixtures = {name: adapted(own) for name, own in frames.items()}
    return PhraseBook(general, mixtures, {p: least(mixtures[p], frames[p]) for p in frames})
