"""EER and costs on ten million trials, beside llreval and scikit-learn; intervals; score files."""

import tempfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn import metrics

from benchmarks.measure import QUICK, Table, best_time, print_tables, time_command
from factorscope.arrays import Array
from factorscope.corpora.scores.score_files import kaldi_text
from factorscope.scoring.det import DET08, DET10, det_curve
from factorscope.scoring.det_intervals import Trials, det_intervals

TRIALS = 10_000_000


def _scikit_learn(scores: Array, is_target: Array) -> float:
    false_alarm, miss, _ = metrics.det_curve(is_target, scores)
    for costs in (DET08, DET10):
        costs.of(miss, false_alarm).min()
    return float(miss[np.abs(miss - false_alarm).argmin()])


def _llreval(scores: Array, is_target: Array) -> float:
    from llreval.pav_rocch import PAV, ROCCH

    hull = ROCCH(PAV(scores, is_target.astype(int)))
    hull.Bayes_error_rate(np.log([0.1 / 0.99, 0.001 / 0.999]))
    return float(hull.EER())


def _ours(scores: Array, is_target: Array) -> float:
    curve = det_curve(scores[is_target], scores[~is_target])
    for costs in (DET08, DET10):
        curve.min_cost(*costs)
    return curve.eer


def _metrics_row(target_share: float) -> list[str]:
    rng = np.random.default_rng(0)
    is_target = rng.random(TRIALS) < target_share
    scores = rng.standard_normal(TRIALS) + 3 * is_target
    eers: list[float] = []

    def timed(system: Callable[[Array, Array], float], repeats: int) -> float:
        return best_time(lambda: eers.append(system(scores, is_target)), repeats)

    ours, scikit = timed(_ours, 2), timed(_scikit_learn, 2)
    llreval = timed(_llreval, 2) if find_spec("llreval") else None
    return [
        f"{target_share:.0%}",
        f"{ours:.2f}",
        f"{scikit:.2f}",
        f"{llreval:.2f}" if llreval else "not installed",
        f"{min(scikit, llreval or scikit) / ours:.1f}×",
        f"{np.ptp(eers):.0e}",
    ]


def _trials(speakers: int, takes: int) -> tuple[Trials, Array]:
    """Every speaker's model against every take, and the number of each trial's take."""
    model, take = np.divmod(np.arange(speakers * speakers * takes), speakers * takes)
    is_target = model == take // takes
    scores = np.random.default_rng(0).standard_normal(len(model)) + 3 * is_target
    return Trials(scores, is_target, model, take // takes), take


def _command_row(speakers: int, takes: int) -> list[str]:
    trials, take = _trials(speakers, takes)
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/scores", f"{folder}/trials"]
        with Path(paths[0]).open("wb") as scores, Path(paths[1]).open("wb") as labels:
            for rows in np.array_split(np.random.default_rng(1).permutation(len(take)), 20):
                ids = trials.model_speakers[rows], take[rows]
                texts = kaldi_text(*ids, trials.scores[rows].round(6), trials.is_target[rows])
                scores.write(texts[0])
                labels.write(texts[1])
        seconds, gigabytes = time_command("det", *paths)
    intervals = best_time(lambda: det_intervals(trials), 2)
    # A child's peak starts at its parent's, which would hide that of the smaller runs.
    memory = f"{gigabytes:.2f}" if len(take) == TRIALS else ""
    return [f"{len(take):,}", f"{intervals:.2f}", f"{seconds:.1f}", memory]


def run() -> Iterator[Table]:
    yield Table(
        "EER and both minimum costs on 10 million synthetic trials (ours also gives both Cllr)",
        ["Targets", "Ours, s", "scikit-learn, s", "llreval, s", "Speed-up", "Largest EER gap"],
        [_metrics_row(share) for share in (0.01, 0.5)],
    )
    if QUICK:
        return
    yield Table(
        "Speaker-bootstrap intervals, and `factorscope det` on shuffled Kaldi files (synthetic)",
        ["Trials", "Intervals, s", "Whole command, s", "Its peak memory, GB"],
        [_command_row(*size) for size in [(22, 70), (100, 100), (100, 1000)]],
    )


if __name__ == "__main__":
    print_tables(run())
