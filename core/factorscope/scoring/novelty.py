"""Whether a row belongs to any known class, by its highest score, which a softmax throws away."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from factorscope.arrays import Array
from factorscope.runtime.archive import storable
from factorscope.scoring.calibration import AffineCalibration, fit_affine

SURE = 0.9  # a prediction above this probability counts as confident
SURE_UNKNOWN = 0.06  # the share of unknown rows that may get a confident prediction
KNOWN_PRIORS = (0.7, 0.95)  # P(known class) is the highest in this range that keeps to that share
MISFITS = 0.05  # the share of known rows that are said to fit no class


@storable("doubt")
@dataclass(frozen=True)
class Doubt:
    odds: AffineCalibration  # from the highest score to the log odds of a known class
    threshold: float  # of the highest score

    @staticmethod
    def fit(known: Array, unknown: Array) -> "Doubt":
        """From the (rows, classes) logits of held-out rows, with their class known and not."""
        highest = unknown.max(axis=1)
        ratio = fit_affine(known.max(axis=1), highest, float(np.mean(KNOWN_PRIORS)))
        # The log prior odds at which each unknown row would become sure of a class.
        needed = np.minimum(SURE / softmax(unknown, axis=1).max(axis=1), 1)
        tipping = np.quantile(logit(needed) - ratio.llr(highest), SURE_UNKNOWN, method="lower")
        prior = float(np.clip(tipping, *logit(KNOWN_PRIORS)))
        threshold = float(np.quantile(known.max(axis=1), MISFITS, method="weibull"))
        return Doubt(AffineCalibration(ratio.scale, ratio.offset + prior), threshold)

    def judge(self, scores: Array, empty: Array) -> tuple[Array, Array]:
        """For (rows, classes) scores: the probability of any known class, and whether one fits.

        An `empty` row fits none, and gives no reason to doubt its priors.
        """
        highest = scores.max(axis=1)
        known = np.where(empty, 1, expit(self.odds.llr(highest)))
        return known, (highest >= self.threshold) & ~empty
