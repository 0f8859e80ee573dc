"""The second engine, gensim's variational LDA, and gensim's measure of topic coherence."""

from typing import Any

import numpy as np
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.errors import InputError
from factorscope.runtime.progress import checkpoint
from factorscope.runtime.simd import LANES
from factorscope.topics.gibbs import row_width
from factorscope.topics.spaces import Tokens, TopicSpaces, chain_seed

try:
    from gensim.corpora import Dictionary
    from gensim.matutils import Sparse2Corpus
    from gensim.models import CoherenceModel, LdaModel
    from gensim.utils import FakeDict
except ModuleNotFoundError as error:
    raise InputError(
        "The gensim engine and topic coherence need gensim, which is not installed: it comes with "
        "factorscope on Python 3.11 to 3.13. The gibbs engine works without it."
    ) from error


class _EvenStart:
    """Replaces gensim's random start for a document, which would depend on the ones before it."""

    def gamma(self, shape: float, scale: float, size: tuple[int, int]) -> Array:
        return np.ones(size)


def _documents(counts: Any) -> list[list[tuple[int, int]]]:
    return list(Sparse2Corpus(sparse.csr_matrix(counts), documents_columns=False))


def _model(vocabulary: int, alpha: float, topics: int, beta: float, seed: int) -> LdaModel:
    return LdaModel(
        id2word=FakeDict(vocabulary),
        num_topics=topics,
        alpha=np.full(topics, alpha),
        eta=beta,
        random_state=chain_seed(seed, alpha),
        dtype=np.float64,  # exp(ψ(α)) underflows float32 at the sweep's smallest α
    )


def fit_gensim(
    tokens: Tokens, alphas: Array, topics: int, beta: float, passes: int, seed: int
) -> TopicSpaces:
    """Batch variational EM, a pass at a time so that it can be cancelled."""
    vocabulary, documents = tokens.counts.shape[1], _documents(tokens.counts)
    table = np.zeros((vocabulary, row_width(topics) // LANES, LANES), np.float32)
    for lane, alpha in enumerate(alphas):
        model = _model(vocabulary, alpha, topics, beta, seed)
        for _ in range(passes):
            expected = np.zeros((topics, vocabulary))
            for batch in spans(len(documents), 256):
                checkpoint()
                expected += model.inference(documents[batch], collect_sstats=True)[1]
            model.state.sstats = expected
            model.sync_state()
        table[:, :topics, lane] = model.state.sstats.T
    table[table < beta / 100] = 0  # lost beside β, and most of the table
    counts = sparse.csr_array(table.reshape(vocabulary, -1))
    return TopicSpaces("gensim", alphas, topics, beta, seed, counts, counts.sum(axis=0))


def infer_gensim(spaces: TopicSpaces, tokens: Tokens) -> Array:
    """(D, S, K) float32: the mean of each document's variational Dirichlet."""
    documents, counts = _documents(tokens.counts), spaces.by_space(spaces.word_counts.toarray())
    gammas = np.empty((len(documents), len(spaces.alphas), spaces.topics), np.float32)
    for space, alpha in enumerate(spaces.alphas):
        model = _model(len(counts), alpha, spaces.topics, spaces.beta, spaces.seed)
        model.state.sstats = counts[:, space].T.astype(float)
        model.sync_state()
        model.random_state = _EvenStart()
        for batch in spans(len(documents), 256):
            checkpoint()
            gammas[batch, space] = model.inference(documents[batch])[0]
    mixtures: Array = gammas / gammas.sum(axis=2, keepdims=True)
    return mixtures


def coherence(top_words: Array, counts: Any) -> Array:
    """(K,): UMass coherence of each row of word numbers in a document-term matrix; 0 is best."""
    used, topics = np.unique(top_words, return_inverse=True)
    names = [str(word) for word in range(len(used))]
    dictionary = Dictionary([[name] for name in names])
    model = CoherenceModel(
        topics=[[names[word] for word in topic] for topic in topics.reshape(top_words.shape)],
        corpus=_documents(counts[:, used]),
        dictionary=dictionary,
        coherence="u_mass",
        topn=top_words.shape[1],
    )
    return np.array(model.get_coherence_per_topic())
