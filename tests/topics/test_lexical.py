import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from factorscope.topics.tfidf import WordPieces, term_weights, weighted
from factorscope.topics.vocabulary import Vocabulary, discriminative_words

TEXTS = [
    "lost bag on the bus",
    "the bus is late late",
    "",
    "arrêt du bus on the left",
    "new bags lost",
]
DOCUMENTS = [text.split() for text in TEXTS]


@pytest.mark.parametrize(
    ("lengths", "options"),
    [((), {}), ((3, 4), {"analyzer": "char_wb", "ngram_range": (3, 4)})],
)
def test_tfidf_is_scikit_learns(lengths, options):
    pieces = WordPieces.of(DOCUMENTS[:4], lengths)
    frequencies = pieces.frequencies(DOCUMENTS)
    found = weighted(frequencies, term_weights(frequencies[:4]))
    expected = TfidfVectorizer(sublinear_tf=True, **options).fit(TEXTS[:4]).transform(TEXTS)
    np.testing.assert_allclose(found.toarray(), expected.toarray(), atol=1e-6)


def test_the_opening_counts_a_word_where_it_is_first_said():
    found = WordPieces((), Vocabulary(["a", "b"]), 2).frequencies([["b", "c", "a", "b"]]).toarray()
    np.testing.assert_allclose(found, np.log1p([[np.exp(-1), 1]]), rtol=1e-6)


def test_discriminative_words_lead_each_themes_tf_idf_gini_ranking():
    counts = np.random.default_rng(0).poisson(0.6, (30, 40))
    labels, expected = np.arange(30) % 3, set()
    by_theme = np.array([counts[labels == theme].sum(0) for theme in range(3)])
    for row in by_theme:
        gini = ((by_theme / by_theme.sum(0)) ** 2).sum(0)
        expected |= set(np.argsort(-row * np.log(30 / (counts > 0).sum(0)) * gini)[:4])
    assert set(discriminative_words(sparse.csr_array(counts), labels, len(expected))) == expected
