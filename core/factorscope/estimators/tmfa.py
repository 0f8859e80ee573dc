"""The tied mixture of factor analysers as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from factorscope.arrays import Array
from factorscope.errors import require_range
from factorscope.estimators.validation import checked_sequences
from factorscope.factors import defaults
from factorscope.factors.gmm import fit_gmm
from factorscope.factors.mfa import MAX_ITERATIONS, MAX_RANK
from factorscope.factors.sequences import Sequences
from factorscope.factors.tmfa.model import aligned_statistics, posterior
from factorscope.factors.tmfa.sampling import align, log_likelihoods
from factorscope.factors.tmfa.training import TASK, enrol, fit_tmfa
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel, thread_map


class TMFA(TransformerMixin, BaseEstimator):
    """Speaker factors tied over a speaker's utterances, and channel factors over one utterance.

    X is a list of (frames, features) arrays, or one (utterances, frames, features) array; the rows
    of a 2-D X are utterances of one frame. y names each utterance's speaker. Without y, every
    utterance has its own speaker, and there are no channel factors. After `fit`, `model_` holds
    the parameters, and `n_gaussians_`, `speaker_rank_` and `channel_rank_` the sizes allowed.
    """

    def __init__(
        self,
        n_gaussians: int = defaults.GAUSSIANS,
        speaker_rank: int = defaults.SPEAKER_RANK,
        channel_rank: int = defaults.CHANNEL_RANK,
        n_iter: int = defaults.TMFA_ITERATIONS,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.speaker_rank = speaker_rank
        self.channel_rank = channel_rank
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        require_range("The speaker rank", self.speaker_rank, 1, MAX_RANK)
        require_range("The channel rank", self.channel_rank, 0, MAX_RANK)
        require_range("The number of iterations", self.n_iter, 0, MAX_ITERATIONS)
        utterances = Sequences.of(checked_sequences(self, X, reset=True))
        speakers = np.arange(len(utterances)) if y is None else column_or_1d(y)
        check_consistent_length(utterances.lengths, speakers)
        owners, seed = np.unique(speakers, return_inverse=True)[1], as_seed(self.random_state)
        ranks = self.speaker_rank, self.channel_rank
        with parallel(self.n_jobs):
            ubm = fit_gmm(utterances.frames, self.n_gaussians, seed=seed)
            self.model_ = fit_tmfa(
                ubm, utterances, owners, *ranks, iterations=self.n_iter, seed=seed
            )
        self.n_gaussians_ = len(ubm.weights)
        self.speaker_rank_, self.channel_rank_ = self.model_.speaker_rank, self.model_.channel_rank
        return self

    def transform(self, X: Any) -> Array:
        """Each utterance's expected factors, given it alone: the speaker's, then the channel's."""

        def factors(part: Sequences) -> Array:
            statistics, _ = aligned_statistics(self.model_, part, align(self.model_, part))
            return posterior(self.model_, statistics, np.arange(len(part))).means

        return self._each(factors, X)

    def score_samples(self, X: Any) -> Array:
        """The log-likelihood of each whole utterance (Eq. 19)."""
        return self._each(lambda part: log_likelihoods(self.model_, part), X).astype(np.float32)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of an utterance."""
        return float(self.score_samples(X).mean(dtype=float))

    def verify(self, enrolment: Any, X: Any) -> Array:
        """Each utterance's log-likelihood ratio per frame, for the speaker of `enrolment`."""
        takes = self._utterances(enrolment)
        owners = np.zeros(len(takes), int)
        (speaker,) = enrol(self.model_, takes, owners, align(self.model_, takes))
        claimed = speaker.model(self.model_)

        def ratios(part: Sequences) -> Array:
            gain: Array = log_likelihoods(claimed, part) - log_likelihoods(self.model_, part)
            return gain / part.lengths

        return self._each(ratios, X)

    def _utterances(self, X: Any) -> Sequences:
        check_is_fitted(self)
        return Sequences.of(checked_sequences(self, X, reset=False))

    def _each(self, work: Callable[[Sequences], Array], X: Any) -> Array:
        utterances = self._utterances(X)
        with parallel(self.n_jobs):
            parts = [utterances[block] for block in utterances.blocks(TASK)]
            return np.concatenate(list(thread_map(work, parts)))
