"""The first paper from end to end, against the peers' stages summed."""

from collections.abc import Iterator

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from threadpoolctl import threadpool_limits

from benchmarks import factor_peers
from benchmarks.lda import peer_seconds
from benchmarks.lda_peers import PEERS
from benchmarks.measure import CORES, Table, best_time, empty_cache, print_tables, time_command
from factorscope import ThemeExperiment, load_transcripts
from factorscope.experiments.themes.cvectors import T_ITERATIONS, UBM_ITERATIONS
from factorscope.experiments.themes.settings import TABLE_GAUSSIANS, TABLE_SIZES

PAPER = ("--systems", "cvector,single_space")


def _peer_stages(name: str) -> dict[str, float]:
    """Seconds of each stage's quickest peer, scaled up from a few spaces or one iteration."""
    experiment = ThemeExperiment(load_transcripts(name))
    sweep, labels, spaces = experiment.sweep, experiment.corpus.labels, experiment.settings.spaces
    training, inference = np.fmin.reduce([peer_seconds(peer, name, 50) for peer in PEERS])
    frames, views = (
        sweep.views.sample(sweep.train, 0),
        sweep.views.mixtures[:, 0] @ sweep.views.basis[0],
    )
    decision = make_pipeline(PCA(49, whiten=True), Normalizer(), LinearDiscriminantAnalysis())
    with threadpool_limits(1):  # quickest on one thread; credited with a space on every core
        classifier = (
            best_time(lambda: decision.fit(views[sweep.train], labels[sweep.train]).predict(views))
            / CORES
        )
    stages = {
        "LDA training": training * spaces,
        "LDA inference": inference * spaces,
        "Per-α classifiers": classifier * spaces,
        "UBMs and statistics": 0.0,
        "T matrices": 0.0,
    }
    for gaussians in TABLE_GAUSSIANS:
        statistics = experiment.at(gaussians).statistics()
        iteration, posteriors = factor_peers.scikit_learn_em(frames, statistics.ubm)
        iteration = np.fmin(iteration, factor_peers.kaldi_em(frames, gaussians))
        passes = len(labels) * spaces / len(frames)
        stages["UBMs and statistics"] += (
            iteration * UBM_ITERATIONS + min(posteriors, iteration) * passes
        )
        for size in TABLE_SIZES:  # bob.learn.em is several times slower than Kaldi here
            iteration, extraction = factor_peers.kaldi_subspace(
                statistics.ubm, statistics.training, size
            )
            stages["T matrices"] += iteration * T_ITERATIONS + extraction * len(labels) / len(
                sweep.train
            )
    return stages


def _whole_paper_row(name: str) -> dict[str, str]:
    with empty_cache() as env:
        ours, _ = time_command("themes", name, *PAPER, env=env)
    stages = _peer_stages(name)
    times = stages | {"Peers in all": sum(stages.values()), "Our whole command": ours}
    cells = {stage: f"{seconds:.0f}" for stage, seconds in times.items()}
    return {"Corpus": name, **cells, "Speed-up": f"{sum(stages.values()) / ours:.1f}×"}


def run() -> Iterator[Table]:
    rows = [_whole_paper_row(name) for name in ("multidogo", "earnings21")]
    yield Table(
        "The whole first paper: seconds", list(rows[0]), [list(row.values()) for row in rows]
    )


if __name__ == "__main__":
    print_tables(run())
