"""Our own system, for any number of labels: ridge regression on a weighted sum of kernels.

The kernels are those of six kinds of n-gram, three sets of latent axes, and the topic spaces.
Leave-one-out scores choose their weights and calibrate, so no dev set is needed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.heads import AllSpacesHead, NgramHead, RefinedHead, rooted
from factorscope.experiments.themes.text_space import LATENT, NGRAMS, TextSpace
from factorscope.experiments.themes.validation import Candidate, Learner
from factorscope.runtime.cache import stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.workers import parallel, thread_map
from factorscope.scoring.kernel_weights import RidgeSettings, fit_settings
from factorscope.scoring.linear import LinearScorer, class_means_and_within
from factorscope.scoring.novelty import Doubt
from factorscope.scoring.ridge import DualRidge, fit_primal, gram, stacked
from factorscope.topics.ngrams import BLOCK

# Each kernel's weight before any label is seen.
EXPECTED_WEIGHTS = {
    "words": 0.1,
    "rare words": 0.05,
    "short pieces": 0.2,
    "long pieces": 0.15,
    "word pairs": 0.1,
    "opening": 0.05,
    "latent": 0.15,
    "neighbours": 0.2,
    "opening neighbours": 0.07,
    "topics": 0.1,
}
LEXICAL = (*NGRAMS, *LATENT)
MAX_TUNING = 1200  # labelled documents that choose the settings
MAX_DUAL = 4000  # labelled documents; the dual form takes N² memory and N³ time
FOLDS = 4  # of the primal form, which has no leave-one-out
TOPIC_SPACES = 64
# Past either of these, fitting the spaces would take most of the time, for little.
TOPIC_TEXTS, TOPIC_WORDS = 5000, 400_000
TOPIC_GAIN = 0.05  # the share of the loss that topics must save, since they slow predictions


@dataclass(frozen=True)
class RecipeFit:
    weights: dict[str, Array]  # by kernel: (features, themes), giving logits
    offsets: Array  # (themes,)
    held_out: Array  # (training rows, themes) logits from fits without each row
    doubt: Doubt


class Recipe:
    """Fits to any of the `labelled` rows, whose features are made once. By default, the sweep's."""

    def __init__(
        self, sweep: AlphaSweep, spaces: int | None = None, labelled: Array | None = None
    ) -> None:
        self.sweep, self.spaces = sweep, spaces or TOPIC_SPACES
        self.labelled = sweep.train if labelled is None else labelled
        self._cached_features: dict[str, Any] = {}
        self._kernels: dict[str, Array] = {}

    @cached_property
    def space(self) -> TextSpace:
        return TextSpace(self.sweep)

    @cached_property
    def _topics(self) -> tuple[Array, Array]:
        """Every document's mixtures, and the mean of their roots."""
        mixtures, rows = self.sweep.coarse(self.spaces)[1].mixtures, self.sweep.fitted
        total = sum(np.sqrt(mixtures[rows[block]]).sum(axis=0) for block in spans(len(rows), BLOCK))
        return mixtures, np.asarray(total / len(rows), np.float32)

    def _make_features(self, names: Sequence[str], rows: Array) -> dict[str, Any]:
        """A (rows, features) matrix for each kernel."""
        found = {name: self.space.coordinates(name, rows) for name in names if name in LATENT}
        if kinds := [name for name in names if name in NGRAMS]:
            found |= self.space.features(kinds, rows)
        if "topics" in names:
            mixtures, centre = self._topics
            found["topics"] = rooted(mixtures[rows], centre)
        return found

    def _features(self, names: Sequence[str], rows: Array) -> list[Any]:
        """The same for labelled rows. Those of all are kept, unless they are too many."""
        if len(self.labelled) > MAX_DUAL:
            found = self._make_features(names, rows)
            return [found[name] for name in names]
        missing = [name for name in names if name not in self._cached_features]
        self._cached_features |= self._make_features(missing, self.labelled)
        if len(rows) == len(self.labelled):
            return [self._cached_features[name] for name in names]
        places = np.searchsorted(self.labelled, rows)
        return [self._cached_features[name][places] for name in names]

    def _kernel_stack(self, names: Sequence[str], rows: Array) -> Array:
        """(names, rows, rows). These too are kept."""
        if len(self.labelled) > MAX_DUAL:
            return np.stack(list(thread_map(gram, self._features(names, rows))))
        missing = [name for name in names if name not in self._kernels]
        grams = thread_map(gram, self._features(missing, self.labelled))
        self._kernels |= zip(missing, grams, strict=True)
        places = np.searchsorted(self.labelled, rows)
        return np.stack([self._kernels[name][np.ix_(places, places)] for name in names])

    def fit(self, train: Array, labels: Array, *choices: Sequence[str]) -> RecipeFit:
        """`choices` are sets of kernels; a later one must beat the first by TOPIC_GAIN."""
        sample = _sample(labels, MAX_TUNING, self.sweep.settings.seed)
        stacks = [self._kernel_stack(names, train[sample]) for names in choices]

        def tune(number: int) -> tuple[float, int, RidgeSettings]:
            expected = np.array([EXPECTED_WEIGHTS[name] for name in choices[number]])
            settings, loss = fit_settings(stacks[number], labels[sample], expected)
            if number > 0:
                loss /= 1 - TOPIC_GAIN
            return loss, number, settings

        _, best, settings = min(thread_map(tune, range(len(choices))))
        names, shares = choices[best], settings.weights.astype(np.float32)
        is_dual = len(train) <= MAX_DUAL
        inner = labels if is_dual else labels[sample]
        stack = stacks[best] if len(inner) == len(sample) else self._kernel_stack(names, train)
        ridge = DualRidge.fit(np.tensordot(shares, stack, 1).astype(float), inner, settings.penalty)
        if is_dual:
            duals, features = ridge.duals.astype(np.float32), self._features(names, train)
            weights = [one.T @ (share * duals) for one, share in zip(features, shares, strict=True)]
            offsets, held_out = ridge.offsets, ridge.leave_one_out()
        else:
            weights, offsets, held_out = self._primal(names, train, labels, settings)

        scales, biases = settings.decision(np.bincount(labels))
        held_out = held_out * scales + biases
        # Simulate the logits of calls on an unknown theme.
        if len(biases) > 2:  # leave out each theme in turn
            unknown = ridge.leave_out(inner) * scales + biases
            unknown[np.arange(len(inner)), inner] = -np.inf
        else:  # that would leave one theme, so subtract the mean logits of each call's theme
            unknown = held_out - class_means_and_within(held_out, labels)[0][labels] + biases
        doubt = Doubt.fit(held_out, unknown)
        scaled = [part * scales.astype(np.float32) for part in weights]
        return RecipeFit(
            dict(zip(names, scaled, strict=True)), offsets * scales + biases, held_out, doubt
        )

    def _primal(
        self, names: Sequence[str], train: Array, labels: Array, settings: RidgeSettings
    ) -> tuple[list[Array], Array, Array]:
        roots = np.sqrt(settings.weights, dtype=np.float32)
        edges = np.cumsum([part.shape[1] for part in self._features(names, train[:1])])[:-1]

        def features(block: slice) -> Any:
            report("N-grams", block.start, len(train))
            parts = zip(self._features(names, train[block]), roots, strict=True)
            joined = sparse.hstack([sparse.csr_array(part) * root for part, root in parts], "csr")
            joined.eliminate_zeros()
            return joined

        blocks = map(features, spans(len(train), 16 * BLOCK))
        folds = np.argsort(np.argsort(labels, kind="stable")) % FOLDS  # dealt out theme by theme
        scorer, held_out = fit_primal(stacked(blocks), labels, settings.penalty, folds)
        weights = [part * r for part, r in zip(np.split(scorer.weights, edges), roots, strict=True)]
        return weights, scorer.offsets, held_out

    def best_fit(self, train: Array, labels: Array) -> RecipeFit:
        """With only the kernels that are worth their cost at this number of labels."""
        if len(train) > MAX_DUAL:
            return self.fit(train, labels, list(NGRAMS))
        documents = self.space.documents(self.sweep.fitted)
        texts, words = len(documents), sum(map(len, documents))
        has_few_labels = len(train) <= min(MAX_TUNING, texts / 2)
        if has_few_labels and texts <= TOPIC_TEXTS and words <= TOPIC_WORDS:
            return self.fit(train, labels, LEXICAL, (*LEXICAL, "topics"))
        return self.fit(train, labels, LEXICAL)

    def head(self, fit: RecipeFit) -> RefinedHead:
        """The latent axes are linear in the n-grams, so they cost a prediction nothing."""
        latent = {name: fit.weights[name] for name in LATENT if name in fit.weights}
        folded = self.space.term_weights(latent)
        weights = [fit.weights[kind] + folded.get(kind, 0) for kind in NGRAMS]
        offsets = fit.offsets - sum(self.space.latent[n].centre @ w for n, w in latent.items())
        topics = self.topic_head(fit, 0 * offsets) if "topics" in fit.weights else None
        return RefinedHead(NgramHead(self.space.ngrams, weights, offsets), topics, fit.doubt)

    def topic_head(self, fit: RecipeFit, offsets: Array) -> AllSpacesHead:
        return AllSpacesHead(self._topics[1], LinearScorer(fit.weights["topics"], offsets))

    def topic_scores(self, head: AllSpacesHead, rows: Array) -> Array:
        mixtures, centre = self._topics
        blocks = (rooted(mixtures[rows[block]], centre) for block in spans(len(rows), BLOCK))
        return np.concatenate([head.scorer.scores(block) for block in blocks])

    def candidate(self, fit: RecipeFit, rows: Array) -> Candidate:
        """The fit as a head, with the logits that these rows would get as new documents."""
        head = self.head(fit)
        scores = head.lexical.score_tokens(self.space.documents(rows))
        for name in LATENT:
            if name in fit.weights:
                scores -= self.space.self_likeness(name, rows, fit.weights[name])
        if head.topics:
            scores += self.topic_scores(head.topics, rows)
        return Candidate(head, scores, {"spaces": head.spaces or 0})


