"""The UBM and the T matrix against their peers, on speech and on views of transcripts."""

from collections.abc import Iterator

import numpy as np

from benchmarks import factor_peers
from benchmarks.factor_peers import REPEATS
from benchmarks.measure import QUICK, Table, best_time, print_tables
from factorscope import ThemeExperiment, ThemeSettings, load_transcripts, load_utterances
from factorscope.arrays import Array
from factorscope.factors import gmm, subspace
from factorscope.factors.statistics import Statistics, baum_welch


def _versus(ours: float, *peers: float) -> list[str]:
    times = [f"{1000 * seconds:.0f}" for seconds in (ours, *peers)]
    return [*times, f"{np.fmin.reduce(peers) / ours:.1f}×"]


def _ubm_row(name: str, frames: Array, gaussians: int) -> list[object]:
    ubm = gmm.fit_gmm(frames, gaussians, iterations=2)
    ours = best_time(lambda: gmm.em_step(ubm, frames, 1e-3 * ubm.variances.mean(axis=0)), REPEATS)
    peers = factor_peers.scikit_learn_em(frames, ubm), factor_peers.kaldi_em(frames, gaussians)
    return [name, "{:,} × {}".format(*frames.shape), gaussians, *_versus(ours, *peers)]


def _subspace_rows(
    name: str, ubm: gmm.DiagonalGMM, statistics: Statistics, size: int
) -> Iterator[list[object]]:
    loadings = subspace.fit_subspace(statistics, size, iterations=2).loadings
    ours = (
        best_time(lambda: subspace.em_step(subspace.Subspace(loadings), statistics), REPEATS),
        best_time(lambda: subspace.Subspace(loadings).extract(statistics), REPEATS),
    )
    peers = [
        peer(ubm, statistics, size)
        for peer in (
            factor_peers.numpy_subspace,
            factor_peers.kaldi_subspace,
            factor_peers.bob_subspace,
        )
    ]
    shape = "{:,} × {} × {}".format(*statistics.first.shape)
    for stage, *seconds in zip(("EM iteration", "extraction"), ours, *peers, strict=True):
        yield [name, shape, size, stage, *_versus(*seconds)]


def run() -> Iterator[Table]:
    speech, themes = (
        load_utterances("spoken-arabic-digit"),
        ThemeExperiment(load_transcripts("earnings21"), ThemeSettings(spaces=96)),
    )
    frames, views = speech.frames[:150_000], themes.sweep.views.sample(themes.sweep.train, 0)
    cases = [("speech", frames, 64), ("views", views, 64), ("speech", frames, 512)]
    yield Table(
        "UBM: milliseconds an EM iteration",
        ["Data", "Frames × features", "Gaussians", "Ours", "scikit-learn", "Kaldi", "Speed-up"],
        [_ubm_row(*case) for case in cases[: 2 if QUICK else None]],
    )
    ubm, documents = gmm.fit_gmm(frames, 64, iterations=5), themes.statistics()
    takes = baum_welch(ubm, [speech.take(u) for u in range(0, len(speech), 4)])
    yield Table(
        "T matrix: milliseconds",
        [
            "Data",
            "Rows × Gaussians × features",
            "Size",
            "Stage",
            "Ours",
            "NumPy",
            "Kaldi",
            "bob",
            "Speed-up",
        ],
        [
            *_subspace_rows("speech", ubm, takes, 100),
            *_subspace_rows("views", documents.ubm, documents.training, 100),
        ],
    )


if __name__ == "__main__":
    print_tables(run())
