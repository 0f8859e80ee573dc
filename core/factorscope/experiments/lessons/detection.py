"""A toy verifier: two bell-shaped piles of scores, and the errors of any threshold on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from factorscope.arrays import Array
from factorscope.scoring.det import DetCurve, det_curve


@dataclass(frozen=True)
class ScorePiles:
    targets: Array  # sorted
    nontargets: Array  # sorted

    @cached_property
    def curve(self) -> DetCurve:
        return det_curve(self.targets, self.nontargets).thinned(400)

    def errors(self, thresholds: ArrayLike) -> tuple[Array, Array]:
        """The miss and false-alarm rates of accepting the scores at or above each threshold."""
        at = np.asarray(thresholds, float)
        missed, rejected = np.searchsorted(self.targets, at), np.searchsorted(self.nontargets, at)
        return missed / len(self.targets), 1 - rejected / len(self.nontargets)

    def histograms(self, edges: Array) -> tuple[Array, Array]:
        """The share of the targets, then of the non-targets, in each bin."""
        miss, false_alarm = self.errors(edges)
        return np.diff(miss), -np.diff(false_alarm)


def toy_scores(separation: float, spread: float, trials: int, seed: int = 0) -> ScorePiles:
    """`trials` non-targets from N(0, 1), and as many targets from N(separation, spread²)."""
    noise = np.sort(np.random.default_rng(seed).standard_normal((2, trials)))
    return ScorePiles(separation + spread * noise[0], noise[1])
