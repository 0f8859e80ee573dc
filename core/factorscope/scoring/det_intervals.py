"""95% intervals for the EER and the minimum costs, by a bootstrap over speakers.

Trials that share a speaker are not independent, so speakers are resampled. A speaker drawn k times
weighs k on each side of a trial, and once in a trial against themselves. Scores are binned once;
a replicate only reweights the bins.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.errors import InputError
from factorscope.runtime.workers import thread_map
from factorscope.scoring.det import DET08, DET10, det_curve

METRICS = ("eer", "det08", "det10")
MIN_SPEAKERS = 3

Intervals = dict[str, tuple[float, float]]


class Trials(NamedTuple):
    """Flat arrays with an entry per trial. Speakers are labels of any one type."""

    scores: Array
    is_target: Array
    model_speakers: Array
    test_speakers: Array | None = None  # unknown: only the models' speakers are resampled


def det_intervals(trials: Trials, *, replicates: int = 500, seed: int = 0) -> Intervals:
    """(low, high) for each of METRICS."""
    (metrics,) = _replicates([trials], replicates, seed)
    return _percentiles(metrics)


def paired_intervals(
    first: Trials, second: Trials, *, ratio: bool = False, replicates: int = 500, seed: int = 0
) -> Intervals:
    """95% intervals for the difference of two speaker systems, from the same draws of speakers.

    Parameters
    ----------
    first, second : Trials
        Each result's `trials`, on the same trial list.
    ratio : bool
        Give first / second, and not first − second.
    replicates : int
        Bootstrap draws.
    seed : int
        Of the draws.

    Returns
    -------
    dict
        (low, high) for "eer", "det08" and "det10".

    Examples
    --------
    >>> from factorscope import SpeakerSettings, load_utterances, paired_intervals, run_speakers
    >>> voices = load_utterances("voices", group="female")  # synthetic
    >>> two, four = (run_speakers(voices, SpeakerSettings("gmm", "female", n)) for n in (2, 4))
    >>> low, high = paired_intervals(two.trials, four.trials)["eer"]
    >>> low < two.det.eer - four.det.eer < high
    True
    """
    ours, theirs = _replicates([first, second], replicates, seed)
    if not ratio:
        return _percentiles(ours - theirs)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _percentiles(np.where(ours == theirs, 1, ours / theirs))


def compared_intervals(
    systems: list[Trials], *, replicates: int = 500, seed: int = 0
) -> list[tuple[Intervals, Intervals]]:
    """Each system's own intervals, and those on it less the first, from one set of draws."""
    first, *others = _replicates(systems, replicates, seed)
    differences = [(_percentiles(each), _percentiles(each - first)) for each in others]
    return [(_percentiles(first), {}), *differences]


def _percentiles(metrics: Array) -> Intervals:
    # A replicate that drew no trial of one kind is NaN. Picking, unlike interpolating, allows inf.
    bounds = np.nanquantile(metrics, [0.025, 0.975], axis=1, method="inverted_cdf")
    return {name: (low, high) for name, (low, high) in zip(METRICS, bounds.T.tolist(), strict=True)}


def _replicates(systems: list[Trials], replicates: int, seed: int) -> list[Array]:
    """(metrics, replicates) for each system."""
    sides = [
        np.asarray(side)
        for trials in systems
        for side in (
            trials.model_speakers,
            trials.model_speakers if trials.test_speakers is None else trials.test_speakers,
        )
    ]
    count, codes = _numbered(np.concatenate(sides))
    if count < MIN_SPEAKERS:
        raise InputError(f"Intervals need {MIN_SPEAKERS} speakers or more, and there are {count}.")
    numbers = np.split(codes, np.cumsum([len(side) for side in sides])[:-1])
    return [
        _resample(trials, numbers[2 * n], numbers[2 * n + 1], count, replicates, seed)
        for n, trials in enumerate(systems)
    ]


def _numbered(labels: Array) -> tuple[int, Array]:
    """The count of distinct labels and each one's rank, without sorting every trial."""
    if labels.dtype.kind in "iu" and labels.min() >= 0 and labels.max() < 4 * len(labels):
        ranks = np.cumsum(np.bincount(labels) > 0)
        return int(ranks[-1]), (ranks - 1)[labels]
    names = labels.tolist()
    rank = {name: n for n, name in enumerate(sorted(set(names)))}
    return len(rank), np.fromiter(map(rank.__getitem__, names), np.int64, len(names))


def _resample(
    trials: Trials, models: Array, tests: Array, speakers: int, replicates: int, seed: int
) -> Array:
    scores, is_target = np.asarray(trials.scores), np.asarray(trials.is_target, bool)
    edges = det_curve(scores[is_target], scores[~is_target]).thinned(2000).thresholds
    pair_codes = models * speakers + tests
    pairs, pair = _numbered(pair_codes)
    codes = np.empty(pairs, np.int64)
    codes[pair] = pair_codes
    model, test = np.divmod(codes, speakers)
    # Rows: the non-targets' bins, then the targets'. A bin is numbered by its upper edge.
    row = np.searchsorted(edges, scores, side="right") + is_target * len(edges)
    counts = sparse.csc_array(
        (np.ones(len(row), np.float32), (row, pair)), shape=(2 * len(edges), pairs)
    )

    def block(span: slice) -> Array:
        rng = np.random.default_rng([seed, span.start])
        drawn = rng.multinomial(speakers, np.full(speakers, 1 / speakers), span.stop - span.start)
        times = np.ascontiguousarray(drawn.T, np.float32)  # (speakers, replicates)
        weights = times[model] * np.where((model == test)[:, None], 1, times[test])
        return _metrics((counts @ weights).T.reshape(-1, 2, len(edges)))

    return np.hstack(list(thread_map(block, spans(replicates, 32))))


def _metrics(weights: Array) -> Array:
    """METRICS from the weight in each bin: (replicates, non-target or target, bins)."""
    below = np.cumsum(weights, axis=2, dtype=np.float64, out=np.empty(weights.shape))
    with np.errstate(invalid="ignore"):
        below /= below[:, :, -1:].copy()
    miss, false_alarm = below[:, 1], 1 - below[:, 0]
    costs = [costs.of(miss, false_alarm).min(axis=1) for costs in (DET08, DET10)]
    return np.array([_hull_eer(miss, false_alarm), *costs])


def _hull_eer(miss: Array, false_alarm: Array) -> Array:
    """Each row's EER: lower a chord across the diagonal until no point lies beneath it."""
    rows = np.arange(len(miss))
    left, right = np.zeros_like(rows), np.full_like(rows, miss.shape[1] - 1)
    while True:
        rise = miss[rows, right] - miss[rows, left]
        fall = false_alarm[rows, left] - false_alarm[rows, right]
        prior = (fall / (rise + fall))[:, None]  # at which both ends of the chord cost the same
        error = prior * miss + (1 - prior) * false_alarm
        best = error.argmin(axis=1)
        beneath = error[rows, best] < error[rows, left] - 1e-12
        if not beneath.any():
            return np.asarray(error[rows, left])
        is_left = miss[rows, best] <= false_alarm[rows, best]
        left = np.where(beneath & is_left, best, left)
        right = np.where(beneath & ~is_left, best, right)
