"""The detection error trade-off: its curve, equal error rate, minimum costs and Cllr.

A trial is accepted when its score is at or above the threshold.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from factorscope.arrays import Array, spans
from factorscope.display import Displayed, frame
from factorscope.errors import InputError
from factorscope.runtime.archive import storable
from factorscope.runtime.workers import thread_map

if TYPE_CHECKING:
    from pandas import DataFrame


class Costs(NamedTuple):
    p_target: float
    c_miss: float
    c_fa: float

    def of(self, miss: Array, false_alarm: Array) -> Array:
        """The expected cost, where 1 is that of the better of accepting and rejecting all."""
        of_miss, of_alarm = self.p_target * self.c_miss, (1 - self.p_target) * self.c_fa
        return (of_miss * miss + of_alarm * false_alarm) / min(of_miss, of_alarm)


DET08 = Costs(p_target=0.01, c_miss=10, c_fa=1)
DET10 = Costs(p_target=0.001, c_miss=1, c_fa=1)

_BLOCK = 2**15  # scores whose temporaries stay in the processor's cache


@storable("operating_point")
@dataclass(frozen=True)
class OperatingPoint:
    threshold: float  # infinite when the best decision is to reject every trial
    miss: float
    false_alarm: float
    cost: float


@storable("det_curve")
@dataclass(frozen=True, repr=False)
class DetCurve(Displayed):
    """The corners of the error staircase, from accepting every trial to rejecting every trial."""

    thresholds: Array  # (points,) rising; the last is infinite
    miss: Array  # (points,) rising from 0 to 1
    false_alarm: Array  # (points,) falling from 1 to 0
    hull: Array  # indices of the points on the ROC convex hull
    targets: int
    nontargets: int
    eer: float  # where the hull crosses miss = false alarm
    cllr: float  # bits, reading the scores as natural log-likelihood ratios
    min_cllr: float  # the same after the best rising map of the scores

    def min_cost(self, p_target: float, c_miss: float = 1, c_fa: float = 1) -> OperatingPoint:
        """The point with the least normalised detection cost."""
        if not (0 < p_target < 1 and 0 < c_miss < np.inf and 0 < c_fa < np.inf):
            raise InputError("The target prior must lie between 0 and 1, and costs be positive.")
        costs = Costs(p_target, c_miss, c_fa).of(self.miss[self.hull], self.false_alarm[self.hull])
        best = self.hull[costs.argmin()]
        point = self.thresholds[best], self.miss[best], self.false_alarm[best], costs.min()
        return OperatingPoint(*map(float, point))

    @property
    def det08_point(self) -> OperatingPoint:
        return self.min_cost(*DET08)

    @property
    def det10_point(self) -> OperatingPoint:
        return self.min_cost(*DET10)

    @property
    def det08(self) -> float:
        return self.det08_point.cost

    @property
    def det10(self) -> float:
        return self.det10_point.cost

    def probits(self) -> tuple[Array, Array]:
        """(x, y) on the DET plot. Rates of 0 and 1 move in by half a trial, to stay finite."""
        return probit(self.false_alarm, self.nontargets), probit(self.miss, self.targets)

    def thinned(self, steps: int = 1000) -> "DetCurve":
        """The same metrics with fewer points: none strays by 1/steps of the plotted length."""
        if len(self.thresholds) <= steps:
            return self
        x, y = self.probits()
        travelled = (y - y[0]) + (x[0] - x)
        crossings = np.flatnonzero(np.diff(np.floor(travelled / travelled[-1] * steps)))
        # Both ends of a long step are kept, or a corner would turn into a slope.
        kept = np.unique(np.concatenate([crossings, crossings + 1, self.hull]))
        return replace(
            self,
            thresholds=self.thresholds[kept],
            miss=self.miss[kept],
            false_alarm=self.false_alarm[kept],
            hull=np.searchsorted(kept, self.hull),
        )

    def to_frame(self) -> "DataFrame":
        """A row for each point."""
        rates = {"false_alarm": self.false_alarm, "miss": self.miss}
        return frame({"threshold": self.thresholds, **rates})

    def _headline(self) -> str:
        return (
            f"EER {self.eer:.2%}, det08 {self.det08:.3f}, det10 {self.det10:.3f}, Cllr "
            f"{self.cllr:.3f}; {self.targets:,} target and {self.nontargets:,} non-target trials"
        )


def probit(rates: ArrayLike, trials: int) -> Array:
    """The normal deviates of rates measured on a number of trials."""
    from scipy.special import ndtri

    margin = 0.5 / max(trials, 2)
    return np.asarray(ndtri(np.clip(rates, margin, 1 - margin)))


def det_curve(targets: ArrayLike, nontargets: ArrayLike) -> DetCurve:
    """The detection error trade-off of any system's scores, with its measures.

    Parameters
    ----------
    targets, nontargets : arrays of shape (trials,)
        The scores of each kind of trial. Higher means likelier a target.

    Returns
    -------
    DetCurve
        With `eer`, `det08`, `det10`, `cllr` and `min_cllr`; `min_cost(p_target)`; and the curve as
        `thresholds`, `miss` and `false_alarm`, each of shape (points,).

    Examples
    --------
    >>> from factorscope import det_curve
    >>> det_curve(targets=[1, 3, 4, 5], nontargets=[-2, -1, 0, 2]).eer
    0.125
    """
    sides = [(targets, "target", -1), (nontargets, "non-target", 1)]
    (tar, tar_loss), (non, non_loss) = thread_map(lambda side: _sorted_side(*side), sides)
    # Trials rejected at each corner. The search costs least from the smaller side.
    if len(tar) <= len(non):
        missed, rejected = _corners(tar, non)
    else:
        rejected, missed = _corners(non, tar)
    miss, false_alarm = missed / len(tar), (len(non) - rejected) / len(non)
    hull = _convex_hull(missed, rejected)
    return DetCurve(
        thresholds=np.minimum(_next_score(tar, missed), _next_score(non, rejected)),
        miss=miss,
        false_alarm=false_alarm,
        hull=hull,
        targets=len(tar),
        nontargets=len(non),
        eer=float(np.interp(0, miss[hull] - false_alarm[hull], miss[hull])),
        cllr=float((tar_loss + non_loss) / (2 * np.log(2))),
        min_cllr=_min_cllr(np.diff(miss[hull]), -np.diff(false_alarm[hull])),
    )


def checked_scores(scores: ArrayLike, kind: str) -> Array:
    """One side's scores as a flat float64 array, neither empty nor with NaN or infinity."""
    flat = np.asarray(scores, dtype=np.float64).ravel()
    if not flat.size:
        raise InputError(f"There are no {kind} trials, and error rates need both kinds.")
    if not np.isfinite(flat).all():
        first = int(np.isfinite(flat).argmin())
        raise InputError(f"Scores must be finite, but {kind} score {first + 1} is {flat[first]}.")
    return flat


