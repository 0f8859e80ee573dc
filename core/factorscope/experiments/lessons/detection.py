"""A toy verifier, whose target and impostor scores are normal."""

import numpy as np

from factorscope.arrays import Array


def toy_trials(separation: float, spread: float, trials: int, seed: int = 0) -> tuple[Array, Array]:
    """Scores, and which are targets: `trials` each from N(separation, spread²) and N(0, 1)."""
    noise = np.random.default_rng(seed).standard_normal(2 * trials)
    is_target = np.arange(2 * trials) < trials
    return np.where(is_target, separation + spread * noise, noise), is_target
