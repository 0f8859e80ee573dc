"""The tied mixture of factor analysers as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from factorscope.arrays import Array
from factorscope.errors import require_count
from factorscope.estimators.validation import checked_sequences
from factorscope.factors import defaults
from factorscope.factors.gmm import fit_gmm
from factorscope.factors.sequences import Sequences
from factorscope.factors.tmfa.model import aligned_statistics, posterior
from factorscope.factors.tmfa.sampling import align, log_likelihoods
from factorscope.factors.tmfa.training import TASK, enrol, fit_tmfa
from factorscope.limits import MAX_EM_ITERATIONS, MAX_GAUSSIANS, MAX_RANK
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel, thread_map


class TMFA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The tied mixture of factor analysers (Miguel Eq. 6 to 8).

    Speaker factors are tied over all of a speaker's utterances, and channel factors over one.
    X is a list of (frames, features) arrays, or one (utterances, frames, features) array. The rows
    of a 2-D X are utterances of one frame.

    Parameters
    ----------
    n_gaussians : int
        Components of the mixture.
    speaker_rank, channel_rank : int
        The numbers of speaker and of channel factors.
    n_iter : int
        EM iterations.
    n_jobs : int, optional
        Threads. None uses all cores, or the choice of an enclosing `parallel`.
    random_state : int, RandomState or None
        Equal seeds give equal results, with any number of threads.

    Attributes
    ----------
    model_ : object
        The mixture and its loadings.
    n_gaussians_, speaker_rank_, channel_rank_ : int
        The sizes that the data allowed.

    Examples
    --------
    >>> import numpy as np
    >>> from factorscope import TMFA
    >>> random = np.random.default_rng(0)
    >>> speakers = np.repeat(np.arange(10), 4)
    >>> X = random.normal(size=(10, 1, 6))[speakers] + random.normal(size=(40, 50, 6))
    >>> tmfa = TMFA(n_gaussians=2, speaker_rank=3, channel_rank=1).fit(X[8:], speakers[8:])
    >>> same, other = tmfa.verify(enrolment=X[:3], X=X[3:5])
    >>> bool(same > other)
    True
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
        """y names each utterance's speaker.

        Without y, each utterance has its own speaker, and there are no channel factors.
        """
        gaussians = require_count("n_gaussians", self.n_gaussians, 1, MAX_GAUSSIANS)
        ranks = (
            require_count("speaker_rank", self.speaker_rank, 1, MAX_RANK),
            require_count("channel_rank", self.channel_rank, 0, MAX_RANK),
        )
        iterations = require_count("n_iter", self.n_iter, 0, MAX_EM_ITERATIONS)
        utterances = Sequences.of(checked_sequences(self, X, reset=True))
        speakers = np.arange(len(utterances)) if y is None else column_or_1d(y)
        check_consistent_length(utterances.lengths, speakers)
        owners, seed = np.unique(speakers, return_inverse=True)[1], as_seed(self.random_state)
        with parallel(self.n_jobs):
            ubm = fit_gmm(utterances.frames, gaussians, seed=seed)
            self.model_ = fit_tmfa(
                ubm, utterances, owners, *ranks, iterations=iterations, seed=seed
            )
        self.n_gaussians_ = len(ubm.weights)
        self.speaker_rank_, self.channel_rank_ = self.model_.speaker_rank, self.model_.channel_rank
        self._n_features_out = self.speaker_rank_ + self.channel_rank_
        return self

    def transform(self, X: Any) -> Array:
        """(utterances, factors): each one's expected speaker factors, then channel factors."""

        def factors(part: Sequences) -> Array:
            statistics, _ = aligned_statistics(self.model_, part, align(self.model_, part))
            return posterior(self.model_, statistics, np.arange(len(part))).means

        return self._each(factors, X)

    def score_samples(self, X: Any) -> Array:
        """(utterances,): the log-likelihood of each whole utterance (Eq. 19)."""
        return self._each(lambda part: log_likelihoods(self.model_, part), X).astype(np.float32)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of an utterance."""
        return float(self.score_samples(X).mean(dtype=float))

    def verify(self, enrolment: Any, X: Any) -> Array:
        """(utterances,): the log-likelihood ratio per frame, for the speaker of `enrolment`."""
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