def _sorted_side(scores: ArrayLike, kind: str, sign: int) -> tuple[Array, float]:
    """The sorted scores, and the mean of log(1 + exp(sign × score))."""
    ordered = np.sort(checked_scores(scores, kind))
    loss = 0.0
    for block in spans(len(ordered), _BLOCK):
        wrong = sign * ordered[block]  # np.logaddexp has no SIMD loop
        loss += np.maximum(wrong, 0).sum() + np.log1p(np.exp(-np.abs(wrong))).sum()
    return ordered, loss / len(ordered)


def _corners(few: Array, many: Array) -> tuple[Array, Array]:
    """How many of each sorted side lie below the threshold, wherever the staircase turns."""
    starts = np.flatnonzero(np.r_[True, few[1:] != few[:-1]])
    values = few[starts]
    below = np.concatenate([_count_below(many, values[b]) for b in spans(len(values), 2048)])
    through = below.copy()
    tied = many.take(below, mode="clip") == values
    through[tied] = np.searchsorted(many, values[tied], side="right")
    # A run of `few` with nothing of `many` in between is one straight step.
    joined = (below[1:] == through[:-1]) & ~tied[1:] & ~tied[:-1]
    first, last = np.flatnonzero(np.r_[True, ~joined]), np.flatnonzero(np.r_[~joined, True])
    ends = np.r_[starts[1:], len(few)]
    of_few = np.r_[0, np.column_stack([starts[first], ends[last]]).ravel(), len(few)]
    of_many = np.r_[0, np.column_stack([below[first], through[last]]).ravel(), len(many)]
    distinct = np.r_[True, np.diff(of_few + of_many) > 0]
    return of_few[distinct], of_many[distinct]


def _count_below(ordered: Array, values: Array) -> Array:
    """`searchsorted` for sorted values, within the short stretch that they span."""
    low, high = np.searchsorted(ordered, values[[0, -1]])
    return np.asarray(low + np.searchsorted(ordered[low:high], values))


def _next_score(ordered: Array, below: Array) -> Array:
    return np.where(below < len(ordered), ordered.take(below, mode="clip"), np.inf)


def _convex_hull(missed: Array, rejected: Array) -> Array:
    """The hull's edges are the pools of an isotonic fit to each step's share of targets."""
    from scipy.optimize import isotonic_regression

    trials = np.diff(missed + rejected)
    return np.asarray(isotonic_regression(np.diff(missed) / trials, weights=trials).blocks)


def _min_cllr(target_share: Array, nontarget_share: Array) -> float:
    """On a hull edge, the best likelihood ratio is the ratio of the two shares."""
    shares = np.stack([target_share, nontarget_share])
    held = shares > 0
    return float((shares[held] * -np.log2((shares / shares.sum(axis=0))[held])).sum() / 2)
