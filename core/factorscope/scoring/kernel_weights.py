"""How much of each kernel ridge regression should use, by the leave-one-out cross-entropy.

Every setting has a Gaussian prior. A few labels move it little, and many labels overrule it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from factorscope.arrays import Array
from factorscope.runtime.progress import checkpoint
from factorscope.scoring.ridge import DualRidge

WEIGHT_DEVIATION = 1.0  # of a weight's logarithm
# The mean and deviation of log(penalty), log(sharpness), size_power and size_bias.
PRIORS = np.array([(np.log(0.12), 0.7), (2.5, 1.0), (0.2, 0.15), (0.0, 0.4)])
MAX_DEVIATIONS = 4
WRONG_LABELS = 0.02  # the share that the loss expects, so that a wrong label costs little
EVALUATIONS = 20


@dataclass(frozen=True)
class RidgeSettings:
    weights: Array  # (V,) of the kernels, summing to one
    penalty: float
    sharpness: float  # one over the softmax's temperature
    size_power: float  # ridge shrinks a small class's scores most, so they are divided by size^this
    size_bias: float  # the weight of the log prior

    def decision(self, sizes: Array) -> tuple[Array, Array]:
        """The (C,) scales and offsets that turn scores into logits, for classes of these sizes."""
        log_sizes = _relative_log(sizes)
        return self.sharpness * np.exp(-self.size_power * log_sizes), self.size_bias * log_sizes


def _relative_log(sizes: Array) -> Array:
    relative: Array = np.log(sizes) - np.log(sizes).mean()
    return relative


def held_out_loss(kernels: Array, labels: Array, point: Array) -> tuple[float, Array]:
    """The loss and its gradient, at (log weights, log penalty, log sharpness, power, bias)."""
    checkpoint()
    weights, penalty = np.exp(point[:-4]).astype(kernels.dtype), np.exp(point[-4])
    ridge = DualRidge.fit(np.tensordot(weights, kernels, 1), labels, penalty)
    sizes = np.bincount(labels)
    log_sizes = _relative_log(sizes)
    scales = np.exp(point[-3] - point[-2] * log_sizes)
    scaled = ridge.leave_one_out() * scales
    posterior = np.exp(log_softmax(scaled + point[-1] * log_sizes, axis=1))
    right = posterior[np.arange(len(labels)), labels]
    likelihood = right + WRONG_LABELS / len(sizes)
    counted = sizes[labels] > 1  # a class's only row has nothing to be recognised by
    by_logit = (posterior - ridge.targets) * (counted * right / likelihood)[:, None]

    # With duals A and d = diag(G), scores are Y − A / d, and dG = −G dK G.
    inverse, diagonal = ridge.inverse, ridge.inverse.diagonal()
    by_dual = (by_logit * scales / diagonal[:, None]).astype(kernels.dtype)
    by_diagonal = np.sum(by_dual * ridge.duals, axis=1) / diagonal
    by_kernel = inverse @ by_dual @ ridge.duals.T - (inverse * by_diagonal) @ inverse
    by_scale = np.sum(by_logit * scaled, axis=0)
    gradient = np.r_[
        np.tensordot(kernels, by_kernel, 2) * weights,
        np.trace(by_kernel) * penalty,
        by_scale.sum(),
        -by_scale @ log_sizes,
        by_logit.sum(axis=0) @ log_sizes,
    ]
    return float(-np.log(likelihood[counted]).sum()), gradient


def fit_settings(kernels: Array, labels: Array, expected: Array) -> tuple[RidgeSettings, float]:
    """For (V, N, N) `kernels` and their `expected` weights: the best settings, and their loss."""
    means = np.r_[np.log(expected / expected.sum()), PRIORS[:, 0]]
    deviations = np.r_[np.full(len(expected), WEIGHT_DEVIATION), PRIORS[:, 1]]

    def objective(steps: Array) -> tuple[float, Array]:
        loss, gradient = held_out_loss(kernels, labels, means + steps * deviations)
        # Per row, so that the optimiser's first step is of a sensible length.
        rows = len(labels)
        return (loss + steps @ steps / 2) / rows, (gradient * deviations + steps) / rows

    found = minimize(
        objective,
        np.zeros(len(means)),
        jac=True,
        bounds=[(-MAX_DEVIATIONS, MAX_DEVIATIONS)] * len(means),
        options={"maxfun": EVALUATIONS, "ftol": 1e-4},
    )
    point = means + found.x * deviations
    weights, (penalty, sharpness) = np.exp(point[:-4]), np.exp(point[-4:-2])
    total = weights.sum()
    settings = RidgeSettings(weights / total, penalty / total, sharpness, *point[-2:])
    return settings, float(found.fun)
