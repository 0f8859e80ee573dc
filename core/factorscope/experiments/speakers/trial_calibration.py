"""A likelihood ratio from a trial's scores and from the state of its two sides.

Noise that both sides share raises every score, and a difference between the sides lowers it. So
logistic regression reads, beside the evidence, measures of each side and of their difference.
N trials. A trial's terms are K scores of the verifier, four of warping, and the measures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.speakers.profiles import Profile, distances, spreads
from factorscope.runtime.archive import storable

WARPING_TERMS, MEASURES = 4, 8
# Taken off every ratio. Dev holds few speakers and rooms, and others fool the model more often.
CAUTION = 0.6
_RIDGE = 0.1  # over the square of the number of speakers: it is their pairs that are scarce


@storable("trial-terms")
@dataclass(frozen=True)
class TrialTerms:
    centre: Array  # (cepstra,) of the background's frames
    scale: Array  # (cepstra,)

    def of(self, scores: Array, takes: Sequence[Profile], tests: Sequence[Profile]) -> Array:
        """(N, terms) for one speaker's enrolment takes and N tests, with their (K, N) scores."""
        warped = np.mean([[distances(take, test) for test in tests] for take in takes], axis=0)
        length, depth, spectrum = (measure.mean(axis=0) for measure in self._measures(takes))
        lengths, depths, spectra = self._measures(tests)
        terms = [
            *scores,
            *warped.T,
            *spreads(takes),
            *(length, lengths, np.abs(lengths - length)),
            np.sqrt(np.mean((spectra - spectrum) ** 2, axis=1)),
            np.mean(spectra * spectrum, axis=1),  # how far both stray in the same direction
            *(depth, depths, np.abs(depths - depth)),
        ]
        return np.column_stack(np.broadcast_arrays(*terms))

    def _measures(self, takes: Sequence[Profile]) -> tuple[Array, Array, Array]:
        return (
            np.array([take.log_length for take in takes]),
            np.array([take.depth for take in takes]),
            (np.array([take.spectrum for take in takes]) - self.centre) / self.scale,
        )


@storable("trial-regression")
@dataclass(frozen=True)
class Regression:
    """On a trial's last T terms."""

    ranges: Array  # (4, T): mean, deviation, least and greatest on dev
    weights: Array  # (2T − measures,)
    offset: float

    def llr(self, trials: Array) -> Array:
        inputs = _inputs(trials[:, -self.ranges.shape[1] :], self.ranges)
        llrs: Array = inputs @ self.weights + self.offset
        return llrs


@storable("trial-calibration")
@dataclass(frozen=True)
class TrialCalibration:
    terms: TrialTerms
    known_phrase: Regression
    # A background scores everyone higher on a phrase that it lacks, by an amount that differs from
    # phrase to phrase. On dev, warping did better there alone than with the verifier's scores.
    new_phrase: Regression

    def llr(self, trials: Array, familiarity: float) -> Array:
        """(N,) natural log-likelihood ratios, given how sure it is that the phrase is known."""
        known, new = self.known_phrase.llr(trials), self.new_phrase.llr(trials)
        return familiarity * known + (1 - familiarity) * new


def _inputs(terms: Array, ranges: Array) -> Array:
    """The standardised terms, then each score and DTW term times the sides' difference in depth."""
    mean, deviation, least, greatest = ranges
    # Nothing is extrapolated past what dev held, and an unknown spread is the usual one.
    standard = np.nan_to_num((terms.clip(least, greatest) - mean) / deviation)
    return np.column_stack([standard, standard[:, :-MEASURES] * standard[:, -1:]])


def fit_trial_calibration(
    terms: TrialTerms, trials: Array, is_target: Array, importance: Array, speakers: int
) -> TrialCalibration:
    """From the (N, terms) dev `trials` of some number of `speakers`."""
    from sklearn.linear_model import LogisticRegression

    weights = importance / (2 * np.bincount(is_target, importance)[is_target.astype(int)])

    def fit(table: Array) -> Regression:
        deviation, limits = table.std(axis=0), np.percentile(table, [0.5, 99.5], axis=0)
        ranges = np.array([table.mean(axis=0), np.where(deviation > 1e-6, deviation, 1), *limits])
        fitted = LogisticRegression(C=speakers**2 / _RIDGE, solver="newton-cholesky", tol=1e-8)
        fitted.fit(_inputs(table, ranges), is_target, weights)
        return Regression(ranges, fitted.coef_[0], float(fitted.intercept_[0]) - CAUTION)

    trials = np.nan_to_num(trials)
    return TrialCalibration(terms, fit(trials), fit(trials[:, -WARPING_TERMS - MEASURES :]))