def _sample(labels: Array, size: int, seed: int) -> Array:
    """About `size` sorted places among the labels, with every theme."""
    order = np.random.default_rng(seed).permutation(len(labels))
    one_each = order[np.unique(labels[order], return_index=True)[1]]
    return np.union1d(order[:size], one_each)


def dual_sample(sweep: AlphaSweep) -> tuple[Array, Array]:
    """As many labelled rows as the dual form holds, and their labels."""
    places = _sample(sweep.labels, MAX_DUAL - len(sweep.corpus.themes), sweep.settings.seed)
    return sweep.train[places], sweep.labels[places]


def refined(sweep: AlphaSweep) -> Learner:
    recipe = Recipe(sweep)

    def learn(train: Array, labels: Array, scored: Array) -> Iterator[Candidate]:
        yield recipe.candidate(recipe.best_fit(train, labels), scored)

    return learn


def refined_topics(sweep: AlphaSweep) -> Learner:
    """The same with no kernel but the topics', on all the spaces that the form can hold."""
    recipe = Recipe(sweep, sweep.settings.spaces if len(sweep.train) <= MAX_DUAL else TOPIC_SPACES)

    def learn(train: Array, labels: Array, scored: Array) -> Iterator[Candidate]:
        fit = recipe.fit(train, labels, ["topics"])
        head = recipe.topic_head(fit, fit.offsets)
        yield Candidate(head, recipe.topic_scores(head, scored), {"spaces": head.spaces})

    return learn


def fit_reader(sweep: AlphaSweep) -> RefinedHead:
    """What gives a model of another system its doubt and evidence. A sample of labels will do."""

    def fit() -> RefinedHead:
        rows, labels = dual_sample(sweep)
        recipe = Recipe(sweep, labelled=rows)
        return recipe.head(recipe.fit(rows, labels, LEXICAL))

    key = stage_key("reader", __name__, sweep.corpus_key, sweep.settings.seed)
    with parallel():
        return sweep.cache.remember(key, fit)
