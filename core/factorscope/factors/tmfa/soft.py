"""The TMFA with soft alignments: responsibilities and factors are refined in turn.

U utterances, T frames, C components, D features, R factors. Where Eq. 19 keeps one sequence of
components, this sums over all of them at the best factors (Eq. 20), and integrates the factors out
by Laplace's method. Frames should be standardised, since they are handled in float32.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.gmm import normalise
from factorscope.factors.sequences import Sequences, runs
from factorscope.factors.statistics import Statistics
from factorscope.factors.tmfa.model import Posterior, TiedMixture, posterior
from factorscope.factors.tmfa.sampling import GRID, dominant_directions, sample_alignment
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import checkpoint

_TILE = 2**17  # (component, frame) terms that stay in the processor's cache


class _Batch(NamedTuple):
    """Utterances of like length, padded with zeros to the longest."""

    rows: Array  # (U,)
    inputs: Array  # (U, D + 1, T): the features, then a one for every real frame
    quadratic: Array  # (C, U, T): −½ xᵗΨ⁻¹x


class SoftFrames:
    """Utterances made ready for any number of models that share their variances."""

    def __init__(self, utterances: Sequences, variances: Array) -> None:
        self.utterances, self._batches = utterances, []
        order, halves = np.argsort(utterances.lengths), (-0.5 / variances).astype(np.float32)
        lengths, tile = utterances.lengths[order], _TILE // len(variances)
        # A batch also ends where the length doubles, which bounds the padding.
        starts = np.r_[0, np.cumsum(lengths)] + tile * np.log2(np.append(lengths, 1)).astype(int)
        for run in runs(starts, tile):
            part = utterances[order[run]]
            real = np.arange(part.lengths[-1]) < part.lengths[:, None]
            inputs = np.zeros((len(part), variances.shape[1] + 1, real.shape[1]), np.float32)
            inputs.mT[real] = np.column_stack([part.frames, np.ones(len(part.frames))])
            self._batches.append(
                _Batch(order[run], inputs, np.tensordot(halves, inputs[:, :-1] ** 2, (1, 1)))
            )

    def _responsibilities(
        self, model: TiedMixture, factors: Array, batch: _Batch
    ) -> tuple[Array, Array]:
        """γ (U, C, T), and (U,) log p(X̄ | y) of Eq. 20."""
        checkpoint()
        y, lines = factors[batch.rows], model.slopes[0]
        if y.any():  # at zero, all the utterances share one mixture
            lines = np.tensordot(np.insert(y, 0, 1, axis=1).astype(np.float32), model.slopes, 1)
            outer = (y[:, :, None] * y[:, None]).reshape(len(y), -1)
            lines[:, :, -1] -= 0.5 * outer @ model.grams.reshape(len(model.weights), -1).T
        terms = np.empty_like(batch.quadratic)
        np.matmul(lines, batch.inputs, out=terms.swapaxes(0, 1))
        terms += batch.quadratic
        fits = normalise(terms) * batch.inputs[:, -1]
        return terms.swapaxes(0, 1), fits.sum(axis=1, dtype=float)

    def log_likelihoods(self, model: TiedMixture, factors: Array) -> Array:
        """(U,) log p(X̄ | y), at each utterance's own (U, R) factors."""
        fits = np.empty(len(factors))
        for batch in self._batches:
            fits[batch.rows] = self._responsibilities(model, factors, batch)[1]
        return fits

    def statistics(self, model: TiedMixture, factors: Array) -> Statistics:
        """Under the responsibilities at those factors, and about the model's own means."""
        shape = (len(factors), *model.means.shape)
        statistics = Statistics(np.empty(shape[:2]), np.empty(shape, np.float32))
        means = model.means.astype(np.float32)
        inverse_scales = (model.variances**-0.5).astype(np.float32)
        for batch in self._batches:
            sums = self._responsibilities(model, factors, batch)[0] @ batch.inputs.mT
            statistics.counts[batch.rows] = sums[:, :, -1]
            centred = sums[:, :, :-1] - sums[:, :, -1:] * means
            statistics.first[batch.rows] = centred * inverse_scales
        return statistics

    def squares(self, model: TiedMixture, factors: Array) -> Array:
        """(C, D): Σ γ (x − μ)² / Ψ over all the utterances."""
        first = second = np.zeros(1)
        for batch in self._batches:
            shares = self._responsibilities(model, factors, batch)[0]
            first = first + (shares @ batch.inputs.mT).sum(axis=0, dtype=float)
            second = second + (shares @ batch.inputs.mT**2).sum(axis=0, dtype=float)
        centred = second[:, :-1] - model.means * (2 * first[:, :-1] - first[:, -1:] * model.means)
        squares: Array = centred / model.variances
        return squares


@storable("soft-inference")
@dataclass(frozen=True)
class SoftInference:
    sampling: bool  # start from the best point of Eq. 21's grid, and not from zero
    passes: int  # of responsibilities, then factors
    evidence: float  # what one frame counts for: neighbours overlap, and share derivatives

    def factors(self, model: TiedMixture, frames: SoftFrames, owners: Array) -> Posterior:
        """Tied over each owner's utterances."""
        means = self._start(model, frames)
        for _ in range(self.passes):
            statistics = frames.statistics(model, means)
            counted = Statistics(
                self.evidence * statistics.counts, self.evidence * statistics.first
            )
            factors = posterior(model, counted, owners)
            means = factors.means
        return factors

    def log_likelihoods(self, model: TiedMixture, frames: SoftFrames) -> Array:
        """(U,), each utterance alone, with the factors integrated out."""
        means = self._start(model, frames)
        for _ in range(self.passes):
            precisions, linear = model.evidence(frames.statistics(model, means))
            precisions = np.eye(model.rank) + self.evidence * precisions
            means = np.linalg.solve(precisions, self.evidence * linear[:, :, None])[:, :, 0]
        cost = np.sum(means**2, axis=1) + np.linalg.slogdet(precisions)[1]
        fits: Array = frames.log_likelihoods(model, means) - 0.5 * cost / self.evidence
        return fits

    def _start(self, model: TiedMixture, frames: SoftFrames) -> Array:
        if not self.sampling:
            return np.zeros((len(frames.utterances), model.rank))
        surfaces = sample_alignment(model, frames.utterances).surfaces
        best = np.divmod(surfaces.reshape(len(surfaces), -1).argmax(axis=1), len(GRID))
        start: Array = GRID[np.column_stack(best)] @ dominant_directions(model).T
        return start
