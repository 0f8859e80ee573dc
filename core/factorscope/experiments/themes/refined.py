"""Our own multi-view system: all the topic spaces at once, fused with four lexical views.

The lexical views are TF-IDF SVMs. Their weights come from cross-validation inside train. The
topics' weight comes from dev, since the spaces have seen every training document.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from factorscope.arrays import Array, spans
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.heads import AllSpacesHead, FusedHead, Head, TfidfHead, rooted
from factorscope.experiments.themes.validation import Candidate
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.workers import thread_map
from factorscope.scoring.fusion import fit_fusion
from factorscope.scoring.linear import LinearScorer, log_priors
from factorscope.scoring.svm import fit_svm
from factorscope.topics.tfidf import PhrasePieces, WordPieces, Words, term_weights, weighted

FOLDS = 3
SVM_COST = 3.0
RIDGE = 0.3

# name: (what is counted, whether terms of one theme weigh more)
LEXICAL_VIEWS: dict[str, tuple[Callable[[Words], WordPieces | PhrasePieces], bool]] = {
    "characters": (partial(WordPieces.of, lengths=(3, 4, 5)), False),
    "words": (WordPieces.of, True),
    "phrases": (partial(PhrasePieces.of, length=7), True),
    "opening": (partial(WordPieces.of, lengths=(3, 4, 5), opening=12), False),
}


@storable("fusion-member")
@dataclass(frozen=True)
class Member:
    head: Head
    scores: Array  # (documents, themes); a lexical view's training rows are cross-validated


def lexical_member(sweep: AlphaSweep, labels: Array, view: str) -> Member:
    def fit() -> Member:
        count, supervised = LEXICAL_VIEWS[view]
        pieces = count([sweep.tokens[row] for row in sweep.train])
        frequencies = pieces.frequencies(sweep.tokens)

        def head(among: Array) -> TfidfHead:
            training = frequencies[sweep.train[among]]
            weights = term_weights(training, labels[among] if supervised else None)
            svm = fit_svm(weighted(training, weights), labels[among], SVM_COST, labels.max() + 1)
            return TfidfHead(pieces, weights, svm)

        folds = np.argsort(np.argsort(labels, kind="stable")) % FOLDS  # dealt out theme by theme
        *partial_heads, whole = thread_map(head, [folds != fold for fold in range(FOLDS + 1)])
        scores = whole.score_frequencies(frequencies)
        for fold, partial_head in enumerate(partial_heads):
            rows = sweep.train[folds == fold]
            scores[rows] = partial_head.score_frequencies(frequencies[rows])
        return Member(whole, scores)

    return sweep.cache.remember(stage_key("lexical", __name__, sweep.corpus_key, view), fit)


def topic_member(sweep: AlphaSweep, labels: Array) -> Member:
    """Ridge regression of the themes on all the mixtures, by conjugate gradients in the dual."""

    def fit() -> Member:
        mixtures, blocks = sweep.views.mixtures, spans(len(labels), 128)
        centre = sum(np.sqrt(mixtures[sweep.train[block]]).sum(axis=0) for block in blocks)
        centre = np.asarray(centre / len(labels), np.float32)
        features = [rooted(mixtures[sweep.train[block]], centre) for block in blocks]
        targets = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)
        priors = targets.mean(axis=0)

        def primal(duals: Array) -> Array:
            duals = duals.reshape(targets.shape).astype(np.float32)
            parts = thread_map(lambda n: duals[blocks[n]].T @ features[n], range(len(blocks)))
            return sum(parts, np.zeros((len(priors), centre.size), np.float32)).T

        def product(duals: Array) -> Array:
            weights = primal(duals)
            fitted = np.concatenate(list(thread_map(lambda part: part @ weights, features)))
            result: Array = fitted.ravel() + RIDGE * duals
            return result

        system = LinearOperator((targets.size, targets.size), product, dtype=float)
        duals, _ = cg(system, (targets - priors).ravel(), rtol=1e-2, maxiter=60)
        head = AllSpacesHead(centre, LinearScorer(np.ascontiguousarray(primal(duals)), priors))
        return Member(head, head.scores(sweep))

    return sweep.cache.remember(stage_key("all-spaces", __name__, sweep.key), fit)


def fuse(
    sweep: AlphaSweep, lexical: list[Member], topics: list[Member], *, rebalance: bool = True
) -> Candidate:
    """Also weighs a term against the priors: a linear classifier favours large themes too much."""
    labels, train, dev = sweep.corpus.labels, sweep.train, sweep.corpus.rows("dev")
    dev = dev if len(dev) else train  # under cross-validation
    rarity = -log_priors(labels[train]) * rebalance
    members = [*lexical, *topics]
    scores = np.stack(np.broadcast_arrays(rarity, *(member.scores for member in members)), axis=2)
    groups = np.eye(1 + len(members))  # (members, groups): each group gets one weight on dev
    if lexical:
        joint = slice(1 + len(lexical))
        groups[joint, 0] = fit_fusion(scores[train][..., joint], labels[train])
        groups = np.delete(groups, np.s_[1 : joint.stop], axis=1)
    weights = groups @ fit_fusion(scores[dev] @ groups, labels[dev])
    head = FusedHead([member.head for member in members], weights[1:], weights[0] * rarity)
    return Candidate(head, scores @ weights, {})


def refined(sweep: AlphaSweep, labels: Array) -> Iterator[Candidate]:
    lexical = []
    for done, view in enumerate(LEXICAL_VIEWS):
        report("Lexical views", done, len(LEXICAL_VIEWS))
        lexical.append(lexical_member(sweep, labels, view))
    yield fuse(sweep, lexical, [topic_member(sweep, labels)])


def refined_topics(sweep: AlphaSweep, labels: Array) -> Iterator[Candidate]:
    yield fuse(sweep, [], [topic_member(sweep, labels)])
