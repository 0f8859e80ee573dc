import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer

from factorscope.topics.ngram_scores import NgramScores, in_lanes
from factorscope.topics.ngrams import (
    BUCKET_BITS,
    NgramKind,
    Ngrams,
    Spelling,
    count_ngrams,
    fit_ngrams,
    ngram_features,
)

TEXTS = [
    "lost bag on the bus",
    "the bus is late late",
    "",
    "arrêt du bus 巴士",
    "a",
    "new bags lost",
]
DOCUMENTS = [text.split() for text in TEXTS]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (NgramKind(False, (1, 2), 1.0), {"token_pattern": r"\S+", "ngram_range": (1, 2)}),
        (NgramKind(True, (3, 4), 1.0), {"analyzer": "char", "ngram_range": (3, 4)}),
    ],
)
def test_cosines_are_those_of_scikit_learns_tfidf(kind, options):
    [found] = ngram_features(fit_ngrams([kind], DOCUMENTS), DOCUMENTS)
    padded = [f" {text} " if text else "" for text in TEXTS]
    expected = TfidfVectorizer(sublinear_tf=True, **options).fit_transform(padded)
    assert_allclose((found @ found.T).toarray(), (expected @ expected.T).toarray(), atol=1e-6)


def test_unknown_words_shorten_a_text():
    ngrams = fit_ngrams([NgramKind(False, (1,), 0.0)], DOCUMENTS)
    [found] = ngram_features(ngrams, [["bus"], ["bus", "pizza", "with", "olives"], ["pizza"]])
    assert_allclose(np.linalg.norm(found.toarray(), axis=1), [1, 0.5, 0])


def test_an_opening_fades_and_ends():
    words = [f"w{number}" for number in range(30)]
    [found] = ngram_features(fit_ngrams([NgramKind(False, (1,), 0.0, 2.0)], [words]), [words])
    expected = np.log1p(np.exp(-np.arange(10) / 2))
    assert_allclose(found.data, expected / np.linalg.norm(expected), rtol=1e-5)


def test_scores_are_linear_in_the_features_and_shared_out_among_the_words():
    kinds = [NgramKind(False, (1, 2), 1.0), NgramKind(True, (3, 4), 1.0, 1.0)]
    ngrams, random = fit_ngrams(kinds, DOCUMENTS[:4]), np.random.default_rng(0)
    weights = [random.normal(size=(len(one.weights), 19)).astype("f") for one in ngrams]
    found = NgramScores(DOCUMENTS, ngrams, [*map(in_lanes, weights)], np.zeros(19))
    expected = sum(x @ w for x, w in zip(ngram_features(ngrams, DOCUMENTS), weights, strict=True))
    assert_allclose(found.scores, expected, atol=1e-5)
    rows = np.arange(len(DOCUMENTS))
    owners = np.repeat(rows, [*map(len, DOCUMENTS)])
    assert_allclose(np.bincount(owners, found.word_scores(rows)), expected[rows, rows], atol=1e-5)


def test_terms_are_found_in_every_place_of_the_index():
    random, top = np.random.default_rng(0), 2**BUCKET_BITS
    known = np.union1d([0, *range(30, 100), top - 1], random.integers(top, size=5000))
    asked = np.concatenate([np.arange(200), known, random.integers(top, size=5000)]).astype("i")
    ngrams = Ngrams(NgramKind(False, (1,), 1.0), known, np.ones(len(known) + 1, "f"))
    counted = count_ngrams(ngrams.kind, Spelling([["a"]]))._replace(
        counts=np.ones(len(asked), "f"), buckets=asked, starts=np.array([0, len(asked)])
    )
    places = {bucket: place for place, bucket in enumerate(known)}
    assert ngrams.weigh(counted)[1].tolist() == [places.get(b, len(known)) for b in asked]
