"""Baum-Welch statistics: all that factor analysis needs to know of an utterance's frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.factors.gmm import DiagonalGMM
from factorscope.runtime.archive import storable
from factorscope.runtime.workers import thread_map


@storable("statistics")
@dataclass(frozen=True)
class Statistics:
    """U utterances, C components, D features; γ_tc is component c's share of frame t."""

    counts: Array  # (U, C): Σ_t γ_tc
    first: Array  # (U, C, D) float32: Σ_t γ_tc (x_t − μ_c) / σ_c

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: slice | Array) -> "Statistics":
        return Statistics(self.counts[rows], self.first[rows])

    @staticmethod
    def empty(utterances: int, ubm: DiagonalGMM) -> "Statistics":
        shape = (utterances, *ubm.means.shape)
        return Statistics(np.empty(shape[:2]), np.empty(shape, np.float32))

    @staticmethod
    def join(parts: Iterable["Statistics"], utterances: int, ubm: DiagonalGMM) -> "Statistics":
        """Consecutive parts as one, holding no second copy of them."""
        whole, start = Statistics.empty(utterances, ubm), 0
        for part in parts:
            rows = slice(start, start + len(part))
            whole.counts[rows], whole.first[rows] = part.counts, part.first
            start = rows.stop
        return whole


def baum_welch(ubm: DiagonalGMM, utterances: Sequence[Array] | Array) -> Statistics:
    """Statistics of each (frames, D) utterance under the UBM's soft alignment."""
    statistics = Statistics.empty(len(utterances), ubm)
    means, inverse_scales = ubm.means - ubm.centre, ubm.variances**-0.5

    def fill(task: slice) -> None:
        for row in range(task.start, task.stop):
            sums, _ = ubm.accumulate(utterances[row], order=1)
            statistics.counts[row] = sums[:, 0]
            statistics.first[row] = (sums[:, 1:] - sums[:, :1] * means) * inverse_scales

    list(thread_map(fill, spans(len(utterances), 64)))
    return statistics
