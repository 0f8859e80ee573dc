"""Whether the parts of a theme model from a file agree with each other."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from factorscope.experiments.shared_checks import check_efr, check_subspace
from factorscope.experiments.themes import heads
from factorscope.experiments.themes.backend import Backend
from factorscope.runtime.model_checks import require, shaped
from factorscope.runtime.simd import LANES
from factorscope.scoring.linear import LinearScorer
from factorscope.topics.engines import SweepPlan
from factorscope.topics.gibbs import row_width
from factorscope.topics.ngrams import BUCKET_BITS, Ngrams
from factorscope.topics.spaces import INFERENCE_SWEEPS, TopicSpaces
from factorscope.topics.tfidf import PhrasePieces, WordPieces
from factorscope.topics.views import ViewExtractor
from factorscope.topics.vocabulary import NgramVocabulary, Vocabulary

if TYPE_CHECKING:
    from factorscope.experiments.themes.model import ThemeModel

MAX_PIECE = 32  # characters
MAX_KINDS = 16  # of n-gram, each with a table of 16 MB


def check_theme_model(model: "ThemeModel") -> None:
    themes = len(model.themes)
    shaped(model.log_priors, themes)
    require(len({*model.themes}) == themes > 0, model.calibration.temperature > 0)
    require(model.log_priors <= 0, abs(np.logaddexp.reduce(model.log_priors)) < 1e-3)
    sizes = _check_extractor(model.front) if model.front else None
    members = [model.head]
    if isinstance(model.head, heads.FusedHead):
        members = model.head.members
        require(len(members) > 0)
        shaped(model.head.weights, len(members))
        shaped(model.head.offsets, themes)
    for head in members:
        _check_head(head, sizes, themes)
    if model.reader:
        _check_head(model.reader, None, themes)


def _check_vocabulary(vocabulary: Vocabulary) -> int:
    require(all(first < second for first, second in pairwise(vocabulary.terms)))
    return len(vocabulary.terms)


def _check_extractor(extractor: ViewExtractor) -> tuple[int, int, int]:
    """Returns the numbers of spaces, topics and view words."""
    words, sweep = _check_vocabulary(extractor.vocabulary), extractor.sweep
    if isinstance(extractor.vocabulary, NgramVocabulary):
        require(0 < extractor.vocabulary.length <= MAX_PIECE)
    for block, numbers in zip(sweep.blocks, sweep.numbers, strict=True):
        shaped(numbers, _check_block(block, words), kinds="iu")
    require(np.sort(np.concatenate(sweep.numbers)) == np.arange(len(sweep)))
    (view_words,) = shaped(extractor.view_words, None, kinds="iu")
    shaped(extractor.mean, view_words)
    shaped(extractor.scale, view_words)
    require(
        view_words > 0, extractor.view_words >= 0, extractor.view_words < words, extractor.scale > 0
    )
    return len(sweep), sweep.most_topics, view_words


def _check_block(block: TopicSpaces, words: int) -> int:
    """Returns its number of spaces."""
    (spaces,), counts = shaped(block.alphas, None), block.word_counts
    SweepPlan(block.alphas, block.topics, 1, block.seed, block.engine, block.beta)  # their limits
    require(spaces <= LANES, sparse.issparse(counts))
    require(1 <= block.inference_sweeps <= INFERENCE_SWEEPS)
    require(counts.shape == (words, row_width(block.topics)), counts.data >= 0)
    require(counts.dtype in ([np.uint16, np.uint32] if block.engine == "gibbs" else [np.float32]))
    shaped(block.topic_counts, counts.shape[1], kinds="iuf")
    totals = np.bincount(counts.indices, counts.data, counts.shape[1])
    found, stated = block.by_space(np.array([totals, block.topic_counts]))
    require(np.isclose(found, stated, rtol=1e-2))
    return spaces


def _check_head(head: heads.Head, sizes: tuple[int, int, int] | None, themes: int) -> None:
    match head, sizes:
        case heads.TfidfHead(), _:
            terms = _check_pieces(head.pieces)
            shaped(head.weights, terms)
            _check_decision(head.scorer, terms, themes)
        case heads.RefinedHead(), _:
            require(head.doubt.odds.scale >= 0)
            for part in filter(None, [head.lexical, head.topics]):
                _check_head(part, sizes, themes)
        case heads.NgramHead(), _:
            shaped(head.offsets, themes)
            require(0 < len(head.ngrams) <= MAX_KINDS)
            for ngrams, weights in zip(head.ngrams, head.weights, strict=True):
                shaped(weights, _check_ngrams(ngrams), themes)
        case heads.CVectorHead(), (_, _, view_words):
            size = check_subspace(head.ubm, head.subspace, view_words)
            _check_decision(head.backend, size, themes)
        case heads.MeanViewsHead(), (_, _, view_words):
            _check_decision(head.backend, view_words, themes)
        case heads.SpaceHead(), (spaces, topics, _):
            require(0 <= head.space < spaces)
            _check_decision(head.decision, shaped(head.projection, topics, None)[1], themes)
        case heads.AllSpacesHead(), (spaces, topics, _):
            shaped(head.centre, spaces, topics)
            _check_decision(head.scorer, spaces * topics, themes)
        case _:
            raise ValueError("a head lacks its topic spaces, or is out of place")


def _check_pieces(pieces: WordPieces | PhrasePieces) -> int:
    """Returns the number of terms."""
    if isinstance(pieces, WordPieces):
        require([0 < length <= MAX_PIECE for length in pieces.lengths], pieces.opening >= 0)
        require(len({*pieces.lengths}) == len(pieces.lengths))
        return _check_vocabulary(pieces.terms)
    (terms,), hashes = shaped(pieces.hashes, None, kinds="u"), pieces.hashes
    require(0 < pieces.length <= MAX_PIECE, hashes[:-1] <= hashes[1:])
    require(hashes[-1:].tolist() == [2**64 - 1])
    return terms


def _check_ngrams(ngrams: Ngrams) -> int:
    """Returns the number of terms."""
    kind, buckets = ngrams.kind, ngrams.buckets
    require(kind.lengths != (), kind.opening == 0 or kind.opening >= 1)
    require([0 < length <= MAX_PIECE for length in kind.lengths], len(kind.lengths) <= MAX_PIECE)
    (known,) = shaped(buckets, None, kinds="i")
    require(buckets >= 0, buckets < 2**BUCKET_BITS, buckets[:-1] < buckets[1:])
    shaped(ngrams.weights, known + 1)
    require(ngrams.weights > 0)
    return known + 1


def _check_decision(decision: Backend | LinearScorer, size: int, themes: int) -> None:
    if isinstance(decision, Backend):
        size, decision = check_efr(decision.efr, size), decision.scorer
    shaped(decision.weights, size, themes)
    shaped(decision.offsets, themes)
