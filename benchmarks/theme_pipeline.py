"""The first paper from end to end, beside the same pipeline built from the peers.

Both sides start from word counts in memory, and end with Fig. 3 and Table 1. The peers' starts and
files are not counted, and each LDA stage is charged at the quicker peer's time. With so few spaces,
we would also try one Gaussian in each cell. That is timed apart, as the peers do not.
"""

import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from benchmarks import numpy_ivectors
from benchmarks.lda import SWEEPS, corpus_tokens
from benchmarks.lda_peers import PEERS, Job, on_every_core
from benchmarks.measure import CORES, QUICK, Table, print_tables
from factorscope import ThemeExperiment, ThemeSettings, load_transcripts
from factorscope.arrays import Array
from factorscope.experiments.themes.cvectors import T_ITERATIONS, UBM_ITERATIONS
from factorscope.experiments.themes.settings import TABLE_GAUSSIANS, TABLE_SIZES
from factorscope.runtime.cache import NoCache, StageCache
from factorscope.runtime.workers import serial_blas
from factorscope.topics.priors import paper_alphas
from factorscope.topics.spaces import BETA
from factorscope.topics.views import SAMPLE_FRAMES

SPACES, TOPICS = 32, 50
CORPORA = ("earnings21",) if QUICK else ("multidogo", "earnings21")


class PeerPipeline:
    """tomotopy or MALLET, scikit-learn's GMM and classifiers, and the batched NumPy T matrix."""

    def __init__(self, name: str) -> None:
        self.name, self.corpus = name, load_transcripts(name)
        self.view_words = ThemeExperiment(self.corpus).sweep.words.view_words
        self.train = self.corpus.rows("train")
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(self, name: str, credit: int = 1) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] += (time.perf_counter() - start) / credit

    def views(self) -> Array:
        """(documents, spaces, view words), standardised."""
        tokens = corpus_tokens(self.name)
        job = Job(tokens["train"], TOPICS, paper_alphas(SPACES, TOPICS), SWEEPS, tokens["all"])
        runs = [on_every_core(peer, job) for peer in PEERS.values() if peer]
        quickest = np.min([sum(fit.seconds for fit in fits) for fits in runs], axis=0) / CORES
        self.seconds["LDA training"], self.seconds["LDA inference"] = quickest
        mixtures = np.full((SPACES, len(self.corpus.texts), TOPICS), 1 / TOPICS, np.float32)
        mixtures[:, np.diff(tokens["all"].starts) > 0] = [fit.mixtures for fit in runs[-1]]
        counts = np.array([fit.word_counts for fit in runs[-1]], np.float32) + BETA
        views = mixtures @ (counts[..., self.view_words] / counts.sum(axis=2, keepdims=True))
        training = views[:, self.train]
        views = (views - training.mean(axis=(0, 1))) / training.std(axis=(0, 1))
        return np.ascontiguousarray(views.transpose(1, 0, 2))

    def accuracies(self, vectors: Array, size: int) -> tuple[float, float]:
        """Of EFR and the Mahalanobis decision, on dev and on test."""
        labels = self.corpus.labels
        model = make_pipeline(
            PCA(size, whiten=True, svd_solver="covariance_eigh"),
            Normalizer(),
            LinearDiscriminantAnalysis("lsqr"),
        )
        with serial_blas, self.stage("Classifiers", CORES):  # quickest on one thread
            correct = model.fit(vectors[self.train], labels[self.train]).predict(vectors) == labels
        return correct[self.corpus.rows("dev")].mean(), correct[self.corpus.rows("test")].mean()

    def statistics(self, views: Array, gaussians: int) -> tuple[Array, Array]:
        ubm = GaussianMixture(
            gaussians,
            covariance_type="diag",
            max_iter=UBM_ITERATIONS,
            reg_covar=1e-3,
            init_params="random_from_data",
            random_state=0,
        )
        with self.stage("UBMs and statistics"), warnings.catch_warnings(action="ignore"):
            ubm.fit(np.concatenate(views[self.train[: SAMPLE_FRAMES // SPACES]]))
            shares = ubm.predict_proba(np.concatenate(views)).reshape(len(views), SPACES, -1)
            counts = shares.sum(axis=1)
            first = (shares.mT @ views - counts[..., None] * ubm.means_) / ubm.covariances_**0.5
            return counts.astype(np.float32), first.astype(np.float32, copy=False)

    def run(self) -> float:
        """The test accuracy of the cell that is best on dev."""
        views, table = self.views(), []
        for space in range(SPACES):
            self.accuracies(views[:, space], TOPICS - 1)
        for gaussians in TABLE_GAUSSIANS:
            counts, first = self.statistics(views, gaussians)
            training = counts[self.train], first[self.train]
            for size in TABLE_SIZES:
                with self.stage("T matrices"):
                    loadings = numpy_ivectors.fit(*training, size, T_ITERATIONS)
                    vectors = numpy_ivectors.extract(loadings, counts, first)
                table.append(self.accuracies(vectors, size))
        return max(table, key=lambda accuracies: accuracies[0])[1]


def _ours(name: str, spaces: int) -> tuple[float, float]:
    """Seconds from an empty cache, and the test accuracy of the cell that is best on dev."""
    with tempfile.TemporaryDirectory() as folder:
        settings, cache = ThemeSettings(spaces=spaces), StageCache(Path(folder))
        experiment = ThemeExperiment(load_transcripts(name), settings, cache)
        assert experiment.sweep.words
        start = time.perf_counter()
        experiment.sweep.curve()
        best = max(experiment.table().values(), key=lambda result: result.merit())
        return time.perf_counter() - start, best.accuracy("test")


def _row(name: str) -> dict[str, str]:
    with patch("factorscope.experiments.themes.cvectors.MAX_ACCURACY_LOST", 1):
        ours, accuracy = _ours(name, SPACES)
    peers = PeerPipeline(name)
    theirs, total = peers.run(), sum(peers.seconds.values())
    times = peers.seconds | {"Peers in all": total, "Ours": ours}
    return {
        "Corpus": name,
        **{stage: f"{seconds:.1f}" for stage, seconds in times.items()},
        "Speed-up": f"{total / ours:.1f}×",
        "Test accuracy, peers / ours": f"{theirs:.1%} / {accuracy:.1%}",
        "Ours, also trying one Gaussian": "{:.1f}, {:.1%}".format(*_ours(name, SPACES)),
        "Ours at 500 spaces": f"{_ours(name, 500)[0]:.1f}",
    }


def run() -> Iterator[Table]:
    tiny = ThemeSettings(spaces=1, iterations=1, gaussians=1, size=2)
    ThemeExperiment(load_transcripts(CORPORA[0]), tiny, NoCache()).result()  # compiles
    rows = [_row(name) for name in CORPORA]
    yield Table(
        f"The whole first paper at {SPACES} spaces: seconds",
        list(rows[0]),
        [list(row.values()) for row in rows],
    )


if __name__ == "__main__":
    print_tables(run())
