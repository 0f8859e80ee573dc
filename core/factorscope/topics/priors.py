"""The paper's Dirichlet priors. Light to import, since pages make their sliders from them."""

import numpy as np

from factorscope.arrays import Array


def paper_alphas(spaces: int, topics: int) -> Array:
    """α_n = (n / p)(50 / q) per topic, for n from 1 to p spaces of q topics."""
    return np.arange(1, spaces + 1) / spaces * 50 / topics
