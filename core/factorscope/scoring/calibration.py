"""Calibration on held-out scores: to log-likelihood ratios, and to class probabilities.

Both fits soften their labels by Laplace's rule of succession, as Platt scaling does. They then stay
finite when the held-out scores make no error, and claim no more certainty than their number allows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from factorscope.arrays import Array
from factorscope.errors import InputError, require_range
from factorscope.runtime.archive import storable
from factorscope.scoring.det import checked_scores


@storable("affine_calibration")
@dataclass(frozen=True)
class AffineCalibration:
    scale: float  # never negative, so trials keep their order
    offset: float

    def llr(self, scores: ArrayLike) -> Array:
        """Natural log-likelihood ratios."""
        return self.scale * np.asarray(scores, np.float64) + self.offset


@storable("temperature_calibration")
@dataclass(frozen=True)
class TemperatureCalibration:
    temperature: float  # positive, so the best class stays the best

    def log_probabilities(self, scores: ArrayLike) -> Array:
        """(rows, classes), from scores that grow with the log posterior."""
        from scipy.special import log_softmax

        return np.asarray(log_softmax(np.asarray(scores, np.float64) / self.temperature, axis=-1))


def fit_affine(
    targets: ArrayLike, nontargets: ArrayLike, p_target: float = 0.5
) -> AffineCalibration:
    """Logistic regression, with the two kinds of trial weighted to the prior `p_target`."""
    from scipy.optimize import minimize
    from scipy.special import expit, logit

    require_range("The target prior", p_target, 1e-9, 1 - 1e-9)
    tar, non = checked_scores(targets, "target"), checked_scores(nontargets, "non-target")
    scores, sizes = np.r_[tar, non], [len(tar), len(non)]
    centre, spread = (tar.mean() + non.mean()) / 2, scores.std() or 1.0
    standard = (scores - centre) / spread
    weights = np.repeat([p_target / len(tar), (1 - p_target) / len(non)], sizes)
    weights /= min(p_target, 1 - p_target)
    labels = np.repeat(expit(logit(p_target) + np.log(np.add(sizes, 1)) * [1, -1]), sizes)

    def loss(line: Array) -> tuple[float, Array]:
        odds = line[0] * standard + line[1] + logit(p_target)
        error = weights * (expit(odds) - labels)
        value = weights @ (np.logaddexp(0, odds) - labels * odds)
        return value, np.array([error @ standard, error.sum()])

    bounds = [(0, None), (None, None)]
    slope, offset = minimize(loss, [1, 0], jac=True, bounds=bounds, tol=1e-12).x
    return AffineCalibration(float(slope / spread), float(offset - slope * centre / spread))


def fit_temperature(scores: ArrayLike, labels: ArrayLike) -> TemperatureCalibration:
    """The temperature of least cross-entropy, for (rows, classes) scores and class indices."""
    from scipy.optimize import minimize_scalar

    scores, labels = np.asarray(scores, np.float64), np.asarray(labels)
    if not scores.size or not np.isfinite(scores).all():
        raise InputError("Calibration needs at least one held-out row, and finite scores.")
    rows, classes = scores.shape
    smoothing = 1 / (rows + 2)
    targets = np.full(scores.shape, smoothing / max(classes - 1, 1))
    targets[np.arange(rows), labels] = 1 - smoothing
    spread = scores.std(axis=1).mean() or 1.0

    def calibration(log_ratio: float) -> TemperatureCalibration:
        return TemperatureCalibration(float(spread * np.exp(log_ratio)))

    def loss(log_ratio: float) -> float:
        return -float((targets * calibration(log_ratio).log_probabilities(scores)).sum())

    return calibration(minimize_scalar(loss, bounds=(-12, 6), method="bounded").x)
