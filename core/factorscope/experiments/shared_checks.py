"""Checks of the parts that saved models of both kinds hold."""

from typing import Any

from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.subspace import Subspace
from factorscope.limits import MAX_VECTOR_SIZE
from factorscope.runtime.model_checks import require, shaped
from factorscope.scoring.efr import RadialPass


def check_mixture(mixture: Any, features: int) -> int:
    """A GMM, MFA or TMFA. Returns its number of components."""
    (components,) = shaped(mixture.weights, None)
    shaped(mixture.means, components, features)
    shaped(mixture.variances, components, features)
    require(mixture.weights > 0, abs(mixture.weights.sum() - 1) < 1e-3, mixture.variances > 0)
    if not isinstance(mixture, DiagonalGMM):
        require(shaped(mixture.loadings, components, features, None)[2] <= MAX_VECTOR_SIZE)
    return components


def check_subspace(ubm: DiagonalGMM, subspace: Subspace, features: int) -> int:
    """Returns the size of its vectors."""
    size = shaped(subspace.loadings, check_mixture(ubm, features), features, None)[2]
    require(1 <= size <= MAX_VECTOR_SIZE)
    return size


def check_efr(passes: list[RadialPass], size: int) -> int:
    """Returns the size that vectors of `size` are left with."""
    require(len(passes) > 0)
    for each in passes:
        shaped(each.mean, size)
        size = shaped(each.axes, size, None)[1]
        shaped(each.eigenvalues, size)
        require(size > 0, each.eigenvalues > 0)
    return size
