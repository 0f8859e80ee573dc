"""The lesson's sampler against LDA's generative story, told as urns and enumerated in full."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from factorscope.experiments.lessons.gibbs_trace import WORDS, trace_gibbs


def joint(words, assigned, alpha, beta, topics):
    """p(words, topics): each token draws its topic from its document's urn, then its word."""
    seen, chance = Counter(), 1.0
    for ((d, place), w), k in zip(np.ndenumerate(words), assigned, strict=True):
        chance *= (seen["document", d, k] + alpha) / (place + topics * alpha)
        chance *= (seen["word", w, k] + beta) / (seen[k] + (words.max() + 1) * beta)
        seen.update([("document", d, k), ("word", w, k), k])
    return chance


@pytest.mark.parametrize(("alpha", "beta"), [(0.3, 0.1), (0.01, 10), (10, 0.01)])
def test_each_draw_is_from_the_joints_conditional(alpha, beta):
    trace = trace_gibbs(alpha, beta, seed=4, sweeps=3)
    for draw in range(0, 3 * WORDS.size, 7):
        token, before, after = draw % WORDS.size, trace.topics[draw], trace.topics[draw + 1]
        others = np.arange(WORDS.size) != token
        joints = np.array(
            [joint(WORDS, np.where(others, before, k), alpha, beta, 3) for k in range(3)]
        )
        chances = joints / joints.sum()
        assert trace.weights[draw] / trace.weights[draw].sum() == pytest.approx(chances)
        assert trace.log_likelihood[draw] == pytest.approx(np.log(joints[before[token]]))
        assert after[token] == np.sum(chances.cumsum() < trace.uniforms[draw])
        assert (after == before)[others].all()
        same_word = others & (WORDS.flat[token] == WORDS.ravel())
        assert trace.of_word[draw].tolist() == np.bincount(before[same_word], minlength=3).tolist()


def test_the_chain_visits_each_state_as_often_as_the_posterior_says():
    words = np.array([[0, 1], [1, 2]])
    exact = np.array([joint(words, state, 0.7, 0.4, 2) for state in product(range(2), repeat=4)])
    states = trace_gibbs(0.7, 0.4, 0, words, topics=2, sweeps=6000).topics @ [8, 4, 2, 1]
    assert np.bincount(states) / len(states) == pytest.approx(exact / exact.sum(), abs=0.012)


def test_a_view_is_the_chance_of_a_documents_next_word():
    words = WORDS[-1:] % 3
    trace = trace_gibbs(0.3, 0.1, 0, words, sweeps=2)
    state = trace.topics[-1]
    longer = [
        sum(joint(np.append(words, [[w]], axis=1), [*state, k], 0.3, 0.1, 3) for k in range(3))
        for w in range(3)
    ]
    assert trace.view(0)[-1] == pytest.approx(np.array(longer) / joint(words, state, 0.3, 0.1, 3))
