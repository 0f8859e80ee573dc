"""What α does to real documents, over the experiment's sweep and on past its end."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.lessons.dirichlet import HIGHEST_ALPHA
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.results import AlphaCurve
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.simd import LANES
from factorscope.topics.engines import SweepPlan

EXAMPLES = 8


@storable("alpha-effects")
@dataclass(frozen=True)
class AlphaEffects:
    curve: AlphaCurve
    examples: Array  # (E,) rows of the corpus: a test document from each of some themes
    mixtures: Array  # (S, E, K), each largest first, as no two spaces number their topics alike
    words: float  # the median number of in-vocabulary words in a document


class WideSweep(AlphaSweep):
    """The experiment's spaces, from the same cache entries, and one more block up to α = 20."""

    def _plan(self) -> SweepPlan:
        plan = super()._plan()
        self._order, alphas = plan.blocks(), plan.alphas
        if alphas[-1] >= HIGHEST_ALPHA:
            return plan
        beyond = np.geomspace(alphas[-1], HIGHEST_ALPHA, LANES + 1)[1:]
        self._order.insert(1, len(alphas) + np.arange(LANES))
        return replace(plan, alphas=np.concatenate([alphas, beyond]))

    def effects(self, on_update: Callable[[AlphaEffects], None] = lambda _: None) -> AlphaEffects:
        """While spaces are fitted, `on_update` gets the effects so far, coarse to fine."""
        key = stage_key("alpha-effects", __name__, self.key)
        return self.cache.remember(key, lambda: self._measure(on_update))

    def _measure(self, on_update: Callable[[AlphaEffects], None]) -> AlphaEffects:
        test, total = self.corpus.judged("test"), len(self.plan.alphas)
        examples = test[np.unique(self.corpus.labels[test], return_index=True)[1][:EXAMPLES]]
        if not len(examples):
            examples = self.fitted[:EXAMPLES]
        words = float(np.median(np.asarray(self.words.counts.sum(axis=1))))
        mixtures, curves = np.zeros((total, len(examples), self.plan.most_topics), np.float32), []
        report("Topic spaces", 0, total)
        with closing(self._blocks(self._order)) as swept:
            for block in swept:
                mixtures[block.curve.spaces] = -np.sort(-block.mixtures[examples]).swapaxes(0, 1)
                curves.append(self._judged(block))
                curve = AlphaCurve.join(curves)
                effects = AlphaEffects(curve, examples, mixtures[curve.spaces], words)
                report("Topic spaces", len(curve.spaces), total)
                on_update(effects)
        return effects
